// The two ways to draw moving bodies. A scene has `measure(span)`, called when the rows change,
// `drawGround(context, width, height)`, when the view does, and `drawBodies(context, time)`, for every frame.

import { CHART_MARGIN } from "./axes.js";
import { drawLabel, fillCircle, resolveColor, strokeLine } from "./canvas.js";
import { clamp, extent, formatNumber, scale, ticks, widen, withUnit } from "./numbers.js";

/** @import { Context } from "./canvas.js" */
/** @import { Range } from "./numbers.js" */
/** @import { Series } from "./series.js" */
/** @typedef {{ name: string, ink: string, x?: Series, y?: Series, z?: Series }} Body */
/** @typedef {{ x: Range, y: Range, heights: number[][] }} HeightMap */
/** @typedef {number[][] & { column: number, row: number }} Tile Its four corners. */

const MOST_NAMED_BODIES = 16;

/**
 * @param {Context} context
 * @param {string} color
 * @param {number} x
 * @param {number} y
 * @param {number} radius
 */
function drawBall(context, color, x, y, radius) {
  fillCircle(context, color, x, y, radius);
  if (radius < 4) return;
  context.strokeStyle = "#00000066";
  context.lineWidth = 1;
  context.stroke();
  const shine = context.createRadialGradient(x - radius / 3, y - radius / 2.5, 0, x, y, radius);
  shine.addColorStop(0, "#ffffffaa");
  shine.addColorStop(0.6, "#ffffff00");
  shine.addColorStop(1, "#00000030");
  fillCircle(context, shine, x, y, radius);
}

/**
 * @param {Context} context
 * @param {number} x
 * @param {number} y
 * @param {number} radius
 */
function drawShadow(context, x, y, radius) {
  context.fillStyle = "#00000038";
  context.beginPath();
  context.ellipse(x, y, radius, radius / 3.5, 0, 0, 2 * Math.PI);
  context.fill();
}

/** Bodies that have only a height, side by side over a floor. */
export class LaneScene {
  /** @param {Body[]} bodies */
  constructor(bodies) {
    this.bodies = bodies;
    this.range = [0, 1];
    this.radius = 1;
    this.x = this.y = scale([0, 1], [0, 1]);
  }

  measure() {
    this.range = widen(extent([[0], ...this.bodies.map((body) => body.z?.values ?? [])]));
  }

  /**
   * @param {Context} context
   * @param {number} width
   * @param {number} height
   */
  drawGround(context, width, height) {
    const [left, right, bottom] = [CHART_MARGIN.left, width - CHART_MARGIN.right, height - 34];
    const lane = (right - left) / this.bodies.length;
    this.radius = clamp(lane * 0.36, 1, 16);
    this.x = scale([-0.5, this.bodies.length - 0.5], [left, right]);
    this.y = scale(this.range, [bottom, 2 * this.radius + 16]);
    context.fillStyle = resolveColor("var(--muted)");
    context.fillText(withUnit("height", this.bodies[0].z?.unit), 12, 16);
    context.textAlign = "right";
    for (const { value, label } of ticks(this.range, 6)) {
      const color = resolveColor(value === 0 ? "var(--muted)" : "var(--grid)");
      strokeLine(context, color, [[left, this.y(value)], [right, this.y(value)]]);
      context.fillText(label, left - 8, this.y(value));
    }
    context.textAlign = "center";
    const widest = extent([this.bodies.map(({ name }) => context.measureText(name).width)])[1];
    const every = Math.ceil((widest + 6 + Math.max(0, widest / 2 - left)) / lane);
    this.bodies.forEach(({ name }, index) => {
      const half = Math.min(context.measureText(name).width, width) / 2;
      if (index % every === 0) context.fillText(name, clamp(this.x(index), half, width - half), bottom + 18, width);
    });
  }

  /**
   * @param {Context} context
   * @param {number} time
   */
  drawBodies(context, time) {
    this.bodies.forEach((body, index) => {
      const z = body.z?.valueAt(time) ?? NaN;
      if (!Number.isFinite(z)) return;
      const nearness = clamp(scale(this.range, [1, 0.4])(z), 0, 1);
      drawShadow(context, this.x(index), this.y(0), this.radius * nearness);
      drawBall(context, body.ink, this.x(index), this.y(z) - this.radius, this.radius);
    });
  }
}

