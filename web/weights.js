// Which samples count, and for how much. The rules are those of `strobo report`, in src/profile/profile.cpp.

import {CPU, Flag, MarkerFlag, SAMPLES, WALL} from 'strobo/data.js';

/** @import {Data} from 'strobo/data.js' */
/** @import {Tree} from 'strobo/tree.js' */

/**
 * @typedef {object} Choice
 * @property {number} metric
 * @property {number[]} range empty, or from and to
 * @property {number} span a marker on a thread, or -1
 * @property {number[]} threads all if empty, as for the next two
 * @property {number[]} tags pairs of texts: a key and a value
 * @property {number[]} states
 */

/** Each key must have one of its values. @param {Data} data @param {number[]} pairs */
function chosenTagSets({tags}, pairs) {
  const chosen = new Uint8Array(tags.parent.length).fill(1);
  for (const key of new Set(pairs.filter((_, i) => i % 2 === 0))) {
    const values = new Set(pairs.filter((_, i) => i % 2 === 1 && pairs[i - 1] === key));
    const has = new Uint8Array(chosen.length);
    for (let set = 0; set < chosen.length; set++) {
      has[set] = set !== 0 && tags.key[set] === key ? Number(values.has(tags.value[set])) : has[tags.parent[set]];
      chosen[set] &= has[set];
    }
  }
  return chosen;
}

/** For each activity, whether it passes the filters. @param {Data} data @param {Choice} choice */
function chosenActivities(data, choice) {
  const {thread, tags, state} = data.activities;
  const sets = chosenTagSets(data, choice.tags);
  const threads = new Set(choice.threads);
  return Uint8Array.from(thread, (_, i) =>
    Number(
      (threads.size === 0 || threads.has(thread[i])) &&
        sets[tags[i]] === 1 &&
        (choice.states.length === 0 || choice.states.includes(state[i])),
    ),
  );
}

/** @param {Data} data @param {number} activity @param {number} metric */
function counts({activities}, activity, metric) {
  if (activities.metric[activity] >= 0) return activities.metric[activity] === metric;
  if (metric === SAMPLES) return (activities.flags[activity] & Flag.sample) !== 0;
  return metric === WALL || (metric === CPU && (activities.flags[activity] & Flag.running) !== 0);
}

/** For each link in the lists of open spans, whether its list has this one. @param {Data} data @param {number} span */
function linksInside({links}, span) {
  const inside = new Uint8Array(links.outer.length);
  for (let link = 1; link < inside.length; link++)
    inside[link] = links.marker[link] === span ? 1 : inside[links.outer[link]];
  return inside;
}

export class Weights {
  /** @param {Data} data @param {Tree} tree */
  constructor(data, tree) {
    this.data = data;
    this.tree = tree;
    this.ofSample = new Float64Array(tree.leaf.length);
    this.self = new Float64Array(tree.size);
    this.total = new Float64Array(tree.size);
    this.ofThread = new Float64Array(data.threads.length);
    /** For each activity, whether it passes the filters and has the metric. */
    this.counted = new Uint8Array(0);
    /** How many of those that have weight are samples, and not waits. */
    this.samples = 0;
  }

  /** @param {Choice} choice */
  choose(choice) {
    const {markers} = this.data;
    this.counted = chosenActivities(this.data, choice);
    this.counted.forEach((chosen, i) => (this.counted[i] = chosen && Number(counts(this.data, i, choice.metric))));
    for (const sums of [this.ofSample, this.self, this.ofThread]) sums.fill(0);
    this.samples = 0;

    const from = choice.range[0] || -Infinity;
    const to = choice.range[1] ?? Infinity;
    if (choice.span < 0) {
      this.data.threads.forEach((_, thread) => this.add(thread, choice.metric, from, to, null));
    } else if (markers.flags[choice.span] & MarkerFlag.seenOpen) {
      // What a sample says was open decides, since that was read with its stack.
      this.add(markers.thread[choice.span], choice.metric, from, to, linksInside(this.data, choice.span));
    } else {
      const [start, end] = [markers.start[choice.span], markers.end[choice.span]];
      this.add(markers.thread[choice.span], choice.metric, Math.max(from, start), Math.min(to, end), null);
    }

    const {
      total,
      tree: {parent},
    } = this;
    total.set(this.self);
    for (let node = total.length - 1; node > 0; node--) total[parent[node]] += total[node];
  }

  /**
   * A sample counts whole, at its time. An interval counts for the part of it that lies in the range.
   * @param {number} thread @param {number} metric @param {number} from @param {number} to
   * @param {Uint8Array | null} links
   */
  add(thread, metric, from, to, links) {
    const {
      samples: {end, value, activity, spans, first, after},
      activities,
    } = this.data;
    const {
      counted,
      ofSample,
      self,
      tree: {leaf},
    } = this;
    let sum = 0,
      sampled = 0;
    for (let i = first[thread], last = after[thread]; i < last; i++) {
      if (end[i] <= from || counted[activity[i]] === 0 || (links !== null && links[spans[i]] === 0)) continue;
      const flags = activities.flags[activity[i]];
      const isAmount = activities.metric[activity[i]] >= 0;
      let weight = value[i];
      if (flags & Flag.interval && !isAmount) {
        weight = Math.min(end[i], to) - Math.max(end[i] - weight, from);
        if (weight <= 0) continue;
      } else if (end[i] > to) {
        continue;
      }
      if (metric === SAMPLES && !isAmount) weight = 1;
      sum += ofSample[i] = weight;
      self[leaf[i]] += weight;
      if (flags & Flag.sample && !isAmount) sampled++;
    }
    this.ofThread[thread] = sum;
    this.samples += sampled;
  }
}
