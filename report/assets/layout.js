// Places a graph's vertices so that distances on the page follow distances along edges. That one
// rule draws a ring as a circle, a chain as a line and a mesh as a grid.

import { clamp, extent } from "./numbers.js";

/**
 * The number of edges between every two vertices; unconnected parts lie a little further.
 * @param {number} count
 * @param {number[][]} edges
 */
function hopDistances(count, edges) {
  /** @type {number[][]} */
  const neighbours = Array.from({ length: count }, () => []);
  for (const [a, b] of edges) {
    neighbours[a].push(b);
    neighbours[b].push(a);
  }
  const distances = neighbours.map((_, source) => {
    const row = new Float64Array(count).fill(Infinity);
    row[source] = 0;
    const queue = [source];
    for (const vertex of queue) {
      for (const next of neighbours[vertex]) {
        if (row[next] < Infinity) continue;
        row[next] = row[vertex] + 1;
        queue.push(next);
      }
    }
    return row;
  });
  const apart = extent(distances)[1] / 2 + 1;
  return distances.map((row) => row.map((hops) => (hops < Infinity ? hops : apart)));
}

/**
 * A first guess: the two strongest axes of the distances (classical scaling, by power iteration).
 * @param {Float64Array[]} distances
 */
function roughPlaces(distances) {
  /** @type {(a: Float64Array, b: Float64Array) => number} */
  const dot = (a, b) => {
    let sum = 0;
    for (let at = 0; at < a.length; at++) sum += a[at] * b[at];
    return sum;
  };
  const squares = distances.map((row) => row.map((hops) => (-hops * hops) / 2));
  const rounds = clamp(Math.round(4e6 / distances.length ** 2), 8, 60);
  const found = [new Float64Array(distances.length).fill(distances.length ** -0.5)];
  /** @param {Float64Array<ArrayBuffer>} vector */
  const withoutFound = (vector) => found.reduce((rest, axis) => {
    const along = dot(rest, axis);
    return rest.map((value, at) => value - along * axis[at]);
  }, vector);
  return [12.9, 78.2].map((seed) => {
    // The same scatter on every load. A trace of it parts vertices that the guess cannot tell apart.
    const scatter = Float64Array.from(distances, (_, vertex) => Math.sin(seed * (vertex + 1) ** 2));
    let [axis, strength] = [withoutFound(scatter), 0];
    for (let round = 0; round < rounds; round++) {
      const next = withoutFound(Float64Array.from(squares, (row) => dot(row, axis)));
      strength = Math.sqrt(dot(next, next));
      axis = next.map((value) => value / (strength || 1));
    }
    found.push(axis);
    return axis.map((value, vertex) => value * Math.sqrt(strength) + scatter[vertex] / 50);
  });
}

/**
 * Moves each vertex to where the others would have it, nearest first (stress majorization).
 * @param {Float64Array[]} places
 * @param {Float64Array[]} distances
 */
function relax([xs, ys], distances) {
  const count = xs.length;
  const rounds = clamp(Math.round(1.2e7 / count ** 2), 6, 400);
  for (let round = 0; round < rounds; round++) {
    for (let a = 0; a < count; a++) {
      const row = distances[a];
      let x = 0, y = 0, total = 0;
      for (let b = 0; b < count; b++) {
        if (a === b) continue;
        const dx = xs[a] - xs[b], dy = ys[a] - ys[b];
        const stretch = row[b] / (Math.sqrt(dx * dx + dy * dy) || 1);
        const weight = 1 / (row[b] * row[b]);
        x += weight * (xs[b] + dx * stretch);
        y += weight * (ys[b] + dy * stretch);
        total += weight;
      }
      if (total) [xs[a], ys[a]] = [x / total, y / total];
    }
  }
}

/**
 * `[x, y]` for each vertex, turned to lie as flat as it can, with the first towards the top left.
 * @param {number} count
 * @param {number[][]} edges
 */
export function layOut(count, edges) {
  const distances = hopDistances(count, edges);
  const [xs, ys] = roughPlaces(distances);
  relax([xs, ys], distances);
  let best = { height: Infinity, sin: 0, cos: 1 };
  for (let angle = 0; angle < Math.PI; angle += Math.PI / 720) {
    const [sin, cos] = [Math.sin(angle), Math.cos(angle)];
    const [low, high] = extent([xs.map((x, vertex) => x * sin + ys[vertex] * cos)]);
    if (high - low < best.height) best = { height: high - low, sin, cos };
  }
  const turned = [
    xs.map((x, vertex) => x * best.cos - ys[vertex] * best.sin),
    xs.map((x, vertex) => x * best.sin + ys[vertex] * best.cos),
  ].map((axis) => {
    const [low, high] = extent([axis]);
    return axis.map((at) => (axis[0] - low <= high - axis[0] ? at - low : high - at));
  });
  return distances.map((_, vertex) => [turned[0][vertex], turned[1][vertex]]);
}
