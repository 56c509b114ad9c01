// The edits of a system file, written as one would write them by hand.

import { at, removal } from "../shell/data.js";

/** @import { Data, Edit, Path } from "../shell/data.js" */

const TABLES = ["experiment", "models", "connections", "height-map", "layout"];
/** @type {Record<string, string[]>} The usual order of each table's keys. */
const KEYS = {
  experiment: ["start-time", "stop-time", "step-size", "output-interval"],
  models: ["fmu", "devs", "start-values", "step-size", "interface-type", "node", "position"],
  connections: ["from", "to", "gain", "offset", "convert-units", "overwrite"],
};

/** @type {(all: string[], one: string | number) => string[]} */
const after = (all, one) => (all.includes(String(one)) ? all.slice(all.indexOf(String(one)) + 1) : []);

/** @type {(data: Data, name: string, value: Data) => Edit} */
export const newModel = (data, name, value) => ({ op: "set", path: ["models", name], value, headers: 2, before: data.models ? [] : after(TABLES, "models") });

/** @type {(value: Data) => Edit} */
export const newConnection = (value) => ({ op: "insert", path: ["connections"], value, headers: 1, before: after(TABLES, "connections") });

/**
 * Sets a key of the experiment, a model or a connection, or one in a table of theirs. Nothing removes it.
 * @param {Data} data
 * @param {Path} path
 * @param {Data} value
 * @returns {Edit[]}
 */
export function setting(data, path, value) {
  const depth = path[0] === "experiment" ? 1 : 2;
  if (value === undefined) return removal(data, path, path[0] === "experiment" ? 0 : depth);
  if (at(data, path.slice(0, -1)) === undefined) return setting(data, path.slice(0, -1), { [path[path.length - 1]]: value });
  const before = path.length === 1 ? after(TABLES, path[0]) : path.length === depth + 1 ? after(KEYS[path[0]], path[depth]) : [];
  return [{ op: "set", path, value, before, headers: depth }];
}

/**
 * Removes entries of a table or an array at the top, and that itself if none is left.
 * @param {Data} data
 * @param {string} table
 * @param {(string | number)[]} keys Indices are in ascending order.
 * @returns {Edit[]}
 */
export function removeAll(data, table, keys) {
  const paths = keys.map((key) => [table, key]).filter((path) => at(data, path) !== undefined).reverse();
  const isAll = paths.length > 0 && paths.length === Object.keys(data[table]).length;
  return (isAll ? [[table]] : paths).map((path) => ({ op: "remove", path }));
}
