// The system as a graph: labelled boxes for a few models, dots for many, and only a table for more.

import { groupBy, html, keepDrawn, PALETTE_SIZE, paletteColor, svg, swatch } from "./dom.js";
import { layOut } from "./layout.js";
import { clamp, extent, plural } from "./numbers.js";
import { table } from "./table.js";

/** @typedef {{ name: string, node?: string | null, fmu?: string | null, sha256?: string | null, tool?: string | null, computing?: number | null }} Model */
/** @typedef {{ from_model: string, from_variable: string, to_model: string, to_variable: string, transport: string | null }} Connection */
/** @typedef {{ from: number, to: number, connections: Connection[], twoWay: boolean, crowded: boolean }} Arrow */
/**
 * @typedef {object} Graph
 * @property {Model[]} models
 * @property {Arrow[]} arrows
 * @property {number[][]} places
 * @property {(node: Model["node"]) => string} nodeColor
 * @property {(transport: string) => string} transportColor
 */

const MOST_BOXES = 16;
const MOST_NAMED_DOTS = 150;
const MOST_DOTS = 1500;
const IN_PROCESS = "in process";

/** @type {(text: string, length: number) => string} */
const shorten = (text, length) => (text.length > length ? `${text.slice(0, length / 2 - 1)}…${text.slice(-length / 2)}` : text);
/** @param {Connection} connection */
const source = (connection) => `${connection.from_model}.${connection.from_variable}`;
/** @param {Connection} connection */
const target = (connection) => `${connection.to_model}.${connection.to_variable}`;
/** @param {Connection} connection */
const transportOf = (connection) => connection.transport ?? IN_PROCESS;

/**
 * Breaks a name into lines, after a dot or another separator where it can.
 * @param {string} name
 * @param {number} letters
 */
const nameLines = (name, letters) =>
  name.match(new RegExp(`.{1,${letters}}$|.{${letters >> 1},${letters - 1}}[._ /-]|.{1,${letters}}`, "gsu")) ?? [];

/**
 * A node has the colour of its first model's curves, unless another node has that.
 * @param {Model[]} models
 * @returns {Graph["nodeColor"]}
 */
export function nodeColors(models) {
  /** @type {Map<Model["node"], number>} */
  const slots = new Map();
  const taken = new Set();
  models.forEach(({ node }, index) => {
    if (slots.has(node)) return;
    let slot = index % PALETTE_SIZE;
    while (taken.has(slot) && taken.size < PALETTE_SIZE) slot = (slot + 1) % PALETTE_SIZE;
    taken.add(slot);
    slots.set(node, slot);
  });
  return (node) => paletteColor(slots.get(node) ?? 0);
}

/**
 * One arrow for all the connections from one model to another. A hub's have no room for labels.
 * @param {Model[]} models
 * @param {Connection[]} connections
 * @returns {Arrow[]}
 */
function bundle(models, connections) {
  const indices = new Map(models.map(({ name }, index) => [name, index]));
  /** @param {Connection} connection */
  const ends = (connection) => [connection.from_model, connection.to_model].map((name) => indices.get(name) ?? 0);
  const groups = groupBy(connections, (connection) => ends(connection).join());
  const arrows = [...groups.values()].map((group) => {
    const [from, to] = ends(group[0]);
    return { from, to, connections: group, twoWay: from !== to && groups.has(`${to},${from}`) };
  });
  const pairsAt = groupBy(arrows.filter(({ twoWay }) => twoWay), ({ from }) => from);
  /** @param {number} model */
  const isHub = (model) => (pairsAt.get(model) ?? []).length > 4;
  return arrows.map((arrow) => ({ ...arrow, crowded: isHub(arrow.from) || isHub(arrow.to) }));
}

/**
 * Pixel positions that fill `width` if they can, and overflow it sooner than let boxes overlap.
 * @param {number[][]} places
 * @param {number} width
 * @param {number[]} size Half of a vertex, each way.
 * @param {boolean} boxes
 */
function spread(places, width, size, boxes) {
  const upright = width < 600;
  const points = places.map(([x, y]) => (upright ? [y, x] : [x, y]));
  const [across, down] = [0, 1].map((axis) => extent([points.map((point) => point[axis])])[1]);
  const margin = boxes ? [size[0] + (upright ? 8 : 40), size[1] + 44] : [36, 28];
  let x = Math.min((width - 2 * margin[0]) / across, boxes ? 300 : 110);
  let y = boxes ? 125 : Math.min(x, 560 / down);
  if (!boxes) x = Math.min(x, 1.6 * y);
  for (const [index, a] of boxes ? points.entries() : []) {
    for (const b of points.slice(0, index)) {
      const [dx, dy] = [Math.abs(a[0] - b[0]), Math.abs(a[1] - b[1])];
      if (dx * x >= 2 * size[0] + 36 || dy * y >= 2 * size[1] + 24) continue;
      if (dx > 1.5 * dy) x = Math.min((2 * size[0] + 36) / dx, 900);
      else y = Math.min((2 * size[1] + 24) / dy, 400);
    }
  }
  const total = Math.max(width, across * x + 2 * margin[0]);
  return {
    width: total,
    height: down * y + 2 * margin[1],
    points: points.map((point) => [(total - across * x) / 2 + point[0] * x, margin[1] + point[1] * y]),
  };
}

