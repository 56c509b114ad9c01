// Where a name is used, so that renaming follows it and deleting leaves no loose ends.

import { at, entriesOf, isTable } from "../shell/data.js";
import { modelAt, modelNamed } from "./drawing.js";
import { drop, itemsOf } from "./writing.js";

/** @import { Edit, Path } from "../shell/data.js" */
/** @import { Atomic, Coupled, Drawing, End, Model } from "./drawing.js" */

/** @typedef {{ data: unknown, drawing: Drawing }} Design */
/** @typedef {{ rename: (to: string) => Edit, dependent?: Path }} Use `dependent` makes no sense without the name. */

/** @type {(path: Path, text: (to: string) => string, dependent?: Path) => Use} */
const inText = (path, text, dependent) => ({ rename: (to) => ({ op: "set", path, value: text(to) }), dependent });

/** @type {(data: unknown, path: Path, name: string, dependent?: Path) => Use[]} */
const asValue = (data, path, name, dependent) => (at(data, path) === name ? [inText(path, (to) => to, dependent)] : []);

/** @type {(data: unknown, list: Path, name: string) => Use[]} */
const asItem = (data, list, name) =>
  itemsOf(at(data, list)).flatMap((_, index) => asValue(data, [...list, index], name, [...list, index]));

/** @type {(data: unknown, path: Path) => Use[]} */
const asKey = (data, path) =>
  at(data, path) === undefined ? [] : [{ rename: (to) => ({ op: "rename", path, to }), dependent: path }];

/**
 * Every string at or below a path.
 * @param {unknown} value
 * @param {Path} path
 * @returns {[Path, string][]}
 */
function strings(value, path) {
  if (typeof value === "string") return [[path, value]];
  return [...entriesOf(value), ...itemsOf(value).entries()].flatMap(([step, inner]) => strings(inner, [...path, step]));
}

/** @type {(data: unknown, model: Model) => [Path, string][]} */
function expressions(data, model) {
  const notExpressions = ["description", "type", "ignore", "from", "on", "to", "model"];
  const lists = ["parameters", "signals", "state", "formulas", "phases", "external", "internal", "models"];
  return lists
    .flatMap((list) => strings(at(data, [...model.path, list]), [...model.path, list]))
    .filter(([path]) => (path.length > 4 ? !notExpressions.includes(String(path[4])) : path[2] !== "models"));
}

/**
 * Renames a variable in an expression, where it is no field, variant, function or message.
 * @param {string} text
 * @param {string} name
 * @param {string} to
 * @param {string[]} messages
 */
function withVariable(text, name, to, messages) {
  /** @type {string[]} What stands before each bracket that is open. */
  const open = [];
  const tokens = [...text.matchAll(/\w+|::|\.\.|\S/g)];
  const replacements = tokens.map(([token], index) => {
    const [before, after] = [tokens[index - 1]?.[0], tokens[index + 1]?.[0]];
    if ("{([".includes(token)) open.push(token === "{" ? before : "");
    if ("})]".includes(token)) open.pop();
    if (token !== name || [".", "::"].includes(before) || ["(", ":", "::"].includes(after)) return token;
    const isShorthand = messages.includes(open.at(-1) ?? "") && ["{", ","].includes(before);
    return isShorthand ? `${name}: ${to}` : to;
  });
  let next = 0;
  return text.replace(/\w+|::|\.\.|\S/g, () => replacements[next++]);
}

/** @type {(drawing: Drawing) => Coupled[]} */
const coupleds = (drawing) => drawing.models.filter((model) => model.kind === "coupled");

/**
 * @param {Coupled} model
 * @param {(end: End, isSource: boolean) => boolean} matches
 * @param {(text: string, to: string) => string} renamed
 * @returns {Use[]}
 */
function inCouplings(model, matches, renamed) {
  return model.couplings.filter(({ from, to }) => matches(from, true) || matches(to, false)).map(({ from, to, path }) =>
    inText(path, (name) => [from, to].map((end) => (matches(end, end === from) ? renamed(end.text, name) : end.text)).join(" -> "), path));
}

/**
 * The couplings of a port or a variable, inside its model and wherever that is a part.
 * @param {Drawing} drawing
 * @param {Model} model
 * @param {string} name
 * @param {boolean} isInput
 */
function couplingsOf(drawing, model, name, isInput) {
  return coupleds(drawing).flatMap((outer) => {
    /** @type {(end: End, isSource: boolean) => boolean} */
    const matches = (end, isSource) => end.port === name && (end.part === null
      ? outer === model && isSource === isInput
      : isSource !== isInput && outer.parts.some((part) => part.name === end.part && part.model === model.name));
    return inCouplings(outer, matches, (text, to) => text.slice(0, -name.length) + to);
  });
}

/** @type {(drawing: Drawing, model: Model) => Path[]} */
const partsOf = (drawing, model) =>
  coupleds(drawing).flatMap((outer) => outer.parts).filter((part) => part.model === model.name).map((part) => part.path);

