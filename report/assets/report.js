// The page of one run.

import { comparisonCards, estimateCard, sentence } from "./accuracy.js";
import { couplingCard } from "./coupling.js";
import { badge, groupBy, html, note } from "./dom.js";
import { nodeColors, systemCard } from "./graph.js";
import { extent, formatCount, formatNumber, formatTime, plural } from "./numbers.js";
import { notice, outcomeText, readData, section, shortList, showPage } from "./page.js";
import { THINNED_NOTE } from "./picker.js";
import { replayCard } from "./replay.js";
import { assignColors, resultsExplorer } from "./results.js";
import { Series } from "./series.js";
import { table } from "./table.js";
import { Timeline } from "./timeline.js";
import { loadCard, missedText, realTimeCard } from "./timing.js";

/** @import { Comparison, Curve, Estimate } from "./accuracy.js" */
/** @import { Connection, Model } from "./graph.js" */
/** @import { Outcome, Packed } from "./page.js" */
/** @import { BodyColumns } from "./replay.js" */
/** @import { HeightMap } from "./scene.js" */
/** @import { Column } from "./series.js" */
/** @import { NodeTiming } from "./timing.js" */
/**
 * @typedef {object} Run As `run.rs` has it.
 * @property {string | null} command
 * @property {string | null} version
 * @property {string[][]} facts
 * @property {Outcome | null} outcome
 * @property {string[]} warnings
 * @property {string[]} messages
 * @property {Model[]} models
 * @property {NodeTiming[]} nodes
 * @property {Connection[]} connections
 * @property {BodyColumns[]} bodies
 * @property {Estimate | null} estimate
 * @property {Comparison | null} comparison
 * @property {{ effort: string } | null} coupling
 */
/**
 * @typedef {object} ReportData
 * @property {string} title
 * @property {Run} run
 * @property {number} rows
 * @property {number} row_times
 * @property {string[]} warnings
 * @property {number[] | null} span
 * @property {(Column & Packed)[]} variables
 * @property {(Curve[] | null)[]} compared
 * @property {{ node: string, lag: Packed, step_size: Packed }[]} paces
 * @property {[string, Packed][]} coupling
 * @property {HeightMap | null} height_map
 */
/** @typedef {{ kind: "warning" | "failure", badge: string, title: string, lines: string[] }} Trouble */

/**
 * What is wrong with a run, however it ended.
 * @param {Run} run
 * @param {Series[]} variables
 */
function troubles({ nodes, estimate, comparison }, variables) {
  /** @type {Trouble[]} */
  const found = [];
  if (comparison?.agrees === false) {
    const lines = comparison.variables.filter(({ agrees }) => !agrees).map(({ name, remark }) => `${name} ${remark}`);
    found.push({ kind: "failure", badge: "Differs from the reference", title: sentence(comparison.gist), lines });
  }
  if (estimate?.is_stable === false) {
    found.push({ kind: "failure", badge: "Unstable", title: "The run is unstable", lines: [sentence(estimate.advice)] });
  } else if (estimate?.above_tolerance.length) {
    const badge = `Error not within ${formatNumber(100 * estimate.tolerance)}%`;
    const title = `Estimated error: ${estimate.gist}`;
    found.push({ kind: estimate.is_binding ? "failure" : "warning", badge, title, lines: [sentence(estimate.advice)] });
  }
  const faults = variables.flatMap(({ name, times, values }) => {
    const index = values.findIndex((value) => !Number.isFinite(value));
    return index < 0 ? [] : [{ name, time: times[index], value: values[index] }];
  });
  const lines = faults.sort((a, b) => a.time - b.time).map(({ name, time, value }) =>
    `${name} first becomes ${formatNumber(value)} at t = ${formatTime(time)} s`);
  if (lines.length) {
    const title = `NaN or infinity in ${lines.length} of ${plural(variables.length, "variable")}`;
    found.push({ kind: "warning", badge: "Not finite", title, lines });
  }
  const late = nodes.flatMap(({ name, real_time: realTime }) => (realTime?.missed_deadlines ? [{ name, ...realTime }] : []))
    .sort((a, b) => b.missed_deadlines - a.missed_deadlines);
  if (late.length) {
    const kind = late[0].missed_deadlines > late[0].steps / 10 ? "failure" : "warning";
    const missed = late.map((node) => `${node.name} missed ${missedText(node)}`);
    found.push({ kind, badge: `Missed ${missedText(late[0])}`, title: "The run did not keep to the clock", lines: missed });
  }
  return found;
}

