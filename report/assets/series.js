// One variable's points.

import { formatNumber, indexBefore, indexNearest, scale } from "./numbers.js";

/** @import { Range } from "./numbers.js" */
/** @typedef {{ name: string, unit?: string | null, kind: "continuous" | "discrete" | "text" }} Column */
/**
 * @typedef {object} Points They are read anew for each drawing, so they may grow.
 * @property {Float64Array} times
 * @property {Float64Array} values For text, positions in `texts`.
 * @property {string[]} [texts]
 * @property {boolean} [thinned] Whether rows are left out.
 * @property {Range | null} [detail] Outside of these times, rows may be left out in any case.
 */

export class Series {
  /**
   * @param {Column} column
   * @param {Points} points
   * @param {number} end The time of the last row, to which a discrete variable holds its last value.
   */
  constructor({ name, unit, kind }, points, end) {
    this.name = name;
    this.unit = unit;
    this.kind = kind;
    this.points = points;
    this.end = end;
    this.held = kind !== "continuous";
    this.color = "var(--c0)";
    this.dashed = false;
    this.opacity = 1;
    /** @type {(() => ArrayLike<number>) | undefined} The times of its rows, if not the timeline's. */
    this.rows = undefined;
  }

  get times() {
    return this.points.times;
  }

  get values() {
    return this.points.values;
  }

  /**
   * The recorded point that stands for `time`: the held one, or else the nearest.
   * @param {number} time
   */
  pointAt(time) {
    const { times, values } = this;
    const before = indexBefore(times, time);
    if (before < 0 || time > this.end) return null;
    // Once changes have been left out, a value is known only at its own point.
    const [from, to] = this.points.detail ?? [time, time];
    if (this.held && !this.points.thinned && from <= time && time <= to) return { time, value: values[before] };
    const index = indexNearest(times, time);
    return { time: times[index], value: values[index] };
  }

  /**
   * The value on the drawn line.
   * @param {number} time
   */
  valueAt(time) {
    const { times, values } = this;
    const index = Math.max(0, indexBefore(times, time));
    if (this.held || index + 1 >= times.length || time <= times[index]) return values[index] ?? NaN;
    return scale([times[index], times[index + 1]], [values[index], values[index + 1]])(time);
  }

  /**
   * The first and last index needed to draw a range of time.
   * @param {Range} range
   */
  indicesFor([from, to]) {
    const { times } = this;
    return [Math.max(0, indexBefore(times, from)), Math.min(times.length - 1, indexBefore(times, to) + 1)];
  }

  /**
   * Lists that hold every value drawn in a range of time.
   * @param {Range} range
   * @returns {ArrayLike<number>[]}
   */
  valuesIn([from, to]) {
    if (from > this.end) return [];
    const inside = this.values.subarray(this.indicesFor([from, to])[0], indexBefore(this.times, to) + 1);
    const startsOutside = this.times[0] < from;
    return [inside.subarray(startsOutside ? 1 : 0), [this.valueAt(from), this.valueAt(to)]];
  }

  /** @param {number} value */
  format(value) {
    if (this.kind === "text") return this.points.texts?.[value] ?? "";
    return Number.isSafeInteger(value) ? String(value) : formatNumber(value, 7);
  }
}
