// The page of `strobo diff`: one flame graph for both sides, coloured only where a change is beyond the noise.

import {el, facts, fill, onKeys, swatch} from 'strobo/dom.js';
import {Flame} from 'strobo/flame.js';
import {amount, capitalised, counted, shortName} from 'strobo/format.js';
import {readFragment, writeFragment} from 'strobo/fragment.js';
import {List} from 'strobo/list.js';
import {masthead, notes, searchBox} from 'strobo/masthead.js';
import {start} from 'strobo/payload.js';
import {ink, isDark, onSystemTheme, setTheme} from 'strobo/theme.js';

/** @import {Call} from 'strobo/calls.js' */

/**
 * As src/export/diff_page.cpp writes it; src/profile/difference.h has the meanings.
 * @typedef {Record<'before' | 'after' | 'margin' | 'relative' | 'relativeMargin' | 'certain', number>} Change
 * @typedef {object} Difference
 * @property {string} title
 * @property {string} unit
 * @property {boolean} hasRest
 * @property {string[]} before
 * @property {string[]} after
 * @property {string[]} summary
 * @property {string[]} caveats
 * @property {number[]} ranking
 * @property {(Change & {name: string, module: string})[]} functions
 * @property {(Change & {parent: number, fn: number})[]} nodes
 */

const DEFAULTS = {zoom: /** @type {number[]} */ ([]), search: '', theme: '', fn: -1};

/** Deeper for a larger change, up to a half. @param {{before: number, certain: number}} change */
function colourOf({before, certain}) {
  if (certain === 0) return ink('neutral');
  const depth = Math.min(1, (2 * Math.abs(certain)) / before);
  const hue = certain > 0 ? 6 : 212;
  return isDark() ? `hsl(${hue} ${45 + 20 * depth}% ${30 + 14 * depth}%)` : `hsl(${hue} 90% ${85 - 17 * depth}%)`;
}

/** @param {number} value @param {number} margin @param {number} before */
function percentages(value, margin, before) {
  if (before === 0) return 'new';
  return `${value < 0 ? '' : '+'}${((100 * value) / before).toFixed(1)}% ± ${((100 * margin) / before).toFixed(1)}%`;
}

/** A call is as wide as its two sides together, so that what went and what came both show. @param {Difference} data */
function rootOf({nodes}) {
  /** @type {Call[][]} */
  const children = nodes.map(() => []);
  const calls = nodes.map(({fn, before, after}, node) => ({
    fn: node === 0 ? -1 : fn,
    node,
    total: before + after,
    self: 0,
    inlined: false,
    /** @param {number} least */
    children: (least) => children[node].filter(({total}) => total >= least),
  }));
  for (const call of calls.slice(1).sort((a, b) => b.total - a.total)) children[nodes[call.node].parent].push(call);
  return calls[0];
}

/** @param {Difference} data @param {Change} change */
function cellsOf({unit, hasRest}, {before, after, margin, relative, relativeMargin, certain}) {
  return [
    amount(before, unit),
    amount(after, unit),
    percentages(after - before, margin, before),
    hasRest ? percentages(relative, relativeMargin, before) : '',
    certain === 0 ? 'within the noise' : certain > 0 ? 'grew' : 'shrank',
  ];
}

start((payload) => {
  const data = /** @type {Difference} */ (payload.json);
  const titles = ['Before', 'After', 'Change', data.hasRest ? 'Against the rest' : '', 'Verdict'];
  const root = rootOf(data);
  let view = readFragment(DEFAULTS);
  let rows = data.ranking;
  /** @param {number} fn */
  const nameOf = (fn) => data.functions[fn]?.name ?? 'All';
  /** @param {number} fn */
  const isFound = (fn) => nameOf(fn).toLowerCase().includes(view.search.trim().toLowerCase());

  const flame = new Flame({
    look: ({fn, node}) => ({
      colour: colourOf(data.nodes[node]),
      text: () => shortName(nameOf(fn)),
      faded: !isFound(fn),
      outlined: fn >= 0 && fn === view.fn,
    }),
    describe: ({fn, node}) => [
      el('div', 'heading', nameOf(fn)),
      facts(cellsOf(data, data.nodes[node]).map((cell, i) => cell !== '' && [titles[i], cell])),
    ],
    zoom: (zoom) => set({zoom}),
  });
  const list = new List(
    'Functions',
    [
      ...titles.map((title, i) => ({title, width: i < 2 ? '90px' : title ? '140px' : '0', isNumber: i < 4})),
      {title: `Function, by its own ${data.title}`, width: 'minmax(0, 1fr)'},
      {title: 'Module', width: '150px'},
    ],
    (row) => set({fn: rows[row]}),
  );
  const search = searchBox('Search  /', (text) => set({search: text}));

  /** @param {Partial<typeof DEFAULTS>} changes */
  function set(changes) {
    view = {...view, ...changes};
    setTheme(view.theme);
    writeFragment(view, DEFAULTS);
    if (search.value !== view.search) search.value = view.search;
    flame.show(root, view.zoom);
    rows = data.ranking.filter(isFound);
    list.show({
      count: rows.length,
      isChosen: (row) => rows[row] === view.fn,
      cells(row) {
        const fn = data.functions[rows[row]];
        const name = el(
          'span',
          {className: 'name', title: fn.name},
          swatch(colourOf(fn)),
          el('span', 'text', shortName(fn.name)),
        );
        return [...cellsOf(data, fn), name, el('span', 'aside', fn.module)];
      },
    });
  }

  /** @param {string[]} files */
  const side = (files) => (files.length === 1 ? files[0] : counted(files.length, 'recording'));
  /** @param {string} colour @param {string} text */
  const key = (colour, text) => el('span', 'name', swatch(colour), text);
  fill(
    document.body,
    masthead(`${capitalised(data.title)}: ${side(data.before)} before, ${side(data.after)} after`, [], (theme) =>
      set({theme}),
    ),
    notes(data.caveats),
    el(
      'div',
      'bar',
      el('span', {id: 'summary'}, data.summary.join(' ')),
      key('var(--slow)', 'grew'),
      key('var(--accent)', 'shrank'),
      key('var(--neutral)', 'within the noise, at 95%'),
      search,
    ),
    el('main', 'diff', flame.element, list.element),
  );
  addEventListener('hashchange', () => set(readFragment(DEFAULTS)));
  onSystemTheme(() => set({}));
  onKeys(document.body, {
    '/': () => search.select(),
    t: () => set({theme: isDark() ? 'light' : 'dark'}),
    Escape: () => set({zoom: [], fn: -1}),
  });
  set({});
  document.body.dataset.ready = 'true';
});
