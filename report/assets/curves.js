// How a series is drawn within a frame.

import { fillCircle, resolveColor } from "./canvas.js";
import { PALETTE_SIZE, paletteColor } from "./dom.js";
import { clamp } from "./numbers.js";

/** @import { Frame } from "./axes.js" */
/** @import { Context } from "./canvas.js" */
/** @import { Range } from "./numbers.js" */
/** @import { Series } from "./series.js" */
/** @typedef {{ context: Context, frame: Frame, view: Range }} Sheet */
/** @typedef {{ left: number, right: number, value: number }} Fault */

/**
 * @param {Sheet} sheet
 * @param {Series} series
 * @param {{ color: string, width: number, dotted: boolean }} pen `dotted` marks rows that are far apart.
 */
export function drawLine(sheet, series, { color, width, dotted }) {
  const { context, frame, view } = sheet;
  const { times, values } = series;
  const [first, last] = series.indicesFor(view);
  const pixels = frame.right - frame.left;
  const dots = [];
  /** @type {Fault[]} */
  const faults = [];
  const sparse = (last - first) * 16 < pixels && dotted && !series.points.thinned;
  let previous = null;
  let travel = 0;
  context.beginPath();
  for (let index = first; index <= last; index++) {
    const [x, value] = [frame.x(times[index]), values[index]];
    if (series.held && previous !== null) context.lineTo(x, previous);
    if (!Number.isFinite(value)) {
      const lasts = series.held || Object.is(value, values[index + 1]);
      const right = lasts ? frame.x(times[index + 1] ?? series.end) : x;
      if (Object.is(value, values[index - 1]) && faults.length) faults[faults.length - 1].right = right;
      else faults.push({ left: x, right, value });
      previous = null;
      continue;
    }
    const y = frame.y(value);
    if (previous === null) context.moveTo(x, y);
    else context.lineTo(x, y);
    const alone = previous === null && !Number.isFinite(values[index + 1]);
    if (!series.held && (alone || sparse)) dots.push([x, y]);
    travel += Math.abs(y - (previous ?? y));
    previous = y;
  }
  if (series.held && previous !== null && last === times.length - 1) context.lineTo(frame.x(series.end), previous);
  // A hairline draws many times faster, and a curve that fills its area looks no different.
  const dense = travel > 40 * pixels;
  context.lineWidth = dense || width <= 1 ? 1 / devicePixelRatio : width;
  context.strokeStyle = color;
  context.setLineDash(series.dashed && !dense ? [5, 4] : []);
  context.stroke();
  context.setLineDash([]);
  for (const [x, y] of dots) fillCircle(context, color, x, y, 2.2);
  if (faults.length) drawFaults(sheet, faults);
}

/**
 * Marks an infinity at the edge that it leaves by, and NaN at both.
 * @param {Sheet} sheet
 * @param {Fault[]} faults
 */
export function drawFaults({ context, frame: { top, bottom } }, faults) {
  const [solid, faint] = ["var(--bad)", "var(--bad-wash)"].map(resolveColor);
  for (const { left, right, value } of faults) {
    context.fillStyle = faint;
    context.fillRect(left - 2, top, right - left + 4, bottom - top);
    context.fillStyle = solid;
    if (!(value < 0)) context.fillRect(left - 2, top, right - left + 4, 3);
    if (!(value > 0)) context.fillRect(left - 2, bottom - 3, right - left + 4, 3);
  }
}

/**
 * A text's values, as labelled stretches.
 * @param {Sheet} sheet
 * @param {Series} series
 */
export function drawTexts({ context, frame, view }, series) {
  const { times, values } = series;
  const [first, last] = series.indicesFor(view);
  const colors = Array.from({ length: PALETTE_SIZE }, (_, index) => resolveColor(paletteColor(index)));
  const ink = resolveColor("var(--text)");
  context.textAlign = "left";
  for (let index = first; index <= last; index++) {
    const [left, right] = [times[index], times[index + 1] ?? series.end]
      .map((time) => clamp(frame.x(time), frame.left, frame.right));
    context.globalAlpha = 0.3;
    context.fillStyle = colors[values[index] % PALETTE_SIZE];
    context.fillRect(left, frame.top, Math.max(1, right - left), frame.bottom - frame.top);
    context.globalAlpha = 1;
    const text = series.format(values[index]);
    if (right - left < 16 || context.measureText(text).width + 10 > right - left) continue;
    context.fillStyle = ink;
    context.fillText(text, left + 5, (frame.top + frame.bottom) / 2);
  }
}

/**
 * Shades what lies between a lower and an upper edge.
 * @param {Sheet} sheet
 * @param {Series[]} edges
 */
export function drawBand({ context, frame, view }, edges) {
  context.beginPath();
  edges.forEach((edge, side) => {
    const { times, values } = edge;
    const [first, last] = edge.indicesFor(view);
    for (let step = 0; step <= last - first; step++) {
      const index = side ? last - step : first + step;
      context.lineTo(frame.x(times[index]), clamp(frame.y(values[index]), -1e4, 1e4));
    }
  });
  context.fillStyle = resolveColor("var(--band)");
  context.fill();
}
