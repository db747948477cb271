// Draws a flame graph, root at the top, and lets the mouse and the keys move about in it.

import {hideTooltip, onKeys, tooltip} from 'strobo/dom.js';
import {Surface, drawBox} from 'strobo/surface.js';

/** @import {Call} from 'strobo/calls.js' */
/** @import {Child} from 'strobo/dom.js' */
/** @import {Look} from 'strobo/surface.js' */

/** @typedef {{call: Call, x: number, width: number, row: number, parent: Box | null}} Box */

/**
 * @typedef {object} Painter
 * @property {(call: Call) => Look} look
 * @property {(call: Call) => Child[]} describe
 * @property {(path: number[]) => void} zoom to the call at the end of these functions
 */

const ROW = 20;
const NARROWEST = 0.75;

/** @param {Box} box */
function pathTo(box) {
  const path = [];
  for (; box.parent; box = box.parent) path.push(box.call.fn);
  return path.reverse();
}

export class Flame {
  /** @type {Call | null} */ root = null;
  /** @type {number[]} */ path = [];
  /** @type {Box[][]} */ rows = [];
  /** @type {Box | null} */ cursor = null;
  zoomedRow = 0;
  laidOutFor = 0;

  /** @param {Painter} painter */
  constructor(painter) {
    this.painter = painter;
    this.surface = new Surface(
      'Flame graph',
      () => this.draw(),
      (x, y) => {
        const box = this.boxAt(x, y);
        return box ? painter.describe(box.call) : null;
      },
    );
    this.element = this.surface.element;
    this.surface.canvas.onclick = (event) => this.zoomTo(this.boxAt(...this.surface.place(event)));
    this.element.onblur = hideTooltip;
    /** @param {(box: Box) => Box | null | undefined} step */
    const move = (step) => () => this.moveTo(this.cursor && step(this.cursor));
    /** @param {number} offset */
    const sideways = (offset) => move((box) => this.rows[box.row][this.rows[box.row].indexOf(box) + offset]);
    onKeys(this.element, {
      ArrowUp: move((box) => box.parent),
      ArrowDown: move((box) => this.rows[box.row + 1]?.find((child) => child.parent === box)),
      ArrowLeft: sideways(-1),
      ArrowRight: sideways(1),
      Enter: () => this.zoomTo(this.cursor),
      Backspace: () => painter.zoom(this.path.slice(0, Math.max(0, this.zoomedRow - 1))),
    });
  }

  /** @param {Call} root @param {number[]} path as much of it as there is */
  show(root, path) {
    const hasMoved = path.join() !== this.path.join();
    if (root !== this.root || hasMoved) this.laidOutFor = 0;
    this.root = root;
    this.path = path;
    this.draw();
    if (hasMoved) this.surface.reveal(Math.max(0, this.zoomedRow - 2) * ROW, this.surface.height / 2);
  }

  /** @param {Call} root @param {number} width */
  layOut(root, width) {
    /** @type {Box} */
    let zoomed = {call: root, x: 0, width, row: 0, parent: null};
    this.rows = [[zoomed]];
    for (const fn of this.path) {
      const call = zoomed.call.children(0).find((child) => child.fn === fn);
      if (!call) break;
      zoomed = {call, x: 0, width, row: zoomed.row + 1, parent: zoomed};
      this.rows.push([zoomed]);
    }
    this.zoomedRow = zoomed.row;
    this.cursor = zoomed;
    const scale = width / zoomed.call.total;
    for (let above = [zoomed]; ;) {
      const row = [];
      for (const parent of above) {
        let x = parent.x;
        for (const call of parent.call.children(NARROWEST / scale)) {
          row.push({call, x, width: call.total * scale, row: parent.row + 1, parent});
          x += call.total * scale;
        }
      }
      if (row.length === 0) break;
      this.rows.push((above = row));
    }
    this.laidOutFor = width;
  }

  draw() {
    const width = this.element.clientWidth;
    if (!this.root || width === 0) return;
    if (width !== this.laidOutFor) this.layOut(this.root, width);
    const context = this.surface.begin(this.rows.length * ROW + ROW);
    const {top, height} = this.surface;
    const showsCursor = this.element.matches(':focus-visible');
    for (const box of this.rows.slice(Math.floor(top / ROW), Math.ceil((top + height) / ROW)).flat()) {
      const look = this.painter.look(box.call);
      if (box.row < this.zoomedRow) look.faded = true;
      if (showsCursor) look.outlined = box === this.cursor;
      drawBox(context, look, box.x, box.row * ROW, box.width, ROW);
    }
  }

  /** @param {number} x @param {number} y */
  boxAt(x, y) {
    return this.rows[Math.floor(y / ROW)]?.find((box) => box.x <= x && x < box.x + box.width);
  }

  /** @param {Box | null | undefined} box */
  zoomTo(box) {
    hideTooltip();
    if (box) this.painter.zoom(pathTo(box));
  }

  /** @param {Box | null | undefined} box */
  moveTo(box) {
    if (!box) return;
    this.cursor = box;
    this.surface.reveal(box.row * ROW, ROW);
    this.draw();
    const {left, top} = this.surface.canvas.getBoundingClientRect();
    const at = {clientX: left + box.x, clientY: top + box.row * ROW - this.surface.top + ROW / 2};
    tooltip(at, this.painter.describe(box.call));
  }
}
