// A plot of series against time. The cursor has a canvas of its own, so moving it redraws no curve.

import { Frame } from "./axes.js";
import { fillCircle, freshContext, resolveColor, strokeLine } from "./canvas.js";
import { drawBand, drawFaults, drawLine, drawTexts } from "./curves.js";
import { html, keepDrawn, nameLabel, swatch } from "./dom.js";
import { clamp, extent, formatCount, formatTime, scale, ticks, widen } from "./numbers.js";

/** @import { Range } from "./numbers.js" */
/** @import { Series } from "./series.js" */
/** @import { Timeline } from "./timeline.js" */
/**
 * @typedef {object} PlotOptions
 * @property {string} title
 * @property {Series[]} series They are drawn in their `color`.
 * @property {(series?: Series) => void} [onpick] Takes the line nearest to the pointer, or nothing
 *   when that leaves. The legend then has only the line given to `highlight`.
 * @property {(value: number) => string} [formatTick]
 * @property {Series[]} [band] The lower and upper edge of a tolerance band.
 * @property {Range[]} [marks] Stretches of time to mark as wrong.
 * @property {AbortSignal} [signal] Retires the plot.
 */

const SHORTEST_DRAG = 8;
const MOST_LEGEND_ENTRIES = 24;

export class Plot {
  /**
   * @param {Timeline} timeline
   * @param {PlotOptions} options
   */
  constructor(timeline, options) {
    const { title, series, signal } = options;
    this.timeline = timeline;
    this.options = options;
    this.series = series;
    this.isText = series[0]?.kind === "text";
    /** @type {Series | undefined} */
    this.highlighted = undefined;
    /** @type {Frame | undefined} */
    this.frame = undefined;
    /** @type {Range | null} In pixels. */
    this.drag = null;
    this.curves = html("canvas", { role: "img", "aria-label": `${title} against time` });
    this.overlay = html("canvas");
    this.clock = html("span", { class: "clock" });
    this.legend = html("div", { class: "legend" });
    const area = html("div", { class: this.isText ? "area texts" : "area" }, this.curves, this.overlay);
    this.element = html("figure", { class: "plot" },
      html("figcaption", {}, html("b", {}, nameLabel(title)), this.clock), area, this.legend);
    this.listen();
    timeline.addEventListener("view", () => this.draw(), { signal });
    timeline.addEventListener("cursor", () => this.drawCursor(), { signal });
    keepDrawn(area, () => this.draw(), signal);
  }

  /** @param {Series} [series] */
  highlight(series) {
    this.highlighted = series;
    this.drawCursor();
  }

  /** @param {number} x */
  timeAt(x) {
    const { view } = this.timeline;
    return clamp(scale([this.frame?.left ?? 0, this.frame?.right ?? 1], view)(x), view[0], view[1]);
  }

  /**
   * Puts the cursor on the row nearest to the pointer.
   * @param {PointerEvent} event
   */
  follow({ offsetX, offsetY }) {
    if (this.drag) this.drag[1] = offsetX;
    const time = this.timeAt(offsetX);
    this.options.onpick?.(this.nearest(time, offsetY));
    const line = this.highlighted ?? this.series[0];
    const rows = line && (!line.held || line.points.thinned) ? line.times : line?.rows?.();
    this.timeline.point(this.timeline.nearestRow(time, rows));
  }

