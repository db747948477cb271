// The rows of the timeline. Each draws a pixel's worth at a time, so its cost does not grow with the recording.

import {Flag, Role, firstAbove, markerName} from 'strobo/data.js';
import {el, facts} from 'strobo/dom.js';
import {duration, instant, share} from 'strobo/format.js';
import {drawBox} from 'strobo/surface.js';
import {hueOf, ink, tint} from 'strobo/theme.js';

/** @import {Axis} from 'strobo/axis.js' */
/** @import {Counter} from 'strobo/data.js' */
/** @import {Child} from 'strobo/dom.js' */
/** @import {Looks} from 'strobo/looks.js' */

/**
 * @typedef {object} Track
 * @property {string} kind
 * @property {string} label
 * @property {string} note
 * @property {number} thread -1 if it belongs to none
 * @property {number} height
 * @property {(context: CanvasRenderingContext2D, axis: Axis, top: number) => void} draw
 * @property {(axis: Axis, x: number, y: number) => number} [markerAt] -1 if there is none
 * @property {(axis: Axis, x: number) => Child[] | null} [describe]
 */

const LANE = 18;
const MOST_LANES = 10;

/** Markers that do not overlap, by time. */
class Lane {
  /** @type {number[]} */ markers = [];
  /** @type {number[]} */ ends = [];

  /** @param {Looks} looks */
  constructor(looks) {
    this.table = looks.app.data.markers;
  }

  /** @param {number} marker */
  add(marker) {
    this.markers.push(marker);
    this.ends.push(Math.max(this.table.end[marker], this.ends.at(-1) ?? 0));
  }

  /** One for each pixel at most. @param {Axis} axis @param {(marker: number, x: number, width: number) => void} use */
  forEachInSight(axis, use) {
    for (let i = firstAbove(this.ends, axis.from - 1); this.table.start[this.markers[i]] <= axis.to;) {
      const x = axis.x(this.table.start[this.markers[i]]);
      const width = Math.max(1, axis.x(this.ends[i]) - x);
      use(this.markers[i], x, width);
      i = firstAbove(this.ends, axis.time(x + width), i + 1);
    }
  }

  /** The one under the pointer, or else one that is nearly so. @param {Axis} axis @param {number} x */
  find(axis, x) {
    for (const slack of [0, 3]) {
      const marker = this.markers[firstAbove(this.ends, axis.time(x - slack))];
      if (this.table.start[marker] <= axis.time(x + slack)) return marker;
    }
    return -1;
  }
}

/** Spans, each under those that it began in; or else instants.
 * @param {Looks} looks @param {string} label @param {number} thread @param {number[]} markers @returns {Track} */
export function markerTrack(looks, label, thread, markers) {
  const {data} = looks.app;
  const {start, end, role} = data.markers;
  /** @type {Lane[]} */
  const lanes = [];
  let tooDeep = 0;
  const areInstants = role[markers[0]] === Role.instant || role[markers[0]] === Role.post;
  for (const marker of markers.sort((a, b) => start[a] - start[b] || end[b] - end[a] || b - a)) {
    let lane = lanes.find(({ends}) => areInstants || ends[ends.length - 1] <= start[marker]);
    if (!lane && lanes.length < MOST_LANES) lanes.push((lane = new Lane(looks)));
    if (lane) lane.add(marker);
    else tooDeep++;
  }
  return {
    kind: thread < 0 ? 'track' : 'spans',
    label,
    note: tooDeep === 0 ? '' : `${tooDeep} deeper are in Markers`,
    thread,
    height: lanes.length * LANE + 4,
    draw: (context, axis, top) =>
      lanes.forEach((lane, row) =>
        lane.forEachInSight(axis, (marker, x, width) => {
          const outlined = marker === looks.app.view.marker;
          if (areInstants) {
            context.fillStyle = ink(outlined ? 'text' : role[marker] === Role.post ? 'dim' : 'accent');
            context.beginPath();
            for (const [dx, dy] of [
              [0, 6],
              [4, 11],
              [0, 16],
              [-4, 11],
            ])
              context.lineTo(x + dx, top + dy);
            context.fill();
          } else {
            const look = {colour: looks.markerColour(marker), text: () => markerName(data, marker), outlined};
            drawBox(context, look, x, top + 2 + row * LANE, width, LANE);
          }
        }),
      ),
    markerAt: (axis, x, y) => lanes[Math.floor((y - 2) / LANE)]?.find(axis, x) ?? -1,
  };
}

