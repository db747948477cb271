import assert from 'node:assert/strict';
import {after, test} from 'node:test';
import {launch, open} from './browser.js';
import {HOSTILE, ROOT, exported, recordGame, recordTrace, report, shown} from './support.js';

const game = recordGame();
const browser = await launch();
after(() => browser.close());

// The Sandwich view's rows, for the profile that opens: a name, then total and self as speedscope prints them.
async function sandwich(file) {
  const page = await open(browser, `${ROOT}/node_modules/speedscope/dist/release/index.html`);
  await page.setViewport({width: 900, height: 2400});
  await (await page.waitForSelector('input[type=file]')).uploadFile(file);
  await page.waitForFunction(() => /Sandwich|went wrong/.test(document.body.innerText));
  await page.keyboard.press('3');
  await page.waitForFunction(() => document.querySelectorAll('tr').length > 4);
  const rows = await page.$$eval('tbody tr, table > tr', (all) =>
    all.map((row) => [...row.children].map((cell) => cell.textContent)),
  );
  await page.close();
  return new Map(rows.filter((row) => /\d/.test(row[0])).map(([total, self, name]) => [name, [total, self]]));
}

// "12.34ms (5%)" is right to 0.01 ms. A count has no unit, and folded stacks count microseconds.
function assertShows(text, ns, name) {
  const [, number, unit] = text.match(/^([\d.,]+)(\S*)/);
  const scale = {ns: 1, µs: 1e3, ms: 1e6, s: 1e9, '': 1e3}[unit];
  assert.ok(
    Math.abs(number.replaceAll(',', '') * scale - ns) <= scale / 100 + 50_000,
    `${name}: ${text}, and ${ns} ns`,
  );
}

for (const name of ['game.speedscope.json', 'game.trace.json', 'game.folded']) {
  test(`${name} has the report's functions`, async () => {
    const options = ['--metric', 'cpu', '--threads', 'main'];
    const rows = await sandwich(exported(game, name, ...options));
    const asShown = (text) => (name.endsWith('folded') ? shown(text).replaceAll(';', ':') : shown(text));
    const {functions} = report(game, ...options);
    assert.ok(rows.has(asShown(HOSTILE)), [...rows.keys()].join('\n'));
    for (const each of functions.filter(
      (one) => one.total > 5e6 && functions.filter((other) => other.name === one.name).length === 1,
    )) {
      const [total, self] = rows.get(asShown(each.name));
      assertShows(total, each.total, each.name);
      assertShows(self, each.self, each.name);
    }
  });
}

for (const name of ['trace.speedscope.json', 'trace.folded']) {
  test(`${name} has a trace's times`, async () => {
    const trace = recordTrace();
    const rows = await sandwich(exported(trace, name));
    for (const each of report(trace).functions) assertShows(rows.get(each.name)[0], each.total, each.name);
  });
}
