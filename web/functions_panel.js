import {el} from 'strobo/dom.js';
import {List} from 'strobo/list.js';

/** @import {Panel} from 'strobo/app.js' */
/** @import {Looks} from 'strobo/looks.js' */

/** @param {Looks} looks @returns {Panel} */
export function functionsPanel(looks) {
  const {app} = looks;
  /** @type {number[]} */
  let rows = [];
  const list = new List(
    'Functions',
    [
      {title: 'Self', width: '76px', isNumber: true, sort: () => app.set({sort: ''})},
      {title: '', width: '76px', isNumber: true},
      {title: 'Total', width: '76px', isNumber: true, sort: () => app.set({sort: 'total'})},
      {title: '', width: '76px', isNumber: true},
      {title: 'Function', width: 'minmax(0, 1fr)'},
      {title: 'Module', width: '150px'},
    ],
    (row) => app.set({fn: rows[row]}),
  );
  return {
    element: list.element,
    draw() {
      const {self, total} = app.costs;
      const [first, second] = app.view.sort === 'total' ? [total, self] : [self, total];
      rows = [...total.keys()].filter((fn) => total[fn] !== 0 && app.matches?.[fn] !== 0);
      rows.sort((a, b) => first[b] - first[a] || second[b] - second[a]);
      list.cursor = rows.indexOf(app.view.fn);
      list.show(
        {
          count: rows.length,
          isChosen: (row) => row === list.cursor,
          cells(row) {
            const fn = rows[row];
            return [
              ...looks.cost(self[fn]),
              ...looks.cost(total[fn]),
              looks.name(fn),
              el('span', 'aside', looks.origin(fn)),
            ];
          },
        },
        first === self ? 0 : 2,
      );
    },
  };
}
