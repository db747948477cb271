// The chosen function's lines with their costs, or those of the costliest function.

import {lineCosts} from 'strobo/costs.js';
import {el, fill} from 'strobo/dom.js';
import {List} from 'strobo/list.js';

/** @import {Panel} from 'strobo/app.js' */
/** @import {LineCost} from 'strobo/costs.js' */
/** @import {Data} from 'strobo/data.js' */
/** @import {Looks} from 'strobo/looks.js' */

/** @typedef {{line: string, text: string, isNote?: boolean, cost?: LineCost}} Row */

const CONTEXT = 4;

/** @param {Data} data @param {number} file @param {LineCost[]} costs all in that file @returns {Row[]} */
function rowsOfFile(data, file, costs) {
  if (costs[0].line === 0) return [{line: '', text: 'Code with no line information', isNote: true, cost: costs[0]}];
  const source = data.sources.find((each) => each.file === file);
  const remark = !source
    ? ' (not in this page)'
    : source.isNewer
      ? ' (changed since the recording, so lines may have moved)'
      : '';
  /** @type {Row[]} */
  const rows = [{line: '', text: data.texts[file] + remark, isNote: true}];
  const texts = new Map(source?.numbers.map((number, i) => [number, source.lines[i]]));
  const byLine = new Map(costs.map((cost) => [cost.line, cost]));
  let next = 0;
  for (const cost of costs) {
    if (source && next !== 0 && cost.line - CONTEXT > next) rows.push({line: '⋮', text: ''});
    for (next = Math.max(next, cost.line - CONTEXT); next <= cost.line + CONTEXT; next++) {
      if (texts.has(next) || byLine.has(next))
        rows.push({line: String(next), text: texts.get(next) ?? '', cost: byLine.get(next)});
    }
  }
  return rows;
}

/** @param {Looks} looks @returns {Panel} */
export function sourcePanel(looks) {
  const {app} = looks;
  const caption = el('p', 'caption');
  const list = new List(
    'Source',
    [
      {title: 'Self', width: '76px', isNumber: true},
      {title: '', width: '76px', isNumber: true},
      {title: 'Total', width: '76px', isNumber: true},
      {title: '', width: '76px', isNumber: true},
      {title: 'Line', width: '60px', isNumber: true},
      {title: '', width: 'minmax(0, 1fr)'},
    ],
    () => list.draw(),
  );
  let shown = -1;
  return {
    element: el('div', 'stack', caption, list.element),
    draw() {
      const {self} = app.costs;
      const fn = app.view.fn >= 0 ? app.view.fn : self.reduce((best, cost, i) => (cost > self[best] ? i : best), 0);
      const costs = lineCosts(app.weights, fn);
      const rows = [...new Set(costs.map(({file}) => file))].flatMap((file) =>
        rowsOfFile(
          app.data,
          file,
          costs.filter((cost) => cost.file === file),
        ),
      );
      fill(caption, self.length !== 0 && looks.name(fn));
      list.show({
        count: rows.length,
        isChosen: (row) => row === list.cursor,
        cells(row) {
          const {line, text, isNote, cost} = rows[row];
          return [
            ...looks.cost(cost?.self ?? 0),
            ...looks.cost(cost?.total ?? 0),
            el('span', 'aside', line),
            el(isNote ? 'b' : 'code', {title: text}, text),
          ];
        },
      });
      if (fn === shown) return;
      shown = fn;
      const most = costs.reduce((best, {total}) => Math.max(best, total), 0);
      list.cursor = rows.findIndex(({cost}) => cost?.total === most);
      list.reveal(list.cursor + CONTEXT);
      list.draw();
    },
  };
}
