// The recording, what the user has chosen to see of it, and what follows from that. Every panel draws from this.

import {forwardCall, invertedCall} from 'strobo/calls.js';
import {functionCosts} from 'strobo/costs.js';
import {isSpan} from 'strobo/data.js';
import {amount, shortName} from 'strobo/format.js';
import {readFragment, writeFragment} from 'strobo/fragment.js';
import {Stretches} from 'strobo/stretches.js';
import {onSystemTheme, setTheme} from 'strobo/theme.js';
import {Tree} from 'strobo/tree.js';
import {Weights} from 'strobo/weights.js';

/** @import {Call} from 'strobo/calls.js' */
/** @import {Data} from 'strobo/data.js' */

/** @typedef {ReturnType<typeof defaultView>} View */
/** @typedef {{element: HTMLElement, draw: () => void}} Panel */

/** Empty lists and -1 stand for no choice. @param {Data} data */
function defaultView(data) {
  /** @type {number[]} */
  const none = [];
  return {
    tab: 'flame',
    metric: data.metric,
    range: none, // The selected time.
    window: none, // The time that the timeline shows.
    marker: -1,
    threads: none,
    tags: none,
    states: none,
    fn: -1,
    zoom: none,
    invert: false,
    colour: 'module',
    search: '',
    sort: '',
    theme: '',
  };
}

/** A fragment may come from another page, or have been typed. @param {View} view @param {Data} data @returns {View} */
function madeValid(view, data) {
  /** @param {number[]} times */
  const isRange = (times) => data.hasTimes && times.length === 2 && times[0] < times[1];
  return {
    ...view,
    metric: data.metrics.some(({name, present}) => present && name === view.metric) ? view.metric : data.metric,
    range: isRange(view.range) ? view.range : [],
    window: isRange(view.window) ? view.window : [],
    marker: view.marker in data.markers.end ? view.marker : -1,
    threads: view.threads.filter((thread) => thread in data.threads),
    tags: view.tags.length % 2 === 0 && view.tags.every((text) => text in data.texts) ? view.tags : [],
    states: view.states.filter((text) => text in data.texts),
    fn: view.fn in data.functions.name ? view.fn : -1,
  };
}

export class App {
  /** @type {(() => void)[]} */ listeners = [];
  /** @type {string[]} */ shortNames = [];
  /** @type {ReturnType<typeof functionCosts> | null} */ knownCosts = null;
  /** @type {Call | null} */ knownRoot = null;
  /** @type {Uint8Array | null} for each function, while there is a search */ matches = null;
  /** Differs whenever the weights do. */
  chosen = '';
  isPending = false;

  /** @param {Data} data */
  constructor(data) {
    this.data = data;
    this.tree = new Tree(data);
    this.weights = new Weights(data, this.tree);
    this.stretches = data.threads.map((_, thread) => new Stretches(data, thread));
    this.defaults = this.view = defaultView(data);
    const follow = () => this.set(madeValid(readFragment(this.defaults), data));
    addEventListener('hashchange', follow);
    onSystemTheme(() => this.set({}));
    follow();
    this.weigh();
  }

  /** Everything is drawn once, at the next frame. @param {Partial<View>} changes */
  set(changes) {
    const last = this.view;
    this.view = {...last, ...changes};
    if (this.view.invert !== last.invert) this.knownRoot = null;
    if (this.view.search !== last.search) {
      const word = this.view.search.trim().toLowerCase();
      /** @param {number} text */
      const has = (text) => Number(this.data.texts[text].toLowerCase().includes(word));
      this.matches = word === '' ? null : Uint8Array.from(this.data.functions.name, has);
    }
    if (this.isPending) return;
    this.isPending = true;
    requestAnimationFrame(() => {
      this.isPending = false;
      setTheme(this.view.theme);
      this.weigh();
      for (const listener of this.listeners) listener();
      writeFragment(this.view, this.defaults);
    });
  }

  weigh() {
    const {threads, tags, states} = this.view;
    const metric = this.data.metrics.indexOf(this.metric);
    const choice = {metric, range: this.range, span: this.span, threads, tags, states};
    if (JSON.stringify(choice) === this.chosen) return;
    this.chosen = JSON.stringify(choice);
    this.weights.choose(choice);
    this.knownCosts = this.knownRoot = null;
  }

  get metric() {
    return this.data.metrics.find(({name}) => name === this.view.metric) ?? this.data.metrics[0];
  }

  /** The chosen marker, if it has samples of its own. */
  get span() {
    const {marker} = this.view;
    return marker >= 0 && isSpan(this.data, marker) && this.data.markers.thread[marker] >= 0 ? marker : -1;
  }

  /** A span on a track has no samples, so it selects its time on every thread. */
  get range() {
    const {marker, range} = this.view;
    if (marker < 0 || !isSpan(this.data, marker)) return range;
    return this.span >= 0 ? [] : [this.data.markers.start[marker], this.data.markers.end[marker]];
  }

  /** The time that is selected, in one way or the other; empty if none is. */
  get selectedTime() {
    return this.span < 0 ? this.range : [this.data.markers.start[this.span], this.data.markers.end[this.span]];
  }

  get window() {
    return this.view.window.length === 2
      ? this.view.window
      : [this.data.from, Math.max(this.data.to, this.data.from + 1)];
  }

  get total() {
    return this.weights.total[0];
  }

  get costs() {
    return (this.knownCosts ??= functionCosts(this.weights));
  }

  get root() {
    return (this.knownRoot ??= this.view.invert ? invertedCall(this.weights) : forwardCall(this.weights));
  }

  /** @param {number} from @param {number} to in either order */
  selectRange(from, to) {
    const range = [Math.min(from, to), Math.max(from, to)].map((time) =>
      Math.round(Math.max(this.data.from, Math.min(this.data.to, time))),
    );
    this.set({range: range[0] < range[1] ? range : [], marker: -1});
  }

  /** @param {number} marker */
  selectMarker(marker) {
    const {thread} = this.data.markers;
    const isHidden = isSpan(this.data, marker) && thread[marker] >= 0 && !this.view.threads.includes(thread[marker]);
    this.set({marker, fn: -1, threads: isHidden ? [] : this.view.threads});
  }

  /** @param {number} fn */
  name(fn) {
    return fn < 0 ? 'All' : this.data.texts[this.data.functions.name[fn]];
  }

  /** @param {number} fn */
  shortName(fn) {
    return fn < 0 ? 'All' : (this.shortNames[fn] ??= shortName(this.name(fn)));
  }

  /** @param {number} weight */
  amount(weight) {
    return amount(weight, this.metric.unit);
  }
}
