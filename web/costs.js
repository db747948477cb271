// The chosen samples, summed by function, caller and line. A sample counts once in a total, however deep it recurses.
// A wait counts for the function that waits.

import {Kind} from 'strobo/data.js';
import {depthFirst} from 'strobo/tree.js';

/** @import {Weights} from 'strobo/weights.js' */

/** @param {Weights} weights */
export function functionCosts({data: {functions}, tree, self, total}) {
  const costs = {self: new Float64Array(functions.name.length), total: new Float64Array(functions.name.length)};
  const countedUntil = new Int32Array(functions.name.length);
  for (let node = 1; node < tree.size; node = total[node] === 0 ? tree.end[node] : node + 1) {
    const fn = tree.fn[node];
    if (self[node] !== 0) {
      const isWait = functions.kind[fn] === Kind.wait;
      costs.self[isWait ? tree.fn[tree.parent[node]] : fn] += self[node];
      if (isWait) continue;
    }
    if (node < countedUntil[fn]) continue;
    costs.total[fn] += total[node];
    countedUntil[fn] = tree.end[node];
  }
  return costs;
}

/** Sums weights by key over nodes that come depth first, leaving out a node inside another with its key. */
class Tallies {
  /** @type {Map<number, {total: number, until: number}>} */
  sums = new Map();

  /** @param {number} key @param {number} node @param {number} end @param {number} weight */
  add(key, node, end, weight) {
    const sum = this.sums.get(key) ?? {total: 0, until: 0};
    if (node >= sum.until && weight !== 0) this.sums.set(key, {total: sum.total + weight, until: end});
  }

  sorted() {
    return [...this.sums].map(([key, {total}]) => ({key, total})).sort((a, b) => b.total - a.total);
  }
}

/** @param {Weights} weights @param {number} fn */
export function callsOf({tree, total}, fn) {
  const [callers, callees] = [new Tallies(), new Tallies()];
  for (let node = 1; node < tree.size; node = total[node] === 0 ? tree.end[node] : node + 1) {
    const caller = tree.fn[tree.parent[node]];
    if (tree.fn[node] === fn && caller >= 0) callers.add(caller, node, tree.end[node], total[node]);
    if (caller === fn) callees.add(tree.fn[node], node, tree.end[node], total[node]);
  }
  return {callers: callers.sorted(), callees: callees.sorted()};
}

/** The weight of the stacks that have any of these functions. @param {Weights} weights @param {Uint8Array} matches */
export function matchedWeight({tree, total}, matches) {
  let sum = 0;
  for (let node = 1; node < tree.size;) {
    const isMatch = matches[tree.fn[node]] === 1;
    if (isMatch) sum += total[node];
    node = isMatch || total[node] === 0 ? tree.end[node] : node + 1;
  }
  return sum;
}

/** @typedef {{file: number, line: number, self: number, total: number}} LineCost */

/** By file and line; line 0 is the code that has none.
 * @param {Weights} weights @param {number} fn @returns {LineCost[]} */
export function lineCosts({data: {stacks, samples, firstFrame, frames}, ofSample}, fn) {
  const self = new Float64Array(stacks.parent.length);
  for (let i = 0; i < ofSample.length; i++) self[samples.stack[i]] += ofSample[i];
  const total = self.slice();
  for (let stack = total.length - 1; stack > 0; stack--) total[stacks.parent[stack]] += total[stack];

  /** @type {[number, number][]} */
  const found = [];
  for (let stack = 1; stack < total.length; stack++) {
    const location = stacks.location[stack];
    for (let frame = firstFrame[location]; total[stack] !== 0 && frame < firstFrame[location + 1]; frame++) {
      if (frames.fn[frame] === fn) found.push([stack, frame]);
    }
  }
  const {place, size} = depthFirst(stacks.parent);
  /** @type {Map<string, LineCost & {until: number}>} */
  const lines = new Map();
  for (const [stack, frame] of found.sort((a, b) => place[a[0]] - place[b[0]])) {
    const line = frames.line[frame];
    const file = line === 0 ? 0 : frames.file[frame];
    const cost = lines.get(`${file} ${line}`) ?? {file, line, self: 0, total: 0, until: 0};
    lines.set(`${file} ${line}`, cost);
    if (frame + 1 === firstFrame[stacks.location[stack] + 1]) cost.self += self[stack];
    if (place[stack] < cost.until) continue;
    cost.total += total[stack];
    cost.until = place[stack] + size[stack];
  }
  return [...lines.values()].sort((a, b) => a.file - b.file || a.line - b.line);
}