  listen() {
    const { overlay, timeline } = this;
    const release = () => {
      this.drag = null;
      this.drawCursor();
    };
    overlay.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      overlay.setPointerCapture(event.pointerId);
      this.drag = [event.offsetX];
      this.follow(event);
    });
    overlay.addEventListener("pointermove", (event) => this.follow(event));
    overlay.addEventListener("pointerup", () => {
      const [left, right] = extent([this.drag ?? []]);
      release();
      const range = [this.timeAt(left), this.timeAt(right)];
      if (right - left >= SHORTEST_DRAG && range[0] < range[1]) timeline.show(range);
    });
    overlay.addEventListener("pointercancel", release);
    overlay.addEventListener("pointerleave", (event) => {
      // A finger leaves whenever it is lifted.
      if (event.pointerType !== "mouse") return;
      this.options.onpick?.();
      if (!timeline.keepsCursor) timeline.point(null);
    });
    overlay.addEventListener("dblclick", () => timeline.reset());
    overlay.addEventListener("wheel", (event) => {
      // A touchpad's pinch arrives as a wheel with Ctrl held. A plain wheel scrolls the page.
      if (!event.ctrlKey) return;
      event.preventDefault();
      timeline.zoom(Math.exp(clamp(event.deltaY, -30, 30) / 100), this.timeAt(event.offsetX));
    }, { passive: false });
  }

  /**
   * @param {number} time
   * @param {number} y
   */
  nearest(time, y) {
    let best;
    let shortest = Infinity;
    for (const series of this.series) {
      const distance = time > series.end || !this.frame ? NaN : Math.abs(this.frame.y(series.valueAt(time)) - y);
      if (distance < shortest) [best, shortest] = [series, distance];
    }
    return best;
  }

  draw() {
    const context = freshContext(this.curves);
    const { view } = this.timeline;
    const { formatTick, band = [], marks = [], onpick } = this.options;
    const range = widen(extent([...this.series, ...band].flatMap((series) => series.valuesIn(view))), 0.06);
    const whole = this.series.every((series) => series.held && series.values.every(Number.isInteger));
    /** @param {number} count */
    const valueTicks = (count) => (this.isText ? [] : ticks(range, count, whole ? 1 : 0))
      .map(({ value, label }) => ({ value, label: formatTick?.(value) ?? label }));
    const frame = new Frame(context, { range: view, ticks: (count) => ticks(view, count) }, { range, ticks: valueTicks });
    const sheet = { context, frame, view };
    this.frame = frame;
    frame.clip(context);
    if (band.length) drawBand(sheet, band);
    drawFaults(sheet, marks.map(([from, to]) => ({ left: frame.x(from), right: frame.x(to), value: 1 })));
    const crowded = this.series.length > MOST_LEGEND_ENTRIES;
    const opacity = crowded ? clamp(8 / Math.sqrt(this.series.length), 0.25, 0.85) : 1;
    for (const series of this.series) {
      context.globalAlpha = opacity * series.opacity;
      if (this.isText) drawTexts(sheet, series);
      else drawLine(sheet, series, { color: resolveColor(series.color), width: crowded ? 1 : 1.6, dotted: !onpick });
    }
    this.drawCursor();
  }

  drawCursor() {
    const { frame, highlighted, drag, timeline: { cursor, view } } = this;
    if (!frame) return;
    const context = freshContext(this.overlay);
    const { top, bottom } = frame;
    const listed = this.options.onpick ? (highlighted ? [highlighted] : []) : this.series.slice(0, MOST_LEGEND_ENTRIES);
    const points = listed.map((series) => series.pointAt(cursor ?? series.end));
    frame.clip(context);
    if (highlighted) drawLine({ context, frame, view }, highlighted, { color: resolveColor("var(--text)"), width: 2, dotted: false });
    if (drag) {
      context.fillStyle = resolveColor("var(--accent-wash)");
      context.fillRect(drag[0], top, drag[1] - drag[0], bottom - top);
    }
    if (cursor !== null) {
      context.lineWidth = 1;
      strokeLine(context, resolveColor("var(--muted)"), [[frame.x(cursor), top], [frame.x(cursor), bottom]]);
      points.forEach((point, index) => {
        if (!point || this.isText) return;
        fillCircle(context, resolveColor(listed[index].color), frame.x(point.time), frame.y(point.value), 3.5);
      });
    }
    // A series may have no point at the cursor, if it is thinned or has rows of its own.
    const entries = points.map((point, index) => html("span", { class: "entry" },
      !this.isText && swatch(listed[index].color, listed[index].dashed ? "wire" : ""),
      nameLabel(listed[index].name),
      html("output", {}, point ? listed[index].format(point.value) : "–",
        point && cursor !== null && point.time !== cursor && html("small", {}, ` at ${formatTime(point.time)} s`))));
    if (this.options.band) entries.push(html("span", { class: "entry" }, swatch("var(--band)"), "tolerance"));
    const unlisted = this.options.onpick ? 0 : this.series.length - listed.length;
    this.legend.replaceChildren(...entries, unlisted ? `and ${formatCount(unlisted)} more` : "");
    this.clock.textContent = cursor === null ? "final values" : `t = ${formatTime(cursor)} s`;
    this.clock.hidden = cursor === null && !listed.length;
  }
}
