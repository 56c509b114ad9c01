// Turns what is typed into edits that leave the file as one would write it by hand.

import { at, isTable, keyOf } from "../shell/data.js";

/** @import { Data, Edit, Path } from "../shell/data.js" */

/** The keys of a file, of a model and of its elements, in their usual order. */
const FILE_ORDER = ["top", "experiment", "enums", "messages", "tables", "atomic", "coupled"];
const MODEL_ORDER = [
  "description", "inputs", "outputs", "parameters", "signals", "state", "formulas", "initial", "phases",
  "external", "internal", "models", "couplings", "select",
];
const INNER_ORDER = [
  "type", "start", "value", "model", "count", "set", "invariant", "advance", "rates", "ignore",
  "from", "on", "when", "guard", "time", "send", "do", "to", "description",
];

/** @type {(value: unknown) => any[]} */
export const itemsOf = (value) => (Array.isArray(value) ? value : []);

/**
 * A number, a boolean, a list or a table is TOML's own; all else is an expression, in quotes.
 * @param {string} text
 */
export function valueOf(text) {
  const isToml = /^(true|false|-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?|[[{].*)$/s.test(text);
  return isToml ? { $toml: text } : text;
}

/**
 * The keys that the first new key of a path goes before. The names that the user declares go last.
 * @type {(data: unknown, path: Path) => string[]}
 */
function followers(data, path) {
  const depth = path.findIndex((_, index) => at(data, path.slice(0, index + 1)) === undefined);
  const isInModel = path[0] === "atomic" || path[0] === "coupled";
  const order = depth === 0 ? FILE_ORDER : (isInModel && { 2: MODEL_ORDER, 4: INNER_ORDER }[depth]) || [];
  return order.slice(order.indexOf(String(path[depth])) + 1);
}

/** @type {(path: Path) => number} How many keys of a path are written as a [header]. */
const headers = ([first]) => (["atomic", "coupled", "messages", "tables"].includes(String(first)) ? 2 : first === "top" ? 0 : 1);

/**
 * Sets a value. A table that is missing within a model is made inline.
 * @param {unknown} data
 * @param {Path} path
 * @param {unknown} value
 * @returns {Edit}
 */
export function put(data, path, value) {
  const parent = path.slice(0, -1);
  if (parent.length > 2 && at(data, parent) === undefined && !(parent.length === 3 && parent[2] === "phases")) {
    return put(data, parent, { [String(path.at(-1))]: value });
  }
  return { op: "set", path, value, headers: headers(path), before: followers(data, path) };
}

/** @type {(data: unknown, path: Path, value: unknown) => Edit} */
export const append = (data, path, value) => ({ op: "insert", path, value, before: followers(data, path) });

/**
 * Removes items, and the optional lists and tables that this leaves empty.
 * @param {unknown} data
 * @param {Path[]} paths
 * @returns {Edit[]}
 */
export function drop(data, paths) {
  const doomed = new Map(paths.filter((path) => at(data, path) !== undefined).map((path) => [keyOf(path), path]));
  const isDoomed = (/** @type {Path} */ path) => doomed.has(keyOf(path));
  for (const path of [...doomed.values()]) {
    const parent = path.slice(0, -1);
    const held = /** @type {object} */ (at(data, parent));
    const keys = Array.isArray(held) ? [...held.keys()] : Object.keys(held);
    const isOptional = parent.length === 5 || (parent.length === 3 && !["phases", "models"].includes(String(parent[2])));
    if (isOptional && keys.every((key) => isDoomed([...parent, key]))) doomed.set(keyOf(parent), parent);
  }
  const outermost = [...doomed.values()].filter((path) => !path.some((_, length) => isDoomed(path.slice(0, length))));
  // Deeper and later items go first, so that the indices of the others still hold.
  const index = (/** @type {Path} */ path) => Number(path.at(-1)) || 0;
  outermost.sort((a, b) => b.length - a.length || index(b) - index(a));
  return outermost.map((path) => ({ op: "remove", path }));
}

/**
 * Sets a value, or removes it if it is empty.
 * @type {(data: unknown, path: Path, value: unknown) => Edit[]}
 */
export const putOrDrop = (data, path, value) => (value === "" ? drop(data, [path]) : [put(data, path, value)]);

/**
 * The keys of something that may be written short, as the plain value of its `main` key.
 * @type {(value: Data, main: string) => Record<string, any>}
 */
export const longForm = (value, main) => (isTable(value) ? value : { [main]: value });

/**
 * Changes one key of such a thing, which stays short for as long as it can.
 * @param {unknown} data
 * @param {Path} path
 * @param {string} main
 * @param {string} key
 * @param {unknown} value
 */
export function putShort(data, path, main, key, value) {
  const old = at(data, path);
  const changed = Object.entries({ ...longForm(old, main), [key]: value }).filter(([, it]) => it !== "");
  if (changed.length === 1 && changed[0][0] === main) return [put(data, path, changed[0][1])];
  return isTable(old) ? putOrDrop(data, [...path, key], value) : [put(data, path, inOrder(Object.fromEntries(changed)))];
}

/** @param {Record<string, unknown>} table */
export function inOrder(table) {
  return Object.fromEntries(Object.entries(table).sort(([a], [b]) => INNER_ORDER.indexOf(a) - INNER_ORDER.indexOf(b)));
}
