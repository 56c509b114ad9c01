// The grid and the labels of a chart.

import { resolveColor, strokeLine } from "./canvas.js";
import { scale } from "./numbers.js";

/** @import { Context } from "./canvas.js" */
/** @import { Range, Tick } from "./numbers.js" */
/** @typedef {{ range: Range, ticks: (count: number) => Tick[] }} Axis */

export const CHART_MARGIN = { left: 56, right: 14, top: 8, bottom: 22 };

/** Where a chart's values lie on its canvas. */
export class Frame {
  /**
   * Draws the axes.
   * @param {Context} context
   * @param {Axis} horizontal
   * @param {Axis} vertical
   */
  constructor(context, horizontal, vertical) {
    const { clientWidth: width, clientHeight: height } = context.canvas;
    /** @param {Tick[]} some */
    const widest = (some) => Math.max(0, ...some.map(({ label }) => context.measureText(label).width));
    const yTicks = vertical.ticks(Math.round(height / 28));
    this.left = Math.max(CHART_MARGIN.left, widest(yTicks) + 10);
    this.right = width - CHART_MARGIN.right;
    this.top = CHART_MARGIN.top;
    this.bottom = height - CHART_MARGIN.bottom;
    this.x = scale(horizontal.range, [this.left, this.right]);
    this.y = scale(vertical.range, [this.bottom, this.top]);

    const { left, right, top, bottom } = this;
    const grid = resolveColor("var(--grid)");
    /** @param {number} pixel */
    const crisp = (pixel) => Math.round(pixel) + 0.5;
    context.fillStyle = resolveColor("var(--muted)");
    context.textAlign = "right";
    for (const { value, label } of yTicks) {
      const y = crisp(this.y(value));
      strokeLine(context, grid, [[left, y], [right, y]]);
      context.fillText(label, left - 8, y);
    }
    context.textAlign = "center";
    let free = -Infinity;
    for (const { value, label } of horizontal.ticks(Math.max(3, Math.round((right - left) / 70)))) {
      const x = crisp(this.x(value));
      strokeLine(context, grid, [[x, top], [x, bottom]]);
      const half = context.measureText(label).width / 2;
      const middle = Math.min(x, width - half);
      // A label that would run into the one before it is left out.
      if (middle - half < free) continue;
      context.fillText(label, middle, bottom + 13);
      free = middle + half + 12;
    }
    strokeLine(context, resolveColor("var(--line)"), [[left, crisp(bottom)], [right, crisp(bottom)]]);
  }

  /** @param {Context} context */
  clip(context) {
    context.beginPath();
    context.rect(this.left - 1, 0, this.right - this.left + 2, this.bottom + 1);
    context.clip();
  }
}
