// Light or dark, and the colours that canvases draw with.

const preference = matchMedia('(prefers-color-scheme: dark)');
const HUES = [27, 205, 140, 48, 330, 172, 235, 85, 8, 190, 300, 62];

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

/** A fill that text can be read on. @param {number} hue @param {number} shade 0 to 4 @param {number} strength 0 to 1 */
export function tint(hue, shade = 2, strength = 1) {
  return isDark()
    ? `hsl(${hue} ${48 * strength}% ${31 + 2 * shade}%)`
    : `hsl(${hue} ${82 * strength}% ${81 - 2.5 * shade}%)`;
}

/** Neighbouring ranks are far apart. @param {number} rank */
export const hueOf = (rank) => HUES[rank % HUES.length];
