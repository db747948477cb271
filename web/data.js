// The recording, as src/export/html.cpp writes it. Tables are columns that refer to each other by index, with -1 for
// none. Times are nanoseconds from the start.

/** @import {Payload} from 'strobo/payload.js' */

/**
 * @typedef {{name: string, title: string, unit: string, present: boolean}} Metric
 * @typedef {{name: string, tid: number, isMain: boolean, process: number}} Thread
 * @typedef {{name: string, process: number, times: number[], values: number[]}} Counter
 * @typedef {{file: number, isNewer: boolean, numbers: number[], lines: string[]}} Source
 * @typedef {object} Header
 * @property {string} title
 * @property {boolean} hasTimes
 * @property {number} from
 * @property {number} to
 * @property {number} interval
 * @property {boolean} isTrace
 * @property {number} rate
 * @property {boolean} isFiltered
 * @property {boolean} lacksWaits
 * @property {number} dropped
 * @property {string[]} caveats
 * @property {string} metric
 * @property {Metric[]} metrics
 * @property {Thread[]} threads
 * @property {{name: string, pid: number, start: number}[]} processes
 * @property {Counter[]} counters
 * @property {Source[]} sources
 * @property {string[]} texts
 * @typedef {ReturnType<typeof readData>} Data
 */

export const CPU = 0,
  WALL = 1,
  SAMPLES = 2;
export const Kind = {code: 0, label: 1, wait: 2, missingFrames: 3, standIn: 4};
export const Flag = {running: 1, runnable: 2, interval: 4, sample: 8, cut: 16};
export const Role = {instant: 0, span: 1, frame: 2, post: 3, run: 4};
export const MarkerFlag = {seenOpen: 1, unfinished: 2};

/** Where each of the runs with these lengths begins, and where the last ends. @param {Int32Array} counts */
function offsetsOf(counts) {
  const offsets = new Int32Array(counts.length + 1);
  for (let i = 0; i < counts.length; i++) offsets[i + 1] = offsets[i] + counts[i];
  return offsets;
}

/**
 * By thread, then by time. `value` is a duration, unless the activity has a metric of its own.
 * @param {Payload} payload @param {Int32Array} threadOf for each activity @param {number} threadCount
 */
function readSamples(payload, threadOf, threadCount) {
  const activity = payload.integers('sample.activity');
  const end = payload.reals('sample.step');
  const first = new Int32Array(threadCount);
  const after = new Int32Array(threadCount);
  for (let i = 0; i < end.length; i++) {
    const thread = threadOf[activity[i]];
    if (i > 0 && thread === threadOf[activity[i - 1]]) end[i] += end[i - 1];
    else first[thread] = i;
    after[thread] = i + 1;
  }
  return {
    end,
    activity,
    first,
    after,
    value: payload.reals('sample.value'),
    stack: payload.integers('sample.stack'),
    spans: payload.integers('sample.spans'),
  };
}

/** By start. @param {Payload} payload */
function readMarkers(payload) {
  const end = payload.reals('marker.end');
  const duration = payload.reals('marker.duration');
  return {
    end,
    duration,
    start: end.map((time, i) => time - duration[i]),
    thread: payload.integers('marker.thread', -1),
    process: payload.integers('marker.process'),
    track: payload.integers('marker.track'),
    name: payload.integers('marker.name'),
    category: payload.integers('marker.category'),
    role: payload.integers('marker.role'),
    flags: payload.integers('marker.flags'),
    id: payload.reals('marker.id'),
    stack: payload.integers('marker.stack'),
    poster: payload.integers('marker.poster', -1),
    waited: payload.reals('marker.waited', -1),
    firstField: offsetsOf(payload.integers('marker.fields')),
    fields: payload.integers('fields'),
  };
}

/** @param {Payload} payload */
export function readData(payload) {
  const header = /** @type {Header} */ (payload.json);
  const activities = {
    thread: payload.integers('activity.thread'),
    tags: payload.integers('activity.tags'),
    state: payload.integers('activity.state'),
    metric: payload.integers('activity.metric', -1),
    flags: payload.integers('activity.flags'),
    wait: payload.integers('activity.wait', -1),
  };
  const parent = payload.integers('stack.up');
  for (let i = 0; i < parent.length; i++) parent[i] = i - parent[i];
  return {
    ...header,
    activities,
    samples: readSamples(payload, activities.thread, header.threads.length),
    markers: readMarkers(payload),
    links: {outer: payload.integers('link.outer'), marker: payload.integers('link.marker', -1)},
    tags: {
      parent: payload.integers('tags.parent'),
      key: payload.integers('tags.key'),
      value: payload.integers('tags.value'),
    },
    stacks: {parent, location: payload.integers('stack.location')},
    firstFrame: offsetsOf(payload.integers('location.frames')),
    frames: {
      fn: payload.integers('frame.function'),
      file: payload.integers('frame.file'),
      line: payload.integers('frame.line'),
      inlined: payload.integers('frame.inlined'),
    },
    functions: {
      name: payload.integers('function.name'),
      module: payload.integers('function.module'),
      kind: payload.integers('function.kind'),
      category: payload.integers('function.category'),
    },
  };
}

/** @param {Data} data @param {number} marker */
export function isSpan(data, marker) {
  const role = data.markers.role[marker];
  return role === Role.span || role === Role.frame || role === Role.run;
}

/** @param {Data} data @param {number} marker */
export function markerName({markers, texts}, marker) {
  const name = texts[markers.name[marker]];
  if (markers.role[marker] === Role.frame) return `${name} ${markers.id[marker]}`;
  return markers.role[marker] === Role.post ? `post ${name}` : name;
}

/** The name of its thread or track. @param {Data} data @param {number} marker */
export function markerPlace({markers, threads, texts}, marker) {
  return threads[markers.thread[marker]]?.name ?? texts[markers.track[marker]];
}

/** @param {Data} data @param {number} marker @returns {[string, string][]} */
export function markerFields({markers, texts}, marker) {
  /** @type {[string, string][]} */
  const fields = [];
  for (let i = markers.firstField[marker]; i < markers.firstField[marker + 1]; i++) {
    fields.push([texts[markers.fields[2 * i]], texts[markers.fields[2 * i + 1]]]);
  }
  return fields;
}

/** The first index from `low` up to `high` whose value is above `value`.
 * @param {ArrayLike<number>} sorted @param {number} value */
export function firstAbove(sorted, value, low = 0, high = sorted.length) {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] > value) high = middle;
    else low = middle + 1;
  }
  return low;
}
