// Every stack of the recording as one tree of functions, with inlined calls and waits as nodes of their own.
// Nodes are numbered depth first, so a node's descendants are those from it up to its `end`.

import {Kind} from 'strobo/data.js';

/** @import {Data} from 'strobo/data.js' */

/** Numbers depth first a tree whose parents come before their children. @param {Int32Array} parent */
export function depthFirst(parent) {
  const size = new Int32Array(parent.length).fill(1);
  for (let node = parent.length - 1; node > 0; node--) size[parent[node]] += size[node];
  const place = new Int32Array(parent.length);
  const free = new Int32Array(parent.length).fill(1);
  for (let node = 1; node < parent.length; node++) {
    place[node] = free[parent[node]];
    free[parent[node]] += size[node];
    free[node] = place[node] + 1;
  }
  return {place, size};
}

class Builder {
  /** @param {number} most */
  constructor(most) {
    this.count = 1;
    this.parent = new Int32Array(most);
    this.fn = new Int32Array(most);
    this.inlined = new Uint8Array(most);
    this.slots = new Int32Array(2 ** Math.ceil(Math.log2(2 * most)));
  }

  /** @param {number} parent @param {number} fn @param {number} inlined */
  child(parent, fn, inlined) {
    // New stacks are added in a row, so most children are the next node and need no slot.
    let node = parent + 1;
    if (node < this.count && (this.parent[node] !== parent || this.fn[node] !== fn)) {
      const mask = this.slots.length - 1;
      let slot = Math.imul(Math.imul(parent, 0x9e3779b1) ^ fn, 0x85ebca6b);
      for (slot = (slot ^ (slot >>> 15)) & mask; (node = this.slots[slot]) !== 0; slot = (slot + 1) & mask) {
        if (this.parent[node] === parent && this.fn[node] === fn) break;
      }
      if (node === 0) node = this.slots[slot] = this.count;
    }
    if (node === this.count) {
      this.count++;
      this.parent[node] = parent;
      this.fn[node] = fn;
      this.inlined[node] = 1;
    }
    this.inlined[node] &= inlined;
    return node;
  }
}

export class Tree {
  /** @param {Data} data */
  constructor({stacks, firstFrame, frames, samples, activities, functions}) {
    let most = 1;
    for (let stack = 1; stack < stacks.parent.length; stack++) {
      most += firstFrame[stacks.location[stack] + 1] - firstFrame[stacks.location[stack]];
    }
    for (let i = 0; i < samples.end.length; i++) most += activities.wait[samples.activity[i]] < 0 ? 0 : 1;
    const built = new Builder(most);
    const ofStack = new Int32Array(stacks.parent.length);
    for (let stack = 1; stack < ofStack.length; stack++) {
      const location = stacks.location[stack];
      let node = ofStack[stacks.parent[stack]];
      for (let i = firstFrame[location]; i < firstFrame[location + 1]; i++) {
        node = built.child(node, frames.fn[i], frames.inlined[i]);
      }
      ofStack[stack] = node;
    }
    /** For each sample, its node. */
    this.leaf = new Int32Array(samples.end.length);
    for (let i = 0; i < this.leaf.length; i++) {
      const wait = activities.wait[samples.activity[i]];
      this.leaf[i] = wait < 0 ? ofStack[samples.stack[i]] : built.child(ofStack[samples.stack[i]], wait, 0);
    }

    this.size = built.count;
    const {place, size} = depthFirst(built.parent.subarray(0, this.size));
    this.parent = new Int32Array(this.size);
    this.fn = new Int32Array(this.size).fill(-1);
    this.end = new Int32Array(this.size).fill(this.size);
    this.depth = new Int32Array(this.size);
    /** Whether every call that the node stands for is inlined. */
    this.inlined = new Uint8Array(this.size);
    /** The text of the category of the nearest label that has one. */
    this.category = new Int32Array(this.size);
    for (let old = 1; old < this.size; old++) {
      const node = place[old];
      const parent = (this.parent[node] = place[built.parent[old]]);
      const fn = (this.fn[node] = built.fn[old]);
      this.end[node] = node + size[old];
      this.depth[node] = this.depth[parent] + 1;
      this.inlined[node] = built.inlined[old];
      this.category[node] = (functions.kind[fn] === Kind.label && functions.category[fn]) || this.category[parent];
    }
    for (let i = 0; i < this.leaf.length; i++) this.leaf[i] = place[this.leaf[i]];
  }
}
