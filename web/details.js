// The side panel: the chosen marker, and the chosen function's callers and callees or else the costliest functions.

import {callsOf} from 'strobo/costs.js';
import {Kind} from 'strobo/data.js';
import {button, el, fill, meter} from 'strobo/dom.js';
import {count, share} from 'strobo/format.js';

/** @import {Panel} from 'strobo/app.js' */
/** @import {Child} from 'strobo/dom.js' */
/** @import {Looks} from 'strobo/looks.js' */

const MOST_ROWS = 40;

/** @param {Looks} looks @param {string} title @param {{key: number, total: number}[]} rows @returns {Child} */
function functionList(looks, title, rows) {
  const {app} = looks;
  return (
    rows.length !== 0 &&
    el(
      'section',
      {ariaLabel: title},
      el('h2', {}, title),
      ...rows
        .slice(0, MOST_ROWS)
        .map(({key: fn, total}) =>
          el(
            'button',
            {className: 'call', onclick: () => app.set({fn})},
            meter(share(total, app.total), total / app.total),
            el('span', 'number', app.amount(total)),
            looks.name(fn),
          ),
        ),
      rows.length > MOST_ROWS && el('p', 'aside', `and ${count(rows.length - MOST_ROWS)} more`),
    )
  );
}

/** @param {Looks} looks @param {number} fn @returns {Child[]} */
function functionDetails(looks, fn) {
  const {app} = looks;
  const {callers, callees} = callsOf(app.weights, fn);
  const isWait = app.data.functions.kind[fn] === Kind.wait;
  const [self, total] = [looks.costText(app.costs.self[fn]), looks.costText(app.costs.total[fn])];
  return [
    el(
      'section',
      {ariaLabel: 'Function'},
      ...looks.describeCall(
        fn,
        false,
        isWait
          ? []
          : [
              ['Self', self],
              ['Total', total],
            ],
      ),
      el(
        'div',
        'actions',
        !isWait && button('Show source', 'Its lines, with their costs', () => app.set({tab: 'source'})),
        button('Close', 'Back to the costliest functions', () => app.set({fn: -1})),
      ),
    ),
    functionList(looks, 'Called by', callers),
    functionList(looks, 'Calls', callees),
  ];
}

/** @param {Looks} looks @param {number} marker */
function markerDetails(looks, marker) {
  const {markers, stacks, firstFrame, frames} = looks.app.data;
  const names = [];
  for (let stack = markers.stack[marker]; stack !== 0; stack = stacks.parent[stack]) {
    const location = stacks.location[stack];
    for (let frame = firstFrame[location + 1] - 1; frame >= firstFrame[location]; frame--) {
      names.push(el('div', 'call', looks.name(frames.fn[frame], frames.inlined[frame] === 1)));
    }
  }
  return el(
    'section',
    {ariaLabel: 'Marker'},
    ...looks.describeMarker(marker),
    names.length !== 0 && el('h2', {}, 'Stack'),
    ...names.slice(0, 4096),
  );
}

/** @param {Looks} looks */
function costliest(looks) {
  const {self} = looks.app.costs;
  const least = self.slice().sort().at(-MOST_ROWS) ?? 0;
  const rows = [...self.keys()]
    .filter((fn) => self[fn] !== 0 && self[fn] >= least)
    .map((key) => ({key, total: self[key]}));
  return functionList(looks, 'Most self cost', rows.sort((a, b) => b.total - a.total).slice(0, MOST_ROWS));
}

/** @param {Looks} looks @returns {Panel} */
export function detailsPanel(looks) {
  const element = el('aside', {id: 'details', tabIndex: -1});
  let shown = '';
  return {
    element,
    draw() {
      const {fn, marker, colour, search} = looks.app.view;
      const key = JSON.stringify([
        looks.app.chosen,
        fn,
        marker,
        colour,
        search,
        document.documentElement.dataset.theme,
      ]);
      if (key === shown) return;
      shown = key;
      if (element.contains(document.activeElement)) element.focus();
      fill(
        element,
        marker >= 0 && markerDetails(looks, marker),
        ...(fn >= 0 ? functionDetails(looks, fn) : [costliest(looks)]),
      );
    },
  };
}
