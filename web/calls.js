// The weighted tree as objects, made only as far as someone looks: from the callers down, or inverted.

/** @import {Weights} from 'strobo/weights.js' */

/**
 * @typedef {object} Call
 * @property {number} fn -1 for the root
 * @property {number} node a node of the tree that it stands for
 * @property {number} total
 * @property {number} self
 * @property {boolean} inlined
 * @property {(least: number) => Call[]} children those that weigh at least so much, heaviest first
 */

/** @param {Call} a @param {Call} b */
const heavierFirst = (a, b) => b.total - a.total || a.fn - b.fn;

/** @param {Weights} weights @param {number} node @returns {Call} */
export function forwardCall(weights, node = 0) {
  const {tree, total} = weights;
  return {
    fn: tree.fn[node],
    node,
    total: total[node],
    self: weights.self[node],
    inlined: tree.inlined[node] === 1,
    children(least) {
      const calls = [];
      for (let child = node + 1; child < tree.end[node]; child = tree.end[child]) {
        if (total[child] > 0 && total[child] >= least) calls.push(forwardCall(weights, child));
      }
      return calls.sort(heavierFirst);
    },
  };
}

/**
 * The stacks that end alike, split by what comes next towards their roots.
 * @param {Weights} weights @param {Int32Array} leaves @param {Int32Array} next for each leaf, how far up it has got
 * @param {number} least @param {Float64Array} sums a zero for each function, and left so
 * @returns {Call[]}
 */
function splitByFunction(weights, leaves, next, least, sums) {
  const {tree, self} = weights;
  const seen = [];
  for (let i = 0; i < leaves.length; i++) {
    if (next[i] === 0) continue;
    const fn = tree.fn[next[i]];
    if (sums[fn] === 0) seen.push(fn);
    sums[fn] += self[leaves[i]];
  }
  /** @type {Map<number, number[]>} */
  const members = new Map(seen.filter((fn) => sums[fn] >= least).map((fn) => [fn, []]));
  for (let i = 0; members.size !== 0 && i < leaves.length; i++) {
    if (next[i] !== 0 && sums[tree.fn[next[i]]] >= least) members.get(tree.fn[next[i]])?.push(i);
  }
  const calls = [...members].map(([fn, own]) => ({
    fn,
    node: next[own[0]],
    total: sums[fn],
    self: next[own[0]] === leaves[own[0]] ? sums[fn] : 0,
    inlined: own.every((i) => tree.inlined[next[i]] === 1),
    /** @param {number} smallest */
    children(smallest) {
      const [ownLeaves, above] = [new Int32Array(own.length), new Int32Array(own.length)];
      for (let i = 0; i < own.length; i++) {
        ownLeaves[i] = leaves[own[i]];
        above[i] = tree.parent[next[own[i]]];
      }
      return splitByFunction(weights, ownLeaves, above, smallest, sums);
    },
  }));
  for (const fn of seen) sums[fn] = 0;
  return calls.sort(heavierFirst);
}

/** @param {Weights} weights @returns {Call} */
export function invertedCall(weights) {
  const found = [];
  for (let node = 1; node < weights.self.length; node++) {
    if (weights.self[node] !== 0) found.push(node);
  }
  const leaves = Int32Array.from(found);
  const sums = new Float64Array(weights.data.functions.name.length);
  return {...forwardCall(weights), children: (least) => splitByFunction(weights, leaves, leaves, least, sums)};
}
