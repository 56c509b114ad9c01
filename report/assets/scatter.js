// One figure of each case, against a parameter.

import { Frame } from "./axes.js";
import { fillCircle, freshContext, resolveColor } from "./canvas.js";
import { html, keepDrawn } from "./dom.js";
import { clamp, extent, formatNumber, ticks, widen } from "./numbers.js";

/** @import { Axis } from "./axes.js" */
/**
 * @template Owner
 * @typedef {{ x: number, y: number, color: string, label: string, owner: Owner }} Dot
 */

/** @template Owner */
export class Scatter {
  /** @param {(owner?: Owner) => void} onpick Takes the owner of the dot nearest to the pointer. */
  constructor(onpick) {
    /** @type {Dot<Owner>[]} */
    this.dots = [];
    /** @type {string[] | undefined} */
    this.categories = undefined;
    /** @type {((dot: Dot<Owner>) => number[]) | undefined} */
    this.place = undefined;
    this.canvas = html("canvas", { role: "img", "aria-label": "A figure of each case against a parameter" });
    this.legend = html("div", { class: "legend" });
    /** @param {PointerEvent} event */
    const pick = ({ offsetX, offsetY }) => {
      let [best, shortest] = [this.dots[0], Infinity];
      for (const dot of this.dots) {
        const [x, y] = this.place?.(dot) ?? [];
        const distance = Math.hypot(x - offsetX, y - offsetY);
        if (distance < shortest) [best, shortest] = [dot, distance];
      }
      onpick(best?.owner);
    };
    /** @param {PointerEvent} event */
    const onpointerleave = ({ pointerType }) => pointerType === "mouse" && onpick();
    this.overlay = html("canvas", { onpointerdown: pick, onpointermove: pick, onpointerleave });
    const area = html("div", { class: "area" }, this.canvas, this.overlay);
    this.element = html("figure", { class: "plot scatter" }, area, this.legend);
    keepDrawn(area, () => this.draw());
  }

  /**
   * @param {Dot<Owner>[]} dots
   * @param {string[]} [categories] If given, each `x` is a position in them.
   */
  show(dots, categories) {
    this.dots = dots.filter(({ x, y }) => Number.isFinite(x) && Number.isFinite(y));
    this.categories = categories;
    this.draw();
  }

  draw() {
    const { dots, categories } = this;
    const context = freshContext(this.canvas);
    const [low, high] = extent([dots.map(({ x }) => x)]);
    const isLogarithmic = !categories && low > 0 && high >= 1000 * low;
    /** @param {number} x */
    const along = (x) => (isLogarithmic ? Math.log10(x) : x);
    const range = categories ? [-0.5, categories.length - 0.5] : widen([along(low), along(high)], 0.04);
    const heights = widen(extent([dots.map(({ y }) => y)]), 0.06);
    /** @type {Axis["ticks"]} */
    const labels = (count) => categories?.map((label, value) => ({ value, label })) ?? (isLogarithmic
      ? ticks(range, count, 1).map(({ value }) => ({ value, label: formatNumber(10 ** value) })) : ticks(range, count));
    const frame = new Frame(context, { range, ticks: labels }, { range: heights, ticks: (count) => ticks(heights, count) });
    this.place = ({ x, y }) => [frame.x(along(x)), frame.y(y)];
    const radius = clamp(50 / Math.sqrt(dots.length), 1.2, 4);
    for (const dot of dots) {
      const [x, y] = this.place(dot);
      fillCircle(context, resolveColor(dot.color), x, y, radius);
    }
    this.highlight();
  }

  /** @param {Owner} [owner] */
  highlight(owner) {
    const context = freshContext(this.overlay);
    const dot = owner && this.dots.find((it) => it.owner === owner);
    this.legend.textContent = dot ? dot.label : "";
    if (!dot || !this.place) return;
    const [x, y] = this.place(dot);
    fillCircle(context, resolveColor("var(--text)"), x, y, 7);
    fillCircle(context, resolveColor(dot.color), x, y, 4.5);
  }
}
