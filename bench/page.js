// Prints, as JSON, how many milliseconds each action takes on a page: from the input event until the frame that shows
// its result has been painted.
import {launch, open} from '../tests/viewers/browser.js';

const LOADS = 5;
const REPEATS = 11;
const times = {};
const browser = await launch();

// A task that is queued from inside a frame runs once that frame has been painted.
function watchFrames() {
  const request = requestAnimationFrame.bind(window);
  window.requestAnimationFrame = (draw) =>
    request((time) => {
      draw(time);
      const channel = new MessageChannel();
      channel.port1.onmessage = () => (window.paintedAt = performance.now());
      channel.port2.postMessage(0);
    });
  for (const type of ['pointermove', 'pointerup', 'keydown'])
    addEventListener(type, (event) => (window.inputAt = event.timeStamp), true);
  window.inputAt = 0;
}

async function timed(page, action, perform) {
  await perform();
  await page.waitForFunction(() => window.paintedAt > window.inputAt, {polling: 50});
  (times[action] ??= []).push(await page.evaluate(() => window.paintedAt - window.inputAt));
}

let page;
for (let i = 0; i < LOADS; i++) {
  await page?.close();
  await timed((page = await browser.newPage()), 'first drawing', async () => {
    await page.evaluateOnNewDocument(watchFrames);
    await open({newPage: () => page}, process.argv[2]);
  });
}

const timeline = await (await page.$('#timeline canvas')).boundingBox();
const flame = await (await page.$('#panel canvas')).boundingBox();

// Each is most of the recording, which costs the most. What is timed is the drag's one move.
async function selectRanges(action) {
  for (let i = 0; i < REPEATS; i++) {
    await page.mouse.move(timeline.x + 230 + 10 * i, timeline.y + 35);
    await page.mouse.down();
    await timed(page, action, () => page.mouse.move(timeline.x + timeline.width - 10 * i - 10, timeline.y + 35));
    await timed(page, 'rest', () => page.mouse.up());
  }
  delete times.rest;
  await page.keyboard.press('Escape');
}

for (let i = 0; i < REPEATS; i++) {
  await timed(page, 'flame graph zoom', () => page.mouse.click(flame.x + 5 + 7 * i, flame.y + 10 + 20 * (i % 4)));
}
await page.keyboard.press('Escape');
for (let i = 0; i < REPEATS; i++)
  await timed(page, 'timeline zoom', () => page.keyboard.press(i % 4 === 3 ? 's' : 'w'));
await page.keyboard.press('0');
for (const [key, view] of [
  ['1', 'flame graph'],
  ['2', 'flame chart'],
  ['3', 'call tree'],
  ['4', 'functions'],
]) {
  await page.keyboard.press(key);
  await selectRanges(`range selection, ${view}`);
}
await page.keyboard.press('1');
await page.keyboard.press('i');
await selectRanges('range selection, inverted flame graph');

await browser.close();
if (page.faults.length !== 0) throw new Error(page.faults.join('\n'));
console.log(JSON.stringify(times));
