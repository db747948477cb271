// Time along the width of a canvas.

import {instant} from 'strobo/format.js';
import {ink} from 'strobo/theme.js';

export class Axis {
  /** @param {number[]} times the first and last that show @param {number} left @param {number} right */
  constructor([from, to], left, right) {
    this.from = from;
    this.to = to;
    this.left = left;
    this.right = right;
    /** Nanoseconds in a pixel. */
    this.pixel = Math.max(1, to - from) / Math.max(1, right - left);
  }

  /** Within the canvas. @param {number} time */
  x(time) {
    return Math.max(this.left, Math.min(this.right, this.left + (time - this.from) / this.pixel));
  }

  /** @param {number} x */
  time(x) {
    return this.from + (x - this.left) * this.pixel;
  }

  /** @param {CanvasRenderingContext2D} context @param {number} y @param {number} height */
  drawRuler(context, y, height) {
    const power = 10 ** Math.floor(Math.log10(110 * this.pixel));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= 110 * this.pixel) ?? 10);
    context.fillStyle = ink('panel');
    context.fillRect(0, y, this.right, height);
    for (let tick = Math.ceil(this.from / step); tick * step < this.to; tick++) {
      const x = Math.round(this.x(tick * step));
      context.fillStyle = ink('line');
      context.fillRect(x, y + 4, 1, height - 4);
      context.fillStyle = ink('dim');
      context.fillText(instant(tick * step, step), x + 5, y + height / 2);
    }
    context.fillStyle = ink('line');
    context.fillRect(0, y + height - 1, this.right, 1);
  }
}

/**
 * Tells a click from a drag.
 * @param {HTMLElement} element
 * @param {object} on
 * @param {(event: MouseEvent) => void} on.click
 * @param {(from: MouseEvent, to: MouseEvent, isOver: boolean) => void} on.drag
 */
export function onGesture(element, on) {
  element.onpointerdown = (down) => {
    if (down.button !== 0) return;
    let isDrag = false;
    element.setPointerCapture(down.pointerId);
    element.onpointermove = (move) => {
      isDrag ||= Math.abs(move.clientX - down.clientX) > 3;
      if (isDrag) on.drag(down, move, false);
    };
    element.onpointerup = (up) => (isDrag ? on.drag(down, up, true) : on.click(up));
    element.onlostpointercapture = () => (element.onpointermove = element.onpointerup = null);
  };
}
