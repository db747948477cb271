// Where samples are drawn, by the rule of src/export/timeline.h: running samples stay near their times, and each wait
// fills the gaps before its end.

import {Flag, firstAbove} from 'strobo/data.js';

/** @import {Data} from 'strobo/data.js' */

/** One thread's stretches, by time. They do not overlap. */
export class Stretches {
  /** @param {Data} data @param {number} thread */
  constructor(data, thread) {
    const {
      samples: {end, value, activity, first, after},
      activities,
    } = data;
    /** @type {number[][]} */
    const [samples, intervals] = [[], []];
    for (let i = first[thread]; i < after[thread]; i++) {
      if (activities.metric[activity[i]] < 0)
        (activities.flags[activity[i]] & Flag.interval ? intervals : samples).push(i);
    }
    const sampleEnds = new Float64Array(samples.length);
    for (let i = samples.length - 1, next = Infinity; i >= 0; i--) {
      sampleEnds[i] = next - end[samples[i]] <= data.interval ? next : end[samples[i]];
      next = sampleEnds[i] - value[samples[i]];
    }

    // They are written from the last to the first. Each sample can split one interval.
    let free = samples.length + intervals.length + (intervals.length === 0 ? 0 : samples.length);
    const [starts, ends, sources] = [new Float64Array(free), new Float64Array(free), new Int32Array(free)];
    let [cursor, left] = [Infinity, samples.length];
    /** @param {number} sample @param {number} until @param {number} duration */
    const add = (sample, until, duration) => {
      sources[--free] = sample;
      ends[free] = until;
      starts[free] = cursor = until - duration;
    };
    const takeSample = () => add(samples[--left], sampleEnds[left], value[samples[left]]);
    for (const interval of intervals.reverse()) {
      while (left > 0 && sampleEnds[left - 1] > end[interval]) takeSample();
      if (cursor - end[interval] > data.interval) cursor = end[interval];
      for (let rest = value[interval]; rest > 0;) {
        const part = left === 0 ? rest : Math.min(rest, cursor - sampleEnds[left - 1]);
        if (part > 0) add(interval, cursor, part);
        if ((rest -= part) > 0) takeSample();
      }
    }
    while (left > 0) takeSample();
    this.start = starts.subarray(free);
    this.end = ends.subarray(free);
    this.sample = sources.subarray(free);

    /** For each, and for the end: how long the thread had run before it, and been runnable. */
    this.running = new Float64Array(this.end.length + 1);
    this.runnable = new Float64Array(this.end.length + 1);
    for (let i = 0; i < this.end.length; i++) {
      const flags = activities.flags[activity[this.sample[i]]];
      this.running[i + 1] = this.running[i] + (flags & Flag.running ? this.end[i] - this.start[i] : 0);
      this.runnable[i + 1] = this.runnable[i] + (flags & Flag.runnable ? this.end[i] - this.start[i] : 0);
    }
    this.cpu = this.running[this.end.length];
  }

  /** The one that covers this time, or -1. @param {number} time */
  at(time) {
    const i = firstAbove(this.end, time);
    return this.start[i] <= time ? i : -1;
  }

  /** How much of `running` or `runnable` lies before this time. @param {Float64Array} sums @param {number} time */
  until(sums, time) {
    const i = firstAbove(this.end, time);
    return i === this.end.length ? sums[i] : Math.min(sums[i + 1], sums[i] + Math.max(0, time - this.start[i]));
  }
}
