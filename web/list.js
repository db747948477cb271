// A table that makes only the rows in sight.

import {el, fill, onKeys} from 'strobo/dom.js';

/** @import {Child} from 'strobo/dom.js' */

/**
 * @typedef {{title: string, width: string, isNumber?: boolean, sort?: () => void}} Column
 * @typedef {{count: number, cells: (row: number) => Child[], isChosen: (row: number) => boolean}} Rows
 */

const ROW = 24;
const TALLEST = 15e6; // Browsers refuse much more, so past this a pixel scrolls further.

export class List {
  /** @type {Rows} */ rows = {count: 0, cells: () => [], isChosen: () => false};
  cursor = -1;

  /** @param {string} label @param {Column[]} columns @param {(row: number) => void} choose */
  constructor(label, columns, choose) {
    this.columns = columns;
    this.choose = choose;
    this.titles = columns.map(({title, isNumber, sort}) =>
      el(
        'div',
        {role: 'columnheader', className: isNumber ? 'number' : ''},
        sort ? el('button', {onclick: sort}, title) : title,
      ),
    );
    this.visible = el('div', 'list-rows');
    this.content = el('div', {}, this.visible);
    this.scroller = el('div', {className: 'list-body', tabIndex: 0, onscroll: () => this.draw()}, this.content);
    this.element = el(
      'div',
      {className: 'list', role: 'grid', ariaLabel: label},
      el('div', {className: 'list-row list-head', role: 'row'}, ...this.titles),
      this.scroller,
    );
    this.element.style.setProperty('--columns', columns.map((column) => column.width).join(' '));
    new ResizeObserver(() => this.draw()).observe(this.scroller);
    const page = () => Math.floor(this.scroller.clientHeight / ROW);
    onKeys(this.scroller, {
      ArrowUp: () => this.moveTo(this.cursor - 1),
      ArrowDown: () => this.moveTo(this.cursor + 1),
      PageUp: () => this.moveTo(this.cursor - page()),
      PageDown: () => this.moveTo(this.cursor + page()),
      Home: () => this.moveTo(0),
      End: () => this.moveTo(this.rows.count - 1),
    });
  }

  /** @param {Rows} rows @param {number} sortedBy a column */
  show(rows, sortedBy = -1) {
    this.rows = rows;
    this.titles.forEach((title, i) => title.classList.toggle('sorted', i === sortedBy));
    this.content.style.height = `${Math.min(TALLEST, rows.count * ROW)}px`;
    this.draw();
  }

  /** How many pixels of rows go by for each that is scrolled. */
  gearing() {
    const [all, seen] = [this.rows.count * ROW, this.scroller.clientHeight];
    return all <= TALLEST ? 1 : (all - seen) / (TALLEST - seen);
  }

  /** @param {number} row */
  reveal(row) {
    const {scrollTop, clientHeight} = this.scroller;
    const gearing = this.gearing();
    this.scroller.scrollTop =
      Math.min(row * ROW, Math.max(scrollTop * gearing, (row + 1) * ROW - clientHeight)) / gearing;
  }

  /** @param {number} row */
  moveTo(row) {
    if (this.rows.count === 0) return;
    this.cursor = Math.max(0, Math.min(this.rows.count - 1, row));
    this.reveal(this.cursor);
    this.choose(this.cursor);
  }

  draw() {
    const {scrollTop, clientHeight} = this.scroller;
    const top = scrollTop * this.gearing();
    const first = Math.floor(top / ROW);
    const rows = [];
    for (let row = first; row < Math.min(this.rows.count, (top + clientHeight) / ROW); row++) {
      const cells = this.rows
        .cells(row)
        .map((cell, i) => el('div', {role: 'gridcell', className: this.columns[i].isNumber ? 'number' : ''}, cell));
      const ariaSelected = String(this.rows.isChosen(row));
      rows.push(
        el('div', {className: 'list-row', role: 'row', ariaSelected, onclick: () => this.moveTo(row)}, ...cells),
      );
    }
    this.visible.style.transform = `translateY(${scrollTop + first * ROW - top}px)`;
    fill(this.visible, ...rows, this.rows.count === 0 && el('p', 'empty', 'Nothing matches.'));
  }
}