/** A bar for each frame, as high as it was long. Where several share a pixel, the slowest shows.
 * @param {Looks} looks @param {number} thread @param {number[]} frames @returns {Track} */
export function frameTrack(looks, thread, frames) {
  const {start, duration: length} = looks.app.data.markers;
  const lane = new Lane(looks);
  for (const frame of frames) lane.add(frame);
  const sorted = Float64Array.from(frames, (frame) => length[frame]).sort();
  const [median, longest] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length - 1]];
  const height = 52;
  /** @param {number} from @param {number} to */
  const slowest = (from, to) => {
    let found = -1;
    for (let i = firstAbove(lane.ends, from); start[frames[i]] <= to; i++) {
      if (found < 0 || length[frames[i]] > length[found]) found = frames[i];
    }
    return found;
  };
  return {
    kind: 'frames',
    label: 'Frames',
    note: `median ${duration(median)}, worst ${duration(longest)}`,
    thread,
    height,
    draw: (context, axis, top) =>
      lane.forEachInSight(axis, (first, x, width) => {
        const frame = width > 1 ? first : Math.max(first, slowest(start[first], axis.time(x + 1)));
        const tall = Math.max(2, ((height - 8) * length[frame]) / (longest || 1));
        context.fillStyle = ink(
          frame === looks.app.view.marker ? 'text' : length[frame] > 2 * median ? 'slow' : 'frame',
        );
        context.fillRect(x, top + height - 3 - tall, width > 3 ? width - 1 : width, tall);
      }),
    markerAt(axis, x) {
      const frame = slowest(axis.time(x - 0.5), axis.time(x + 0.5));
      return frame < 0 ? lane.find(axis, x) : frame;
    },
  };
}

/** Fills a strip, with one rectangle for each run of a colour.
 * @param {CanvasRenderingContext2D} context @param {Axis} axis @param {number} y @param {number} height
 * @param {(time: number) => string} colourAt empty for none */
function drawStrip(context, axis, y, height, colourAt) {
  let [from, colour] = [axis.left, ''];
  for (let x = axis.left; x <= axis.right; x++) {
    const next = x + 1 > axis.right ? '' : colourAt(axis.time(x + 0.5));
    if (next === colour) continue;
    context.fillStyle = colour || 'transparent';
    context.fillRect(from, y, x - from, height);
    [from, colour] = [x, next];
  }
}

/** One rectangle for each run of a height.
 * @param {CanvasRenderingContext2D} context @param {Axis} axis @param {number} floor
 * @param {number[]} heights for each pixel */
function drawBars(context, axis, floor, heights) {
  const rounded = heights.map((height) => Math.ceil(2 * height - 1e-3) / 2);
  for (let from = 0, x = 1; x <= rounded.length; x++) {
    if (rounded[x] === rounded[from]) continue;
    if (rounded[from] > 0) context.fillRect(axis.left + from, floor - rounded[from], x - from, rounded[from]);
    from = x;
  }
}

/** CPU use, with time spent runnable on top of it; below that, what the thread and the program said they were doing.
 * @param {Looks} looks @param {number} thread @param {boolean} hasStates @returns {Track} */
