import assert from 'node:assert/strict';
import fs from 'node:fs';
import {after, test} from 'node:test';
import {launch} from './browser.js';
import {
  HOSTILE,
  exported,
  lossyRecording,
  recordGame,
  recordAllocations,
  recordTrace,
  recordProcesses,
  report,
  scratch,
  shown,
  strobo,
} from './support.js';
import {Viewer, assertTime} from './viewer.js';

const game = recordGame();
const file = exported(game, 'game.html');
const browser = await launch();
after(() => browser.close());

const view = (context, fragment) => Viewer.open(context, browser, file, fragment);

async function assertFunctions(viewer, wanted) {
  await viewer.click('.tabs button', 'Functions');
  assertTime(await viewer.text('#total b'), wanted.total);
  const rows = await viewer.rows();
  assert.ok(rows.length >= Math.min(10, wanted.functions.length));
  for (const [, self, , total, name, module] of rows) {
    const own = wanted.functions.find((each) => shown(each.name) === name && (each.module === module || !each.module));
    assertTime(self, own.self);
    assertTime(total, own.total);
  }
  assertTime(rows[0][1], wanted.functions[0].self);
}

// The place in the timeline of this time, in the row with this label.
async function placeInTimeline(viewer, label, ns, lane = 0) {
  const row = await viewer.boxOf('.track-label', label);
  const canvas = await viewer.boxOf('#timeline canvas');
  const left = row.x + row.width + 1;
  return [left + ((canvas.x + canvas.width - left) * ns) / lengthNs, row.y + 10 + 18 * lane];
}

const lengthNs = JSON.parse(strobo('info', game, '--json').stdout).duration_ns;

test('each metric gives the numbers of the report', async (context) => {
  const viewer = await view(context);
  await assertFunctions(viewer, report(game));
  await viewer.click('.switch button', 'Wall time');
  await assertFunctions(viewer, report(game, '--metric', 'wall'));
  await viewer.press('m');
  assert.equal(
    await viewer.text('#total'),
    `${report(game, '--metric', 'samples').total.toLocaleString('en')} samples`,
  );
});

test('dragging selects a range, which the fragment keeps', async (context) => {
  const viewer = await view(context, '#metric=wall');
  const [[fromX, y], [toX]] = [
    await placeInTimeline(viewer, /^game/, lengthNs / 4),
    await placeInTimeline(viewer, /^game/, lengthNs / 2),
  ];
  await viewer.drag(fromX, toX, y);
  const [from, to] = (await viewer.fragment('range')).split('_');
  assert.ok(Math.abs(from / lengthNs - 0.25) < 0.01 && Math.abs(to / lengthNs - 0.5) < 0.01);
  const wanted = report(game, '--metric', 'wall', '--from', `${from}ns`, '--to', `${to}ns`);
  await assertFunctions(viewer, wanted);

  await viewer.fragment('tab');
  await viewer.page.reload();
  await viewer.page.waitForSelector('body[data-ready]');
  assertTime((await viewer.rows())[0][1], wanted.functions[0].self);
  await viewer.press('Escape');
  assertTime(await viewer.text('#total b'), report(game, '--metric', 'wall').total);
});

test('threads, tags and states filter it', async (context) => {
  const viewer = await view(context);
  await viewer.click('.track-label.thread', /onerror/);
  await assertFunctions(viewer, report(game, '--threads', 'onerror'));
  assert.equal(await viewer.text('.chip'), HOSTILE);
  await viewer.click('.chip');
  for (const text of ['scene=menu', 'script']) {
    const value = await viewer.page.$$eval(
      '#filter option',
      (all, wanted) => all.find((each) => each.text === wanted).value,
      text,
    );
    await viewer.page.select('#filter', value);
  }
  await assertFunctions(viewer, report(game, '--tag', 'scene=menu', '--state', 'script'));
});

test('clicking a frame, a span or a GPU pass selects its samples', async (context) => {
  const viewer = await view(context);
  const spans = report(game, '--markers').markers;
  const within = ({time_ns: start, duration_ns: duration}, slack = 0) => [
    '--from',
    `${start - slack}ns`,
    '--to',
    `${start + duration + slack}ns`,
  ];
  const middle = (span) => span.time_ns + span.duration_ns / 2;
  const frame = spans.filter(({name}) => name === 'frame')[37];
  await viewer.clickAt(...(await placeInTimeline(viewer, /^Frames/, middle(frame))));
  const facts = await viewer.factsOf('[aria-label=Marker]');
  assert.equal(facts.heading, 'frame 37');
  assertTime(facts.Duration, frame.duration_ns);
  await assertFunctions(viewer, report(game, '--threads', 'main', '--span', 'frame', ...within(frame, 3e6)));

  const update = spans.filter(({name}) => name === 'update')[37];
  await viewer.clickAt(...(await placeInTimeline(viewer, /^Spans/, middle(update))));
  await assertFunctions(viewer, report(game, '--span', 'update', ...within(update, 3e6)));
  const physics = spans.filter(({name}) => name === 'physics')[37];
  assert.equal(
    (await viewer.hover(...(await placeInTimeline(viewer, /^Spans/, middle(physics), 1)))).heading,
    'physics',
  );

  await viewer.press('6');
  await viewer.type('lighting');
  await viewer.click('.list-rows .list-row', /lighting/);
  const pass = spans.find(({name}) => name === 'lighting');
  await viewer.press('m');
  assertTime(await viewer.text('#total b'), report(game, '--metric', 'wall', ...within(pass)).total);
});