/** Bodies in space over a height map or a plain floor, from a viewpoint that can be turned. */
export class SpaceScene {
  /**
   * @param {Body[]} bodies
   * @param {HeightMap | null} map
   */
  constructor(bodies, map) {
    this.bodies = bodies;
    this.map = map;
    this.span = [0, 1];
    /** @type {Range[]} What the ground and the bodies reach, along each axis. */
    this.box = [];
    /** @type {(point: number[]) => number[]} */
    this.project = (point) => point;
    this.relief = extent([map?.heights.flat().map((height) => height ?? NaN) ?? [0]]);
    const isDeep = map || bodies.some((body) => body.y);
    this.yaw = isDeep ? -0.5 : 0;
    this.pitch = isDeep ? 0.55 : 0.2;
  }

  /** @param {Range} span */
  measure(span) {
    const { bodies, map } = this;
    /** @type {(axis: "x" | "y" | "z", ground: number[]) => Range} */
    const reach = (axis, ground) => extent([ground, ...bodies.map((body) => body[axis]?.values ?? [])]);
    const found = [reach("x", map?.x ?? []), reach("y", map?.y ?? []), reach("z", this.relief)]
      .map(([low, high]) => (low <= high ? [low, high] : [0, 0]));
    const longest = Math.max(...found.map(([low, high]) => high - low)) || 1;
    this.span = span;
    this.box = found.map(([low, high], axis) => {
      const room = axis < 2 ? Math.max(0, longest / 5 - (high - low)) / 2 : 0;
      return [low - room, high + room];
    });
  }

  /**
   * @param {number} right
   * @param {number} down
   */
  turn(right, down) {
    this.yaw += right / 150;
    this.pitch = clamp(this.pitch + down / 150, 0, Math.PI / 2);
  }

