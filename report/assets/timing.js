// Where the time went, and how well a real-time run kept pace.

import { html, note } from "./dom.js";
import { extent, formatCount, formatSeconds, formatShare, plural } from "./numbers.js";
import { Plot } from "./plot.js";
import { Series } from "./series.js";
import { table } from "./table.js";

/** @import { Model } from "./graph.js" */
/** @import { Points } from "./series.js" */
/** @import { TableColumn } from "./table.js" */
/** @import { Timeline } from "./timeline.js" */
/** @typedef {{ steps: number, missed_deadlines: number, median_lateness: number, p99_lateness: number, worst_lateness: number }} RealTime */
/** @typedef {{ name: string, computing: number | null, waiting: number | null, real_time: RealTime | null }} NodeTiming */
/** @typedef {{ node: string, color: string, lag: Points, step_size: Points }} Pace */
/** @typedef {{ name: string, computing: number }} Load */

/** By so much the busiest must exceed the next to be called the bottleneck. */
const STANDS_OUT = 1.25;

/** @type {<Row>(title: string, value: (row: Row) => number | null | undefined) => TableColumn<Row>} */
const secondsColumn = (title, value) => ({ title, value, show: formatSeconds, numeric: true });

/** @type {<Item extends { computing?: number | null }>(items: Item[]) => (Item & { computing: number })[]} */
const byComputing = (items) => items
  .flatMap((item) => (item.computing == null ? [] : [{ ...item, computing: item.computing }]))
  .sort((a, b) => b.computing - a.computing);

/** @param {Load[]} loads */
const totalOf = (loads) => loads.reduce((sum, { computing }) => sum + computing, 0);

/** @type {<Row>(title: string, share: (row: Row) => number) => TableColumn<Row>} */
const shareColumn = (title, share) => ({
  title,
  numeric: true,
  value: (row) => (Number.isFinite(share(row)) ? share(row) : null),
  show: (value) => html("span", { class: "share" },
    html("span", { class: "bar" }, html("i", { style: { width: `${100 * value}%` } })), formatShare(value)),
});

/**
 * Nodes compute side by side, so the busiest node holds up the run, whichever model is the slowest.
 * @param {(Model & Load)[]} models
 * @param {Load[]} nodes
 */
function bottleneck(models, nodes) {
  /** @type {(one: Load, all: Load[]) => string} */
  const share = (one, all) => formatShare(one.computing / totalOf(all));
  /** @param {Load[]} ranked */
  const standsOut = ([first, next]) => !next || first.computing >= STANDS_OUT * next.computing;
  const ranked = nodes.length > 1 ? nodes : models;
  if (ranked.length < 2 || !totalOf(ranked)) return null;
  const [busiest] = ranked;
  const [name, part] = [html("b", {}, busiest.name), `${share(busiest, ranked)} of the computing`];
  const noun = ranked === nodes ? "node" : "model";
  if (!standsOut(ranked)) return [`No one ${noun} is the bottleneck: the busiest, `, name, `, does ${part}.`];
  const own = ranked === nodes ? models.filter(({ node }) => node === busiest.name) : [];
  if (own.length < 2) return [html("b", {}, (own[0] ?? busiest).name), ` is the bottleneck, with ${part}.`];
  const within = standsOut(own)
    ? [" Its slowest model is ", html("b", {}, own[0].name), `, with ${share(own[0], own)} of that.`]
    : " None of them stands out, so spread them over more nodes.";
  return ["Node ", name, ` is the bottleneck: its ${plural(own.length, "model")} do ${part}.`, within];
}

/**
 * Says so if the models are not where the time went. A real-time run is meant to wait.
 * @param {(NodeTiming & Load)[]} nodes
 */
function overhead(nodes) {
  const longest = extent([nodes.map(({ computing, waiting }) => computing + (waiting ?? NaN))])[1];
  const share = totalOf(nodes) / longest;
  if (!nodes.length || !(share < 0.5) || nodes.some((node) => node.real_time)) return null;
  return [html("b", {}, "Passing and recording values"),
    ` took most of the time: all models together computed for ${formatShare(share)} of it.`];
}

/**
 * @param {Model[]} allModels
 * @param {NodeTiming[]} allNodes
 */
export function loadCard(allModels, allNodes) {
  const [models, nodes] = [byComputing(allModels), byComputing(allNodes)];
  const total = totalOf(models);
  const findings = overhead(nodes) ?? bottleneck(models, nodes);
  return models.length + nodes.length > 0 && html("div", { class: "card" },
    findings && html("p", { class: "verdict" }, findings),
    html("div", { class: "pair" },
      nodes.length > 0 && table(nodes, [
        { title: "Node", value: (node) => node.name },
        secondsColumn("Computing", (node) => node.computing),
        secondsColumn("Waiting", (node) => node.waiting),
        shareColumn("Busy", (node) => node.computing / (node.computing + (node.waiting ?? NaN))),
      ]),
      models.length > 0 && table(models, [
        { title: "Model", value: (model) => model.name },
        { title: "Node", value: (model) => (model.node === model.name ? null : model.node) },
        secondsColumn("Computing", (model) => model.computing),
        shareColumn("Share", (model) => model.computing / total),
      ])));
}

/** @param {RealTime} realTime */
export const missedText = ({ missed_deadlines: missed, steps }) =>
  `${formatCount(missed)} of ${plural(steps, "deadline")}`;

/**
 * @param {Timeline} timeline
 * @param {NodeTiming[]} nodes
 * @param {Pace[]} paces
 */
export function realTimeCard(timeline, nodes, paces) {
  const paced = nodes.flatMap(({ name, real_time: realTime }) => (realTime ? [{ name, ...realTime }] : []));
  /** @type {(title: string, field: "lag" | "step_size", kind: Series["kind"]) => HTMLElement} */
  const plot = (title, field, kind) => {
    const series = paces.map(({ node, color, [field]: points }) =>
      Object.assign(new Series({ name: node, kind }, points, points.times.at(-1) ?? 0), { color, format: formatSeconds }));
    return new Plot(timeline, { title, series, formatTick: formatSeconds }).element;
  };
  return paced.length > 0 && html("div", { class: "card" },
    table(paced, [
      { title: "Node", value: (node) => node.name },
      { title: "Missed", value: (node) => node.missed_deadlines, show: (_, node) => missedText(node), numeric: true },
      secondsColumn("Median lateness", (node) => node.median_lateness),
      secondsColumn("99th percentile", (node) => node.p99_lateness),
      secondsColumn("Worst", (node) => node.worst_lateness),
    ]),
    note("Lateness is how long after it was due a step began, on the wall clock. Lag is the same delay in " +
      "simulated time: the lateness times the real-time factor. A step misses its deadline if it ends after the next one is due."),
    paces.length > 0 && html("div", { class: "plots" },
      plot("Lag behind the clock, in simulated time", "lag", "continuous"),
      plot("Step size, in simulated time", "step_size", "discrete")));
}