export function threadTrack(looks, thread, hasStates) {
  const {data, tree} = looks.app;
  const stretches = looks.app.stretches[thread];
  const {activities, samples} = data;
  const graph = 26;
  /** The share of a pixel's time.
   * @param {Float64Array} sums @param {Axis} axis @param {number} x */
  const use = (sums, axis, x) => {
    const [from, to] = [axis.time(x), axis.time(x + 1)];
    return (stretches.until(sums, to) - stretches.until(sums, from)) / (to - from);
  };
  /** @param {number} time */
  const activityAt = (time) => samples.activity[stretches.sample[stretches.at(time)]] ?? -1;
  /** @param {number} activity */
  const stateOf = (activity) => {
    if (activities.flags[activity] & Flag.cut) return 'slow';
    if (activities.flags[activity] & Flag.running) return 'running';
    return activities.flags[activity] & Flag.runnable ? 'runnable' : 'blocked';
  };
  const {cpu} = stretches;
  return {
    kind: 'thread',
    label: data.threads[thread].name,
    note: `${data.threads[thread].tid}${cpu === 0 ? '' : ` · ${duration(cpu)} CPU`}`,
    thread,
    height: graph + (hasStates ? 17 : 11),
    draw(context, axis, top) {
      const floor = top + 3 + graph;
      const busy = Array.from({length: axis.right - axis.left}, (_, i) => use(stretches.running, axis, axis.left + i));
      context.fillStyle = ink('runnable-area');
      drawBars(
        context,
        axis,
        floor,
        busy.map((own, i) => graph * (own + use(stretches.runnable, axis, axis.left + i))),
      );
      context.fillStyle = ink('running-area');
      drawBars(
        context,
        axis,
        floor,
        busy.map((own) => graph * own),
      );
      drawStrip(context, axis, floor + 1, 4, (time) => (activityAt(time) < 0 ? '' : ink(stateOf(activityAt(time)))));
      if (!hasStates) return;
      drawStrip(context, axis, floor + 6, 5, (time) => {
        const state = activities.state[activityAt(time)];
        return state ? tint(hueOf(state), 4) : '';
      });
    },
    describe(axis, x) {
      const sample = stretches.sample[stretches.at(axis.time(x))] ?? -1;
      if (sample < 0) return null;
      const activity = samples.activity[sample];
      const wait = activities.wait[activity];
      const node = wait < 0 ? tree.leaf[sample] : tree.parent[tree.leaf[sample]];
      return [
        el('div', 'heading', looks.app.name(tree.fn[node])),
        facts([
          ['At', instant(axis.time(x), axis.pixel)],
          wait >= 0 && ['Thread', looks.app.name(wait).slice(1, -1)],
          (activities.flags[activity] & Flag.running) !== 0 && ['Thread', 'running'],
          cpu !== 0 && ['CPU', share(use(stretches.running, axis, x), 1)],
          activities.state[activity] !== 0 && ['State', data.texts[activities.state[activity]]],
          (activities.flags[activity] & Flag.cut) !== 0 && ['Stack', 'cut'],
        ]),
      ];
    },
  };
}

/** @param {Counter} counter @returns {Track} */
export function counterTrack({name, times, values}) {
  const [least, most] = [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
  const [low, high] = [Math.min(0, least), Math.max(0, most)];
  const height = 36;
  /** @param {number} value */
  const brief = (value) => String(Number(value.toPrecision(6)));
  return {
    kind: 'counter',
    label: name,
    note: `${brief(least)} to ${brief(most)}`,
    thread: -1,
    height,
    draw(context, axis, top) {
      /** @param {number} value */
      const y = (value) => top + height - 4 - ((height - 9) * (value - low)) / (high - low || 1);
      for (let x = axis.left, next = firstAbove(times, axis.from); x < axis.right; x++) {
        let [min, max] = next === 0 ? [Infinity, -Infinity] : [values[next - 1], values[next - 1]];
        for (const until = axis.time(x + 1); times[next] <= until; next++) {
          [min, max] = [Math.min(min, values[next]), Math.max(max, values[next])];
        }
        if (next === 0) continue;
        context.fillStyle = ink('counter-area');
        context.fillRect(x, y(max), 1, y(0) - y(max));
        context.fillStyle = ink('counter');
        context.fillRect(x, y(max) - 0.5, 1, y(min) - y(max) + 1);
      }
    },
    describe(axis, x) {
      const i = firstAbove(times, axis.time(x)) - 1;
      return i < 0
        ? null
        : [
            el('div', 'heading', name),
            facts([
              ['Value', String(values[i])],
              ['Since', instant(times[i])],
            ]),
          ];
    },
  };
}
