// The metric, the filters, and how much they leave.

import {SAMPLES, WALL, isSpan, markerName} from 'strobo/data.js';
import {Switch, button, el, fill} from 'strobo/dom.js';
import {capitalised, counted, duration, instant} from 'strobo/format.js';
import {showTime} from 'strobo/timeline.js';

/** @import {App, Panel, View} from 'strobo/app.js' */

const MOST_OPTIONS = 2000;

/** @param {App} app */
export function zoomToSelection(app) {
  const [from, to] = app.selectedTime;
  if (from !== undefined) showTime(app, from - (to - from) / 20, (to - from) * 1.1);
}

/** @param {App} app */
function filterMenu(app) {
  const {threads, tags, activities, texts} = app.data;
  const pairs = new Set(Array.from(tags.key.subarray(1), (key, i) => `${key} ${tags.value[i + 1]}`));
  /** @type {[string, 'threads' | 'tags' | 'states', [string, string][]][]} */
  const groups = [
    [
      'Tag',
      'tags',
      [...pairs].map((pair) => [
        pair,
        pair
          .split(' ')
          .map((text) => texts[Number(text)])
          .join('='),
      ]),
    ],
    ['State', 'states', [...new Set(activities.state)].filter(Boolean).map((text) => [String(text), texts[text]])],
    ['Thread', 'threads', threads.length < 2 ? [] : threads.map(({name, tid}, i) => [String(i), `${name} (${tid})`])],
  ];
  const menu = el('select', {id: 'filter', ariaLabel: 'Add a filter'}, el('option', {value: ''}, 'Filter…'));
  for (const [label, key, options] of groups.filter((group) => group[2].length !== 0)) {
    const more =
      options.length > MOST_OPTIONS && el('option', {disabled: true}, 'For the rest, filter with strobo view');
    menu.append(
      el(
        'optgroup',
        {label},
        ...options
          .slice(0, MOST_OPTIONS)
          .sort((a, b) => a[1].localeCompare(b[1]))
          .map(([value, text]) => el('option', {value: `${key} ${value}`}, text)),
        more,
      ),
    );
  }
  menu.hidden = menu.options.length === 1;
  menu.onchange = () => {
    const [key, ...numbers] = menu.value.split(' ');
    const chosen = app.view[/** @type {'threads'} */ (key)];
    const isKnown = chosen.some(
      (_, i) => i % numbers.length === 0 && chosen.slice(i, i + numbers.length).join() === numbers.join(),
    );
    if (!isKnown) app.set({[key]: [...chosen, ...numbers.map(Number)]});
    menu.value = '';
  };
  return menu;
}

/** One for each choice that leaves samples out. Clicking it takes the choice back. @param {App} app */
function chips(app) {
  const {
    view: {threads, tags, states, range, marker},
    data,
  } = app;
  /** @param {string} text @param {Partial<View>} without */
  const chip = (text, without) =>
    el('button', {className: 'chip', title: 'Remove', onclick: () => app.set(without)}, el('span', 'text', text));
  const [from, to] = range;
  const step = (to - from) / 100;
  return [
    range.length !== 0 && chip(`${instant(from, step)} to ${instant(to, step)} (${duration(to - from)})`, {range: []}),
    marker >= 0 &&
      isSpan(data, marker) &&
      chip(`${markerName(data, marker)} (${duration(data.markers.duration[marker])})`, {marker: -1}),
    ...threads.map((thread, i) => chip(data.threads[thread].name, {threads: threads.toSpliced(i, 1)})),
    ...tags.map(
      (key, i) => i % 2 === 0 && chip(`${data.texts[key]}=${data.texts[tags[i + 1]]}`, {tags: tags.toSpliced(i, 2)}),
    ),
    ...states.map((state, i) => chip(data.texts[state], {states: states.toSpliced(i, 1)})),
  ];
}

/** @param {App} app @returns {Panel} */
export function toolbar(app) {
  const {metrics, hasTimes, lacksWaits} = app.data;
  const present = metrics.filter((metric) => metric.present);
  const metric = new Switch(
    'Metric',
    present.map(({name, title}) => [name, capitalised(title)]),
    (name) => app.set({metric: name}),
  );
  const chosen = el('div', {id: 'chips'});
  const zoomIn = button('Zoom in', 'Zoom the timeline to the selection (z)', () => zoomToSelection(app));
  const zoomOut = button('Whole time', 'Show all of the timeline (0)', () => app.set({window: []}));
  const total = el('span', {id: 'total', role: 'status'});
  return {
    element: el('div', 'bar', metric.element, filterMenu(app), chosen, zoomIn, zoomOut, total),
    draw() {
      metric.show(app.view.metric);
      fill(chosen, ...chips(app));
      zoomIn.hidden = app.selectedTime.length === 0;
      zoomOut.hidden = app.view.window.length === 0;
      const samples =
        metrics[SAMPLES].present && hasTimes && app.metric !== metrics[SAMPLES]
          ? `, ${counted(app.weights.samples, 'sample')}`
          : '';
      fill(
        total,
        el('b', {}, app.amount(app.total)),
        ` ${app.metric.title}${samples}`,
        lacksWaits && app.metric === metrics[WALL] && ' (waits were not recorded)',
      );
    },
  };
}
