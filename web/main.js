// The page for one recording.

import {App} from 'strobo/app.js';
import {Flag, readData} from 'strobo/data.js';
import {detailsPanel} from 'strobo/details.js';
import {button, el, facts, fill, onKeys} from 'strobo/dom.js';
import {count, counted, duration} from 'strobo/format.js';
import {Looks} from 'strobo/looks.js';
import {masthead, notes} from 'strobo/masthead.js';
import {start} from 'strobo/payload.js';
import {Tabs} from 'strobo/tabs.js';
import {isDark} from 'strobo/theme.js';
import {Timeline, panTime, zoomTime} from 'strobo/timeline.js';
import {toolbar, zoomToSelection} from 'strobo/toolbar.js';

/** @import {Data} from 'strobo/data.js' */

/** @param {Data} data */
function health({samples, activities, dropped, hasTimes, from, to, rate, isTrace}) {
  if (!hasTimes) return [];
  let cut = 0;
  for (let i = 0; i < samples.end.length; i++) cut += activities.flags[samples.activity[i]] & Flag.cut ? 1 : 0;
  /** @param {string} id @param {number} losses @param {string} text */
  const pill = (id, losses, text) => el('span', {id, className: losses === 0 ? 'pill' : 'pill warning'}, text);
  return [
    el('span', 'aside', `${duration(to - from)} ${isTrace ? 'of traced calls' : `at ${count(rate)} Hz`}`),
    pill('cut', cut, cut === 0 ? 'No stacks cut' : `${counted(cut, 'stack')} cut`),
    pill('dropped', dropped, dropped === 0 ? 'No samples dropped' : `${counted(dropped, 'sample')} dropped`),
  ];
}

function helpDialog() {
  const dialog = el(
    'dialog',
    {onclick: () => dialog.close()},
    el('h2', {}, 'Keys'),
    facts([
      ['1 to 6', 'Choose a view'],
      ['/', 'Search'],
      ['m', 'Next metric'],
      ['i', 'Invert the flame graph and the call tree'],
      ['c', 'Colour by module or category'],
      ['t', 'Light or dark'],
      ['w s a d', 'Zoom and pan the timeline; or Ctrl and the wheel'],
      ['z, 0', 'Zoom the timeline to the selection, or out to all'],
      ['Arrows', 'Move in a graph or table. In the timeline, move the selection; Shift resizes it'],
      ['Enter, Backspace', 'Zoom the flame graph in or out'],
      ['Escape', 'Undo the zoom, then the selection, then the filters'],
    ]),
    el(
      'p',
      'aside',
      'Inlined calls are in italics, with a cut corner. Under each thread, green is running, amber is ' +
        'waiting for a CPU, grey is blocked and red is a cut stack.',
    ),
  );
  return dialog;
}

/** @param {App} app */
function stepBack(app) {
  const {zoom, fn, range, marker} = app.view;
  if (zoom.length !== 0 || fn >= 0) app.set({zoom: [], fn: -1});
  else if (range.length !== 0 || marker >= 0) app.set({range: [], marker: -1});
  else app.set({threads: [], tags: [], states: [], search: '', window: []});
}

/** @param {App} app @param {Tabs} tabs @param {HTMLDialogElement} help */
function listenToKeys(app, tabs, help) {
  const metrics = app.data.metrics.filter(({present}) => present);
  onKeys(document.body, {
    ...Object.fromEntries(tabs.tabs.map(({name}, i) => [i + 1, () => app.set({tab: name})])),
    '/': () => tabs.search.select(),
    '?': () => help.showModal(),
    m: () => app.set({metric: metrics[(metrics.indexOf(app.metric) + 1) % metrics.length].name}),
    i: () => tabs.toggleInversion(),
    c: () => app.set({colour: app.view.colour === 'category' ? 'module' : 'category'}),
    t: () => app.set({theme: isDark() ? 'light' : 'dark'}),
    w: () => zoomTime(app, 1 / 1.5),
    s: () => zoomTime(app, 1.5),
    a: () => panTime(app, -0.2),
    d: () => panTime(app, 0.2),
    z: () => zoomToSelection(app),
    0: () => app.set({window: []}),
    Escape: () => (help.open ? help.close() : stepBack(app)),
  });
}

start((payload) => {
  const data = readData(payload);
  const app = new App(data);
  const looks = new Looks(app);
  const [bar, tabs, details, help] = [toolbar(app), new Tabs(looks), detailsPanel(looks), helpDialog()];
  const timeline = data.hasTimes && new Timeline(looks);
  fill(
    document.body,
    masthead(data.title, [...health(data), button('?', 'Keys (?)', () => help.showModal())], (theme) =>
      app.set({theme}),
    ),
    notes([
      ...data.caveats,
      ...(data.isFiltered ? ['A filter was given when this page was made; it has only what passed.'] : []),
    ]),
    bar.element,
    timeline && timeline.element,
    tabs.bar,
    el('main', {}, tabs.element, details.element),
    help,
  );
  for (const panel of [bar, timeline, tabs, details]) {
    if (panel) app.listeners.push(() => panel.draw());
  }
  app.listeners.push(() => (document.body.dataset.ready = 'true'));
  listenToKeys(app, tabs, help);
});
