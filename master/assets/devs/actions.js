// What can be done to a model. Each action asks for what it has not been given, and is one undo step.

import { at, entriesOf, freeName } from "../shell/data.js";
import { ask, choose } from "../shell/dialog.js";
import { NOUNS, eventPorts, listOf, modelNamed, trailTo } from "./drawing.js";
import { objection, removal, renaming } from "./references.js";
import { append, drop, inOrder, itemsOf, put, valueOf } from "./writing.js";

/** @import { Edit, Path } from "../shell/data.js" */
/** @import { Atomic, Coupled, Model } from "./drawing.js" */
/** @import { Sheet } from "./sheet.js" */

/** @type {(sheet: Sheet, table: Path) => string[]} */
export const namesIn = (sheet, table) => entriesOf(at(sheet.data, table)).map(([name]) => name);

/** @type {(sheet: Sheet) => string[]} */
export const valueTypes = (sheet) => ["int", "real", "bool", ...namesIn(sheet, ["messages"]), ...namesIn(sheet, ["enums"])];

/** @type {(title: string, labels: string[]) => Promise<string | null>} */
const chooseAmong = (title, labels) => choose({ title, items: labels.map((label) => ({ label, value: label })) });

/**
 * Asks until the name can be declared in a table, or the user gives up.
 * @param {Sheet} sheet
 * @param {Path} table
 * @param {string} stem
 */
async function askName(sheet, table, stem, noun = NOUNS[table.at(-1) ?? ""]) {
  let name = await ask(`Name of the new ${noun}`, freeName(stem, { has: (it) => Boolean(objection(sheet, [...table, it])) }));
  for (let why; name && (why = objection(sheet, [...table, name]));) name = await ask(why, name);
  return name;
}

/** @type {(sheet: Sheet, path: Path, edits: () => Edit[]) => Promise<void>} */
async function create({ editor }, path, edits) {
  if (await editor.edit(edits)) editor.reveal(path);
}

/** @type {(sheet: Sheet, list: Path, value: unknown, before?: Edit[]) => Promise<void>} */
function createItem(sheet, list, value, before = []) {
  return create(sheet, [...list, itemsOf(at(sheet.data, list)).length], () => [...before, append(sheet.data, list, value)]);
}

/** @type {(sheet: Sheet, kind: string, name: string) => Edit[]} */
function newModel({ data, drawing }, kind, name) {
  const top = drawing.models[drawing.top];
  // The first coupled model is there to hold the others.
  const chosen = top && (top.kind === "coupled" || kind === "atomic") ? top.name : name;
  return [
    ...(top || kind === "coupled") && chosen !== data.top ? [put(data, ["top"], chosen)] : [],
    ...kind === "atomic"
      ? [put(data, [kind, name, "initial"], "IDLE"), put(data, [kind, name, "phases", "IDLE"], {})]
      : [put(data, [kind, name, "models"], {})],
  ];
}

/** @type {(sheet: Sheet, kind: "atomic" | "coupled") => Promise<void>} */
export async function addModel(sheet, kind) {
  const name = await askName(sheet, [kind], kind === "atomic" ? "Model" : "Network");
  if (name) await create(sheet, [kind, name], () => newModel(sheet, kind, name));
}

/** @type {(sheet: Sheet, model: Atomic, name: string) => Edit[]} */
const newPhase = ({ data }, model, name) => [
  ...model.initial ? [] : [put(data, [...model.path, "initial"], name)],
  put(data, [...model.path, "phases", name], {}),
];

/** @type {(sheet: Sheet, model: Atomic, given?: string) => Promise<void>} */
export async function addPhase(sheet, model, given) {
  const name = given ?? await askName(sheet, [...model.path, "phases"], "PHASE");
  if (name) await create(sheet, [...model.path, "phases", name], () => newPhase(sheet, model, name));
}

/** @type {(sheet: Sheet, table: Path) => Promise<[string, string] | null>} */
async function askPort(sheet, table) {
  const name = await askName(sheet, table, table[2] === "inputs" ? "in" : "out");
  const items = ["event", ...valueTypes(sheet)].map((label) => ({ label, value: label, aside: label === "event" ? "carries no value" : "" }));
  const type = name && await choose({ title: `What does ${name} carry?`, items });
  return name && type ? [name, type] : null;
}

