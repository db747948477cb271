// Light or dark, and the colours that canvases draw with.

const preference = matchMedia('(prefers-color-scheme: dark)');
const HUES = [60, 245, 155, 97, 355, 195, 275, 128, 30, 220, 330, 175];

/** @type {Map<string, string>} */
const known = new Map();

export const isDark = () => document.documentElement.dataset.theme === 'dark';

/** @param {string} theme "light", "dark", or anything else for the system's */
export function setTheme(theme) {
  const wanted = theme === 'dark' || (theme !== 'light' && preference.matches) ? 'dark' : 'light';
  if (document.documentElement.dataset.theme === wanted) return;
  document.documentElement.dataset.theme = wanted;
  known.clear();
}

/** @param {() => void} listener */
export function onSystemTheme(listener) {
  preference.addEventListener('change', listener);
}

/** One of the style sheet's colours. @param {string} name */
export function ink(name) {
  const colour = known.get(name) ?? getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
  known.set(name, colour);
  return colour;
}

/** A fill that text can be read on. @param {number} hue @param {number} shade 0 to 4 */
export function tint(hue, shade = 2) {
  return isDark()
    ? `oklch(${43 + 1.8 * shade}% 0.08 ${hue})`
    : `oklch(${88 - 1.8 * shade}% ${0.07 + 0.008 * shade} ${hue})`;
}

/** Neighbouring ranks are far apart. @param {number} rank */
export const hueOf = (rank) => HUES[rank % HUES.length];
