// The file's values, and the key paths that name them.

/** @typedef {(string | number)[]} Path */
/** @typedef {any} Data JSON, where `{ $toml: "2.0" }` stands for what JSON would change. */
/** @typedef {{ headers?: number, before?: string[] }} Form */
/**
 * @typedef {({ op: "set", path: Path, value: Data } & Form)
 *   | ({ op: "insert", path: Path, value: Data, index?: number } & Form)
 *   | { op: "remove", path: Path }
 *   | { op: "rename", path: Path, to: string }
 *   | { op: "move", path: Path, to: number }
 *   | { op: "text", text: string }} Edit
 */

/** @param {Path} path */
export const keyOf = (path) => JSON.stringify(path);

/** @type {(path: Path, start: Path) => boolean} */
export const startsWith = (path, start) => start.every((step, index) => path[index] === step);

/** @param {Data} value */
export const isTable = (value) => value instanceof Object && !Array.isArray(value) && !("$toml" in value);

/** @type {(value: Data) => [string, Data][]} */
export const entriesOf = (value) => (isTable(value) ? Object.entries(value) : []);

/** @type {(data: Data, path: Path) => Data} */
export const at = (data, path) =>
  path.reduce((value, step) => (value instanceof Object && Object.hasOwn(value, step) ? value[step] : undefined), data);

/**
 * A value as a form shows it: a string without its quotes, and nothing as "".
 * @param {Data} value
 * @returns {string}
 */
export function textOf(value) {
  /** @type {(inner: Data) => string} */
  const quoted = (inner) => (typeof inner === "string" ? JSON.stringify(inner) : textOf(inner));
  if (Array.isArray(value)) return `[${value.map(quoted).join(", ")}]`;
  if (isTable(value)) return `{ ${entriesOf(value).map(([key, inner]) => `${key} = ${quoted(inner)}`).join(", ")} }`;
  return String(value?.$toml ?? value ?? "");
}

/** @param {Data} value */
export const numberOf = (value) => (typeof value === "number" ? value : Number(value?.$toml?.replaceAll("_", "")));

/**
 * A number as it was typed, if TOML can hold that. Other text stays text, for the checks to refuse.
 * @param {string} typed
 * @returns {Data}
 */
export function typedNumber(typed) {
  const text = typed.trim();
  if (/^[+-]?\d{19,}$/.test(text)) return text;
  if (/^[+-]?((0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?|inf)$/i.test(text)) return { $toml: text.toLowerCase() };
  return /^[+-]?[\d.]+(e[+-]?\d+)?$/i.test(text) && Number.isFinite(Number(text)) ? Number(text) : text;
}

/**
 * Removes an item, and the tables around it that hold nothing else, but none of the first `depth` keys.
 * @param {Data} data
 * @param {Path} path
 * @returns {Edit[]}
 */
export function removal(data, path, depth = 0) {
  if (at(data, path) === undefined) return [];
  const parent = path.slice(0, -1);
  const isLast = parent.length > depth && Object.keys(at(data, parent)).length === 1;
  return isLast ? removal(data, parent, depth) : [{ op: "remove", path }];
}

/**
 * `base`, or else the first of `base2`, `base3` and so on that is free.
 * @param {string} base
 * @param {{ has(name: string): boolean }} taken
 */
export function freeName(base, taken) {
  if (!taken.has(base)) return base;
  const [, stem, digits] = /^(.*?)(\d{0,9})$/s.exec(base) ?? [];
  let count = Number(digits || 1) + 1;
  while (taken.has(stem + count)) count++;
  return stem + count;
}
