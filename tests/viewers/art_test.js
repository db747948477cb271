import assert from 'node:assert/strict';
import {test} from 'node:test';
import {ROUNDING_NS, assertCosts, exported, recordGame, report, run} from './support.js';

const game = recordGame();

// A line of dmtracedump's table of exclusive times is: microseconds, two percentages, a number, "class.method ()".
function selfTimes(file, {functions}) {
  const {stdout, stderr} = run('dmtracedump', [file]);
  assert.equal(stderr, '');
  const table = stdout.slice(stdout.indexOf('Exclusive elapsed times'), stdout.indexOf('Inclusive elapsed times'));
  const classes = ['-', ...functions.map(({module}) => module)].filter(Boolean).sort((a, b) => b.length - a.length);
  return [...table.matchAll(/^ *(\d+) +[\d.]+ +[\d.]+ +\[\d+\] +(.*) \(\)\t/gm)].map(([, time, method]) => {
    const own = classes.find((name) => method.startsWith(`${name}.`));
    return [method.slice(own.length + 1), time * 1000];
  });
}

for (const clock of ['dual', 'thread-cpu']) {
  test(`with the ${clock} clock, each function has its CPU time`, () => {
    assertCosts(
      selfTimes(exported(game, 'game.trace', '--clock', clock), report(game)),
      report(game),
      'self',
      ROUNDING_NS,
    );
  });
}

test('with the wall clock, waits have their time too', () => {
  const wanted = report(game, '--metric', 'wall');
  const times = selfTimes(exported(game, 'game.trace', '--clock', 'wall'), wanted);
  assertCosts(times, report(game), 'self', ROUNDING_NS);
  for (const {name, ns} of wanted.waits.filter((wait) => wait.name !== 'unknown')) {
    const time = times.find(([method]) => method === `[${name}]` || method === `[blocked: ${name}]`)?.[1] ?? 0;
    assert.ok(Math.abs(time - ns) <= ROUNDING_NS, `${name}: ${time} and ${ns}`);
  }
});
