// The markers in the selected range and threads.

import {isSpan, markerFields, markerName, markerPlace} from 'strobo/data.js';
import {el, swatch} from 'strobo/dom.js';
import {duration, instant} from 'strobo/format.js';
import {List} from 'strobo/list.js';

/** @import {App, Panel} from 'strobo/app.js' */
/** @import {Looks} from 'strobo/looks.js' */

/** A search goes through names, categories, threads and fields. @param {App} app */
function chosenMarkers({data, view}) {
  const {markers} = data;
  const word = view.search.trim().toLowerCase();
  const has = word === '' ? [] : data.texts.map((text) => text.toLowerCase().includes(word));
  const threadHas = data.threads.map(({name}) => name.toLowerCase().includes(word));
  const [from, to] = view.range.length === 0 ? [-Infinity, Infinity] : view.range;
  const threads = new Set(view.threads);
  const chosen = [];
  for (let i = 0; i < markers.end.length; i++) {
    if (markers.end[i] < from || markers.start[i] > to || (threads.size !== 0 && !threads.has(markers.thread[i])))
      continue;
    let isFound =
      word === '' ||
      has[markers.name[i]] ||
      has[markers.category[i]] ||
      has[markers.track[i]] ||
      threadHas[markers.thread[i]];
    for (let field = 2 * markers.firstField[i]; !isFound && field < 2 * markers.firstField[i + 1]; field++) {
      isFound = has[markers.fields[field]];
    }
    if (isFound) chosen.push(i);
  }
  return view.sort === 'duration' ? chosen.sort((a, b) => markers.duration[b] - markers.duration[a]) : chosen;
}

/** @param {Looks} looks @returns {Panel} */
export function markersPanel(looks) {
  const {app} = looks;
  const {data} = app;
  /** @type {number[]} */
  let rows = [];
  let rowsFor = '';
  const list = new List(
    'Markers',
    [
      {title: 'Start', width: '104px', isNumber: true, sort: () => app.set({sort: ''})},
      {title: 'Duration', width: '88px', isNumber: true, sort: () => app.set({sort: 'duration'})},
      {title: 'Name', width: 'minmax(0, 2fr)'},
      {title: 'Category', width: '100px'},
      {title: 'On', width: '130px'},
      {title: 'Fields', width: 'minmax(0, 3fr)'},
    ],
    (row) => app.selectMarker(rows[row]),
  );
  return {
    element: list.element,
    draw() {
      const {range, threads, search, sort, marker: chosen} = app.view;
      const key = JSON.stringify([range, threads, search, sort]);
      if (key !== rowsFor) rows = chosenMarkers(app);
      rowsFor = key;
      list.cursor = rows.indexOf(chosen);
      list.show(
        {
          count: rows.length,
          isChosen: (row) => row === list.cursor,
          cells(row) {
            const marker = rows[row];
            return [
              instant(data.markers.start[marker]),
              isSpan(data, marker) ? duration(data.markers.duration[marker]) : '',
              el('span', 'name', swatch(looks.markerColour(marker)), el('span', 'text', markerName(data, marker))),
              data.texts[data.markers.category[marker]],
              markerPlace(data, marker),
              el(
                'span',
                'aside',
                markerFields(data, marker)
                  .map((field) => field.join('='))
                  .join('  '),
              ),
            ];
          },
        },
        sort === 'duration' ? 1 : 0,
      );
    },
  };
}