/** @type {(sheet: Sheet, model: Model, list: "inputs" | "outputs") => Promise<void>} */
export async function addPort(sheet, model, list) {
  const port = await askPort(sheet, [...model.path, list]);
  const path = [...model.path, list, port?.[0] ?? ""];
  if (port) await create(sheet, path, () => [put(sheet.data, path, port[1])]);
}

const ROLES = {
  state: "Changed by actions and rates",
  parameters: "Constant during a run",
  signals: "A continuous input",
  formulas: "A continuous output, computed from the others",
};

/** @type {(sheet: Sheet, model: Model, given?: string) => Promise<void>} */
export async function addVariable(sheet, model, given = model.kind === "coupled" ? "signals" : undefined) {
  const items = Object.entries(ROLES).map(([value, detail]) => ({ label: NOUNS[value], detail, value }));
  const list = given ?? await choose({ title: "Add a variable", items });
  const name = list && await askName(sheet, [...model.path, list], "x");
  const question = list === "formulas" ? `How is ${name} computed?` : `Value of ${name} at the start (0 is an int, and 0.0 a real)`;
  const start = name && await ask(question, "0.0");
  if (!start) return;
  const path = [...model.path, list, name];
  await create(sheet, path, () => [put(sheet.data, path, valueOf(start))]);
}

/**
 * Asks what makes a transition happen. Gives its keys, and the edits that it needs first.
 * @param {Sheet} sheet
 * @param {Atomic} model
 * @param {string} from
 * @returns {Promise<[Record<string, string>, Edit[]] | null>}
 */
async function askTrigger(sheet, model, from) {
  const advance = [...model.path, "phases", from, "advance"];
  /** @typedef {() => ReturnType<typeof askTrigger>} Answer */
  /** @type {Answer} */
  const timeout = async () => {
    if (at(sheet.data, advance) !== undefined) return [{}, []];
    const time = await ask(`How long does ${from} last, in seconds?`, "1");
    return time ? [{}, [put(sheet.data, advance, valueOf(time))]] : null;
  };
  /** @type {Answer} */
  const stateEvent = async () => {
    const when = await ask("Condition of the state event, such as level >= 10");
    return when ? [{ when }, []] : null;
  };
  /** @type {Answer} */
  const newInput = async () => {
    const port = await askPort(sheet, [...model.path, "inputs"]);
    return port && [{ on: port[0] }, [put(sheet.data, [...model.path, "inputs", port[0]], port[1])]];
  };
  /** @type {(on: string) => Answer} */
  const input = (on) => async () => [{ on }, []];
  const answer = await choose({
    title: `What takes the model out of ${from}?`,
    items: [
      ...eventPorts(model.inputs).map((name) => ({ label: `${name}?`, detail: "An event arrives on this port", aside: "external", value: input(name) })),
      { label: "Timeout", detail: "The time advance runs out", aside: "internal", value: timeout },
      { label: "State event…", detail: "A condition comes to hold", aside: "internal", value: stateEvent },
      { label: "New input port…", aside: "external", value: newInput },
    ],
  });
  return answer && answer();
}

export const NEW_PHASE = "New phase…";

/** @type {(sheet: Sheet, model: Atomic, start?: string, end?: string) => Promise<void>} */
export async function addTransition(sheet, model, start, end) {
  const phases = model.phases.map((phase) => phase.name);
  const from = start ?? await chooseAmong("Add a transition from", phases);
  const target = from && (end ?? await chooseAmong(`Add a transition from ${from} to`, [...phases, NEW_PHASE]));
  const to = target === NEW_PHASE ? await askName(sheet, [...model.path, "phases"], "PHASE") : target;
  const trigger = from && to && await askTrigger(sheet, model, from);
  if (!trigger) return;
  const [keys, needed] = trigger;
  const list = [...model.path, "on" in keys ? "external" : "internal"];
  await createItem(sheet, list, inOrder({ from, ...keys, to }), [...to === target ? [] : newPhase(sheet, model, to), ...needed]);
}

/**
 * Whether a model is, or holds, the one of this name.
 * @type {(sheet: Sheet, model: Model, name: string) => boolean}
 */
const holds = ({ drawing }, model, name) => trailTo({ ...drawing, top: drawing.models.indexOf(model) }, name)[0] === model.name;

/** @type {(sheet: Sheet, model: Coupled, name: string, value: unknown) => Edit[]} */
const newPart = ({ data }, model, name, value) => [
  put(data, [...model.path, "models", name], value),
  ...model.parts.length ? [put(data, model.select.path, [...model.priorities, name])] : [],
];

