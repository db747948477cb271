// Processes and threads over time. Dragging selects a range, and clicking selects a span, a frame or a thread.

import {Axis, onGesture} from 'strobo/axis.js';
import {Role, firstAbove} from 'strobo/data.js';
import {el, fill, onKeys} from 'strobo/dom.js';
import {Surface} from 'strobo/surface.js';
import {ink, isDark} from 'strobo/theme.js';
import {makeTracks} from 'strobo/track_order.js';

/** @import {App} from 'strobo/app.js' */
/** @import {Looks} from 'strobo/looks.js' */

const LABELS = 220;
const RULER = 22;
const MOST_ARROWS = 150;

/** Shows so much time from `from`, as far as the recording allows.
 * @param {App} app @param {number} from @param {number} length */
export function showTime(app, from, length) {
  const {data} = app;
  length = Math.round(Math.max(1000, length));
  from = Math.round(Math.max(data.from, Math.min(data.to - length, from)));
  app.set({window: length >= data.to - data.from ? [] : [from, from + length]});
}

/** @param {App} app @param {number} factor @param {number} around a time */
export function zoomTime(app, factor, around = (app.window[0] + app.window[1]) / 2) {
  const [from, to] = app.window;
  showTime(app, around - (around - from) * factor, (to - from) * factor);
}

/** @param {App} app @param {number} fraction */
export function panTime(app, fraction) {
  const [from, to] = app.window;
  showTime(app, from + (to - from) * fraction, to - from);
}

export class Timeline {
  /** @param {Looks} looks */
  constructor(looks) {
    const app = (this.app = looks.app);
    this.tracks = makeTracks(looks);
    this.tops = [RULER];
    /** @type {Map<string, number>} by thread and label */
    this.middles = new Map();
    this.tracks.forEach(({height, thread, kind, label}, i) => {
      this.tops.push(this.tops[i] + height);
      if (kind === 'spans') this.middles.set(`${thread} ${label}`, this.tops[i] + 11);
      if (kind === 'thread') this.middles.set(`${thread} Markers`, this.tops[i] + height / 2);
    });
    const {role, poster, waited, thread} = app.data.markers;
    this.runs = [...role.keys()].filter(
      (i) => role[i] === Role.run && poster[i] >= 0 && waited[i] >= 0 && thread[i] >= 0,
    );
    this.axis = new Axis(app.window, LABELS, LABELS + 1);
    /** @type {Surface} */
    this.surface = new Surface(
      'Timeline',
      () => this.draw(),
      (x, y) => {
        const marker = this.markerAt(x, y);
        return marker >= 0
          ? looks.describeMarker(marker)
          : (this.tracks[this.rowAt(y)]?.describe?.(this.axis, x) ?? null);
      },
    );
    this.labels = el('div', 'track-labels');
    this.labelsShown = '';
    this.surface.content.append(this.labels);
    this.drawnFor = '';
    this.selection = el('div', {id: 'selection'});
    this.element = el('section', {id: 'timeline'}, this.surface.element, this.selection);
    this.element.style.height = `min(${this.tops[this.tracks.length] + 2}px, 38vh)`;
    this.listen();
  }

