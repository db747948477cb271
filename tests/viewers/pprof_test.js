import assert from 'node:assert/strict';
import fs from 'node:fs';
import {test} from 'node:test';
import {
  HOSTILE,
  assertCosts,
  exported,
  recordGame,
  recordAllocations,
  recordTrace,
  report,
  run,
  scratch,
  shown,
} from './support.js';

const game = recordGame();
const file = exported(game, 'game.pb.gz');

function top(profile, ...options) {
  const {stdout} = run('go', [
    'tool',
    'pprof',
    '-top',
    '-nodefraction=0',
    '-nodecount=0',
    '-symbolize=none',
    ...options,
    profile,
  ]);
  const rows = [
    ...stdout.matchAll(/^ *(\d+)[a-zA-Z]* +\S+% +\S+% +(\d+)[a-zA-Z]* +\S+% +(.*?)(?: \((?:partial-)?inline\))?$/gm),
  ];
  return {self: rows.map((row) => [row[3], Number(row[1])]), total: rows.map((row) => [row[3], Number(row[2])])};
}

for (const metric of ['cpu', 'wall']) {
  test(`pprof has the report's ${metric} time`, () => {
    const {self, total} = top(file, `-sample_index=${metric}`, '-unit=ns');
    assertCosts(self, report(game, '--metric', metric), 'self', 0);
    assertCosts(total, report(game, '--metric', metric), 'total', 0);
    assert.ok(total.some(([name]) => name === HOSTILE));
  });
}

test('tags and threads are labels', () => {
  assertCosts(top(file, '-unit=ns', '-tagfocus=scene=menu').self, report(game, '--tag', 'scene=menu'), 'self', 0);
  assertCosts(
    top(file, '-unit=ns', '-tagfocus=thread_name=onerror').self,
    report(game, '--threads', 'onerror'),
    'self',
    0,
  );
});

test('the export reads back with its functions, threads, waits and tags', () => {
  const essence = (recording) => {
    const {functions, threads, waits, groups} = report(recording, '--metric', 'wall', '--group-by', 'scene');
    // A label comes back as a function.
    const plain = (row) => ({...row, name: shown(row.name), module: undefined, category: undefined});
    const named = (rows) => rows.map((row) => JSON.stringify(plain(row))).sort();
    return [named(functions), named(threads), named(waits), groups.map(({weight}) => weight)];
  };
  assert.deepEqual(essence(file), essence(game));
});

test("the report of Go's own CPU and heap profiles is pprof's", () => {
  fs.writeFileSync(
    scratch('main.go'),
    `package main
import ("os"; "runtime"; "runtime/pprof"; "sort")
var kept [][]int
func main() {
  cpu, _ := os.Create("cpu.prof")
  pprof.StartCPUProfile(cpu)
  for round := 0; round < 12; round++ {
    numbers := make([]int, 300000)
    for i := range numbers { numbers[i] = i * 7919 % 100003 }
    sort.Ints(numbers)
    kept = append(kept, numbers)
  }
  pprof.StopCPUProfile()
  runtime.GC()
  heap, _ := os.Create("heap.prof")
  pprof.WriteHeapProfile(heap)
}`,
  );
  run('go', ['run', 'main.go'], {cwd: scratch('')});
  for (const [name, metric, unit] of [
    ['cpu.prof', 'cpu', 'ns'],
    ['heap.prof', 'inuse_space', 'B'],
  ]) {
    const wanted = report(scratch(name));
    const {self, total} = top(scratch(name), `-unit=${unit}`);
    assert.equal(wanted.metric, metric);
    assertCosts(self, wanted, 'self', 0);
    assertCosts(total, wanted, 'total', 0);
  }
});

test('a trace has its calls, and a heap its allocated and live bytes', () => {
  const [trace, heap] = [recordTrace(), recordAllocations()];
  for (const [recording, metric, unit] of [
    [trace, 'calls', 'calls'],
    [trace, 'wall', 'ns'],
    [heap, 'allocated', 'B'],
    [heap, 'live', 'B'],
  ]) {
    const {total} = top(exported(recording, 'other.pb.gz'), `-sample_index=${metric}`, `-unit=${unit}`);
    assertCosts(total, report(recording, '--metric', metric), 'total', 0);
  }
});
