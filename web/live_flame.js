// A flame graph whose tree is replaced every second. Calls stand in the order of their names, so that they do not jump.

import {el, facts} from 'strobo/dom.js';
import {Flame} from 'strobo/flame.js';
import {amount, share, shortName} from 'strobo/format.js';
import {hueOf, ink, tint} from 'strobo/theme.js';

/** @import {Call} from 'strobo/calls.js' */

/**
 * @typedef {object} Tree
 * @property {string} unit
 * @property {{name: string, module: string}[]} functions
 * @property {{parent: number, fn: number, total: number, self: number}[]} nodes
 */

export class LiveFlame {
  /** Every function so far, under a number that lasts. @type {Tree['functions']} */ functions = [];
  /** @type {Map<string, number>} */ numbers = new Map();
  /** @type {Map<string, number>} */ modules = new Map();
  /** @type {Tree | null} */ tree = null;
  /** @type {Call | null} */ root = null;
  /** @type {number[]} */ path = [];
  search = '';

  constructor() {
    this.flame = new Flame({
      look: ({fn}) => ({
        colour: this.colourOf(fn),
        text: () => shortName(this.nameOf(fn)),
        faded: !this.nameOf(fn).toLowerCase().includes(this.search),
      }),
      describe: ({fn, total, self}) => [
        el('div', 'heading', this.nameOf(fn)),
        facts([
          ['Total', this.cost(total)],
          ['Self', this.cost(self)],
          !!this.functions[fn]?.module && ['Module', this.functions[fn].module],
        ]),
      ],
      zoom: (path) => this.zoom(path),
    });
    this.element = this.flame.element;
  }

  /** @param {number} fn */
  nameOf(fn) {
    return this.functions[fn]?.name ?? 'All';
  }

  /** @param {number} weight */
  cost(weight) {
    return `${amount(weight, this.tree?.unit ?? '')}, ${share(weight, this.root?.total ?? 0)}`;
  }

  /** @param {number} fn */
  colourOf(fn) {
    const module = this.functions[fn]?.module;
    if (!module) return ink(/^\[(blocked|runnable|waiting)/.test(this.nameOf(fn)) ? 'waiting' : 'neutral');
    if (!this.modules.has(module)) this.modules.set(module, this.modules.size);
    return tint(hueOf(this.modules.get(module) ?? 0), (fn * 7) % 5);
  }

  /** @param {Tree['functions'][0]} each */
  numberOf(each) {
    const key = JSON.stringify(each);
    if (!this.numbers.has(key)) this.numbers.set(key, this.functions.push(each) - 1);
    return this.numbers.get(key) ?? -1;
  }

  /** @param {Tree} tree */
  show(tree) {
    if (tree !== this.tree) {
      const numbers = tree.functions.map((each) => this.numberOf(each));
      /** @type {Call[][]} */
      const children = tree.nodes.map(() => []);
      const calls = tree.nodes.map(({fn, total, self}, node) => ({
        fn: numbers[fn] ?? -1,
        node,
        total,
        self,
        inlined: false,
        /** @param {number} least */
        children: (least) => children[node].filter((child) => child.total >= least),
      }));
      const byName = calls.slice(1).sort((a, b) => this.nameOf(a.fn).localeCompare(this.nameOf(b.fn)));
      for (const call of byName) children[tree.nodes[call.node].parent].push(call);
      [this.tree, this.root] = [tree, calls[0]];
    }
    this.zoom(this.path);
  }

  /** @param {number[]} path */
  zoom(path) {
    this.path = path;
    if (this.root) this.flame.show(this.root, path);
  }

  /** @param {string} text */
  find(text) {
    this.search = text.trim().toLowerCase();
    this.zoom(this.path);
  }
}
