// Makes elements. Text only ever goes in as text.

/** @typedef {Node | string | false} Child */

/** @param {Child[]} children */
const present = (children) => children.filter((child) => child !== false);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string | Partial<HTMLElementTagNameMap[Tag]>} properties or just its class
 * @param {Child[]} children
 */
export function el(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === 'string' ? {className: properties} : properties);
  element.append(...present(children));
  return element;
}

/** @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

/** @param {string} text @param {string} title @param {() => void} onclick */
export function button(text, title, onclick) {
  return el('button', {type: 'button', title, onclick}, text);
}

/** @param {string} colour */
export function swatch(colour) {
  const element = el('span', 'swatch');
  element.style.background = colour;
  return element;
}

/** A bar behind a number. @param {string} text @param {number} fraction */
export function meter(text, fraction) {
  const element = el('span', 'meter', text);
  element.style.setProperty('--fill', `${100 * Math.min(1, fraction || 0)}%`);
  return element;
}

/** @param {([string, Child] | false)[]} pairs */
export function facts(pairs) {
  return el('dl', 'facts', ...pairs.flatMap((pair) => (pair ? [el('dt', {}, pair[0]), el('dd', {}, pair[1])] : [])));
}

/** Buttons of which one is pressed. */
export class Switch {
  /** @param {string} label @param {[string, string][]} choices values and titles
   * @param {(value: string) => void} choose */
  constructor(label, choices, choose) {
    this.buttons = choices.map(([value, title]) => el('button', {value, onclick: () => choose(value)}, title));
    this.element = el('div', {className: 'switch', role: 'group', ariaLabel: label}, ...this.buttons);
  }

  /** @param {string} value */
  show(value) {
    for (const each of this.buttons) each.ariaPressed = String(each.value === value);
  }
}

const tip = el('div', {id: 'tooltip', role: 'tooltip', hidden: true});

/** @param {{clientX: number, clientY: number}} at @param {Child[] | null} content */
export function tooltip({clientX, clientY}, content) {
  tip.hidden = content === null;
  if (content === null) return;
  fill(tip, ...content);
  if (!tip.isConnected) document.body.append(tip);
  const below = clientY + 18;
  tip.style.left = `${Math.max(4, Math.min(clientX + 12, innerWidth - tip.offsetWidth - 8))}px`;
  tip.style.top = `${Math.max(4, below + tip.offsetHeight < innerHeight ? below : clientY - tip.offsetHeight - 10)}px`;
}

export function hideTooltip() {
  tip.hidden = true;
}

/**
 * Calls the action that is named after the key, unless the key is meant for the browser or a field.
 * @param {HTMLElement} element @param {Record<string, (event: KeyboardEvent) => void>} actions
 */
export function onKeys(element, actions) {
  element.addEventListener('keydown', (event) => {
    const isTyping = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    event.stopPropagation();
    actions[event.key](event);
  });
}