/** @type {(design: Design, model: Model, name: string) => Use[]} */
function ofVariable({ data, drawing }, model, name) {
  const messages = entriesOf(at(data, ["messages"])).map(([message]) => message);
  const reading = model.kind === "atomic" ? expressions(data, model) : [];
  const settings = partsOf(drawing, model).map((part) => [...part, "set"])
    .flatMap((set) => (isTable(at(data, set)) ? [set] : itemsOf(at(data, set)).map((_, index) => [...set, index])));
  // Values go before keys, whose paths they would not find afterwards.
  return [
    ...reading.filter(([, text]) => withVariable(text, name, "", messages) !== text)
      .map(([path, text]) => inText(path, (to) => withVariable(text, name, to, messages))),
    ...(model.kind === "atomic" ? model.phases : []).flatMap((phase) => asKey(data, [...phase.path, "rates", name])),
    ...settings.flatMap((set) => asKey(data, [...set, name])),
  ];
}

/**
 * The uses of a message, an enum or a look-up table.
 * @type {(design: Design, name: string, sign: string) => Use[]} `sign` follows the name in an expression.
 */
function ofShared({ data, drawing }, name, sign) {
  const isType = (/** @type {Path} */ path) => path.at(-1) === "type" || ["inputs", "outputs"].includes(String(path[2]));
  const types = sign === "\\(" ? [] : strings(data, []).filter(([path]) => isType(path));
  /** @type {(texts: [Path, string][], pattern: RegExp) => Use[]} */
  const uses = (texts, pattern) => texts.filter(([, text]) => text.search(pattern) >= 0)
    .map(([path, text]) => inText(path, (to) => text.replace(pattern, to)));
  return !/^\w+$/.test(name) ? [] : [
    ...uses(types, new RegExp(`\\b${name}\\b(?!<)`, "g")),
    ...uses(drawing.models.flatMap((model) => expressions(data, model)), new RegExp(`(?<![\\w.])${name}(?=\\s*${sign})`, "g")),
  ];
}

/** @type {(data: unknown, model: Atomic, name: string) => Use[]} */
const ofPhase = (data, model, name) => [
  ...asValue(data, [...model.path, "initial"], name, [...model.path, "initial"]),
  ...model.transitions.flatMap(({ path }) => ["from", "to"].flatMap((key) => asValue(data, [...path, key], name, path))),
];

/**
 * @param {Design} design
 * @param {Path} path Of the key that declares the name.
 * @returns {Use[]}
 */
function usesOf(design, path) {
  const { data, drawing } = design;
  const [model, name] = [modelAt(drawing, path), String(path.at(-1))];
  if (!model) {
    const sign = { messages: "\\{", enums: "::", tables: "\\(" }[path[0]];
    return sign && path.length === 2 ? ofShared(design, name, sign) : [];
  }
  if (path.length === 2) {
    const parts = partsOf(drawing, model).flatMap((part) => [part, [...part, "model"]].flatMap((it) => asValue(data, it, name, part)));
    return [...asValue(data, ["top"], name, ["top"]), ...parts];
  }
  const [phases, transitions] = model.kind === "atomic" ? [model.phases, model.transitions] : [[], []];
  switch (path.length === 4 && path[2]) {
    case "phases":
      return model.kind === "atomic" ? ofPhase(data, model, name) : [];
    case "models":
      return model.kind === "atomic" ? [] : [
        ...inCouplings(model, (end) => end.part === name, (text, to) => to + text.slice(name.length)),
        ...asItem(data, model.select.path, name),
      ];
    case "inputs":
      return [
        ...transitions.flatMap((transition) => asValue(data, [...transition.path, "on"], name, transition.path)),
        ...phases.flatMap((phase) => asItem(data, [...phase.path, "ignore"], name)),
        ...couplingsOf(drawing, model, name, true),
      ];
    case "outputs":
      return [
        ...transitions.flatMap((transition) => asKey(data, [...transition.path, "send", name])),
        ...couplingsOf(drawing, model, name, false),
      ];
    case "parameters":
      return ofVariable(design, model, name);
    case "signals":
    case "state":
    case "formulas":
      return [...ofVariable(design, model, name), ...couplingsOf(drawing, model, name, path[2] === "signals")];
    default:
      return [];
  }
}

/**
 * Why something cannot be declared under this name, if it cannot.
 * @param {Design} design
 * @param {Path} path With the name as its last step.
 */
export function objection({ data, drawing }, path) {
  const name = String(path.at(-1));
  if (!/^[A-Za-z_]\w*$/.test(name)) return `“${name}” cannot be a name: use ASCII letters, digits and _, and no digit first.`;
  const variables = ["parameters", "signals", "state", "formulas"];
  const rivals = variables.includes(String(path[2])) ? variables.map((list) => [...path.slice(0, 2), list, name]) : [path];
  const isModel = path.length === 2 && ["atomic", "coupled"].includes(String(path[0]));
  const isTaken = rivals.some((rival) => at(data, rival) !== undefined) || (isModel && modelNamed(drawing, name));
  return isTaken ? `The name “${name}” is taken.` : undefined;
}

/** @type {(design: Design, path: Path, to: string) => Edit[]} */
export const renaming = (design, path, to) =>
  [...usesOf(design, path).map((use) => use.rename(to)), { op: "rename", path, to }];

/**
 * Removes elements with all that depends on them. Expressions stay, and the check points to them.
 * @param {Design} design
 * @param {Path[]} paths
 */
export function removal(design, paths) {
  const doomed = [...paths];
  for (const path of doomed) doomed.push(...usesOf(design, path).flatMap(({ dependent }) => (dependent ? [dependent] : [])));
  return drop(design.data, doomed);
}
