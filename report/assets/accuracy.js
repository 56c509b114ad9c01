// How right a run is: its estimated error, and how it compares with a reference.

import { badge, html, note } from "./dom.js";
import { formatNumber, formatTime } from "./numbers.js";
import { explorer } from "./picker.js";
import { Plot } from "./plot.js";
import { Series } from "./series.js";
import { table } from "./table.js";

/** @import { Range } from "./numbers.js" */
/** @import { Packed } from "./page.js" */
/** @import { Column, Points } from "./series.js" */
/** @import { Timeline } from "./timeline.js" */
/** @typedef {{ name: string, unit: string | null, error: number | null, share: number | null, order: number | null, remark: string | null }} VariableError */
/** @typedef {{ step: number, end: number, tolerance: number, is_stable: boolean, variables: VariableError[], advice: string, gist: string, above_tolerance: string[], is_binding: boolean }} Estimate */
/** @typedef {{ name: string, agrees: boolean, remark: string, stretches: Range[] }} Compared */
/** @typedef {{ agrees: boolean, gist: string, tolerances: string, variables: Compared[] }} Comparison */
/** @typedef {Packed & Column & { end: number }} Curve */

/** @param {string} text */
export const sentence = (text) => text.split("\n").map((line) => `${line.trim().replace(/^./, (first) => first.toUpperCase())}.`).join(" ");

/** @param {Estimate} estimate */
export function estimateCard({ step, end, variables, advice }) {
  return html("div", { class: "card" },
    html("p", { class: "verdict" }, sentence(advice)),
    table(variables, [
      { title: "Variable", value: (row) => row.name },
      { title: "Largest error", numeric: true, value: (row) => row.error, show: (error, { unit }) => `${formatNumber(error, 2)} ${unit ?? ""}` },
      { title: "Share of its range", numeric: true, value: (row) => row.share, show: (share) => `${formatNumber(100 * share, 2)}%` },
      { title: "Order", numeric: true, value: (row) => row.order, show: (order) => order.toFixed(1) },
      { title: "Remark", value: (row) => row.remark },
    ]),
    note(`Estimated for the step of ${step} s up to t = ${formatTime(end)} s, from runs with 1/2, 1/4 and 1/8 of it.`));
}

/**
 * @param {Timeline} timeline
 * @param {Comparison} comparison
 * @param {(Curve[] | null)[]} curves For each variable: the result, the reference, and the band's edges.
 * @param {(packed: Packed) => Points} unpack
 */
export function comparisonCards(timeline, { variables, tolerances }, curves, unpack) {
  const drawn = variables.flatMap((variable, index) => {
    const names = ["result", "reference", "lowest", "highest"];
    const series = curves[index]?.map((curve, at) => new Series({ ...curve, name: names[at] }, unpack(curve), curve.end));
    if (!series) return [];
    Object.assign(series[1], { color: "var(--text)", dashed: true });
    return [{ ...variable, kind: series[0].kind, series }];
  });
  const differing = drawn.filter(({ agrees }) => !agrees);
  return [
    html("div", { class: "card" },
      table(variables, [
        { title: "Variable", value: (row) => row.name },
        { title: "Verdict", value: (row) => (row.agrees ? "Agrees" : "Differs"), show: (text, row) => badge(row.agrees ? "done" : "failed", text) },
        { title: "Finding", value: (row) => row.remark },
      ]),
      note(`The tolerance is ${tolerances}.`)),
    drawn.length > 0 && explorer(timeline, drawn, {
      initial: (differing.length ? differing : drawn).slice(0, 4),
      mostAtOnce: drawn.length,
      makePlots: (chosen, signal) => chosen.map(({ name, series, stretches }) =>
        new Plot(timeline, { title: name, series: series.slice(0, 2), band: series.slice(2), marks: stretches, signal })),
    }).element,
  ];
}
