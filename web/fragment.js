// Keeps a view in the URL's fragment, so that it survives a reload and can be passed on.

/** @typedef {Record<string, string | number | boolean | number[]>} Fields */

/**
 * Whatever is missing or malformed has its default.
 * @template {Fields} View @param {View} defaults @returns {View}
 */
export function readFragment(defaults) {
  /** @type {Fields} */
  const view = {...defaults};
  for (const [key, text] of new URLSearchParams(location.hash.slice(1))) {
    if (!Object.hasOwn(defaults, key)) continue;
    const numbers = text.split('_').map((word) => (word === '' ? NaN : Number(word)));
    if (typeof view[key] === 'string') view[key] = text;
    else if (typeof view[key] === 'boolean') view[key] = text === 'true';
    else if (numbers.every(Number.isInteger)) view[key] = Array.isArray(view[key]) ? numbers : numbers[0];
  }
  return /** @type {View} */ (view);
}

let pending = 0;

/** Browsers refuse many changes in a short time, so it waits for a pause.
 * @template {Fields} View @param {View} view @param {View} defaults */
export function writeFragment(view, defaults) {
  const changed = Object.entries(view).filter(([key, value]) => String(value) !== String(defaults[key]));
  const words = changed.map(([key, value]) => [key, Array.isArray(value) ? value.join('_') : String(value)]);
  clearTimeout(pending);
  pending = setTimeout(() => history.replaceState(null, '', `#${new URLSearchParams(words)}`), 100);
}
