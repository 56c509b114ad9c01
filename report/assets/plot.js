// A plot of series against time. The cursor has a canvas of its own, so moving it redraws no curve.

const PLOT_MARGIN = { left: 56, right: 14, top: 8, bottom: 22 };
const SHORTEST_DRAG = 8;
const MOST_LEGEND_ENTRIES = 24;

class Plot {
  /**
   * `series` are drawn in their `color`. With `onpick(series)` the plot has no legend: the line
   * nearest to the pointer is reported, and `highlight` marks one. `signal` retires the plot.
   */
  constructor(timeline, { title, series, onpick, signal, formatTick }) {
    Object.assign(this, { timeline, series, onpick, formatTick });
    this.isBand = series[0]?.kind === "text";
    this.curves = html("canvas", { role: "img", "aria-label": `${title} against time` });
    this.overlay = html("canvas");
    this.area = html("div", { class: this.isBand ? "area band" : "area" }, this.curves, this.overlay);
    this.clock = html("span", { class: "clock" });
    this.legend = html("div", { class: "legend" });
    this.element = html("figure", { class: "plot" },
      html("figcaption", {}, html("b", {}, title), this.clock), this.area, this.legend);
    this.listen();
    timeline.addEventListener("view", () => this.draw(), { signal });
    timeline.addEventListener("cursor", () => this.drawCursor(), { signal });
    keepDrawn(this.area, () => this.draw(), signal);
  }

  highlight(series) {
    this.highlighted = series;
    this.drawCursor();
  }

