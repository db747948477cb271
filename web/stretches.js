// Where samples are drawn. Each is as long as its weight, and is moved as little as keeps it from overlapping the next
// or leaving a gap of under an interval: the rule of src/export/timeline.h.

import {Flag, firstAbove} from 'strobo/data.js';

/** @import {Data} from 'strobo/data.js' */

export class Stretches {
  /** @param {Data} data */
  constructor(data) {
    const {
      samples: {end, value, activity, first, after},
      activities,
    } = data;
    this.data = data;
    this.start = new Float64Array(end.length);
    this.end = new Float64Array(end.length);
    /** For each sample, the time that its thread had run, and had been runnable, by its end. */
    this.running = new Float64Array(end.length);
    this.runnable = new Float64Array(end.length);
    for (let thread = 0; thread < first.length; thread++) {
      let next = Infinity;
      for (let i = after[thread] - 1; i >= first[thread]; i--) {
        this.end[i] = next - end[i] <= data.interval ? next : end[i];
        next = this.start[i] = this.end[i] - (activities.metric[activity[i]] < 0 ? value[i] : 0);
      }
      let running = 0,
        runnable = 0;
      for (let i = first[thread]; i < after[thread]; i++) {
        const flags = activities.flags[activity[i]];
        this.running[i] = running += flags & Flag.running ? this.end[i] - this.start[i] : 0;
        this.runnable[i] = runnable += flags & Flag.runnable ? this.end[i] - this.start[i] : 0;
      }
    }
  }

  /** The thread's first sample that ends after this time; it may be past its last.
   * @param {number} thread @param {number} time */
  find(thread, time) {
    return firstAbove(this.end, time, this.data.samples.first[thread], this.data.samples.after[thread]);
  }

  /** The sample that covers this time, or -1. @param {number} thread @param {number} time */
  at(thread, time) {
    const i = this.find(thread, time);
    return i < this.data.samples.after[thread] && this.start[i] <= time ? i : -1;
  }

  /** How much of `running` or `runnable` lies before this time.
   * @param {Float64Array} sums @param {number} thread @param {number} time */
  until(sums, thread, time) {
    const i = this.find(thread, time);
    const before = i === this.data.samples.first[thread] ? 0 : sums[i - 1];
    if (i === this.data.samples.after[thread]) return before;
    return before + Math.min(sums[i] - before, Math.max(0, time - this.start[i]));
  }
}