/** @param {Run} run */
function repeatCard({ command, version, models }) {
  const files = groupBy(models.filter(({ fmu, sha256 }) => fmu || sha256), ({ fmu, sha256 }) => `${sha256} ${fmu}`);
  /** @param {Model[]} group */
  const users = (group) => group.slice(0, 4).map(({ name }) => name).join(", ") +
    (group.length > 4 ? ` and ${formatCount(group.length - 4)} more` : "");
  return (command || version || files.size > 0) && html("div", { class: "card" },
    (command || version) && html("div", { class: "command" },
      command && html("pre", {}, command), version && note(version)),
    files.size > 0 && table([...files.values()], [
      { title: "FMU", value: ([model]) => model.fmu },
      { title: "Used by", value: users },
      { title: "Exported by", value: ([model]) => model.tool },
      { title: "SHA-256", value: ([model]) => model.sha256, show: (hash) => html("code", {}, hash) },
    ]));
}

function showReport() {
  const { array, unpack, ...read } = readData();
  const data = /** @type {ReportData} */ (read.data);
  const { run, span } = data;
  const { outcome, estimate, comparison, messages } = run;
  const references = data.compared.flatMap((curves) => (curves ? [unpack(curves[1]).times, [curves[1].end]] : []));
  const timeline = new Timeline(extent([span ?? [], ...references]), array(data.row_times));
  timeline.zoomWithKeys(document);
  const variables = data.variables.map((variable) => new Series(variable, unpack(variable), span?.[1] ?? 0));
  assignColors(variables, run.models.map(({ name }) => name));
  const nodeColor = nodeColors(run.models);
  const paces = data.paces.map(({ node, lag, step_size: step }) =>
    ({ node, color: nodeColor(node), lag: unpack(lag), step_size: unpack(step) }));
  const found = troubles(run, variables);
  const warnings = [...run.warnings, ...data.warnings];
  const hasValues = data.rows > 0 && variables.length > 0;
  /** @type {(id: string, title: string, ...parts: (HTMLElement | false | null | "")[]) => HTMLElement | false} */
  const ifAny = (id, title, ...parts) => parts.some(Boolean) && section(id, title, parts);
  showPage({
    title: data.title,
    badges: [
      // A run in trouble has come to its end, but is not to look like a success.
      outcome && badge(found.length && outcome.kind !== "failed" ? "plain" : outcome.kind, outcomeText(outcome)),
      comparison?.agrees && badge("done", "Agrees with the reference"),
      found.map((trouble) => badge(trouble.kind === "failure" ? "failed" : "warning", trouble.badge)),
    ],
    facts: [
      ...run.facts,
      ...(estimate ? [["Estimated error", estimate.gist]] : []),
      ...(span ? [["Recorded", `${span.map(formatTime).join(" to ")} s`]] : []),
      ["Rows", formatCount(data.rows)],
      ["Variables", formatCount(variables.length)],
    ],
    alerts: [
      outcome?.kind === "failed" && notice("failure", "The run failed", html("pre", {}, outcome.detail)),
      found.map(({ kind, title, lines }) => notice(kind, title, shortList(lines))),
      warnings.length > 0 && notice("warning", plural(warnings.length, "warning"), shortList(warnings)),
      messages.length > 0 && html("div", { class: "alert" }, html("details", { open: messages.length <= 5 },
        html("summary", {}, "Messages of the FMUs"), html("pre", {}, messages.join("\n")))),
    ],
    sections: [
      comparison && ifAny("comparison", "Comparison", ...comparisonCards(timeline, comparison, data.compared, unpack)),
      ifAny("results", "Results",
        hasValues ? resultsExplorer(timeline, variables).element : html("p", { class: "card empty" }, "No values were recorded."),
        variables.some(({ points }) => points.thinned) && note(THINNED_NOTE)),
      ifAny("replay", "Replay", hasValues && replayCard(timeline, variables, run.bodies, data.height_map)),
      ifAny("error", "Estimated error", estimate && estimateCard(estimate)),
      ifAny("coupling", "Coupling", run.coupling &&
        couplingCard(timeline, run.coupling.effort, data.coupling.map(([title, packed]) => [title, unpack(packed)]))),
      ifAny("system", "System", systemCard(run.models, run.connections)),
      ifAny("timing", "Timing", loadCard(run.models, run.nodes), realTimeCard(timeline, run.nodes, paces)),
      ifAny("repeat", "Repeat this run", repeatCard(run)),
    ],
  });
}

showReport();
