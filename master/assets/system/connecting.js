// Making connections: by dragging, by choosing from a list, and by matching names.

import { groupBy, html, svg } from "../../../report/assets/dom.js";
import { plural } from "../../../report/assets/numbers.js";
import { call } from "../shell/api.js";
import { choose } from "../shell/dialog.js";
import { sentence } from "../shell/frame.js";
import { newConnection } from "./edits.js";
import { canBe, memberOf, nameOf, typeText } from "./graph.js";

/** @import { Drag, Point } from "../shell/canvas.js" */
/** @import { Diagram } from "./diagram.js" */
/** @import { Block, End, Side } from "./graph.js" */
/** @typedef {[from: End, to: End]} Pair */

/** Beyond so many, a list says what is wrong with a choice only once it is made. */
const MOST_CHECKED = 300;

/** @type {(side: Side) => Side} */
const opposite = (side) => (side === "in" ? "out" : "in");

/** @type {(own: End, side: Side, other: End) => Pair} */
const pairOf = (own, side, other) => (side === "out" ? [own, other] : [other, own]);

/**
 * For each pair, why it cannot be connected, or null.
 * @param {Diagram} diagram
 * @param {Pair[]} pairs
 * @returns {Promise<(string | null)[]>}
 */
async function misfits({ graph }, pairs) {
  /** @type {({ message: string } | null)[]} */
  const found = await call("system/misfits", pairs.map((pair) => pair.map(({ block, port }) => ({ model: block.name, type: block.typeId, port }))));
  const sources = groupBy(graph.wires, (wire) => wire.data.to);
  return pairs.map(([from, to], index) => {
    const taken = sources.get(nameOf(to))?.find((wire) => memberOf(to)?.type !== "Event" || wire.data.from === nameOf(from));
    return found[index]?.message.replace(/^cannot connect `.*?` to `.*?`: /, "")
      ?? (taken ? `\`${nameOf(to)}\` is connected to \`${taken.data.from}\` already` : null);
  });
}

/**
 * @param {Diagram} diagram
 * @param {Pair} pair
 */
async function connect(diagram, pair) {
  const [{ editor }, [from, to]] = [diagram, pair.map(nameOf)];
  const [reason] = await misfits(diagram, [pair]);
  const add = (extra = {}) => editor.edit([newConnection({ from, to, ...extra })]);
  const action = /^cannot convert|quantity, and the target/.test(reason ?? "") ? { label: "Pass the number on as it is", run: () => add({ "convert-units": false }) } : undefined;
  if (reason) editor.say(`Cannot connect \`${from}\` to \`${to}\`: ${reason}.`, { kind: "error", action });
  else await add();
}

/**
 * All of the blocks' members that could be on this side of a wire, their ports first.
 * @type {(blocks: Block[], side: Side) => End[]}
 */
const endsOf = (blocks, side) => [true, false].flatMap((isPort) => blocks.flatMap((block) =>
  (block.type?.members ?? []).filter((it) => it.isPort === isPort && canBe(it, side)).map(({ name }) => ({ block, port: name }))));

/** @param {End} end */
function choiceOf(end) {
  const member = memberOf(end);
  return { label: nameOf(end), value: end, detail: member?.description, aside: member && `${member.causality} ${typeText(member)}` };
}

/**
 * Asks for the other end of a wire.
 * @param {Diagram} diagram
 * @param {End} own
 * @param {Side} side
 * @param {Block[]} [among]
 */
export async function connectFrom(diagram, own, side, among) {
  const blocks = among ?? [...[...diagram.graph.blocks.values()].filter((it) => it.name !== own.block.name), own.block];
  const ends = endsOf(blocks, opposite(side));
  const reasons = await misfits(diagram, ends.slice(0, MOST_CHECKED).map((other) => pairOf(own, side, other)));
  const items = ends.map((end, index) => ({ ...choiceOf(end), refusal: reasons[index]?.replaceAll("`", "") }));
  items.sort((a, b) => Number(Boolean(a.refusal)) - Number(Boolean(b.refusal)));
  const other = await choose({ title: side === "out" ? `Connect ${nameOf(own)} to` : `Feed ${nameOf(own)} from`, items });
  if (other) await connect(diagram, pairOf(own, side, other));
}

/**
 * Asks for both ends.
 * @param {Diagram} diagram
 * @param {Block[]} blocks Those that have the first.
 * @param {Side[]} sides
 */
export async function connectByName(diagram, blocks, sides) {
  const items = sides.flatMap((side) => endsOf(blocks, side).map((end) => ({ ...choiceOf(end), value: { end, side } })));
  items.sort((a, b) => Number(memberOf(b.value.end)?.isPort) - Number(memberOf(a.value.end)?.isPort));
  const chosen = await choose({ title: "Connect which variable?", items });
  if (chosen) await connectFrom(diagram, chosen.end, chosen.side);
}

/**
 * Feeds each free input from the one output of its name. With one block selected, only its wires are made.
 * @param {Diagram} diagram
 */
