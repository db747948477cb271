import assert from 'node:assert/strict';
import {spawnSync} from 'node:child_process';
import fs from 'node:fs';
import {test} from 'node:test';
import {setTimeout} from 'node:timers/promises';
import {
  HOSTILE,
  ROOT,
  assertCosts,
  exported,
  recordGame,
  recordTrace,
  recordProcesses,
  report,
  run,
  scratch,
  shown,
} from './support.js';

const CLI = `${ROOT}/node_modules/.bin/profiler-cli`;
const env = {...process.env, PROFILER_CLI_SESSION_DIR: scratch('sessions')};
const game = recordGame();
let sessions = 0;

// `load` stops waiting for its daemon after half a second, so this waits on. The profiles ask no server for symbols.
async function load(context, file) {
  const session = `s${sessions++}`;
  const attempt = (...words) => spawnSync(CLI, words, {env, encoding: 'utf8'});
  context.after(() => attempt('stop', session));
  const loading = attempt('load', file, '--session', session, '--symbol-server', 'file:///nowhere');
  assert.ok(loading.status === 0 || /did not become ready/.test(loading.stdout + loading.stderr), loading.stderr);
  while (attempt('profile', 'info', '--session', session).status !== 0)
    await setTimeout(200, null, {signal: context.signal});
  return (...words) => JSON.parse(run(CLI, [...words, '--json', '--session', session], {env}).stdout);
}

const threadsOf = (ask) => ask('profile', 'info', '--all').processes.flatMap(({threads}) => threads);
const functionsOf = (ask, thread) =>
  ask('thread', 'functions', '--thread', thread.threadHandle, '--include-idle', '--limit', '0').functions;
const costsOf = (functions, key) => functions.map((each) => [each.name, each[key] * 1e6]);

test('each thread has the CPU time and the functions of the report', async (context) => {
  const ask = await load(context, exported(game, 'cpu.firefox.json.gz', '--metric', 'cpu'));
  const threads = threadsOf(ask);
  assert.deepEqual(
    threads.map(({name}) => name),
    ['game', HOSTILE, HOSTILE],
  );
  for (const thread of threads.slice(0, 2)) {
    const wanted = report(game, '--threads', String(thread.tid));
    assert.ok(Math.abs(thread.cpuMs * 1e6 - wanted.total) < 100);
    const functions = functionsOf(ask, thread);
    assertCosts(costsOf(functions, 'selfSamples'), wanted, 'self', 100);
    assertCosts(costsOf(functions, 'totalSamples'), wanted, 'total', 100);
  }

  const blend = functionsOf(ask, threads[0]).find(({name}) => name === 'engine::blend');
  const {lines} = ask('function', 'annotate', blend.functionHandle).srcAnnotation;
  const [source] = report(game, '--threads', 'main', '--lines', 'engine::blend').source;
  for (const {line, self} of source.lines.filter((each) => each.line !== 0)) {
    assert.equal(Math.round(lines.find(({lineNumber}) => lineNumber === line).selfSamples * 1e6), self);
  }
  assert.match(
    JSON.stringify(ask('thread', 'samples-top-down')),
    /"name":"engine::blend"[^{]*"inlineStatus":"inlined"/,
  );
});

test('waits, markers, counters, categories and responsiveness', async (context) => {
  const file = exported(game, 'wall.firefox.json');
  const ask = await load(context, file);
  const [main, loader, gpu] = threadsOf(ask);
  const wanted = report(game, '--threads', 'main', '--metric', 'wall');
  assertCosts(costsOf(functionsOf(ask, main), 'totalSamples'), wanted, 'total', 100);

  const groups = [main, loader, gpu].flatMap(
    ({threadHandle}) => ask('thread', 'markers', '--thread', threadHandle).byType,
  );
  const all = report(game, '--markers');
  for (const span of all.spans) {
    const group = groups.find(({markerName}) => markerName === span.name);
    assert.deepEqual([group.count, Math.round(group.durationStats.max * 1e6)], [span.count, span.max_ns], span.name);
  }
  const [marker] = ask(
    'thread',
    'markers',
    '--thread',
    main.threadHandle,
    '--list',
    '--category',
    'assets',
  ).flatMarkers;
  assert.deepEqual(
    [marker.name, ...marker.fields.map(({label, value}) => [label, value])],
    [HOSTILE, ['level', HOSTILE], ['size', 3 << 20], ['tiles', 42]],
  );
  const stack = ask('marker', 'stack', marker.handle).stack.frames.map(({name}) => name);
  assert.deepEqual(stack.reverse(), all.markers.find(({category}) => category === 'assets').stack);

  const counter = ask('counter', 'info', 'c-0');
  assert.deepEqual([counter.name, counter.overTime.at(-1).value], [shown(all.counters[0].name), all.counters[0].last]);
  assert.match(JSON.stringify(ask('thread', 'samples', '--thread', main.threadHandle)), /"simulation"/);

  // The viewer makes a marker of each delay of over 50 ms.
  const jank = groups.find(({markerName}) => markerName === 'Jank');
  assert.equal(Math.round(jank.durationStats.max * 1e6), all.responsiveness[0].max_ns);
  assert.equal(JSON.parse(fs.readFileSync(file, 'utf8')).meta.symbolicated, true);
});

test('processes stay apart, also across exec', async (context) => {
  const recording = recordProcesses();
  const ask = await load(context, exported(recording, 'processes.firefox.json'));
  const theirs = ask('profile', 'info', '--all').processes.map(({name, cpuMs}) => [name, Math.round(cpuMs * 1e6)]);
  assert.equal(theirs.length, 3);
  assert.deepEqual(
    theirs.sort(),
    report(recording)
      .processes.map((each) => [each.name, each.running_ns])
      .sort(),
  );
});

test('it reads the ART trace too', async (context) => {
  const ask = await load(context, exported(game, 'game.trace.gz', '--threads', 'main'));
  const names = functionsOf(ask, threadsOf(ask)[0]).map(({name}) => name);
  assert.ok(names.includes('game.engine::solve') && names.some((name) => name.endsWith(HOSTILE)), names.join());
});

test("a trace has the report's times", async (context) => {
  const trace = recordTrace();
  const ask = await load(context, exported(trace, 'trace.firefox.json'));
  assertCosts(costsOf(functionsOf(ask, threadsOf(ask)[0]), 'totalSamples'), report(trace), 'total', 100);
});
