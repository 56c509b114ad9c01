// Numbers as people read them, and round numbers for axes.

/** @typedef {number[]} Range The lower end, and the upper one. */
/** @typedef {{ value: number, label: string }} Tick */

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

/** @param {number} count */
export const formatCount = (count) => count.toLocaleString("en");

/** @type {(count: number, noun: string) => string} */
export const plural = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} share */
export const formatShare = (share) => `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`;

/** @type {(name: string, unit?: string | null) => string} */
export const withUnit = (name, unit) => (unit ? `${name} [${unit}]` : name);

/** @param {number} value */
export function formatNumber(value, digits = 6) {
  if (Number.isNaN(value)) return "NaN";
  if (!Number.isFinite(value)) return value > 0 ? "∞" : "-∞";
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  const plain = size === 0 || (size >= 1e-4 && size < 10 ** digits);
  return plain ? String(rounded) : rounded.toExponential().replace("e+", "e");
}

/**
 * Shows `value` with enough digits to tell it from a neighbour `resolution` away.
 * @param {number} value
 * @param {number} resolution
 */
export function formatWithin(value, resolution) {
  const digits = Math.ceil(Math.log10(Math.abs(value) / resolution)) + 1;
  return formatNumber(value, clamp(digits || 0, 6, 16));
}

/**
 * The time of a row, which is never rounded to another row's.
 * @param {number} time
 */
export const formatTime = (time) => formatNumber(time, 15);

/** @param {number} seconds */
export function formatSeconds(seconds) {
  const size = Math.abs(seconds);
  if (size === 0 || size >= 1) return `${formatNumber(Number(seconds.toPrecision(3)))} s`;
  return size >= 1e-3 ? `${formatNumber(seconds * 1e3, 3)} ms` : `${formatNumber(seconds * 1e6, 3)} µs`;
}

/**
 * At most about `count` round values within a range.
 * @param {Range} range
 * @param {number} count
 * @returns {Tick[]}
 */
export function ticks([low, high], count, smallestStep = 0) {
  const rough = high / count - low / count;
  const decade = 10 ** Math.floor(Math.log10(rough));
  const round = [1, 2, 5].map((digit) => digit * decade).find((step) => step >= rough) ?? 10 * decade;
  const step = Math.max(round, smallestStep);
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: count + 2 }, (_, index) => (first + index) * step)
    .filter((value) => value <= high + step * 1e-9)
    .map((value) => ({ value, label: formatWithin(value, step) }));
}

/**
 * The lowest and highest finite number in some lists; `[Infinity, -Infinity]` if none.
 * @param {Iterable<ArrayLike<number>>} lists
 */
export function extent(lists) {
  let [low, high] = [Infinity, -Infinity];
  for (const list of lists) {
    for (let index = 0; index < list.length; index++) {
      const value = list[index];
      if (value < low && value > -Infinity) low = value;
      if (value > high && value < Infinity) high = value;
    }
  }
  return [low, high];
}

/**
 * A range with room to draw in, even round one value or none.
 * @param {Range} range
 */
export function widen([low, high], margin = 0) {
  if (!(low <= high)) return [0, 1];
  const flat = high - low <= Math.abs(high) * 1e-14;
  const room = flat ? Math.abs(high) / 10 || 1 : high * margin - low * margin;
  return [Math.max(low - room, -Number.MAX_VALUE), Math.min(high + room, Number.MAX_VALUE)];
}

/**
 * The linear map from one range onto another. Halving keeps the widest range finite.
 * @type {(from: Range, onto: Range) => (value: number) => number}
 */
export const scale = ([low, high], [from, to]) => (value) =>
  from + ((value / 2 - low / 2) / (high / 2 - low / 2)) * (to - from);

/**
 * The position of the last of the rising `times` that is at or before `time`, or -1.
 * @param {ArrayLike<number>} times
 * @param {number} time
 */
export function indexBefore(times, time) {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (times[middle] <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** @type {(times: ArrayLike<number>, time: number) => number} */
export const indexNearest = (times, time) => {
  const index = Math.max(0, indexBefore(times, time));
  return times[index + 1] - time < time - times[index] ? index + 1 : index;
};

/**
 * Blue through green to orange, for a share from 0 to 1; legible on light and dark.
 * @param {number} share
 */
export function rampColor(share) {
  const stops = [[99, 102, 241], [14, 145, 210], [16, 175, 130], [215, 180, 30], [240, 100, 30]];
  const at = clamp(share || 0, 0, 1) * (stops.length - 1);
  const index = Math.min(Math.floor(at), stops.length - 2);
  return `rgb(${stops[index].map((from, part) => Math.round(from + (stops[index + 1][part] - from) * (at - index)))})`;
}