export async function connectMatching(diagram) {
  const { editor, selected, graph } = diagram;
  const blocks = selected.length > 1 ? selected : [...graph.blocks.values()];
  /** @param {Side} side */
  const ports = (side) => blocks.flatMap((block) => (block.type?.ports[side] ?? []).map((port) => ({ block, port }))).filter((it) => memberOf(it)?.type !== "Terminal");
  const outputs = groupBy(ports("out"), (end) => end.port);
  const matches = ports("in").filter((to) => !to.block.connected.in.has(to.port))
    .map((to) => ({ to, sources: outputs.get(to.port)?.filter((from) => from.block !== to.block) ?? [] }))
    .filter(({ to, sources }) => sources.length && (selected.length !== 1 || [to, ...sources].some((end) => end.block === selected[0])));
  const pairs = matches.filter((it) => it.sources.length === 1).map(({ to, sources }) => /** @type {Pair} */ ([sources[0], to]));
  const reasons = await misfits(diagram, pairs);
  const made = pairs.filter((_, index) => !reasons[index]);
  const skipped = [
    ...pairs.flatMap(([, to], index) => (reasons[index] ? [`\`${nameOf(to)}\` is left out: ${reasons[index]}.`] : [])),
    ...matches.filter((it) => it.sources.length > 1).map(({ to, sources }) => `\`${nameOf(to)}\` is left out: ${sources.length} outputs have its name.`),
  ];
  if (made.length && !await editor.edit(made.map(([from, to]) => newConnection({ from: nameOf(from), to: nameOf(to) })))) return;
  const summary = matches.length ? `Made ${plural(made.length, "connection")}.` : "No free input has the name of another model's output.";
  editor.say([summary, ...skipped.slice(0, 5), skipped.length > 5 && `So are ${skipped.length - 5} more.`].filter(Boolean).join("\n"));
}

/**
 * The block and the port that an element belongs to. The row for the ports that are not drawn has no name.
 * @param {Diagram} diagram
 * @param {Element | null} element
 */
export function portAt({ graph }, element) {
  const [row, shape] = [element?.closest(".port"), element?.closest(".block")];
  const block = graph.blocks.get(JSON.parse(shape?.getAttribute("data-path") ?? "[]")[1]);
  return block && { block, row, port: row?.getAttribute("data-port"), side: /** @type {Side | undefined} */ (row?.getAttribute("data-side")) };
}

/**
 * A wire that follows the pointer, while the ports that it fits light up.
 * @param {Diagram} diagram
 * @param {End} own
 * @param {Side} side
 * @returns {Drag}
 */
export function dragWire(diagram, own, side) {
  const { canvas, editor } = diagram;
  const [start, line, tip] = [diagram.pointOf(own, side), svg("path", { class: "rubber" }), html("div", { class: "tip", hidden: true })];
  const rows = [...canvas.layer.querySelectorAll(`.port.is-${opposite(side)}[data-port]`)].flatMap((row) => {
    const { block, port } = portAt(diagram, row) ?? {};
    return block && port ? [{ row, end: { block, port } }] : [];
  });
  /** @type {Map<Element | null | undefined, string | null>} */
  const reasons = new Map();
  /** @type {[Point, PointerEvent] | undefined} */
  let last;
  misfits(diagram, rows.map(({ end }) => pairOf(own, side, end))).then((found) => {
    if (!line.isConnected) return;
    rows.forEach(({ row }, index) => {
      reasons.set(row, found[index]);
      row.classList.add(found[index] ? "misfit" : "fit");
    });
    if (last) move(...last);
  }, (error) => editor.fail(error));
  canvas.overlay.append(line);
  canvas.element.append(tip);

  /** @param {PointerEvent} event */
  const under = (event) => {
    const found = portAt(diagram, document.elementFromPoint(event.clientX, event.clientY));
    const isOwn = found?.block.name === own.block.name && (!found.port || (found.port === own.port && found.side === side));
    const kind = side === "out" ? "outputs" : "inputs";
    const reason = found?.port && found.side === side ? `these are both ${kind}, and a wire runs from an output to an input` : reasons.get(found?.row);
    return found && !isOwn ? { ...found, reason } : undefined;
  };
  /** @type {Drag["move"]} */
  const move = (point, event) => {
    last = [point, event];
    const target = under(event);
    const [x, y] = target?.port && target.side && !target.reason ? diagram.pointOf({ block: target.block, port: target.port }, target.side) : point;
    const pull = (side === "out" ? 1 : -1) * Math.max(40, Math.min(120, Math.abs(x - start[0]) / 2));
    line.setAttribute("d", `M${start}C${start[0] + pull},${start[1]} ${x - pull},${y} ${x},${y}`);
    line.classList.toggle("refused", Boolean(target?.reason));
    const text = target?.reason ?? (target && !target.port ? `Release to search in \`${target.block.name}\`` : "");
    tip.replaceChildren(...sentence(text));
    Object.assign(tip, { hidden: !text, className: `tip ${target?.reason ? "is-error" : "is-note"}` });
    Object.assign(tip.style, { left: `${event.clientX + 14}px`, top: `${event.clientY + 18}px` });
  };
  const cancel = () => {
    for (const { row } of rows) row.classList.remove("fit", "misfit");
    line.remove();
    tip.remove();
  };
  /** @type {Drag["end"]} */
  const end = (_, event) => {
    const target = under(event);
    cancel();
    if (!target) return;
    const { block, port, reason } = target;
    if (port && target.side === side) editor.say(`Cannot connect: ${reason}.`, { kind: "error" });
    else editor.attempt(() => (port ? connect(diagram, pairOf(own, side, { block, port })) : connectFrom(diagram, own, side, [block])));
  };
  return { move, end, cancel };
}
