// Spends about 60, 30 and 10 percent of its time in three functions, and prints the shares that it measured.
function sixty(turns) {
  let sum = 0;
  for (let i = 0; i < turns; i++) sum = (sum * 31 + i) % 1000003;
  return sum;
}

function thirty(turns) {
  const numbers = Array.from({length: turns / 25}, (_, i) => (i * 7919) % 10007);
  return numbers.sort((a, b) => a - b)[0];
}

function ten(turns) {
  let size = 0;
  for (let i = 0; i < turns / 100; i++) size += JSON.stringify({i, text: 'some words', list: [i, turns]}).length;
  return size;
}

function main(seconds) {
  const parts = [sixty, thirty, ten];
  const spent = [0, 0, 0];
  for (let round = 1; round <= seconds * 10; round++) {
    parts.forEach((part, i) => {
      while (spent[i] < round * [60, 30, 10][i]) {
        const began = performance.now();
        part(200000);
        spent[i] += performance.now() - began;
      }
    });
  }
  const total = spent[0] + spent[1] + spent[2];
  parts.forEach((part, i) => console.log(part.name, (100 * spent[i]) / total));
}

main(Number(process.argv[2]));
