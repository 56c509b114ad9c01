// The range of time in view and the cursor, shared by all plots of a page and its replay.

import { button, html } from "./dom.js";
import { clamp, formatWithin, indexNearest, widen } from "./numbers.js";

/** @import { Range } from "./numbers.js" */

/** Fires `view` when there is something else in view, `cursor` when that moves, and `rows` after an update. */
export class Timeline extends EventTarget {
  /**
   * @param {Range | null} span
   * @param {ArrayLike<number>} rows The times at which the cursor may stand.
   */
  constructor(span, rows = []) {
    super();
    this.span = this.view = widen(span ?? [0, 1]);
    this.rows = rows;
    /** @type {number | null} */
    this.cursor = null;
    /** Whether the cursor stays when the pointer leaves, as it must where a replay shows it. */
    this.keepsCursor = false;
  }

  get length() {
    return this.view[1] - this.view[0];
  }

  get zoomed() {
    return this.length < (this.span[1] - this.span[0]) * (1 - 1e-9);
  }

  /**
   * Shows a range, moved and cut so that it lies within the run.
   * @param {Range} range
   */
  show([from, to]) {
    const [start, end] = this.span;
    const length = clamp(to - from, Math.max(Math.abs(start), Math.abs(end)) * 1e-13, end - start);
    const left = clamp(from, start, end - length);
    this.view = length < end - start ? [left, left + length] : this.span;
    this.dispatchEvent(new Event("view"));
  }

  /**
   * Says that the series have other points now. A view that is zoomed stays where it is.
   * @param {Range} span
   * @param {ArrayLike<number>} rows
   */
  update(span, rows) {
    const view = this.zoomed && this.view;
    this.span = widen(span);
    this.rows = rows;
    this.show(view || this.span);
    this.dispatchEvent(new Event("rows"));
  }

  reset() {
    this.show(this.span);
  }

  /** @param {number} factor */
  zoom(factor, about = this.view[0] + this.length / 2) {
    this.show(this.view.map((time) => about + (time - about) * factor));
  }

  /** @param {number} seconds */
  pan(seconds) {
    this.show(this.view.map((time) => time + seconds));
  }

  /** @param {number} time */
  nearestRow(time, rows = this.rows) {
    return rows[indexNearest(rows, time)] ?? time;
  }

  /** @param {number | null} time That of a row. */
  point(time) {
    this.cursor = time;
    this.dispatchEvent(new Event("cursor"));
  }

  /**
   * Lets `+` and `-` zoom, about the cursor if it is in view.
   * @param {Document | HTMLElement} target
   */
  zoomWithKeys(target) {
    target.addEventListener("keydown", (event) => {
      const { key, ctrlKey, metaKey, altKey } = /** @type {KeyboardEvent} */ (event);
      const factor = { "+": 0.5, "=": 0.5, "-": 2, "−": 2 }[key];
      const isTyping = event.target instanceof Element && event.target.matches("input[type=search], input[type=text], textarea, select");
      if (!factor || ctrlKey || metaKey || altKey || isTyping) return;
      event.stopPropagation();
      const about = this.cursor ?? NaN;
      this.zoom(factor, about >= this.view[0] && about <= this.view[1] ? about : undefined);
    });
  }

  /**
   * The range in view, and buttons that change it.
   * @param {AbortSignal} [signal] Retires them.
   */
  toolbar(signal) {
    const range = html("output", { class: "range" });
    /** @type {(symbol: string, label: string, act: () => void) => HTMLButtonElement} */
    const tool = (symbol, label, act) => button(symbol, act, { title: label, "aria-label": label });
    const whenZoomed = [
      tool("−", "Zoom out", () => this.zoom(2)),
      tool("←", "Earlier", () => this.pan(-this.length / 2)),
      tool("→", "Later", () => this.pan(this.length / 2)),
      button("Reset zoom", () => this.reset()),
    ];
    const update = () => {
      range.textContent = `${this.view.map((time) => formatWithin(time, this.length / 1000)).join(" to ")} s`;
      for (const control of whenZoomed) control.disabled = !this.zoomed;
    };
    this.addEventListener("view", update, { signal });
    update();
    const hint = html("span", { class: "hint" }, "Drag to zoom, double-click to reset");
    const tools = html("span", { class: "tools" }, tool("+", "Zoom in", () => this.zoom(0.5)), whenZoomed);
    return html("div", { class: "toolbar" }, range, hint, tools);
  }
}
