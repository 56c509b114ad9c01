// Building blocks of a page. Strings only ever become text nodes or attribute values.

/** @typedef {Node | string | false | 0 | null | undefined} Leaf */
/** @typedef {Leaf | { forEach(add: (child: Child) => void): void }} Child Or a list of them. What is false is left out. */
/** @typedef {Record<string, any>} Attributes `onNAME` adds a listener, and `style` is an object. */

export const PALETTE_SIZE = 10;

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  /** @param {Child} child */
  const add = (child) => {
    if (child instanceof Node || typeof child === "string") element.append(child);
    else if (child) child.forEach(add);
  };
  add(children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @type {(label: string, onclick: (event: Event) => void, attributes?: Attributes) => HTMLButtonElement} */
export const button = (label, onclick, attributes = {}) =>
  html("button", { type: "button", onclick, ...attributes }, label);

/** @type {(label: string, oninput: () => void) => HTMLInputElement} */
export const searchBox = (label, oninput) =>
  html("input", { type: "search", placeholder: label, "aria-label": label, oninput });

/** @type {(label: string, options: string[], onchange: () => void) => HTMLSelectElement} */
export const choice = (label, options, onchange) =>
  html("select", { "aria-label": label, onchange }, options.map((option) => html("option", {}, option)));

/**
 * A variable's name, which is broken at its dots and underscores if it is too long for a line.
 * @param {string} name
 */
export const nameLabel = (name) =>
  html("span", { class: "name" }, name.split(/(?=[._])/).map((part, index) => [index > 0 && html("wbr"), part]));

/** @param {...Child} children */
export const note = (...children) => html("p", { class: "note" }, children);

/** @type {(color: string, shape?: string) => HTMLElement} */
export const swatch = (color, shape = "") => html("i", { class: `swatch ${shape}`, style: { background: color } });

/** @type {(kind: string, text: string) => HTMLElement} */
export const badge = (kind, text) => html("span", { class: `badge ${kind}` }, text);

/** @param {number} index */
export const paletteColor = (index) => `var(--c${index % PALETTE_SIZE})`;

/**
 * @template Item, Key
 * @param {Iterable<Item>} items
 * @param {(item: Item) => Key} keyOf
 */
export function groupBy(items, keyOf) {
  /** @type {Map<Key, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/**
 * Calls `draw` once `element` is laid out, and when its size or the colour scheme changes.
 * @param {Element} element
 * @param {() => void} draw
 * @param {AbortSignal} [signal]
 */
export function keepDrawn(element, draw, signal) {
  const observer = new ResizeObserver(draw);
  observer.observe(element);
  signal?.addEventListener("abort", () => observer.disconnect());
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw, { signal });
}
