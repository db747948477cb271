// The top of a page: its title, what the reader should know before believing it, and the theme.

import {button, el} from 'strobo/dom.js';
import {isDark} from 'strobo/theme.js';

/** @import {Child} from 'strobo/dom.js' */

/** @param {string} title @param {Child[]} more @param {(theme: string) => void} choose */
export function masthead(title, more, choose) {
  const theme = button('◐', 'Light or dark (t)', () => choose(isDark() ? 'light' : 'dark'));
  Object.assign(theme, {id: 'theme', ariaLabel: 'Light or dark'});
  return el(
    'header',
    {},
    el('span', 'logo', el('i'), el('i'), el('i')),
    el('b', {}, 'Strobo'),
    el('h1', {title}, title),
    ...more,
    theme,
  );
}

/** @param {string[]} sentences */
export function notes(sentences) {
  return el('ul', {id: 'notes'}, ...sentences.map((sentence) => el('li', {}, sentence)));
}

/** @param {string} placeholder @param {(search: string) => void} change */
export function searchBox(placeholder, change) {
  const box = el('input', {id: 'search', type: 'search', placeholder, ariaLabel: 'Search', spellcheck: false});
  box.oninput = () => change(box.value);
  box.onkeydown = ({key}) => {
    if (key === 'Enter' || key === 'Escape') box.blur();
  };
  return box;
}