/**
 * An arrow's curve, its head and where its label goes. Arrows of a two-way pair bow apart.
 * @param {Arrow} arrow
 * @param {number[][]} points
 * @param {number[]} size
 * @param {number} headLength
 */
function arrowShape({ from, to, twoWay, crowded }, points, size, headLength) {
  const [a, b] = [points[from], points[to]];
  const length = Math.hypot(b[0] - a[0], b[1] - a[1]) || 1;
  const bow = twoWay ? Math.min(crowded ? 0.06 : 0.22, 48 / length) : 0;
  let control = [(a[0] + b[0]) / 2 + (b[1] - a[1]) * bow, (a[1] + b[1]) / 2 - (b[0] - a[0]) * bow];
  /** @param {number[]} centre */
  const border = (centre) => {
    const way = [control[0] - centre[0], control[1] - centre[1]];
    const share = Math.min(1, (size[0] + 2) / Math.abs(way[0]), (size[1] + 2) / Math.abs(way[1]));
    return [centre[0] + way[0] * share, centre[1] + way[1] * share];
  };
  let [start, end] = [border(a), border(b)];
  if (from === to) {
    [start, end] = [0.45, 0.9].map((side) => [a[0] + side * size[0], a[1] - size[1] - 1]);
    control = [a[0] + size[0], a[1] - 3.5 * size[1]];
  }
  const heading = Math.atan2(end[1] - control[1], end[0] - control[0]);
  /** @param {number} turn */
  const barb = (turn) => [end[0] - headLength * Math.cos(heading + turn), end[1] - headLength * Math.sin(heading + turn)];
  return {
    curve: `M${start}Q${control} ${end}`,
    head: `M${end}L${barb(0.4)}L${barb(-0.4)}Z`,
    middle: [0, 1].map((axis) => (start[axis] + 2 * control[axis] + end[axis]) / 4),
    room: from === to ? 70 : Math.max(Math.abs(end[0] - start[0]) - 16, Math.min(2 * Math.abs(end[1] - start[1]), 140)),
    // Upright two-way arrows run close together, so their labels go outwards.
    anchor: twoWay && Math.abs(b[1] - a[1]) > Math.abs(b[0] - a[0]) ? (b[1] > a[1] ? "start" : "end") : "middle",
  };
}

/**
 * The fullest description of an arrow's connections that fits in `room` pixels.
 * @param {Connection[]} connections
 * @param {number} room
 */
function arrowLabel(connections, room) {
  const labels = [
    connections.map((one) => `${one.from_variable} → ${one.to_variable}`).join(", "),
    connections.map((one) => one.from_variable).join(", "),
    connections.length > 1 ? plural(connections.length, "signal") : shorten(connections[0].from_variable, 12),
  ];
  return labels.find((label) => label.length * 6 <= room);
}

/**
 * The line under a model's name: its node, or else its FMU, unless that only repeats the name.
 * @param {Model} model
 */
const modelDetail = ({ name, node, fmu }) =>
  node && node !== name ? `on ${node}` : [fmu?.replace(/\.fmu$/, "")].find((stem) => stem !== name);

/**
 * @param {Graph} graph
 * @param {number} available
 */
