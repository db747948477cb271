import assert from 'node:assert/strict';
import fs from 'node:fs';
import {after, test} from 'node:test';
import {launch, open} from './browser.js';
import {HOSTILE, exported, recordGame, recordTrace, report, scratch, shown} from './support.js';

const browser = await launch();
after(() => browser.close());

async function boxesOf(file) {
  const page = await open(browser, file);
  assert.equal(await page.$$eval('parsererror, script, img', (found) => found.length), 0);
  assert.deepEqual(page.faults, []);
  return page.$$eval('g', (groups) =>
    groups.map((group) => ({
      title: group.querySelector('title').textContent,
      width: group.querySelector('rect').getBBox().width,
      overflow: (group.querySelector('text')?.getBBox().width ?? 0) - group.querySelector('rect').getBBox().width,
    })),
  );
}

test("each box is as wide as its share of the report's tree, and its text fits", async () => {
  const game = recordGame();
  const boxes = await boxesOf(exported(game, 'game.svg'));
  const {tree, total} = report(game, '--tree', '--min-percent', '2');
  for (const row of tree) {
    const start = `${shown(row.name)} (`.slice(0, 200);
    const isIt = ({title, width}) => title.startsWith(start) && Math.abs(width - (1180 * row.total) / total) < 1;
    assert.ok(boxes.some(isIt), row.name);
  }
  assert.ok(boxes.some(({title}) => title.startsWith(HOSTILE)));
  assert.deepEqual(
    boxes.filter(({overflow}) => overflow > 0),
    [],
  );
});

test('characters that XML forbids do not break it', async () => {
  fs.writeFileSync(scratch('odd.folded'), 'a\uffff&lt;]]>\x01 3\n');
  assert.equal((await boxesOf(exported(scratch('odd.folded'), 'odd.svg'))).at(-1).title, ']]>\\x01 (3, 100.0%)');
});

test('a trace is drawn by its calls', async () => {
  const boxes = await boxesOf(exported(recordTrace(), 'trace.svg', '--metric', 'calls'));
  assert.match(boxes.find(({title}) => title.startsWith('cubes')).title, /^cubes \(40\b/);
});
