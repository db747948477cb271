// Numbers and names as people read them.

/** Three significant digits, or more before the point. @param {number} value @param {string} unit */
function withUnit(value, unit) {
  return `${value.toFixed(Number(value < 9.995) + Number(value < 99.95))} ${unit}`;
}

/** @param {number} ns */
export function duration(ns) {
  if (ns === 0) return '0';
  if (ns < 1000) return `${Math.round(ns)} ns`;
  if (ns < 999.5e3) return withUnit(ns / 1e3, 'µs');
  return ns < 999.5e6 ? withUnit(ns / 1e6, 'ms') : withUnit(ns / 1e9, 's');
}

const numbers = new Intl.NumberFormat('en-US', {maximumFractionDigits: 0});

/** @param {number} value */
export const count = (value) => numbers.format(value);

/** @param {number} value @param {string} one @param {string} many */
export const counted = (value, one, many = `${one}s`) => `${count(value)} ${value === 1 ? one : many}`;

/** @param {number} value @param {string} unit */
export function amount(value, unit) {
  if (unit === 'nanoseconds') return duration(value);
  if (unit !== 'bytes') return count(value);
  if (value < 2 ** 10) return `${Math.round(value)} B`;
  if (value < 2 ** 20) return withUnit(value / 2 ** 10, 'KiB');
  return value < 2 ** 30 ? withUnit(value / 2 ** 20, 'MiB') : withUnit(value / 2 ** 30, 'GiB');
}

/** @param {number} part @param {number} whole */
export const share = (part, whole) => `${(whole === 0 ? 0 : (100 * part) / whole).toFixed(1)}%`;

/** A time from the start, with the digits that tell it from one `step` away. @param {number} ns @param {number} step */
export function instant(ns, step = 1e3) {
  const [scale, unit] = Math.abs(ns) >= 1e9 ? [1e9, 's'] : [1e6, 'ms'];
  const digits = Math.max(0, Math.min(9, Math.ceil(Math.log10(scale / step) - 1e-9)));
  return `${(ns / scale).toFixed(digits)} ${unit}`;
}

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Puts an ellipsis for whatever is in brackets after a name. @param {string} name @param {string} brackets */
function collapsed(name, [open, close]) {
  let kept = '';
  let depth = 0;
  for (const letter of name) {
    if (depth !== 0) {
      depth += Number(letter === open) - Number(letter === close);
    } else if (letter === open && /[\w>]$/.test(kept.slice(-1)) && !kept.endsWith('operator')) {
      kept += `${open}…${close}`;
      depth = 1;
    } else {
      kept += letter;
    }
  }
  return depth === 0 ? kept : name;
}

/** A long C++ name loses its anonymous namespaces, then its template arguments, then its parameters.
 * @param {string} name */
export function shortName(name) {
  const long = 44;
  if (name.length > long) name = name.replaceAll('(anonymous namespace)::', '');
  if (name.length > long) name = collapsed(name, '<>');
  if (name.length > long) name = collapsed(name, '()');
  return name.length > 300 ? `${name.slice(0, 200)}…${name.slice(-60)}` : name;
}
