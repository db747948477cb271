import assert from 'node:assert/strict';
import {test} from 'node:test';
import {
  HOSTILE,
  ROUNDING_NS,
  assertCosts,
  exported,
  recordGame,
  recordTrace,
  recordProcesses,
  report,
  shown,
} from './support.js';
import {loadTrace} from './trace_processor.js';

const game = recordGame();

async function load(recording, name, ...options) {
  const query = await loadTrace(exported(recording, name, ...options));
  assert.deepEqual(query('name, value', "from stats where severity != 'info' and value != 0"), []);
  return query;
}

for (const [name, roundingNs] of [
  ['game.pftrace', 0],
  ['game.trace.json', 1000],
]) {
  test(`${name} has the report's spans, markers, counters and tasks`, async () => {
    const query = await load(game, name);
    const wanted = report(game);
    const markers = name.endsWith('json') ? 'category is not null' : 'true';
    for (const span of wanted.spans) {
      const [[count, longest]] = query('count(*), max(dur)', `from slice where name = '${span.name}' and ${markers}`);
      assert.equal(count, span.count, span.name);
      assert.ok(Math.abs(longest - span.max_ns) <= roundingNs, span.name);
    }
    assert.deepEqual(
      query(
        'distinct_depth',
        `from (select distinct depth as distinct_depth from slice where name = 'physics' and ${markers})`,
      ),
      [[2]],
    );
    assert.deepEqual(
      query(
        'name, flat_key like "%.level", display_value',
        "from slice join args using (arg_set_id) where category = 'assets' order by display_value",
      ),
      [
        [HOSTILE, 0, '3145728'],
        [HOSTILE, 0, '42'],
        [HOSTILE, 1, HOSTILE],
      ],
    );

    const [{name: counter, count, min, max}] = wanted.counters;
    const [values] = query(
      'name, count(*), min(value), max(value)',
      'from counter join counter_track on track_id = counter_track.id where name like "%onerror%"',
    );
    assert.deepEqual([values[0].replace(/ value$/, ''), ...values.slice(1)], [shown(counter), count, min, max]);

    const [[flows, wait]] = query(
      'count(*), max(run.ts - post.ts)',
      'from flow join slice post on post.id = slice_out join slice run on run.id = slice_in',
    );
    assert.equal(flows, wanted.tasks[0].count);
    assert.ok(Math.abs(wait - wanted.tasks[0].wait_max_ns) <= roundingNs);
  });
}

test('perfetto has the samples and the waits', async () => {
  const query = await load(game, 'game.pftrace');
  const leaves = query(
    'frame.name, count(*)',
    `from perf_sample join stack_profile_callsite site on site.id = callsite_id
    join stack_profile_frame frame on frame.id = frame_id group by frame.name`,
  );
  const wanted = report(game, '--metric', 'samples');
  assertCosts(leaves, wanted, 'self', 0);
  const totals = query(
    'name, count(distinct sample)',
    `from (with recursive up(sample, site) as (select id, callsite_id from perf_sample
    union all select sample, parent_id from up join stack_profile_callsite on id = site where parent_id is not null)
    select sample, frame.name from up join stack_profile_callsite c on c.id = site
    join stack_profile_frame frame on frame.id = frame_id) group by name`,
  );
  assertCosts(totals, wanted, 'total', 0);
  assert.deepEqual(
    query('name, count(*)', 'from perf_sample join thread using (utid) group by utid order by 1 desc'),
    wanted.threads.map((each) => [shown(each.name), each.samples]),
  );
  assert.deepEqual(query('sum(dur)', "from slice where name = '[blocked: futex]'"), [
    [wanted.waits.find(({name}) => name === 'futex').ns],
  ]);
});

test('trace-event has the stacks as slices', async () => {
  const query = await load(game, 'game.trace.json', '--metric', 'cpu');
  const calls = 'from slice call where category is null';
  assertCosts(
    query('name, dur', `${calls} and name not in (select name from ancestor_slice(call.id))`),
    report(game),
    'total',
    ROUNDING_NS,
  );
  const inner = query(
    'call.name, -callee.dur',
    'from slice call join slice callee on callee.parent_id = call.id where call.category is null',
  );
  assertCosts([...query('name, dur', calls), ...inner], report(game), 'self', ROUNDING_NS);
});

test('processes stay apart, also across exec', async () => {
  const recording = recordProcesses();
  const query = await load(recording, 'processes.pftrace');
  const theirs = query(
    'process.name, count(*)',
    'from perf_sample join thread using (utid) join process using (upid) group by upid',
  );
  assert.deepEqual(
    theirs.sort(),
    report(recording)
      .processes.map(({name, samples}) => [name, samples])
      .sort(),
  );
});

for (const name of ['trace.pftrace', 'trace.trace.json']) {
  test(`${name} has a slice for each call`, async () => {
    const trace = recordTrace();
    const query = await load(trace, name);
    assertCosts(query('name, count(*)', 'from slice group by name'), report(trace), 'calls', 0);
    assertCosts(query('name, sum(dur)', 'from slice group by name'), report(trace), 'total', ROUNDING_NS);
  });
}