  listen() {
    const {app, surface} = this;
    /** @param {MouseEvent} event */
    const timeOf = (event) => this.axis.time(surface.place(event)[0]);
    onGesture(surface.canvas, {
      drag: (from, to) => app.selectRange(timeOf(from), timeOf(to)),
      click: (event) => {
        const marker = this.markerAt(...surface.place(event));
        if (marker >= 0) app.selectMarker(marker);
        else app.set({range: [], marker: -1});
      },
    });
    surface.canvas.addEventListener(
      'wheel',
      (event) => {
        const isZoom = event.ctrlKey || event.metaKey;
        if (!isZoom && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
        event.preventDefault();
        if (isZoom) zoomTime(app, 1.004 ** event.deltaY, timeOf(event));
        else panTime(app, event.deltaX / surface.width);
      },
      {passive: false},
    );
    /** @param {number} direction @returns {(event: KeyboardEvent) => void} */
    const nudge =
      (direction) =>
      ({shiftKey}) => {
        const step = (direction * (app.window[1] - app.window[0])) / 20;
        const [from, to] = app.selectedTime;
        if (from === undefined) app.selectRange(app.window[0], app.window[0] + Math.abs(step));
        else app.selectRange(shiftKey ? from : from + step, to + step);
      };
    onKeys(surface.element, {ArrowLeft: nudge(-1), ArrowRight: nudge(1)});
  }

  /** @param {number} y */
  rowAt(y) {
    return y < this.surface.top + RULER ? -1 : firstAbove(this.tops, y) - 1;
  }

  /** @param {number} x @param {number} y */
  markerAt(x, y) {
    const row = this.rowAt(y);
    return this.tracks[row]?.markerAt?.(this.axis, x, y - this.tops[row]) ?? -1;
  }

  /** @param {number} thread @param {boolean} isAdded to the others that are chosen */
  chooseThread(thread, isAdded) {
    const {threads} = this.app.view;
    const others = isAdded ? threads.filter((other) => other !== thread) : [];
    const isDropped = threads.includes(thread) && (isAdded || threads.length === 1);
    this.app.set({threads: isDropped ? others : [...others, thread], marker: -1});
  }

  /** @param {number} row */
  label(row) {
    const {kind, label, note, thread, height} = this.tracks[row];
    const element = el(
      kind === 'thread' ? 'button' : 'div',
      {className: `track-label ${kind}`, title: `${label}\n${note}`},
      el('span', 'text', label),
      el('span', 'aside', note),
    );
    if (kind === 'thread')
      element.onclick = (event) => this.chooseThread(thread, event.ctrlKey || event.metaKey || event.shiftKey);
    Object.assign(element.style, {top: `${this.tops[row]}px`, height: `${height}px`});
    return element;
  }

  // The selection is an element over the canvas, so that dragging does not draw the tracks again.
  draw() {
    const {app} = this;
    const {clientWidth, clientHeight, scrollTop} = this.surface.element;
    const {threads, marker} = app.view;
    const key = JSON.stringify([
      app.window,
      threads,
      marker,
      isDark(),
      clientWidth,
      clientHeight,
      scrollTop,
      devicePixelRatio,
    ]);
    if (key !== this.drawnFor) this.drawTracks();
    this.drawnFor = key;
    const [left, right] = app.selectedTime.map((time) => this.axis.x(time));
    this.selection.hidden = left === undefined;
    this.selection.style.cssText =
      `left: ${LABELS}px; width: ${clientWidth - LABELS}px; top: ${RULER}px; ` +
      `border-width: 0 ${clientWidth - right}px 0 ${left - LABELS}px`;
  }

  drawTracks() {
    const {app, surface, tops} = this;
    const context = surface.begin(tops[tops.length - 1]);
    const axis = (this.axis = new Axis(app.window, LABELS, surface.width));
    const first = Math.max(0, firstAbove(tops, surface.top) - 1);
    const rows = [...this.tracks.slice(first, firstAbove(tops, surface.top + surface.height)).keys()].map(
      (i) => first + i,
    );
    // They are kept while they can be, since one may have the focus.
    if (this.labelsShown !== rows.join()) fill(this.labels, ...rows.map((row) => this.label(row)));
    this.labelsShown = rows.join();
    for (const row of rows) {
      const {kind, thread, height, draw} = this.tracks[row];
      if (kind === 'thread') this.labels.children[row - first].ariaPressed = String(app.view.threads.includes(thread));
      context.fillStyle = ink(kind === 'process' ? 'panel' : 'faint');
      if (kind !== 'spans' && kind !== 'frames')
        context.fillRect(0, tops[row] - 1, surface.width, kind === 'process' ? height : 1);
      draw(context, axis, tops[row]);
      const isLeftOut =
        app.span >= 0
          ? thread !== app.data.markers.thread[app.span]
          : app.view.threads.length !== 0 && !app.view.threads.includes(thread);
      context.fillStyle = ink('veil');
      if (thread >= 0 && isLeftOut) context.fillRect(LABELS, tops[row], surface.width, height - 1);
    }
    this.drawArrows(context);
    axis.drawRuler(context, surface.top, RULER);
  }

  /** From where each task was posted to where it ran. If there are too many, an even choice of them.
   * @param {CanvasRenderingContext2D} context */
  drawArrows(context) {
    const {
      axis,
      app: {
        data: {markers},
        view,
      },
    } = this;
    const inSight = this.runs.filter((run) => markers.start[run] >= axis.from && markers.start[run] <= axis.to);
    const step = inSight.length > MOST_ARROWS ? Math.ceil((8 * inSight.length) / MOST_ARROWS) : 1;
    context.lineWidth = 1;
    for (const run of inSight.filter((each, i) => i % step === 0 || each === view.marker)) {
      const [fromX, toX] = [axis.x(markers.start[run] - markers.waited[run]), axis.x(markers.start[run])];
      const fromY = this.middles.get(`${markers.poster[run]} Markers`) ?? 0;
      const toY = this.middles.get(`${markers.thread[run]} Spans`) ?? 0;
      context.strokeStyle = context.fillStyle = ink(run === view.marker ? 'text' : 'arrow');
      context.beginPath();
      context.moveTo(fromX, fromY);
      context.bezierCurveTo(fromX, toY, toX - 12, toY, toX, toY);
      context.stroke();
      context.beginPath();
      for (const [dx, dy] of [
        [0, 0],
        [-5, -3],
        [-5, 3],
      ])
        context.lineTo(toX + dx, toY + dy);
      context.fill();
    }
  }
}
