// A canvas that fills its element and scrolls up and down, however tall its content is.

import {el, hideTooltip, tooltip} from 'strobo/dom.js';
import {ink} from 'strobo/theme.js';

/** @import {Child} from 'strobo/dom.js' */

export const FONT = '12px Inter, system-ui, sans-serif';

export class Surface {
  /**
   * @param {string} label @param {() => void} redraw called when it is resized or scrolled
   * @param {(x: number, y: number) => Child[] | null} describe what is at a place in the content
   */
  constructor(label, redraw, describe) {
    this.canvas = el('canvas');
    this.content = el('div', 'surface-content', this.canvas);
    this.element = el('div', {className: 'surface', tabIndex: 0, role: 'application', ariaLabel: label}, this.content);
    this.context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext('2d'));
    this.width = this.height = this.top = 0;
    new ResizeObserver(() => {
      const {clientWidth, clientHeight} = this.element;
      if (clientWidth !== 0 && (clientWidth !== this.width || clientHeight !== this.height)) redraw();
    }).observe(this.element);
    this.element.onscroll = redraw;
    this.canvas.onmouseleave = hideTooltip;
    this.canvas.onmousemove = (event) => tooltip(event, event.buttons === 0 ? describe(...this.place(event)) : null);
  }

  /** @param {MouseEvent} event @returns {[number, number]} */
  place(event) {
    const box = this.canvas.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top + this.top];
  }

  /** Clears it, and gives a context that draws in the content's coordinates. @param {number} contentHeight */
  begin(contentHeight) {
    this.content.style.height = `${contentHeight}px`;
    ({clientWidth: this.width, clientHeight: this.height, scrollTop: this.top} = this.element);
    const scale = devicePixelRatio;
    const [width, height] = [Math.round(this.width * scale), Math.round(this.height * scale)];
    if (this.canvas.width !== width || this.canvas.height !== height) {
      Object.assign(this.canvas, {width, height});
      Object.assign(this.canvas.style, {width: `${this.width}px`, height: `${this.height}px`});
    }
    this.context.setTransform(scale, 0, 0, scale, 0, -this.top * scale);
    this.context.clearRect(0, this.top, this.width, this.height);
    this.context.font = FONT;
    this.context.textBaseline = 'middle';
    return this.context;
  }

  /** @param {number} y @param {number} height */
  reveal(y, height) {
    this.element.scrollTop = Math.min(y, Math.max(this.element.scrollTop, y + height - this.height));
  }
}

/** As much of a name as fits: without its scope if that helps, or else its start.
 * @param {CanvasRenderingContext2D} context @param {string} text @param {number} room */
export function fitted(context, text, room) {
  let width = context.measureText(text).width;
  while (width > room && text.includes('::') && !/^…?\w*[ (]/.test(text)) {
    text = `…${text.slice(text.indexOf('::') + 2)}`;
    width = context.measureText(text).width;
  }
  if (width <= room) return text;
  const kept = Math.floor((text.length * (room - 10)) / width);
  return kept < 2 ? '' : `${text.slice(0, kept)}…`;
}

/**
 * @typedef {object} Look
 * @property {string} colour
 * @property {() => string} text
 * @property {boolean} [inlined] It is drawn in italics, with a corner cut off.
 * @property {boolean} [faded]
 * @property {boolean} [outlined]
 */

/** A call or a span.
 * @param {CanvasRenderingContext2D} context @param {Look} look
 * @param {number} x @param {number} y @param {number} width @param {number} height */
export function drawBox(context, look, x, y, width, height) {
  const inner = width > 3 ? width - 1 : width;
  context.globalAlpha = look.faded ? 0.45 : 1;
  context.fillStyle = look.colour;
  if (width < 8) {
    context.fillRect(x, y, inner, height - 1);
  } else {
    context.beginPath();
    if (look.inlined) {
      for (const [dx, dy] of [
        [6, 0],
        [inner, 0],
        [inner, height - 1],
        [0, height - 1],
        [0, 6],
      ])
        context.lineTo(x + dx, y + dy);
    } else {
      context.roundRect(x, y, inner, height - 1, 2);
    }
    context.fill();
  }
  context.globalAlpha = look.faded ? 0.7 : 1;
  if (width > 28) {
    if (look.inlined) context.font = `italic ${FONT}`;
    context.fillStyle = ink('text');
    context.fillText(fitted(context, look.text(), width - 10), x + 5, y + height / 2, width - 7);
    if (look.inlined) context.font = FONT;
  }
  context.globalAlpha = 1;
  if (!look.outlined) return;
  context.strokeStyle = ink('text');
  context.lineWidth = 1.5;
  context.strokeRect(x + 0.75, y + 0.75, Math.max(0.5, inner - 1.5), height - 2.5);
}