test('the timeline has counters and task arrows, and the marker table can be searched', async (context) => {
  const viewer = await view(context);
  const wanted = report(game, '--markers');
  const counter = await viewer.boxOf('.track-label.counter');
  assert.deepEqual(
    (await viewer.hover((await placeInTimeline(viewer, /^game/, lengthNs - 1e6))[0], counter.y + 9)).Value,
    String(wanted.counters[0].last),
  );

  await viewer.press('6');
  await viewer.type('TILES');
  assert.deepEqual(
    (await viewer.rows()).map((row) => row.slice(2)),
    [[HOSTILE, 'assets', 'game', `level=${HOSTILE}  size=3.00 MiB  tiles=42`]],
  );
  await viewer.click('.list-rows .list-row');
  assert.ok((await viewer.texts('[aria-label=Marker] .call')).some((name) => name.startsWith('engine::update')));

  // An arrow crosses the top of the loader's row, which is otherwise empty while the loader is not running.
  const post = wanted.markers.filter(({name}) => name === 'decode')[2];
  const [x, y] = await placeInTimeline(viewer, /^<.script.*CPU/, post.time_ns);
  const alphas = await Promise.all([-3, -2, -1, 0, 1, 2].map(async (dx) => (await viewer.colourAt(x + dx, y - 9))[3]));
  assert.ok(Math.max(...alphas) > 0);
});

test('the flame graph zooms, searches, inverts and changes its colours', async (context) => {
  const viewer = await view(context);
  const {tree, functions, total} = report(game, '--tree');
  const depth = tree.findIndex(({name}) => name === 'engine::update');
  const place = await viewer.placeOf(depth + 1, 0.1);
  const facts = await viewer.hover(...place);
  assert.equal(facts.heading, 'engine::update');
  assertTime(facts.Total, tree[depth].total);

  const corner = await viewer.placeOf(depth + 2, 0.2);
  const [byModule, above] = [
    await viewer.colourAt(corner[0], corner[1] + 8),
    await viewer.colourAt(place[0] + 99, place[1]),
  ];
  await viewer.click('.switch button', 'Category');
  assert.notDeepEqual(await viewer.colourAt(corner[0], corner[1] + 8), byModule);
  assert.deepEqual(await viewer.colourAt(place[0] + 99, place[1]), above);

  await viewer.clickAt(...place);
  assert.equal((await viewer.hover(...(await viewer.placeOf(depth + 1, 0.98)))).heading, 'engine::update');
  await viewer.type('Solve');
  const solve = functions.find(({name}) => name === 'engine::solve');
  assert.equal(await viewer.text('#matched'), `${((100 * solve.total) / total).toFixed(1)}% match`);

  await viewer.click('button', 'Invert');
  const leaf = await viewer.hover(...(await viewer.placeOf(1, 0.01)));
  assert.ok(leaf.heading.startsWith(functions[0].name));
  assertTime(leaf.Total, functions[0].self);
});

test('the keys move through the flame graph and the tree', async (context) => {
  const viewer = await view(context);
  const {tree} = report(game, '--tree');
  await viewer.page.focus('#panel > .surface');
  await viewer.press('ArrowDown', 'ArrowDown');
  assert.equal((await viewer.factsOf('#tooltip')).heading, tree[1].name);
  await viewer.press('Enter');
  assert.equal((await viewer.factsOf('[aria-label=Function]')).heading, tree[1].name);

  await viewer.press('3');
  const rows = await viewer.rows();
  for (const i of [0, 1, 2, 3, 4]) {
    assert.equal(rows[i][4], tree[i].name);
    assertTime(rows[i][1], tree[i].total);
  }
  await viewer.click('.list-rows .list-row');
  await viewer.press('ArrowLeft');
  assert.equal((await viewer.rows())[1][4], tree.filter(({depth}) => depth === 0)[1].name);
  await viewer.press('ArrowRight', 'ArrowDown');
  assert.equal((await viewer.factsOf('[aria-label=Function]')).heading, tree[1].name);

  const background = () => viewer.page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert.equal(await background(), 'rgb(255, 255, 255)');
  await viewer.press('t');
  assert.notEqual(await background(), 'rgb(255, 255, 255)');
});

// By CPU time, since time spent waiting for a core has only a rough place.
test('the flame chart has the calls in the order of time', async (context) => {
  const frame = report(game, '--markers', 'frame').markers[37];
  const viewer = await view(
    context,
    `#tab=chart&metric=cpu&range=${frame.time_ns}_${frame.time_ns + frame.duration_ns}`,
  );
  const depth = report(game, '--tree').tree.findIndex(({name}) => name === 'engine::update');
  const seen = [];
  for (let fraction = 0.002; fraction < 1; fraction += 0.008) {
    const name = (await viewer.hover(...(await viewer.placeOf(depth + 2, fraction))))?.heading;
    if (['physics', 'engine::load_level', HOSTILE].includes(name) && !seen.includes(name)) seen.push(name);
  }
  assert.ok(seen.includes('engine::load_level') && seen.length >= 2, seen.join());
  assert.deepEqual(
    seen,
    ['physics', 'engine::load_level', HOSTILE].filter((name) => seen.includes(name)),
  );
});

