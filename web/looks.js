// How functions and markers appear, wherever they do.

import {Kind, MarkerFlag, isSpan, markerFields, markerName, markerPlace} from 'strobo/data.js';
import {el, facts, meter, swatch} from 'strobo/dom.js';
import {duration, instant, share} from 'strobo/format.js';
import {hueOf, ink, tint} from 'strobo/theme.js';

/** @import {App} from 'strobo/app.js' */
/** @import {Child} from 'strobo/dom.js' */
/** @import {Look} from 'strobo/surface.js' */

const LABEL_HUE = 305;

export class Looks {
  /** @param {App} app */
  constructor(app) {
    this.app = app;
    const {functions, samples, markers} = app.data;
    /** @type {Map<number, number>} */
    const counts = new Map(Array.from(functions.module, (module) => [module, 0]));
    for (let i = 0; i < samples.end.length; i += 1 + (samples.end.length >> 12)) {
      const module = functions.module[app.tree.fn[app.tree.leaf[i]]];
      counts.set(module, (counts.get(module) ?? 0) + Number(module !== 0));
    }
    /** @param {Iterable<number>} texts */
    const ranks = (texts) => new Map(Array.from(texts, (text, rank) => [text, rank]));
    this.modules = ranks([...counts].sort((a, b) => b[1] - a[1]).map(([module]) => module));
    this.categories = ranks(new Set([0, ...functions.category, ...new Set(markers.category)]));
  }

  /** @param {number} fn @param {number} node where it was called, if that is known */
  colour(fn, node = 0) {
    const {
      data: {functions},
      tree,
      view,
    } = this.app;
    const kind = functions.kind[fn];
    if (fn < 0 || kind === Kind.standIn) return ink('neutral');
    if (kind === Kind.wait) return ink('waiting');
    if (kind === Kind.missingFrames) return ink('cut');
    const shade = (functions.name[fn] * 7) % 5;
    if (view.colour === 'category') {
      return tint(hueOf(this.categories.get(functions.category[fn] || tree.category[node]) ?? 0), shade);
    }
    return tint(kind === Kind.label ? LABEL_HUE : hueOf(this.modules.get(functions.module[fn]) ?? 0), shade);
  }

  /** @param {number} fn @param {number} node @param {boolean} inlined @returns {Look} */
  box(fn, node, inlined) {
    const {matches, view} = this.app;
    return {
      colour: matches?.[fn] === 1 ? ink('match') : this.colour(fn, node),
      text: () => this.app.shortName(fn),
      inlined,
      faded: matches !== null && matches[fn] !== 1,
      outlined: fn >= 0 && fn === view.fn,
    };
  }

  /** Its module or, for a label, its category. @param {number} fn */
  origin(fn) {
    const {functions, texts} = this.app.data;
    if (fn < 0) return '';
    return functions.kind[fn] === Kind.label
      ? `[${texts[functions.category[fn]] || 'label'}]`
      : texts[functions.module[fn]];
  }

  /** @param {number} fn */
  name(fn, inlined = false, node = 0) {
    return el(
      'span',
      {className: 'name', title: this.app.name(fn)},
      swatch(this.colour(fn, node)),
      el(this.app.matches?.[fn] === 1 ? 'mark' : 'span', 'text', this.app.shortName(fn)),
      inlined && el('span', 'badge', 'inlined'),
    );
  }

  /** Two cells of a table. @param {number} weight @returns {Child[]} */
  cost(weight) {
    const {total} = this.app;
    return weight === 0 ? ['', ''] : [meter(share(weight, total), weight / total), this.app.amount(weight)];
  }

  /** @param {number} weight */
  costText(weight) {
    return `${this.app.amount(weight)} (${share(weight, this.app.total)})`;
  }

  /** @param {number} fn @param {boolean} inlined @param {([string, string] | false)[]} more @returns {Child[]} */
  describeCall(fn, inlined, more) {
    const isMissing = this.app.data.functions.kind[fn] === Kind.missingFrames;
    return [
      el('div', 'heading', this.app.name(fn), inlined && el('span', 'badge', 'inlined')),
      facts([...more, this.origin(fn) !== '' && ['In', this.origin(fn)]]),
      isMissing && el('p', 'aside', 'Frames are missing here, so the totals of the real callers are low.'),
    ];
  }

  /** @param {number} marker */
  markerColour(marker) {
    const {category, name} = this.app.data.markers;
    return tint(hueOf(category[marker] === 0 ? name[marker] : (this.categories.get(category[marker]) ?? 0)));
  }

  /** @param {number} marker @returns {Child[]} */
  describeMarker(marker) {
    const {data} = this.app;
    const {start, duration: length, category, waited, poster, flags} = data.markers;
    const atLeast = flags[marker] & MarkerFlag.unfinished ? 'unfinished after ' : '';
    return [
      el('div', 'heading', markerName(data, marker)),
      facts([
        ['At', instant(start[marker])],
        isSpan(data, marker) && ['Duration', atLeast + duration(length[marker])],
        ['On', markerPlace(data, marker)],
        category[marker] !== 0 && ['Category', data.texts[category[marker]]],
        poster[marker] >= 0 && ['Posted by', data.threads[poster[marker]].name],
        waited[marker] >= 0 && ['Waited', duration(waited[marker])],
        ...markerFields(data, marker),
      ]),
    ];
  }
}
