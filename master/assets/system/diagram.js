// Keeps the canvas in step with the graph, and draws anew only what has changed.

import { groupBy, svg } from "../../../report/assets/dom.js";
import { textOf } from "../shell/data.js";
import { nameOf } from "./graph.js";
import { Placement, boxOf, wireKey } from "./placement.js";
import { Router, forks, isClear } from "./routing.js";
import { blockDetails, blockShape, portHeight, sizeOf, wireShape } from "./shapes.js";

/** @import { Canvas, Point } from "../shell/canvas.js" */
/** @import { Editor } from "../shell/editor.js" */
/** @import { End, Graph, Side, Wire } from "./graph.js" */
/** @typedef {{ look: string, element: SVGGElement }} Drawn */

/** The layout's wires hug each block that they pass. One with more points than this is given a simpler way, if there is one. */
const MOST_POINTS = 4;
/** Among more wires than this, that takes too long and clears up nothing. */
const MOST_SIMPLIFIED = 200;

/** @type {(a: Point, b: Point) => boolean} */
const isAt = (a, b) => Math.abs(a[0] - b[0]) + Math.abs(a[1] - b[1]) < 0.01;

/**
 * Puts a new element in the place of an old one, unless it would look the same.
 * @type {(parent: Element, old: Drawn | undefined, look: string, draw: () => SVGGElement) => Drawn}
 */
function renew(parent, old, look, draw) {
  if (old?.look === look) return old;
  const element = draw();
  if (old) old.element.replaceWith(element);
  else parent.append(element);
  return { look, element };
}

export class Diagram {
  /** @type {Graph} */
  graph = { blocks: new Map(), wires: [] };
  placement = new Placement();
  /** The names of the nodes, in the order of their colours. @type {string[]} */
  nodes = [];
  #layers = { wires: svg("g"), forks: svg("path", { class: "forks" }), blocks: svg("g") };
  /** @type {Map<string, Drawn & { size: Point }>} */
  #blocks = new Map();
  /** By the wire's index. @type {Map<number, Drawn & { points: Point[] }>} */
  #wires = new Map();
  /** The last route of each wire, which stays for as long as it fits. @type {Map<string, Point[]>} */
  #routes = new Map();

