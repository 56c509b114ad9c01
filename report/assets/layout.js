// Places a graph's vertices so that distances on the page follow distances along edges. That one
// rule draws a ring as a circle, a chain as a line and a mesh as a grid.

/** The number of edges between every two vertices; unconnected parts lie a little further. */
function hopDistances(count, edges) {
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

/** A first guess: each axis measures along the line between two far vertices (FastMap). */
function roughPlaces(distances) {
  const axes = [];
  const squared = (a, b) => distances[a][b] ** 2 - (axes.length ? (axes[0][a] - axes[0][b]) ** 2 : 0);
  const furthest = (from) =>
    distances.reduce((best, _, other) => (squared(from, other) > squared(from, best) ? other : best), from);
  for (const seed of [12.9, 78.2]) {
    const b = furthest(0);
    const a = furthest(b);
    const length = Math.sqrt(squared(a, b)) || 1;
    // The jitter parts vertices that the guess cannot tell apart, the same way on every load.
    axes.push(Float64Array.from(distances, (_, vertex) =>
      (squared(a, vertex) - squared(b, vertex)) / (2 * length) + Math.sin(seed * (vertex + 1) ** 2) / 50));
  }
  return axes;
}

/** Moves each vertex to where the others would have it, nearest first (stress majorization). */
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

/** `[x, y]` for each vertex, turned to lie as flat as it can, with the first towards the top left. */
function layOut(count, edges) {
  const distances = hopDistances(count, edges);
  const [xs, ys] = roughPlaces(distances);
  relax([xs, ys], distances);
  let best = { height: Infinity };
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
