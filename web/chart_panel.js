// The flame chart: one thread's stacks in the order of time.

import {Axis, onGesture} from 'strobo/axis.js';
import {firstAbove} from 'strobo/data.js';
import {el} from 'strobo/dom.js';
import {duration, instant} from 'strobo/format.js';
import {Surface, drawBox} from 'strobo/surface.js';
import {ink} from 'strobo/theme.js';

/** @import {Looks} from 'strobo/looks.js' */

/** @typedef {{node: number, stretch: number, left: number, right: number}} Box */

const ROW = 20;
const RULER = 22;

export class ChartPanel {
  /** @type {Box[][]} */ rows = [];
  /** @type {number[]} the pixels that are being dragged over */ dragged = [];
  thread = 0;

  /** @param {Looks} looks */
  constructor(looks) {
    const app = (this.app = looks.app);
    this.looks = looks;
    this.axis = new Axis(app.window, 0, 1);
    this.surface = new Surface(
      'Flame chart',
      () => this.draw(),
      (x, y) => {
        const box = this.boxAt(x, y);
        if (!box) return null;
        const [from, to] = this.extentOf(box);
        const facts = /** @type {[string, string][]} */ ([
          ['Lasts', duration(to - from)],
          ['From', instant(from)],
        ]);
        return looks.describeCall(app.tree.fn[box.node], app.tree.inlined[box.node] === 1, facts);
      },
    );
    this.caption = el('p', 'caption');
    this.element = el('div', 'stack', this.caption, this.surface.element);
    onGesture(this.surface.canvas, {
      click: (event) => app.set({fn: app.tree.fn[this.boxAt(...this.surface.place(event))?.node ?? 0]}),
      drag: (from, to, isOver) => {
        const pixels = [from, to].map((event) => this.surface.place(event)[0]);
        this.dragged = isOver ? [] : pixels;
        if (isOver) app.selectRange(this.axis.time(pixels[0]), this.axis.time(pixels[1]));
        else this.draw();
      },
    });
  }

  /** @param {number} x @param {number} y */
  boxAt(x, y) {
    const box = this.rows[Math.floor((y - RULER) / ROW)]?.find(({left, right}) => left <= x && x < right);
    const stretch = this.app.stretches[this.thread].at(this.axis.time(x));
    return box && this.isInside(stretch, box.node) ? {...box, stretch} : box;
  }

  /** Its node, or the root if it does not pass the filters. @param {number} stretch */
  leafOf(stretch) {
    const {tree, weights, stretches, data} = this.app;
    const sample = stretches[this.thread].sample[stretch];
    return weights.counted[data.samples.activity[sample]] === 1 ? tree.leaf[sample] : 0;
  }

  /** @param {number} stretch @param {number} node */
  isInside(stretch, node) {
    return this.leafOf(stretch) >= node && this.leafOf(stretch) < this.app.tree.end[node];
  }

  /** From the samples themselves, since a box may hide gaps of less than a pixel. @param {Box} box */
  extentOf({node, stretch}) {
    const {start, end} = this.app.stretches[this.thread];
    let [first, last] = [stretch, stretch];
    while (this.isInside(first - 1, node) && end[first - 1] === start[first]) first--;
    while (this.isInside(last + 1, node) && end[last] === start[last + 1]) last++;
    return [start[first], end[last]];
  }

  layOut() {
    const {axis} = this;
    const {tree} = this.app;
    const {start, end} = this.app.stretches[this.thread];
    this.rows = [];
    for (let x = 0; x < axis.right;) {
      const stretch = firstAbove(end, axis.time(x + 0.01));
      if (stretch === end.length || start[stretch] >= axis.to) break;
      const gap = axis.x(start[stretch]) - x;
      const left = gap < 0.5 ? x : x + gap;
      x = Math.max(left + 1, axis.x(end[stretch]));
      for (let node = this.leafOf(stretch); node !== 0; node = tree.parent[node]) {
        const row = (this.rows[tree.depth[node] - 1] ??= []);
        const last = row.at(-1);
        if (last?.node === node && last.right === left) last.right = x;
        else row.push({node, stretch, left, right: x});
      }
    }
  }

  draw() {
    const {app, surface} = this;
    const {ofThread} = app.weights;
    if (app.total === 0) return;
    const [from, to] = app.selectedTime.length === 0 ? app.window : app.selectedTime;
    const cpu = app.stretches.map((own) => own.until(own.running, to) - own.until(own.running, from));
    const candidates = [...ofThread.keys()].filter((thread) => ofThread[thread] !== 0);
    [this.thread] = candidates.sort((a, b) => cpu[b] - cpu[a] || ofThread[b] - ofThread[a]);
    const isChoice = candidates.length > 1;
    const hint = isChoice ? ', the busiest thread here. Click a name in the timeline for another' : '';
    this.caption.textContent = app.data.threads[this.thread].name + hint;
    this.axis = new Axis([from, to], 0, surface.element.clientWidth);
    this.layOut();
    const context = surface.begin(RULER + (this.rows.length + 1) * ROW);
    for (
      let row = Math.floor(surface.top / ROW);
      row < Math.min(this.rows.length, (surface.top + surface.height) / ROW);
      row++
    ) {
      for (const {node, left, right} of this.rows[row]) {
        const look = this.looks.box(app.tree.fn[node], node, app.tree.inlined[node] === 1);
        drawBox(context, look, left, RULER + row * ROW, right - left, ROW);
      }
    }
    this.axis.drawRuler(context, surface.top, RULER);
    context.fillStyle = ink('selection');
    if (this.dragged.length !== 0)
      context.fillRect(this.dragged[0], surface.top, this.dragged[1] - this.dragged[0], surface.height);
  }
}
