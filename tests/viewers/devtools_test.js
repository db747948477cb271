import assert from 'node:assert/strict';
import fs from 'node:fs';
import {test} from 'node:test';
import {CPUProfileDataModel} from '@paulirish/trace_engine/models/cpu_profile/CPUProfileDataModel.js';
import {ROUNDING_NS, assertCosts, recordGame, recordTrace, report, scratch, strobo} from './support.js';

const game = recordGame();

function load(recording, ...options) {
  const {stderr} = strobo('export', recording, '-o', scratch('game.cpuprofile'), ...options);
  const model = new CPUProfileDataModel(JSON.parse(fs.readFileSync(scratch('game.cpuprofile'), 'utf8')));
  const [self, total, open] = [[], [], []];
  model.forEachFrame(
    (depth, {functionName}) => (open[depth] = functionName),
    (depth, {functionName}, index, start, duration, own) => {
      if (functionName === '(idle)') return;
      self.push([functionName, own * 1e6]);
      if (!open.slice(0, depth).includes(functionName)) total.push([functionName, duration * 1e6]);
    },
  );
  return {model, self, total, stderr};
}

test('the timeline has the busiest thread, and the command says that another was left out', () => {
  const {self, total, stderr} = load(game);
  assertCosts(self, report(game, '--threads', 'main'), 'self', ROUNDING_NS);
  assertCosts(total, report(game, '--threads', 'main'), 'total', ROUNDING_NS);
  assert.match(stderr, /This is the busiest, game \(\d+\), and 1 other is left out/);
  assert.match(stderr, /Left out of the cpuprofile export: .*markers, counters/);
});

test('another thread, with its waits', () => {
  const {total, model} = load(game, '--threads', 'onerror', '--metric', 'wall');
  const wanted = report(game, '--threads', 'onerror', '--metric', 'wall');
  assertCosts(total, wanted, 'total', ROUNDING_NS);

  // The tree counts samples. Were a wait only one, the running ones would weigh several times too much.
  const waiting = model
    .nodes()
    .filter(({functionName}) => functionName.startsWith('[blocked'))
    .reduce((sum, node) => sum + node.self * 1e6, 0);
  assert.ok(Math.abs(waiting / wanted.threads[0].blocked_ns - 1) < 0.1, `${waiting}`);
});

test("a trace has the report's times", () => {
  const trace = recordTrace();
  assertCosts(load(trace).total, report(trace), 'total', ROUNDING_NS);
});