  listen() {
    const { overlay, timeline } = this;
    const timeAt = (x) => clamp(scale(this.across, timeline.view)(x), ...timeline.view);
    const follow = (event) => {
      if (this.drag) this.drag[1] = clamp(event.offsetX, ...this.across);
      const time = timeAt(event.offsetX);
      this.onpick?.(this.nearest(time, event.offsetY));
      // Snapping makes the time shown that of a recorded row.
      const line = this.highlighted ?? this.series.find((series) => !series.held);
      const snapped = line?.pointAt(time)?.time ?? time;
      timeline.point(snapped >= timeline.view[0] && snapped <= timeline.view[1] ? snapped : time);
    };
    const release = () => {
      this.drag = null;
      this.drawCursor();
    };
    overlay.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      overlay.setPointerCapture(event.pointerId);
      this.drag = [clamp(event.offsetX, ...this.across)];
      follow(event);
    });
    overlay.addEventListener("pointermove", follow);
    overlay.addEventListener("pointerup", () => {
      const [left, right] = extent([this.drag ?? []]);
      release();
      if (right - left >= SHORTEST_DRAG) timeline.show(timeAt(left), timeAt(right));
    });
    overlay.addEventListener("pointercancel", release);
    overlay.addEventListener("pointerleave", (event) => {
      if (event.pointerType === "mouse") timeline.point(null);
    });
    overlay.addEventListener("dblclick", () => timeline.reset());
    overlay.addEventListener("wheel", (event) => {
      // A touchpad's pinch arrives as a wheel with Ctrl held. A plain wheel scrolls the page.
      if (!event.ctrlKey) return;
      event.preventDefault();
      timeline.zoom(Math.exp(clamp(event.deltaY, -30, 30) / 100), timeAt(event.offsetX));
    }, { passive: false });
  }

  nearest(time, y) {
    let [best, shortest] = [null, Infinity];
    for (const series of this.series) {
      const distance = time > series.end ? NaN : Math.abs(this.y(series.valueAt(time)) - y);
      if (distance < shortest) [best, shortest] = [series, distance];
    }
    return best;
  }

  draw() {
    const context = freshContext(this.curves);
    const { view } = this.timeline;
    const range = widen(extent(this.series.flatMap((series) => series.valuesIn(view))), 0.06);
    const whole = this.series.every((series) => series.held && series.values.every(Number.isInteger));
    const yTicks = this.isBand ? [] : ticks(range, Math.round(this.area.clientHeight / 28), whole ? 1 : 0);
    if (this.formatTick) for (const tick of yTicks) tick.label = this.formatTick(tick.value);
    const labelWidth = Math.max(0, ...yTicks.map(({ label }) => context.measureText(label).width));
    this.across = [Math.max(PLOT_MARGIN.left, labelWidth + 10), this.area.clientWidth - PLOT_MARGIN.right];
    this.down = [PLOT_MARGIN.top, this.area.clientHeight - PLOT_MARGIN.bottom];
    this.x = scale(view, this.across);
    this.y = scale(range, [this.down[1], this.down[0]]);

    this.drawAxes(context, yTicks);
    this.clip(context);
    const crowded = this.series.length > MOST_LEGEND_ENTRIES;
    context.globalAlpha = crowded ? clamp(8 / Math.sqrt(this.series.length), 0.25, 0.85) : 1;
    for (const series of this.series) {
      if (this.isBand) this.drawBand(context, series);
      else this.drawLine(context, series, resolveColor(series.color), crowded ? 1 : 1.6);
    }
    this.drawCursor();
  }

  clip(context) {
    context.beginPath();
    context.rect(this.across[0] - 1, 0, this.across[1] - this.across[0] + 2, this.down[1] + 1);
    context.clip();
  }

  drawAxes(context, yTicks) {
    const [[left, right], [top, bottom]] = [this.across, this.down];
    const grid = resolveColor("var(--grid)");
    const crisp = (pixel) => Math.round(pixel) + 0.5;
    context.fillStyle = resolveColor("var(--muted)");
    context.textAlign = "right";
    for (const { value, label } of yTicks) {
      const y = crisp(this.y(value));
      strokeLine(context, grid, [[left, y], [right, y]]);
      context.fillText(label, left - 8, y);
    }
    context.textAlign = "center";
    for (const { value, label } of ticks(this.timeline.view, Math.max(3, Math.round((right - left) / 70)))) {
      const x = crisp(this.x(value));
      strokeLine(context, grid, [[x, top], [x, bottom]]);
      const room = this.area.clientWidth - context.measureText(label).width / 2;
      context.fillText(label, Math.min(x, room), bottom + 13);
    }
    strokeLine(context, resolveColor("var(--line)"), [[left, crisp(bottom)], [right, crisp(bottom)]]);
  }

  drawLine(context, series, color, width) {
    const { times, values } = series;
    const [first, last] = series.indicesFor(this.timeline.view);
    const pixels = this.across[1] - this.across[0];
    const dots = [];
    const faults = [];
    const sparse = (last - first) * 16 < pixels && !this.onpick && !series.packed.thinned;
    let previous = null;
    let travel = 0;
    context.beginPath();
    for (let index = first; index <= last; index++) {
      const [x, value] = [this.x(times[index]), values[index]];
      if (series.held && previous !== null) context.lineTo(x, previous);
      if (!Number.isFinite(value)) {
        const lasts = series.held || Object.is(value, values[index + 1]);
        const right = lasts ? this.x(times[index + 1] ?? series.end) : x;
        if (Object.is(value, values[index - 1]) && faults.length) faults.at(-1).right = right;
        else faults.push({ left: x, right, value });
        previous = null;
        continue;
      }
      const y = this.y(value);
      if (previous === null) context.moveTo(x, y);
      else context.lineTo(x, y);
      const alone = previous === null && !Number.isFinite(values[index + 1]);
      if (!series.held && (alone || sparse)) dots.push([x, y]);
      travel += Math.abs(y - (previous ?? y));
      previous = y;
    }
    if (series.held && previous !== null && last === times.length - 1) context.lineTo(this.x(series.end), previous);
    // A hairline draws many times faster, and a curve that fills its area looks no different.
    context.lineWidth = travel > 40 * pixels || width <= 1 ? 1 / devicePixelRatio : width;
    context.strokeStyle = color;
    context.stroke();
    for (const [x, y] of dots) fillCircle(context, color, x, y, 2.2);
    if (faults.length) this.drawFaults(context, faults);
  }

  /** Marks an infinity at the edge that it leaves by, and NaN at both. */
  drawFaults(context, faults) {
    const [top, bottom] = this.down;
    const [solid, faint] = ["var(--bad)", "var(--bad-wash)"].map(resolveColor);
    for (const { left, right, value } of faults) {
      const mark = (y, height) => context.fillRect(left - 2, y, right - left + 4, height);
      context.fillStyle = faint;
      mark(top, bottom - top);
      context.fillStyle = solid;
      if (!(value < 0)) mark(top, 3);
      if (!(value > 0)) mark(bottom - 3, 3);
    }
  }

  drawBand(context, series) {
    const { times, values } = series;
    const [first, last] = series.indicesFor(this.timeline.view);
    const [top, bottom] = this.down;
    const colors = Array.from({ length: PALETTE_SIZE }, (_, index) => resolveColor(paletteColor(index)));
    const ink = resolveColor("var(--text)");
    context.textAlign = "left";
    for (let index = first; index <= last; index++) {
      const [left, right] = [times[index], times[index + 1] ?? series.end]
        .map((time) => clamp(this.x(time), ...this.across));
      context.globalAlpha = 0.3;
      context.fillStyle = colors[values[index] % PALETTE_SIZE];
      context.fillRect(left, top, Math.max(1, right - left), bottom - top);
      context.globalAlpha = 1;
      const text = series.format(values[index]);
      if (right - left < 16 || context.measureText(text).width + 10 > right - left) continue;
      context.fillStyle = ink;
      context.fillText(text, left + 5, (top + bottom) / 2);
    }
  }

  drawCursor() {
    if (!this.across) return;
    const context = freshContext(this.overlay);
    const { cursor } = this.timeline;
    const [top, bottom] = this.down;
    const listed = this.onpick ? [this.highlighted].filter(Boolean) : this.series.slice(0, MOST_LEGEND_ENTRIES);
    const points = listed.map((series) => series.pointAt(cursor ?? series.end));
    this.clip(context);
    if (this.highlighted) this.drawLine(context, this.highlighted, resolveColor("var(--text)"), 2);
    if (this.drag) {
      context.fillStyle = resolveColor("var(--accent-wash)");
      context.fillRect(this.drag[0], top, this.drag[1] - this.drag[0], bottom - top);
    }
    if (cursor !== null) {
      context.lineWidth = 1;
      strokeLine(context, resolveColor("var(--muted)"), [[this.x(cursor), top], [this.x(cursor), bottom]]);
      points.forEach((point, index) => {
        if (!point || this.isBand) return;
        fillCircle(context, resolveColor(listed[index].color), this.x(point.time), this.y(point.value), 3.5);
      });
    }
    this.showValues(listed, points);
  }

  showValues(listed, points) {
    const { cursor } = this.timeline;
    const entry = (series, index) => html("span", { class: "entry" },
      !this.isBand && swatch(series.color), html("span", { class: "name" }, series.name),
      html("output", {}, points[index] ? series.format(points[index].value) : "–"));
    const unlisted = this.onpick ? 0 : this.series.length - listed.length;
    this.legend.replaceChildren(...listed.map(entry), unlisted ? `and ${formatCount(unlisted)} more` : "");
    this.clock.textContent = cursor === null ? "final values" : `t = ${this.timeline.format(cursor)} s`;
    this.clock.hidden = cursor === null && !listed.length;
  }
}
