// The call tree. Heavy branches are open until the user closes them.

import {el, onKeys} from 'strobo/dom.js';
import {List} from 'strobo/list.js';

/** @import {Call} from 'strobo/calls.js' */
/** @import {Looks} from 'strobo/looks.js' */

/** @typedef {{call: Call, id: number, depth: number, isOpen: boolean}} Row */

const OPEN_ABOVE = 0.1;
const DEEPEST_INDENT = 32;

export class TreePanel {
  /** @type {Map<string, number>} one for each path, so that it stays open when the weights change */ ids = new Map();
  /** @type {Map<number, boolean>} */ opened = new Map();
  /** @type {Row[]} */ rows = [];
  /** @type {Call | null} */ root = null;
  chosenId = 0;

  /** @param {Looks} looks */
  constructor(looks) {
    this.looks = looks;
    this.list = new List(
      'Call tree',
      [
        {title: 'Total', width: '76px', isNumber: true},
        {title: '', width: '76px', isNumber: true},
        {title: 'Self', width: '76px', isNumber: true},
        {title: '', width: '76px', isNumber: true},
        {title: 'Function', width: 'minmax(0, 1fr)'},
        {title: 'Module', width: '150px'},
      ],
      (row) => {
        this.chosenId = this.rows[row].id;
        looks.app.set({fn: this.rows[row].call.fn});
      },
    );
    this.element = this.list.element;
    onKeys(this.element, {
      ArrowRight: () => this.setOpen(this.rows[this.list.cursor], true),
      ArrowLeft: () => {
        const row = this.rows[this.list.cursor];
        if (!row || (row.isOpen && this.rows[this.list.cursor + 1]?.depth > row.depth)) this.setOpen(row, false);
        else this.list.moveTo(this.rows.findLastIndex(({depth}, i) => i < this.list.cursor && depth < row.depth));
      },
    });
  }

  /** @param {Row | undefined} row @param {boolean} isOpen */
  setOpen(row, isOpen) {
    if (row) this.opened.set(row.id, isOpen);
    this.root = null;
    this.draw();
  }

  /** @param {Call} root */
  flatten(root) {
    this.rows = [];
    const pending = [{call: root, id: Number(this.looks.app.view.invert) - 2, depth: -1, isOpen: true}];
    for (let row = pending.pop(); row; row = pending.pop()) {
      if (row.depth >= 0) this.rows.push(row);
      for (const call of row.isOpen ? row.call.children(0).reverse() : []) {
        const key = `${row.id} ${call.fn}`;
        const id = this.ids.get(key) ?? this.ids.size + 1;
        this.ids.set(key, id);
        const isHeavy = !this.looks.app.view.invert && call.total >= OPEN_ABOVE * root.total;
        pending.push({call, id, depth: row.depth + 1, isOpen: this.opened.get(id) ?? isHeavy});
      }
    }
  }

  /** @param {Row} row */
  nameCell(row) {
    const {call, depth, isOpen} = row;
    const isLeaf = this.looks.app.view.invert ? call.children(0).length === 0 : call.self === call.total;
    const arrow = el(
      'span',
      {className: 'arrow', onclick: () => this.setOpen(row, !isOpen)},
      isLeaf ? '' : isOpen ? '▾' : '▸',
    );
    const skipped = depth - (depth % DEEPEST_INDENT);
    const cell = el(
      'span',
      'name',
      skipped !== 0 && el('span', 'aside', `+${skipped}`),
      arrow,
      this.looks.name(call.fn, call.inlined, call.node),
    );
    cell.style.paddingLeft = `${12 * (depth - skipped)}px`;
    return cell;
  }

  draw() {
    const {looks} = this;
    if (this.root !== looks.app.root) this.flatten((this.root = looks.app.root));
    this.list.cursor = this.rows.findIndex(({id}) => id === this.chosenId);
    this.list.show({
      count: this.rows.length,
      isChosen: (row) => row === this.list.cursor,
      cells: (row) => {
        const {call} = this.rows[row];
        return [
          ...looks.cost(call.total),
          ...looks.cost(call.self),
          this.nameCell(this.rows[row]),
          el('span', 'aside', looks.origin(call.fn)),
        ];
      },
    });
  }
}
