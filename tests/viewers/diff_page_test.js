import assert from 'node:assert/strict';
import fs from 'node:fs';
import {after, test} from 'node:test';
import {launch} from './browser.js';
import {scratch, strobo} from './support.js';
import {Viewer} from './viewer.js';

const NAME = '</script><img src=x onerror=alert(1)>';
const browser = await launch();
after(() => browser.close());

test('only what changed beyond the noise has a colour, and the numbers are those of the command', async (context) => {
  for (const [side, slower, faster] of [
    ['before', 4000, 2000],
    ['after', 6000, 1000],
  ]) {
    fs.mkdirSync(scratch(side));
    for (const noise of [-20, -10, 0, 10, 20]) {
      const lines = [
        `${NAME} ${slower + noise}`,
        `faster ${faster - noise}`,
        `same ${1200 + noise + (side === 'after' ? 5 : 0)}`,
        'b 700',
        'c 600',
      ];
      fs.writeFileSync(scratch(`${side}/${noise}.folded`), lines.map((line) => `main;${line}\n`).join(''));
    }
  }
  const {functions} = JSON.parse(
    strobo('diff', scratch('before'), scratch('after'), '--json', '-o', scratch('diff.html')).stdout,
  );
  const viewer = await Viewer.open(context, browser, scratch('diff.html'));
  const rows = await viewer.rows();
  assert.deepEqual(
    functions.map(({name}) => name),
    [NAME, 'faster'],
  );
  assert.deepEqual(
    rows.slice(0, 3).map((row) => [row[0], row[1], row[4], row[5]]),
    [
      ['4,000', '6,000', 'grew', NAME],
      ['2,000', '1,000', 'shrank', 'faster'],
      ['1,200', '1,205', 'within the noise', 'same'],
    ],
  );
  assert.equal(rows[0][2], `+50.0% ± ${((100 * functions[0].self.margin) / 4000).toFixed(1)}%`);

  const redness = [];
  for (const [fraction, name] of [
    [0.5, NAME],
    [0.7, 'faster'],
    [0.84, 'same'],
  ]) {
    const place = await viewer.placeOf(2, fraction);
    assert.equal((await viewer.hover(...place)).heading, name);
    await viewer.hover(0, 0);
    const [red, , blue] = await viewer.colourAt(...place);
    redness.push(Math.round((red - blue) / 100));
  }
  assert.deepEqual(
    redness.map((each) => Math.sign(each) || 0),
    [1, -1, 0],
  );
  await viewer.clickAt(...(await viewer.placeOf(2, 0.7)));
  assert.equal((await viewer.hover(...(await viewer.placeOf(2, 0.05)))).heading, 'faster');
});