  /**
   * @param {Editor} editor
   * @param {Canvas} canvas
   */
  constructor(editor, canvas) {
    this.editor = editor;
    this.canvas = canvas;
    canvas.layer.append(...Object.values(this.#layers));
    canvas.element.addEventListener("view", () => this.#showDetails());
    new ResizeObserver(() => this.#showDetails()).observe(canvas.element);
  }

  /** @param {Graph} graph */
  async show(graph) {
    await this.placement.update(graph, this.editor.state.data);
    this.graph = graph;
    this.nodes = [...new Set([...graph.blocks.values()].map((it) => textOf(it.data.node)).filter(Boolean))];
    const old = this.#blocks;
    this.#blocks = new Map();
    for (const block of graph.blocks.values()) {
      const { name, typeId, file, data, rows, connected } = block;
      const node = this.nodes.indexOf(textOf(data.node));
      const look = JSON.stringify([typeId, file, data.node, node, data["step-size"], rows, [...connected.in], [...connected.out]]);
      this.#blocks.set(name, { size: sizeOf(block), ...renew(this.#layers.blocks, old.get(name), look, () => blockShape(block)) });
      old.delete(name);
      this.#moveBlock(name);
    }
    for (const { element } of old.values()) element.remove();
    this.#routeWires();
    this.#showDetails();
    this.canvas.refresh();
  }

  /** Only the blocks that can be read have their ports, which are most of the cost of a large system. */
  #showDetails() {
    const [left, top, right, bottom] = this.canvas.legibleBox();
    for (const block of this.graph.blocks.values()) {
      const [element, own] = [this.#blocks.get(block.name)?.element, this.boxOf(block.name)];
      const isNear = own[2] > left && own[0] < right && own[3] > top && own[1] < bottom;
      const details = element?.querySelector(":scope > .details");
      if (isNear && !details) element?.children[1].after(blockDetails(block, this.nodes.indexOf(textOf(block.data.node))));
      else if (!isNear) details?.remove();
    }
  }

  /** @param {string} name */
  cornerOf(name) {
    return this.placement.corners.get(name) ?? [0, 0];
  }

  /** @param {string} name */
  boxOf(name) {
    return boxOf(this.cornerOf(name), this.#blocks.get(name)?.size ?? [0, 0]);
  }

  /** @type {(end: End, side: Side) => Point} */
  pointOf({ block, port }, side) {
    const [left, top, right] = this.boxOf(block.name);
    return [side === "in" ? left : right, top + portHeight(block, side, port)];
  }

  /** The blocks that are selected. */
  get selected() {
    return this.editor.selection.flatMap(([table, name]) => (table === "models" && this.graph.blocks.get(String(name))) || []);
  }

  /** @param {string} name */
  #moveBlock(name) {
    const [element, transform] = [this.#blocks.get(name)?.element, `translate(${this.cornerOf(name)})`];
    if (element?.getAttribute("transform") !== transform) element?.setAttribute("transform", transform);
  }

  /** @type {(wire: Wire, points: Point[]) => void} */
  #drawWire(wire, points) {
    const look = JSON.stringify([wire.data, wire.from?.block.typeId, wire.conversion, points]);
    this.#wires.set(wire.index, { ...renew(this.#layers.wires, this.#wires.get(wire.index), look, () => wireShape(wire, points)), points });
  }

  #routeWires() {
    const boxes = [...this.#blocks.keys()].map((name) => this.boxOf(name));
    const router = new Router(boxes);
    const wires = this.graph.wires.flatMap((wire) => {
      if (!wire.from || !wire.to) return [];
      const [key, from, to] = [wireKey(wire), this.pointOf(wire.from, "out"), this.pointOf(wire.to, "in")];
      const fits = (/** @type {Point[] | undefined} */ it) => it && isAt(it[0], from) && isAt(it[it.length - 1], to) && isClear(it, boxes);
      const [laidOut, kept] = [this.placement.routes.get(key), this.#routes.get(key)];
      this.placement.routes.delete(key);
      return [{ wire, key, from, to, net: nameOf(wire.from), points: [laidOut, kept].find(fits), isNew: Boolean(laidOut) }];
    });
    for (const { points, net } of wires) router.occupy(points ?? [], net);
    this.#routes.clear();
    for (const it of wires) {
      if (!it.points || (it.isNew && it.points.length > MOST_POINTS && wires.length <= MOST_SIMPLIFIED)) {
        it.points = router.route(it.from, it.to, it.net, it.points);
        router.occupy(it.points, it.net);
      }
      this.#routes.set(it.key, it.points);
      this.#drawWire(it.wire, it.points);
    }
    const drawn = new Set(wires.map((it) => it.wire.index));
    for (const [index, { element }] of this.#wires) if (!drawn.has(index) && this.#wires.delete(index)) element.remove();
    const dots = [...groupBy(wires, (it) => it.net).values()].flatMap((net) => forks(net.map((it) => it.points ?? [])));
    this.#layers.forks.setAttribute("d", dots.map((dot) => `M${dot}h0`).join(""));
  }

  /**
   * Begins to move blocks on the screen. Gives the function that moves them by so much from where they are now.
   * @param {string[]} names
   */
  beginMove(names) {
    const starts = new Map(names.map((name) => [name, this.cornerOf(name)]));
    const wires = this.graph.wires.flatMap((wire) => {
      const [{ from, to }, drawn] = [wire, this.#wires.get(wire.index)];
      const moved = [from, to].filter((end) => end && starts.has(end.block.name)).length;
      return from && to && drawn && moved ? [{ wire, from, to, drawn, isCarried: moved === 2 }] : [];
    });
    const carrier = svg("g");
    carrier.append(...wires.filter((it) => it.isCarried).map((it) => it.drawn.element));
    this.#layers.wires.append(carrier);
    this.#layers.blocks.append(...names.flatMap((name) => this.#blocks.get(name)?.element ?? []));
    this.#layers.forks.setAttribute("d", "");
    /** @type {(by: Point) => void} */
    const move = ([x, y]) => {
      for (const [name, [left, top]] of starts) {
        this.placement.corners.set(name, [left + x, top + y]);
        this.#moveBlock(name);
      }
      carrier.setAttribute("transform", `translate(${x},${y})`);
      const router = new Router([...this.#blocks.keys()].map((name) => this.boxOf(name)));
      for (const { wire, from, to } of wires.filter((it) => !it.isCarried)) {
        const points = router.route(this.pointOf(from, "out"), this.pointOf(to, "in"), nameOf(from));
        router.occupy(points, nameOf(from));
        this.#drawWire(wire, points);
      }
    };
    /** @type {(by: Point) => Map<string, Point>} */
    const end = (by) => {
      move(by);
      for (const { wire, drawn } of wires.filter((it) => it.isCarried)) {
        this.#routes.set(wireKey(wire), drawn.points.map(([x, y]) => [x + by[0], y + by[1]]));
      }
      carrier.replaceWith(...carrier.childNodes);
      this.#routeWires();
      this.#showDetails();
      this.canvas.refresh();
      return new Map(names.map((name) => [name, this.cornerOf(name)]));
    };
    return { move, end };
  }
}