test('a function has its callers, callees and lines, with recursion counted once', async (context) => {
  const viewer = await view(context, '#tab=functions&search=engine::solve');
  const {
    calls: [calls],
    source: [source],
  } = report(game, '--callers', 'engine::solve', '--lines', 'engine::solve');
  await viewer.click('.list-rows .list-row');
  for (const [label, wanted] of [
    ['Called by', calls.callers],
    ['Calls', calls.callees],
  ]) {
    const times = await viewer.texts(`[aria-label="${label}"] .number`);
    assert.equal(times.length, wanted.length);
    wanted.forEach(({total}, i) => assertTime(times[i], total));
  }
  assert.equal(
    await viewer.text('[aria-label=Calls] .call:has(.name[title="engine::work_for"]) .text'),
    'engine::work_for',
  );

  await viewer.click('button', 'Show source');
  const rows = await viewer.rows();
  const text = fs.readFileSync(source.lines.at(-1).file, 'utf8').split('\n');
  for (const {line, self, total} of source.lines.filter((each) => each.line !== 0)) {
    const row = rows.find((cells) => cells[4] === String(line));
    assertTime(row[1], self);
    assertTime(row[3], total);
    assert.equal(row[5], text[line - 1]);
  }
});

test('inlined calls are marked, and long names are shortened', async (context) => {
  const viewer = await view(context, '#tab=tree&invert=true');
  assert.ok((await viewer.texts('.list-rows .name .name')).includes('engine::blendinlined'));
  await viewer.press('4');
  await viewer.type('cull');
  assert.equal(await viewer.text('.list:not([hidden]) .list-rows mark'), 'engine::cull<…>');
  assert.match((await viewer.rows())[0][4], /^engine::cull<std::map<std::__cxx11::basic_string/);
});

test('cut stacks, dropped samples and other caveats are in plain sight', async (context) => {
  const viewer = await Viewer.open(context, browser, exported(lossyRecording(), 'lossy.html'));
  assert.deepEqual(await viewer.texts('.pill.warning'), ['3 stacks cut', '7 samples dropped']);
  assert.match(await viewer.text('#notes'), /7 samples were dropped.*75.0% of the stacks are cut/);
  assert.equal((await viewer.hover(...(await viewer.placeOf(1, 0.1)))).heading, '[cut stack]');
});

test('processes have their rows, and a fragment that makes no sense is ignored', async (context) => {
  const recording = recordProcesses();
  const fragment = '#metric=x&range=5_1&marker=9e9&threads=77_-2&tags=1&fn=99999&zoom=4_x&tab=%3Cb%3E&__proto__=1';
  const viewer = await Viewer.open(context, browser, exported(recording, 'processes.html'), fragment);
  assert.deepEqual(
    await viewer.texts('.track-label.process .text'),
    report(recording).processes.map(({name}) => name),
  );
  await assertFunctions(viewer, report(recording));
});

test('pprof and folded files have their own metrics, and no timeline', async (context) => {
  const fromPprof = await Viewer.open(
    context,
    browser,
    exported(exported(game, 'game.pprof'), 'pprof.html'),
    '#metric=wall',
  );
  await assertFunctions(fromPprof, report(game, '--metric', 'wall'));

  fs.writeFileSync(scratch('in.folded'), 'main;</script><img src=x onerror=alert(1)> 1200\nmain 34\n');
  const viewer = await Viewer.open(context, browser, exported(scratch('in.folded'), 'folded.html'), '#tab=functions');
  assert.equal(await viewer.text('#total'), '1,234 count');
  assert.deepEqual((await viewer.rows())[0], [
    '97.2%',
    '1,200',
    '97.2%',
    '1,200',
    '</script><img src=x onerror=alert(1)>',
    '',
  ]);
  assert.equal(await viewer.page.$('#timeline'), null);
});

test('a trace and a heap have their metrics', async (context) => {
  const trace = recordTrace();
  const viewer = await Viewer.open(context, browser, exported(trace, 'trace.html'));
  await assertFunctions(viewer, report(trace));
  await viewer.click('button', 'Calls');
  assert.match(await viewer.text('#total b'), /^120\b/);

  const heap = recordAllocations();
  const other = await Viewer.open(context, browser, exported(heap, 'heap.html'));
  for (const [title, metric] of [
    ['Allocated bytes', 'allocated'],
    ['Live bytes', 'live'],
  ]) {
    await other.click('button', title);
    const [number, unit] = (await other.text('#total b')).split(' ');
    assert.equal(unit, 'MiB');
    assert.ok(Math.abs(number - report(heap, '--metric', metric).total / 2 ** 20) < 0.6, number);
  }
});