function drawGraph({ models, arrows, places, nodeColor, transportColor }, available) {
  const boxes = models.length <= MOST_BOXES;
  const named = models.length <= MOST_NAMED_DOTS && available >= 600;
  const longest = Math.max(...models.map((model) => Math.max(model.name.length, (modelDetail(model) ?? "").length - 3)));
  const letters = boxes ? clamp(longest, 7, available < 600 ? 12 : 22) : 12;
  const radius = named ? 6 : clamp(available / models.length, 2, 5);
  /** @param {Model} model */
  const linesOf = (model) => [nameLines(model.name, letters), nameLines(modelDetail(model) ?? "", letters + 3)];
  const mostLines = boxes ? Math.max(2, ...models.map((model) => linesOf(model).flat().length)) : 0;
  const size = boxes ? [letters * 4 + 12, 8 * mostLines + 6] : [radius, radius];
  const { width, height, points } = spread(places, available, size, boxes);

  const arrowElements = arrows.map((arrow) => {
    const { curve, head, middle, room, anchor } = arrowShape(arrow, points, size, boxes ? 9 : radius);
    const { connections } = arrow;
    const lines = connections.map((one) => `${source(one)} → ${target(one)} (${transportOf(one)})`);
    return svg("g", { class: "arrow", style: { color: transportColor(transportOf(connections[0])) } },
      svg("title", {}, lines.join("\n")),
      svg("path", { d: curve, class: "curve" }),
      svg("path", { d: head, class: "head" }),
      boxes && !arrow.crowded && arrows.length <= 2 * MOST_BOXES &&
        svg("text", { x: middle[0], y: middle[1], "text-anchor": anchor }, arrowLabel(connections, room)));
  });
  /** @type {(model: Model, index: number) => SVGElement} */
  const vertex = (model, index) => {
    /** @param {boolean} on */
    const trace = (on) => () => arrows.forEach(({ from, to }, at) =>
      arrowElements[at].classList.toggle("faded", on && from !== index && to !== index));
    const [title, detail] = linesOf(model);
    const lines = [...title, ...detail];
    const shape = boxes ? [
      svg("rect", { x: -size[0], y: -size[1], width: 2 * size[0], height: 2 * size[1], rx: 8 }),
      lines.map((line, at) => svg("text", { y: 16 * at - 8 * (lines.length - 1), class: at < title.length && "label" }, line)),
    ] : [svg("circle", { r: radius }), named && svg("text", { y: 15 }, shorten(model.name, letters))];
    return svg("g", {
      class: "vertex", transform: `translate(${points[index]})`, style: { color: nodeColor(model.node) },
      onpointerenter: trace(true), onpointerleave: trace(false),
    }, svg("title", {}, [model.name, model.node && `on ${model.node}`, model.fmu].filter(Boolean).join("\n")), shape);
  };
  // A drawing that is a little too wide shrinks; one that is much too wide scrolls.
  const zoom = Math.max(available / width, 0.72);
  return svg("svg", {
    width: width * zoom, height: height * zoom, viewBox: `0 0 ${width} ${height}`,
    role: "img", "aria-label": "Models and their connections",
  }, arrowElements, models.map(vertex));
}

/**
 * @param {Model[]} models
 * @param {Connection[]} connections
 * @param {AbortSignal} [signal]
 */
function graphElement(models, connections, signal) {
  const arrows = bundle(models, connections);
  const nodes = [...groupBy(models, (model) => model.node).keys()];
  const transports = [...new Set(connections.map(transportOf))];
  /** @type {Graph} */
  const graph = {
    models,
    arrows,
    places: layOut(models.length, arrows.map(({ from, to }) => [from, to])),
    nodeColor: nodes.length > PALETTE_SIZE ? () => paletteColor(0) : nodeColors(models),
    transportColor: (name) => (name === IN_PROCESS ? "var(--muted)"
      : `var(--wire${transports.filter((other) => other !== IN_PROCESS).indexOf(name) % 3})`),
  };
  const frame = html("div", { class: "graph" });
  /** @type {(mark: HTMLElement, name: Model["node"]) => HTMLElement} */
  const entry = (mark, name) => html("span", { class: "entry" }, mark, html("span", { class: "name" }, name));
  const namedNodes = nodes.filter(Boolean);
  /** @type {(title: string, entries: HTMLElement[] | false) => HTMLElement} */
  const legend = (title, entries) => html("div", { class: "legend" }, html("b", {}, title), entries);
  const key = html("div", { class: "key" },
    namedNodes.length > 0 && legend(plural(namedNodes.length, "node"),
      nodes.length <= PALETTE_SIZE && namedNodes.map((node) => entry(swatch(graph.nodeColor(node)), node))),
    transports.length > 0 && legend("Transport", transports.map((name) => entry(swatch(graph.transportColor(name), "wire"), name))));
  // Watching the frame itself would loop, since drawing changes its height.
  const ruler = html("div");
  keepDrawn(ruler, () => frame.replaceChildren(drawGraph(graph, Math.max(ruler.clientWidth, 240))), signal);
  return [ruler, frame, key];
}

/**
 * The graph and the table of connections. There is no card for a lone model.
 * @param {Model[]} known
 * @param {Connection[]} connections
 * @param {AbortSignal} [signal] Retires the graph.
 */
export function systemCard(known, connections, signal) {
  const ends = connections.flatMap((connection) => [connection.from_model, connection.to_model]);
  const described = groupBy([...known, ...ends.map((name) => ({ name }))], ({ name }) => name);
  const models = [...described.values()].map(([model]) => model);
  if (models.length < 2 && !connections.length) return null;
  const listing = connections.length > 0 && html("details", { open: models.length > MOST_DOTS },
    html("summary", {}, plural(connections.length, "connection")),
    table(connections, [
      { title: "From", value: source },
      { title: "To", value: target },
      { title: "Transport", value: transportOf },
    ]));
  const picture = models.length <= MOST_DOTS ? graphElement(models, connections, signal)
    : html("p", { class: "empty" }, `${plural(models.length, "model")} are too many to draw.`);
  return html("div", { class: "card" }, picture, listing);
}
