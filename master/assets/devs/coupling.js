// The ports that a coupled model's couplings can join.

import { choose } from "../shell/dialog.js";
import { addCoupling } from "./actions.js";
import { modelNamed } from "./drawing.js";

/** @import { Coupled, Member, Part } from "./drawing.js" */
/** @import { Sheet } from "./sheet.js" */

/** @typedef {{ text: string, isSource: boolean, member: Member, part?: Part }} Socket */

/**
 * @param {Sheet} sheet
 * @param {Coupled} model
 * @returns {Socket[]}
 */
export function socketsOf(sheet, model) {
  /** @type {(members: Member[], isSource: boolean, part?: Part) => Socket[]} */
  const sockets = (members, isSource, part) =>
    members.map((member) => ({ text: part ? `${part.name}.${member.name}` : member.name, isSource, member, part }));
  const ofParts = model.parts.flatMap((part) => {
    const inner = modelNamed(sheet.drawing, part.model);
    const state = inner?.variables.filter((it) => it.kind === "state" && !it.type.startsWith("queue<")) ?? [];
    return [...sockets(inner?.inputs ?? [], false, part), ...sockets([...inner?.outputs ?? [], ...state], true, part)];
  });
  return [...sockets(model.inputs, true), ...ofParts, ...sockets(model.outputs, false)];
}

/**
 * Why a port is not offered for another. The check has the last word on a coupling that is made.
 * @param {Socket} one
 * @param {Socket} other
 */
export function mismatch(one, other) {
  const [from, to] = one.isSource ? [one, other] : [other, one];
  if (one.isSource === other.isSource) return one.isSource ? "Both ports send" : "Both ports receive";
  if (!from.part && !to.part) return "An input cannot pass straight to an output";
  if ((from.member.kind === "events") !== (to.member.kind === "events")) return "One carries events, and the other a signal";
  return to.member.takes.includes(from.member.type) ? undefined : `${from.text} carries ${from.member.type}, but ${to.text} takes ${to.member.type}`;
}

/** @type {(sheet: Sheet, model: Coupled, one: Socket, other: Socket) => Promise<void>} */
export const couple = (sheet, model, one, other) =>
  (one.isSource ? addCoupling(sheet, model, one.text, other.text) : addCoupling(sheet, model, other.text, one.text));

/**
 * Asks for both ends, and offers those of the selected part first.
 * @param {Sheet} sheet
 * @param {Coupled} model
 */
export async function askCoupling(sheet, model) {
  const sockets = socketsOf(sheet, model);
  const [selected] = sheet.selected;
  /** @type {(socket: Socket, refusal?: string) => import("../shell/dialog.js").Choice<Socket>} */
  const choice = (socket, refusal) =>
    ({ label: socket.text, aside: `${socket.member.type}${socket.member.kind === "events" ? "" : " signal"}`, refusal, value: socket });
  const rank = (/** @type {Socket} */ it) => ((it.part ?? it.member) === selected ? 0 : 2) + Number(it.member.kind === "state");
  const sources = sockets.filter((it) => it.isSource).sort((a, b) => rank(a) - rank(b));
  const from = await choose({ title: "Add a coupling from", items: sources.map((it) => choice(it)) });
  if (!from) return;
  const targets = sockets.filter((it) => !it.isSource).map((it) => choice(it, mismatch(from, it)));
  const to = await choose({ title: `Couple ${from.text} to`, items: targets.sort((a, b) => Number(Boolean(a.refusal)) - Number(Boolean(b.refusal))) });
  if (to) await couple(sheet, model, from, to);
}
