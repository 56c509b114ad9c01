// How a block and a wire look, and where a block's ports are.

import { paletteColor, svg } from "../../../report/assets/dom.js";
import { formatCount } from "../../../report/assets/numbers.js";
import { item } from "../shell/canvas.js";
import { textOf } from "../shell/data.js";
import { SIDES, memberOf, typeText } from "./graph.js";

/** @import { Point } from "../shell/canvas.js" */
/** @import { Block, Side, Wire } from "./graph.js" */

const [HEAD, ROW, FOOT, PAD, GAP, CORNER] = [50, 20, 10, 12, 20, 6];
const [LEAST_WIDTH, MOST_TITLE, MOST_LABEL] = [130, 260, 190];
const FAR_FONT = 36;
const FONTS = { title: "600 13px", label: "12px", small: "11px" };

const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
/** @type {Map<string, { text: string, width: number }>} */
const fitted = new Map();

/**
 * The text, without its middle if it is too long.
 * @param {string} whole
 * @param {keyof typeof FONTS} font
 * @param {number} room
 */
function fit(whole, font, room) {
  const key = `${font} ${room} ${whole}`;
  let known = fitted.get(key);
  if (!known) {
    ruler.font = `${FONTS[font]} ${getComputedStyle(document.body).fontFamily}`;
    let text = whole;
    for (let kept = Math.min(whole.length, 80) - 1; ruler.measureText(text).width > room; kept--) {
      text = `${whole.slice(0, kept / 3)}…${whole.slice(-Math.ceil((2 * kept) / 3))}`;
    }
    fitted.set(key, (known = { text, width: ruler.measureText(text).width }));
  }
  return known;
}

/** @param {Block} block */
function textsOf(block) {
  /** @param {Side} side */
  const rows = (side) => [
    ...block.rows[side].map((port) => {
      const member = memberOf({ block, port });
      const unit = (member?.shape ? `[${member.shape.map(() => ":")}]` : "") + (member?.unit ? `\u00a0[${member.unit}]` : "");
      return { port, member, label: fit(port, "label", MOST_LABEL), unit: fit(unit, "small", MOST_LABEL / 2) };
    }),
    ...(block.hidden[side] ? [{ port: null, member: undefined, label: fit(`${formatCount(block.hidden[side])} more…`, "label", MOST_LABEL), unit: fit("", "small", 0) }] : []),
  ];
  const step = block.data["step-size"] ? ` · ${textOf(block.data["step-size"])} s` : "";
  return {
    title: fit(block.name, "title", MOST_TITLE),
    file: fit(block.file.replace(/^.*[/\\]/, "") + step, "small", MOST_TITLE),
    node: fit(textOf(block.data.node), "small", MOST_TITLE / 2),
    in: rows("in"),
    out: rows("out"),
  };
}

/** @type {(block: Block) => Point} */
export function sizeOf(block) {
  const texts = textsOf(block);
  const count = Math.max(texts.in.length, texts.out.length);
  /** @type {(side: Side, index: number) => number} */
  const widthOf = (side, index) => (texts[side][index]?.label.width ?? 0) + (texts[side][index]?.unit.width ?? 0);
  const rows = Array.from({ length: count }, (_, index) => widthOf("in", index) + GAP + widthOf("out", index));
  const widest = Math.max(texts.title.width + (texts.node.width && texts.node.width + GAP), texts.file.width, ...rows);
  return [Math.max(LEAST_WIDTH, 10 * Math.ceil((widest + 2 * PAD) / 10)), HEAD + count * ROW + (count && FOOT / 2)];
}

/** @type {(index: number) => number} */
const rowHeight = (index) => HEAD + ROW * index + ROW / 2;

/** @type {(block: Block, side: Side, port: string) => number} */
export const portHeight = (block, side, port) => rowHeight(block.rows[side].indexOf(port));

/**
 * A block as it is seen from afar.
 * @param {Block} block
 */
export function blockShape(block) {
  const [title, [width, height]] = [fit(block.name, "title", MOST_TITLE), sizeOf(block)];
  const fontSize = `${Math.min(FAR_FONT, height / 2, (11 * width) / title.width)}px`;
  return item(block.path, `Model ${block.name}`, { class: `block${block.data.devs ? " of-devs" : ""}`, "data-badge": `${width},0` },
    svg("rect", { class: "body", width, height, rx: 8 }),
    svg("rect", { class: "outline", width, height, rx: 8 }),
    svg("text", { class: "far-title", x: width / 2, y: height / 2, style: { fontSize } }, title.text));
}

