// The blocks and wires of a system, from the file's values and what its models offer.

import { call } from "../shell/api.js";
import { at, entriesOf, textOf } from "../shell/data.js";

/** @import { Data, Path } from "../shell/data.js" */
/** @import { State } from "../shell/editor.js" */
/**
 * @typedef {object} Member A variable, or a whole array, event port or terminal.
 * @property {string} name
 * @property {string} type
 * @property {string} causality
 * @property {boolean} isPort
 * @property {boolean} isTarget
 * @property {boolean} isSettable
 * @property {number[]} [shape]
 * @property {string} [unit]
 * @property {string} [description]
 * @property {string} [start]
 * @property {number} [min]
 * @property {number} [max]
 * @property {string[]} [items]
 */
/**
 * @typedef {object} ModelType
 * @property {string} name
 * @property {string | null} description
 * @property {string | null} tool
 * @property {string} fmiVersion
 * @property {string[]} interfaces
 * @property {Member[]} members
 * @property {Map<string, Member>} byName
 * @property {Record<Side, string[]>} ports
 */
/** @typedef {"in" | "out"} Side */
/**
 * @typedef {object} Block
 * @property {string} name
 * @property {Path} path
 * @property {Data} data
 * @property {string} file
 * @property {number} typeId
 * @property {ModelType | null} type It is null if the file cannot be read.
 * @property {Record<Side, Set<string>>} connected
 * @property {Record<Side, string[]>} rows The ports that are drawn.
 * @property {Record<Side, number>} hidden How many are not.
 */
/** @typedef {{ block: Block, port: string }} End */
/** @typedef {{ index: number, path: Path, data: Data, from: End | null, to: End | null, delay?: string, conversion?: string }} Wire */
/** @typedef {{ blocks: Map<string, Block>, wires: Wire[] }} Graph */

/** A side with more ports shows only its first few, and those that are connected. */
const [MOST_ROWS, FIRST_ROWS] = [16, 5];
export const SIDES = /** @type {const} */ (["in", "out"]);

/** @type {Map<number, ModelType | null>} */
const types = new Map();

/** @param {End} end */
export const nameOf = ({ block, port }) => `${block.name}.${port}`;

/** @param {End} end */
export const memberOf = ({ block, port }) => block.type?.byName.get(port);

/** @type {(member: Member, side: Side) => boolean} */
export const canBe = (member, side) => (side === "in" ? member.isTarget : member.causality !== "input");

/** @param {Member} member */
export const typeText = ({ type, shape, unit }) => `${type}${shape ? `[${shape}]` : ""}${unit ? `, ${unit}` : ""}`;

/** @param {number[]} ids */
async function fetchTypes(ids) {
  const missing = [...new Set(ids)].filter((id) => !types.has(id));
  /** @type {(ModelType | null)[]} */
  const fetched = missing.length ? await call("system/types", missing) : [];
  fetched.forEach((type, index) => {
    /** @param {Side} side */
    const ports = (side) => type?.members.filter((it) => it.isPort && canBe(it, side)).map((it) => it.name) ?? [];
    types.set(missing[index], type && { ...type, byName: new Map(type.members.map((it) => [it.name, it])), ports: { in: ports("in"), out: ports("out") } });
  });
}

/**
 * The names of models and of variables may both hold dots.
 * @param {Map<string, Block>} blocks
 * @param {string} name
 * @returns {End | null}
 */
export function findEnd(blocks, name) {
  const ends = [...name.matchAll(/\./g)].flatMap(({ index }) => {
    const block = blocks.get(name.slice(0, index));
    return block ? [{ block, port: name.slice(index + 1) }] : [];
  });
  return ends.find(memberOf) ?? ends.at(-1) ?? null;
}

/** @param {State} state */
export async function readGraph({ data, view }) {
  await fetchTypes(Object.values(view.types));
  /** @type {Graph} */
  const graph = { blocks: new Map(), wires: [] };
  for (const [name, model] of entriesOf(at(data, ["models"]))) {
    const typeId = at(view.types, [name]) ?? 0;
    graph.blocks.set(name, {
      name, typeId, path: ["models", name], data: model, file: textOf(model.fmu ?? model.devs), type: types.get(typeId) ?? null,
      connected: { in: new Set(), out: new Set() }, rows: { in: [], out: [] }, hidden: { in: 0, out: 0 },
    });
  }
  graph.wires = (Array.isArray(data.connections) ? data.connections : []).map((/** @type {Data} */ wire, /** @type {number} */ index) => {
    const [from, to] = [wire.from, wire.to].map((name) => findEnd(graph.blocks, textOf(name)));
    from?.block.connected.out.add(from.port);
    to?.block.connected.in.add(to.port);
    const { delay, conversion } = view.wires[index] ?? {};
    return { index, path: ["connections", index], data: wire, from, to, delay, conversion: conversion?.replace("->", "→") };
  });
  for (const { type, connected, rows, hidden } of graph.blocks.values()) {
    for (const side of SIDES) {
      const all = type?.ports[side] ?? [];
      const shown = all.filter((port, index) => all.length <= MOST_ROWS || index < FIRST_ROWS || connected[side].has(port));
      rows[side] = [...new Set([...shown, ...connected[side]])];
      hidden[side] = all.length - shown.length;
    }
  }
  return graph;
}