  /**
   * Across, down and towards the viewer, in the model's own unit of length.
   * @param {number[]} point
   */
  view([x, y, z]) {
    const away = x * Math.sin(this.yaw) + y * Math.cos(this.yaw);
    return [
      x * Math.cos(this.yaw) - y * Math.sin(this.yaw),
      -away * Math.sin(this.pitch) - z * Math.cos(this.pitch),
      z * Math.sin(this.pitch) - away * Math.cos(this.pitch),
    ];
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  groundAt(x, y) {
    if (!this.map) return 0;
    const { heights } = this.map;
    /** @type {(value: number, range: Range, count: number) => number[]} */
    const locate = (value, range, count) => {
      const at = clamp(scale(range, [0, count - 1])(value) || 0, 0, count - 1);
      const index = Math.min(Math.floor(at), count - 2);
      return [index, at - index];
    };
    const [column, u] = locate(x, this.map.x, heights[0].length);
    const [row, v] = locate(y, this.map.y, heights.length);
    /** @param {number[]} line */
    const along = (line) => line[column] * (1 - u) + line[column + 1] * u;
    return along(heights[row]) * (1 - v) + along(heights[row + 1]) * v;
  }

  /**
   * @param {Body} body
   * @param {number} time
   */
  positionAt(body, time) {
    const [x, y] = [body.x?.valueAt(time) ?? 0, body.y?.valueAt(time) ?? 0];
    return [x, y, body.z?.valueAt(time) ?? this.groundAt(x, y)];
  }

  /** The ground as quadrilaterals. A coarse map is subdivided, so that its slopes show. */
  tiles() {
    const [xs, ys] = this.map ? [this.map.x, this.map.y] : this.box;
    /** @param {number} lines */
    const parts = (lines) => (lines - 1) * Math.ceil(24 / (lines - 1));
    const [columns, rows] = this.map ? [this.map.heights[0].length, this.map.heights.length].map(parts) : [10, 10];
    /** @type {(column: number, row: number) => number[]} */
    const corner = (column, row) => {
      const [x, y] = [scale([0, columns], xs)(column), scale([0, rows], ys)(row)];
      return [x, y, this.groundAt(x, y)];
    };
    return Array.from({ length: columns * rows }, (_, index) => {
      const [column, row] = [index % columns, Math.floor(index / columns)];
      const corners = [[0, 0], [1, 0], [1, 1], [0, 1]].map(([right, up]) => corner(column + right, row + up));
      return Object.assign(corners, { column, row });
    });
  }

  /**
   * Chooses the projection that shows the ground and every path, at one scale on all axes.
   * @param {Tile[]} tiles
   * @param {number} width
   * @param {number} height
   */
  fit(tiles, width, height) {
    const moment = scale([0, 200], this.span);
    const paths = this.bodies.flatMap((body) =>
      Array.from({ length: 201 }, (_, step) => this.positionAt(body, moment(step))));
    const seen = [...tiles.flat(), ...paths].map((point) => this.view(point));
    const [across, down] = [0, 1].map((axis) => widen(extent([seen.map((point) => point[axis])])));
    const zoom = Math.min((width - 50) / (across[1] - across[0]), (height - Math.min(80, height / 5)) / (down[1] - down[0]));
    this.project = (point) => {
      const [x, y] = this.view(point);
      return [
        width / 2 + (x - (across[0] + across[1]) / 2) * zoom,
        height / 2 + (height > 300 ? 6 : -4) + (y - (down[0] + down[1]) / 2) * zoom,
      ];
    };
  }

  /**
   * @param {Context} context
   * @param {number} width
   * @param {number} height
   */
  drawGround(context, width, height) {
    const tiles = this.tiles();
    this.fit(tiles, width, height);
    const [floor, line, muted] = ["var(--page)", "var(--line)", "var(--muted)"].map(resolveColor);
    /** @param {Tile} tile */
    const nearness = (tile) => this.view([tile[0][0], tile[0][1], 0])[2];
    for (const tile of tiles.sort((a, b) => nearness(a) - nearness(b))) {
      context.fillStyle = this.map ? this.tileColor(tile) : floor;
      context.lineWidth = 0.7;
      strokeLine(context, this.map ? context.fillStyle : line, [...tile, tile[0]].map(this.project));
      context.fill();
      // Every few grid lines are drawn, which shows the shape better than shading alone.
      const [a, b, , d] = tile.map(this.project);
      if (this.map && tile.row % 4 === 0) strokeLine(context, "#0f2f3855", [a, b]);
      if (this.map && tile.column % 4 === 0) strokeLine(context, "#0f2f3855", [a, d]);
    }
    context.fillStyle = muted;
    /** @type {(range: Range, axis: number) => string} */
    const reach = ([low, high], axis) => `${"xyz"[axis]} ${formatNumber(low, 3)} to ${formatNumber(high, 3)}`;
    context.fillText(`${this.box.map(reach).join(",  ")}.  Drag to turn.`, 12, height - 14, width - 24);
    ["x", "y", "z"].forEach((name, axis) => {
      const [x, y] = this.view([0, 1, 2].map((other) => (other === axis ? 1 : 0)));
      strokeLine(context, muted, [[38, 44], [38 + 20 * x, 44 + 20 * y]]);
      drawLabel(context, name, 35 + 30 * x, 44 + 30 * y);
    });
  }

  /**
   * Paler with height, and lit from one side.
   * @param {Tile} tile
   */
  tileColor([a, b, c, d]) {
    const slope = (b[2] - a[2]) / (b[0] - a[0]) + (d[2] - a[2]) / (d[1] - a[1]) / 2;
    const share = scale(widen(this.relief), [0, 1])((a[2] + c[2]) / 2);
    return `hsl(${195 - 60 * share} 26% ${52 + 22 * share + 11 * Math.atan(1.5 * slope)}%)`;
  }

  /**
   * @param {Context} context
   * @param {number} time
   */
  drawBodies(context, time) {
    const few = this.bodies.length <= MOST_NAMED_BODIES;
    const radius = few ? 9 : 4;
    const placed = this.bodies
      .map((body) => ({ body, at: this.positionAt(body, time) }))
      .filter(({ at }) => at.every(Number.isFinite))
      .sort((a, b) => this.view(a.at)[2] - this.view(b.at)[2]);
    for (const { body, at } of placed) {
      const [x, y] = this.project(at);
      const below = this.project([at[0], at[1], this.groundAt(at[0], at[1])]);
      drawShadow(context, below[0], below[1], radius);
      if (few) {
        const moment = scale([0, 240], [Math.max(this.span[0], time - (this.span[1] - this.span[0]) / 4), time]);
        const trail = Array.from({ length: 241 }, (_, step) => this.project(this.positionAt(body, moment(step))));
        context.lineWidth = 1;
        strokeLine(context, "#00000038", [below, [x, y]]);
        context.lineWidth = 1.6;
        strokeLine(context, body.ink, trail);
        drawLabel(context, body.name, x + radius + 7, y - radius);
      }
      drawBall(context, body.ink, x, y - radius * Math.cos(this.pitch), radius);
    }
  }
}
