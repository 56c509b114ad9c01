// Routes a wire between blocks that the user has placed, where the automatic layout has no say.

/** @import { Point } from "../shell/canvas.js" */
/** @typedef {[left: number, top: number, right: number, bottom: number]} Box */

const [STUB, LANE, CLEARANCE, MOST_TRIED] = [20, 10, 20, 12];
const COSTS = { bend: 40, throughBlock: 8000, alongWire: 2000 };

/** @type {(a: Point, b: Point, box: Box) => boolean} */
const crosses = (a, b, [left, top, right, bottom]) =>
  Math.max(a[0], b[0]) > left + 1 && Math.min(a[0], b[0]) < right - 1 && Math.max(a[1], b[1]) > top - 6 && Math.min(a[1], b[1]) < bottom + 6;

/** @type {(points: Point[]) => [Point, Point][]} */
const piecesOf = (points) => points.slice(1).map((end, index) => [points[index], end]);

/** @type {(points: Point[], boxes: Box[]) => boolean} */
export const isClear = (points, boxes) => piecesOf(points).every(([a, b]) => !boxes.some((box) => crosses(a, b, box)));

export class Router {
  /** The stretches that are in use, by their line. @type {Map<string, { low: number, high: number, net: string }[]>} */
  #lanes = new Map();
  #boxes;

  /** @param {Box[]} boxes */
  constructor(boxes) {
    this.#boxes = boxes;
  }

  /** @type {(piece: [Point, Point]) => [string, number, number]} */
  static #stretch([a, b]) {
    const along = a[0] === b[0] ? 1 : 0;
    return [`${along} ${Math.round(a[1 - along] / (LANE / 2))}`, Math.min(a[along], b[along]), Math.max(a[along], b[along])];
  }

  /**
   * Later wires keep off this one, unless they have the same source, its `net`.
   * @type {(points: Point[], net: string) => void}
   */
  occupy(points, net) {
    for (const [line, low, high] of piecesOf(points).map(Router.#stretch)) {
      if (!this.#lanes.get(line)?.push({ low, high, net })) this.#lanes.set(line, [{ low, high, net }]);
    }
  }

  /** @type {(points: Point[], net: string | null, boxes: Box[]) => number} */
  #cost(points, net, boxes) {
    let cost = 0;
    for (const piece of piecesOf(points)) {
      const [line, low, high] = Router.#stretch(piece);
      const shared = (net !== null && this.#lanes.get(line)?.filter((it) => it.low <= high && it.high >= low)) || [];
      cost += high - low + COSTS.bend + COSTS.throughBlock * boxes.filter((box) => crosses(...piece, box)).length;
      cost += shared.some((it) => it.net !== net) ? COSTS.alongWire : -Math.min(1, shared.length);
    }
    return cost;
  }

  /**
   * The cheapest way with two bends or four, from an output to an input, unless a `known` one is cheaper.
   * @type {(from: Point, to: Point, net: string, known?: Point[]) => Point[]}
   */
  route(from, to, net, known) {
    const [left, right] = [Math.min(from[0], to[0]) - STUB * MOST_TRIED, Math.max(from[0], to[0]) + STUB * MOST_TRIED];
    const boxes = this.#boxes.filter((box) => box[2] > left && box[0] < right);
    /** @type {<Value>(values: Value[], way: (value: Value) => Point[], mindsWires?: boolean) => Value} */
    const best = (values, way, mindsWires = true) => {
      const costs = values.map((value) => this.#cost(way(value), mindsWires ? net : null, boxes));
      return values[costs.indexOf(Math.min(...costs))];
    };
    /** @type {(start: number, step: number) => number[]} */
    const lanes = (start, step) => Array.from({ length: MOST_TRIED }, (_, index) => start + index * step);
    /** @type {(x: number) => Point[]} */
    const across = (x) => (from[1] === to[1] ? [from, to] : [from, [x, from[1]], [x, to[1]], to]);
    /** @type {(out: number, y: number, back: number) => Point[]} */
    const around = (out, y, back) => [from, [out, from[1]], [out, y], [back, y], [back, to[1]], to];

    const [outs, backs] = [lanes(from[0] + STUB, LANE), lanes(to[0] - STUB, -LANE)];
    const middle = LANE * Math.round((from[0] + to[0]) / 2 / LANE);
    const xs = [...lanes(middle, LANE), ...lanes(middle, -LANE), ...outs, ...backs].filter((x) => x >= from[0] + LANE && x <= to[0] - STUB);
    const direct = xs.length ? [across(best(xs, across))] : [];
    const length = to[0] - from[0] + Math.abs(to[1] - from[1]);
    if (direct.length && this.#cost(direct[0], net, boxes) < length + COSTS.alongWire / 2) return direct[0];
    /** @param {number} y */
    const detour = (y) => Math.abs(y - from[1]) + Math.abs(y - to[1]);
    const edges = [...new Set(boxes.flatMap((box) => [LANE * Math.round(box[3] / LANE) + CLEARANCE, box[1] - CLEARANCE]))].sort((a, b) => detour(a) - detour(b));
    const edge = best(edges.slice(0, 2 * MOST_TRIED), (y) => around(outs[0], y, backs[0]), false);
    const y = best([...lanes(edge, LANE), ...lanes(edge, -LANE)], (it) => around(outs[0], it, backs[0]));
    const out = best(outs, (x) => around(x, y, backs[0]));
    return best([...(known ? [known] : []), ...direct, around(out, y, best(backs, (x) => around(out, y, x)))], (points) => points);
  }
}

/**
 * Where the wires of one source part.
 * @param {Point[][]} routes
 * @returns {Point[]}
 */
export function forks(routes) {
  /** @type {(a: Point, b: Point) => string} */
  const heading = (a, b) => `${Math.sign(b[0] - a[0])} ${Math.sign(b[1] - a[1])}`;
  /** @type {(point: Point, piece: [Point, Point]) => boolean} */
  const isOn = (point, [a, b]) => [0, 1].every((axis) => (point[axis] - a[axis]) * (point[axis] - b[axis]) <= 0);
  const pieces = routes.flatMap(piecesOf);
  return routes.flatMap((points) => points.slice(1, -1)).filter((corner) => {
    const ways = pieces.filter((piece) => isOn(corner, piece)).flat().map((end) => heading(corner, end));
    return new Set([...ways, "0 0"]).size > 3;
  });
}