/**
 * What is seen of a block close up.
 * @param {Block} block
 * @param {number} nodeIndex
 */
export function blockDetails(block, nodeIndex) {
  const [texts, [width]] = [textsOf(block), sizeOf(block)];
  const ports = SIDES.map((side) => texts[side].map(({ port, member, label, unit }, index) => {
    const inward = side === "in" ? 1 : -1;
    const kind = port === null ? "rest" : member?.type.toLowerCase() ?? "";
    const isConnected = port !== null && block.connected[side].has(port);
    const pin = { event: "M-4-5 5 0-4 5z", terminal: "M-4.5-4.5h9v9h-9z" }[kind];
    return svg("g", { class: `port is-${side} of-${kind}${isConnected ? " connected" : ""}`, "data-port": port, "data-side": side, transform: `translate(${side === "in" ? 0 : width},${rowHeight(index)})` },
      svg("rect", { x: side === "in" ? -PAD : -(label.width + unit.width + PAD + 4), y: -ROW / 2, width: label.width + unit.width + 2 * PAD + 4, height: ROW, rx: 5 }),
      port !== null && (pin ? svg("path", { class: "pin", d: pin }) : svg("circle", { class: "pin", r: 4 })),
      svg("text", { x: inward * PAD }, label.text, unit.text && svg("tspan", {}, unit.text)),
      member && svg("title", {}, [`${port}: ${typeText(member)}`, member.description].filter(Boolean).join("\n")));
  }));
  const chip = texts.node.width + 12;
  return svg("g", { class: "details" },
    svg("path", { class: "head", d: `M1,${HEAD - 6}V8a7,7 0 0 1 7,-7H${width - 8}a7,7 0 0 1 7,7V${HEAD - 6}z` }),
    svg("text", { class: "title", x: PAD, y: 15 }, texts.title.text),
    svg("text", { class: "file", x: PAD, y: 32 }, texts.file.text),
    texts.node.text && svg("g", { class: "node", style: { color: paletteColor(nodeIndex) }, transform: `translate(${width - chip - 8},7)` },
      svg("rect", { width: chip, height: 16, rx: 8 }), svg("text", { x: 6, y: 8 }, texts.node.text)),
    ports);
}

/**
 * What happens to the value on its way.
 * @param {Wire} wire
 */
export function labelOf({ data, conversion }) {
  const offset = textOf(data.offset).replace(/^-/, "− ").replace(/^\+?(?=\d)/, "+ ");
  const parts = [conversion?.split(" (factor")[0], data.gain !== undefined && `× ${textOf(data.gain)}`, offset];
  return fit(parts.filter(Boolean).join(" "), "small", MOST_LABEL);
}

/** @param {Point[]} points */
function roundedPath(points) {
  return points.map((point, index) => {
    const [before, after] = [points[index - 1], points[index + 1]];
    if (!before || !after) return `${before ? "L" : "M"}${point}`;
    /** @param {Point} other */
    const toward = (other) => {
      const share = Math.min(0.5, CORNER / Math.hypot(other[0] - point[0], other[1] - point[1]));
      return point.map((own, axis) => own + share * (other[axis] - own));
    };
    return `L${toward(before)}Q${point} ${toward(after)}`;
  }).join("");
}

/**
 * @param {Wire} wire
 * @param {Point[]} points
 */
export function wireShape(wire, points) {
  const [{ path, data, from }, label] = [wire, labelOf(wire)];
  const pieces = points.slice(1).map((end, index) => [points[index], end]);
  /** @param {Point[]} piece */
  const worth = ([a, b]) => Math.abs(a[0] - b[0]) + Math.abs(a[1] - b[1]) / 4;
  const [a, b] = pieces.reduce((best, it) => (worth(it) >= worth(best) ? it : best));
  const [x, y] = [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];
  const [d, [tipX, tipY]] = [roundedPath(points), points[points.length - 1]];
  const kind = (from && memberOf(from)?.type.toLowerCase()) ?? "";
  return item(path, `Connection from ${textOf(data.from)} to ${textOf(data.to)}`, { class: `link of-${kind}`, "data-badge": `${x},${y}` },
    svg("path", { class: "reach", d }), svg("path", { class: "line", d }),
    svg("path", { class: "tip", d: `M${tipX - 4},${tipY}l-7,-3.5v7z` }),
    label.text && svg("text", a[0] === b[0] ? { x: x + label.width / 2 + PAD, y } : { x, y: y - PAD }, label.text));
}
