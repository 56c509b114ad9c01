// Where the blocks are. The file holds that only once the user has moved one.

import { call } from "../shell/api.js";
import { at, isTable, numberOf } from "../shell/data.js";
import { nameOf } from "./graph.js";
import { labelOf, portHeight, sizeOf } from "./shapes.js";

/** @import { Point } from "../shell/canvas.js" */
/** @import { Data, Edit } from "../shell/data.js" */
/** @import { Graph, Wire } from "./graph.js" */
/** @import { Box } from "./routing.js" */

export const GRID = 10;
const [GAP, ROW_WIDTH] = [90, 1100];

/** @type {(point: Point, shift?: number) => Point} */
export const snap = ([x, y], shift = 0) => [GRID * Math.round(x / GRID) + shift, GRID * Math.round(y / GRID) + shift];

/** @type {(before: Point | undefined, point: Point, after: Point | undefined) => boolean} */
const isCorner = (before, point, after) => !before || !after || ![0, 1].some((axis) => before[axis] === point[axis] && after[axis] === point[axis]);

/** @param {Wire} wire */
export const wireKey = ({ from, to }) => JSON.stringify([from, to].map((end) => end && nameOf(end)));

/** @type {(corner: Point, size: Point) => Box} */
export const boxOf = ([x, y], [width, height]) => [x, y, x + width, y + height];

/** @type {(a: Box, b: Box) => boolean} */
const areClose = (a, b) => a[0] < b[2] + GAP / 3 && b[0] < a[2] + GAP / 3 && a[1] < b[3] + GAP / 3 && b[1] < a[3] + GAP / 3;

export class Placement {
  /** The top left corner of each block. @type {Map<string, Point>} */
  corners = new Map();
  /** The routes that came with the automatic layout, until they are drawn. @type {Map<string, Point[]>} */
  routes = new Map();
  /** Corners that the file does not hold, kept so that no edit makes the blocks jump. @type {Map<string, Point>} */
  loose = new Map();

  /**
   * @param {Graph} graph
   * @param {Data} data
   */
  async update(graph, data) {
    const names = [...graph.blocks.keys()];
    /** @type {(name: string) => Point | undefined} */
    const known = (name) => {
      const written = at(data, ["layout", name]);
      const [x, y] = Array.isArray(written) ? written.map(numberOf) : [];
      return Number.isFinite(x + y) ? [x, y] : this.loose.get(name);
    };
    // A system beyond the layout's limits is put in rows instead.
    if (names.length && !names.some(known)) await this.layOut(graph).catch(() => {});
    this.corners = new Map(names.flatMap((name) => {
      const corner = known(name);
      return corner ? [[name, corner]] : [];
    }));
    /** @type {Box[]} */
    const boxes = [];
    const blocks = [...graph.blocks.values()].sort((a, b) => Number(this.corners.has(b.name)) - Number(this.corners.has(a.name)));
    for (const block of blocks.length > this.corners.size ? blocks : []) {
      const size = sizeOf(block);
      const corner = this.corners.get(block.name) ?? Placement.#freeCorner(size, boxes);
      if (!this.corners.has(block.name)) this.loose.set(block.name, corner);
      this.corners.set(block.name, corner);
      boxes.push(boxOf(corner, size));
    }
  }

  /**
   * Beside the last block, or at the start of a new row.
   * @type {(size: Point, boxes: Box[]) => Point}
   */
  static #freeCorner(size, boxes) {
    const last = boxes.at(-1);
    if (!last) return [0, 0];
    const [left, right, bottom] = [Math.min(...boxes.map((it) => it[0])), last[2] + GAP, Math.max(...boxes.map((it) => it[3]))];
    const isFree = right - left < ROW_WIDTH && !boxes.some((it) => areClose(it, boxOf([right, last[1]], size)));
    return isFree ? [right, last[1]] : [left, bottom + GAP];
  }

  /** @param {Graph} graph */
  async layOut(graph) {
    const blocks = [...graph.blocks.values()];
    const indices = new Map(blocks.map((block, index) => [block, index]));
    const wires = graph.wires.filter((it) => it.from && it.to);
    const edges = wires.map(({ from, to }, index) => from && to && {
      from: indices.get(from.block),
      to: indices.get(to.block),
      label: labelOf(wires[index]).width ? [labelOf(wires[index]).width, GRID] : [0, 0],
      ports: [portHeight(from.block, "out", from.port) + GRID, portHeight(to.block, "in", to.port) + GRID],
    });
    // Each block has a margin, within which it moves onto the grid.
    /** @type {{ nodes: { corner: Point }[], edges: { points: Point[] }[] }} */
    const layout = await call("layout", { nodes: blocks.map((block) => ({ size: sizeOf(block).map((it) => it + 2 * GRID) })), edges });
    this.loose = new Map(blocks.map(({ name }, index) => [name, snap(layout.nodes[index].corner, GRID)]));
    this.routes = new Map(wires.map((wire, index) => {
      const points = layout.edges[index].points.map((point) => snap(point));
      points[0][0] -= GRID;
      points[points.length - 1][0] += GRID;
      return [wireKey(wire), points.filter((point, at) => isCorner(points[at - 1], point, points[at + 1]))];
    }));
  }

  /**
   * The edits that write these corners to the file, and every other that it lacks.
   * @param {Data} data
   * @param {Map<string, Point>} moved
   * @returns {Edit[]}
   */
  pin(data, moved) {
    const corners = [...new Map([...this.corners, ...moved])].filter(([name]) => moved.has(name) || !at(data, ["layout", name]));
    const entries = corners.map(([name, corner]) => /** @type {const} */ ([name, corner.map(Math.round)]));
    return isTable(data.layout)
      ? entries.map(([name, value]) => ({ op: "set", path: ["layout", name], value }))
      : [{ op: "set", path: ["layout"], value: Object.fromEntries(entries), headers: 1 }];
  }
}
