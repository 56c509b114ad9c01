// What the server says of a DEVS file (devs/src/drawing.rs), and ways to find its elements.

import { startsWith } from "../shell/data.js";

/** @import { Path } from "../shell/data.js" */

/** @typedef {{ id: string, path: Path, name: string, notation: string, description: string }} Element */
/** @typedef {Element & { kind: "events" | "continuous" | "parameter" | "state", type: string, takes: string[] }} Member */
/** @typedef {Element & { advances: Element[], ignored: string[] }} Phase */
/** @typedef {Element & { external: boolean, from: string, to: string }} Transition */
/** @typedef {Element & { model: string }} Part */
/** @typedef {{ text: string, part: string | null, port: string }} End */
/** @typedef {Element & { from: End, to: End }} Coupling */
/** @typedef {{ title: string, head: string[], rows: { code: string, prose: string }[][] }} Section */
/**
 * @typedef {Element & {
 *   inputs: Member[], outputs: Member[], variables: Member[], table: Section[],
 *   diagram: { Ok?: { svg: string, size: [number, number] }, Err?: string },
 * }} Sheet
 */
/** @typedef {Sheet & { kind: "atomic", initial: string, phases: Phase[], transitions: Transition[] }} Atomic */
/** @typedef {Sheet & { kind: "coupled", parts: Part[], couplings: Coupling[], select: Element, priorities: string[] }} Coupled */
/** @typedef {Atomic | Coupled} Model */
/** @typedef {{ models: Model[], top: number }} Drawing */

/** @type {(drawing: Drawing, name: unknown) => Model | undefined} */
export const modelNamed = (drawing, name) => drawing.models.find((model) => model.name === name);

/** @type {(drawing: Drawing, path: Path) => Model | undefined} */
export const modelAt = (drawing, path) => drawing.models.find((model) => startsWith(path, model.path));

/** @type {(model: Model) => Member[]} */
export const membersOf = (model) => [...model.inputs, ...model.outputs, ...model.variables];

/** @type {(members: Member[]) => string[]} */
export const eventPorts = (members) => members.filter((it) => it.kind === "events").map((it) => it.name);

/**
 * The model and all that is in it, each after what holds it.
 * @param {Model} model
 * @returns {Element[]}
 */
export function elementsOf(model) {
  const inner = model.kind === "atomic"
    ? [...model.phases, ...model.phases.flatMap((phase) => phase.advances), ...model.transitions]
    : [...model.parts, ...model.couplings, model.select];
  return [model, ...membersOf(model), ...inner];
}

/**
 * The element that is edited at a path. A time advance is edited with its phase.
 * @param {Model} model
 * @param {Path} path
 */
export function elementAt(model, path) {
  return elementsOf(model).slice(1).find((element) => startsWith(path, element.path)) ?? model;
}

/** @type {(element: Element) => string} Within its own model, a trace ID needs no prefix. */
export const shortId = (element) => element.id.replace(/.*\./, "");

/**
 * The key that an element stands under, such as `phases` or `external`; for a model, its kind.
 * @param {{ path: Path }} element
 */
export const listOf = ({ path }) => String(path[2] ?? path[0]);

/** @type {Record<string, string>} */
export const NOUNS = {
  atomic: "atomic model",
  coupled: "coupled model",
  inputs: "input port",
  outputs: "output port",
  signals: "signal",
  formulas: "formula",
  parameters: "parameter",
  state: "state variable",
  phases: "phase",
  external: "external transition",
  internal: "internal transition",
  models: "part",
  couplings: "coupling",
  select: "priority list",
  messages: "message",
  enums: "enum",
  tables: "look-up table",
};

/** @type {(text: string) => string} */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/**
 * The models that enclose one, from the top down to itself. One that is not used stands alone.
 * @param {Drawing} drawing
 * @param {string} name
 */
export function trailTo(drawing, name) {
  const trails = new Map(drawing.models.slice(drawing.top, drawing.top + 1).map((top) => [top.name, [top.name]]));
  for (const [outer, trail] of trails) {
    const model = modelNamed(drawing, outer);
    for (const part of model?.kind === "coupled" ? model.parts : []) {
      if (!trails.has(part.model)) trails.set(part.model, [...trail, part.model]);
    }
  }
  return trails.get(name) ?? [name];
}

/**
 * The parts that lead from the top model to an instance such as `bank.tellers[2]`.
 * @param {Drawing} drawing
 * @param {string} instance
 */
export function partsTo(drawing, instance) {
  /** @type {Part[]} */
  const parts = [];
  for (const name of instance.replace(/\[\d+\]/g, "").split(".")) {
    const outer = parts.length ? modelNamed(drawing, parts.at(-1)?.model) : drawing.models[drawing.top];
    parts.push(...outer?.kind === "coupled" ? outer.parts.filter((part) => part.name === name) : []);
  }
  return parts;
}

/**
 * The element that a failed run names, and the parts that lead to it.
 * @param {Drawing} drawing
 * @param {string} message
 */
export function culprits(drawing, message) {
  const [, instance = "", id] = /(\S+) at t = \S+, in (AM[\w.]+):/.exec(message) ?? [];
  const named = drawing.models.flatMap(elementsOf).filter((element) => element.id === id);
  return [...partsTo(drawing, instance), ...named].map((element) => element.path);
}
