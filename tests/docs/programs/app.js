function work() {
  let sum = 0;
  for (let i = 0; i < 5e7; ++i) sum = (sum * 31 + i) | 0;
  return sum;
}

console.log(work());