/** @type {(sheet: Sheet, model: Coupled) => Promise<void>} */
export async function addPart(sheet, model) {
  const known = sheet.drawing.models.filter((it) => it !== model).map((it) => ({
    label: it.name,
    detail: it.description,
    aside: it.kind,
    refusal: holds(sheet, it, model.name) ? `It holds ${model.name}, and no model can hold itself` : undefined,
    value: { kind: it.kind, name: it.name },
  }));
  const fresh = /** @type {const} */ (["atomic", "coupled"]).map((kind) => ({ label: `New ${kind} model…`, value: { kind, name: "" } }));
  const chosen = await choose({ title: `Add a part to ${model.name}`, items: [...known, ...fresh] });
  const inner = chosen && (chosen.name || await askName(sheet, [chosen.kind], "Model"));
  const name = inner && await askName(sheet, [...model.path, "models"], inner.replace(/\W/g, "").toLowerCase() || "part");
  if (!name) return;
  await create(sheet, [...model.path, "models", name], () =>
    [...chosen.name ? [] : newModel(sheet, chosen.kind, inner), ...newPart(sheet, model, name, inner)]);
}

/** @type {(sheet: Sheet, model: Coupled, from: string, to: string) => Promise<void>} */
export const addCoupling = (sheet, model, from, to) => createItem(sheet, [...model.path, "couplings"], `${from} -> ${to}`);

/** What a new message, enum or look-up table starts with. */
const SHARED = {
  messages: { stem: "Message", start: { id: 0 } },
  enums: { stem: "Choice", start: ["off", "on"] },
  tables: { stem: "curve", start: { x: [0, 1], values: [0, 1] } },
};

/** @type {(sheet: Sheet, list: keyof SHARED) => Promise<void>} */
export async function addShared(sheet, list) {
  const { stem, start } = SHARED[list];
  const name = await askName(sheet, [list], stem);
  if (name) await create(sheet, [list, name], () => [put(sheet.data, [list, name], start)]);
}

/** @type {(sheet: Sheet, message: Path) => Promise<void>} */
export async function addField(sheet, message) {
  const name = await askName(sheet, message, "value", "field");
  if (name) await sheet.editor.edit(() => [put(sheet.data, [...message, name], valueOf("0.0"))]);
}

/** @type {(sheet: Sheet, path: Path, name: string) => Promise<boolean>} */
export function rename(sheet, path, name) {
  const { editor } = sheet;
  const renamed = [...path.slice(0, -1), name];
  return editor.edit(() => {
    const why = objection(sheet, renamed);
    if (why) throw new Error(why);
    // Of the two, the one that exists afterwards stays selected.
    editor.selection = [path, renamed];
    return renaming(sheet, path, name);
  });
}

/** @type {(sheet: Sheet, paths: Path[]) => Promise<boolean>} */
export function remove(sheet, paths) {
  sheet.editor.select([]);
  return sheet.editor.edit(() => removal(sheet, paths));
}

/** @type {(sheet: Sheet, model: Model, path: Path) => Promise<void>} */
export async function duplicate(sheet, model, path) {
  const [table, value] = [path.slice(0, -1), at(sheet.data, path)];
  if (typeof path.at(-1) === "number") return createItem(sheet, table, value);
  const name = await askName(sheet, table, String(path.at(-1)));
  if (!name) return;
  const isPart = model.kind === "coupled" && listOf({ path }) === "models";
  const top = path.length === 2 && !sheet.data.top ? [put(sheet.data, ["top"], model.name)] : [];
  await create(sheet, [...table, name], () => (isPart ? newPart(sheet, model, name, value) : [...top, put(sheet.data, [...table, name], value)]));
}

/** @type {(sheet: Sheet, list: Path, names: string[]) => Edit[]} Sets a list of names, which is left out if it is empty. */
export const listing = ({ data }, list, names) => (names.length ? [put(data, list, names)] : drop(data, [list]));

/** @param {Sheet} sheet */
export async function goToModel(sheet) {
  const { drawing } = sheet;
  const items = drawing.models.map((model, index) =>
    ({ label: model.name, detail: model.description, aside: `${model.id}${index === drawing.top ? ", top" : ""}`, value: model.name }));
  const name = await choose({ title: "Go to a model", items });
  if (name && modelNamed(drawing, name)) sheet.go(trailTo(drawing, name));
}
