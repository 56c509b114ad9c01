// The page of a sweep: every case on one plot for each variable, their figures, and a table of them.

import { badge, choice, groupBy, html, note, PALETTE_SIZE, paletteColor, searchBox, swatch } from "./dom.js";
import { asNumber, caseFilter } from "./filter.js";
import { extent, formatCount, formatNumber, plural, rampColor, withUnit } from "./numbers.js";
import { notice, outcomeText, readData, section, shortList, showPage } from "./page.js";
import { explorer, THINNED_NOTE } from "./picker.js";
import { Plot } from "./plot.js";
import { Scatter } from "./scatter.js";
import { Series } from "./series.js";
import { Table } from "./table.js";
import { Timeline } from "./timeline.js";

/** @import { Outcome, Packed } from "./page.js" */
/** @import { Column } from "./series.js" */
/** @import { TableColumn } from "./table.js" */
/**
 * @typedef {object} PackedCase
 * @property {string} label
 * @property {[string, string][]} parameters
 * @property {Outcome} status
 * @property {string | null} warning
 * @property {number[] | null} span
 * @property {number} row_times
 * @property {number} figures Those of `FIGURES` for the first variable, then for the next.
 * @property {(Packed | null)[]} series
 */
/** @typedef {{ title: string, variables: Column[], variables_left_out: number, cases: PackedCase[] }} SweepData */
/** @typedef {ReturnType<typeof readCases>[number]} Case */
/** @typedef {{ name: string, numeric: boolean, values: string[] }} Parameter */

const FIGURES = ["Final", "Minimum", "Maximum", "Mean", "RMS"];

/** @param {ReturnType<typeof readData>} page */
function readCases({ data, array, unpack }) {
  const { cases, variables } = /** @type {SweepData} */ (data);
  return cases.map((entry) => {
    const { label, status, warning, span } = entry;
    const settings = entry.parameters.filter(([, value]) => value).map(([name, value]) => `${name}=${value}`).join(" ");
    const name = `${label}  ${settings}`;
    const series = entry.series.map((packed, index) => packed && span &&
      Object.assign(new Series({ ...variables[index], name }, unpack(packed), span[1]), { rows: () => array(entry.row_times) }));
    /** @type {(variable: number, figure: number) => number | undefined} */
    const figure = (variable, at) => (series[variable] ? array(entry.figures)[variable * FIGURES.length + at] : undefined);
    const kind = warning && status.kind !== "failed" ? "warning" : status.kind;
    const verdict = kind === "warning" ? "In doubt" : outcomeText(status);
    const text = `${name} ${verdict} ${warning ?? ""}`;
    return { ...entry, name, parameters: new Map(entry.parameters), series, figure, verdict, kind, text, color: paletteColor(0) };
  });
}

/**
 * A parameter's distinct values in order, and whether they are all numbers.
 * @param {string} name
 * @param {Case[]} cases
 * @returns {Parameter}
 */
function readParameter(name, cases) {
  const values = [...new Set(cases.map((one) => one.parameters.get(name) ?? ""))].filter(Boolean);
  const numeric = values.every((value) => Number.isFinite(asNumber(value)));
  return { name, numeric, values: numeric ? values.sort((a, b) => Number(a) - Number(b)) : values };
}

/**
 * Colours the cases by the rank of their value, so that a logarithmic grid spreads evenly too.
 * Returns the key to the colours.
 * @param {Parameter} parameter
 * @param {Case[]} cases
 */
function colorBy({ name, numeric, values }, cases) {
  const ramp = numeric || values.length > PALETTE_SIZE;
  const colors = new Map(values.map((value, rank) =>
    [value, ramp ? rampColor(rank / (values.length - 1)) : paletteColor(rank)]));
  for (const one of cases) {
    one.color = colors.get(one.parameters.get(name) ?? "") ?? "var(--muted)";
    for (const series of one.series) if (series) series.color = one.color;
  }
  if (values.length <= PALETTE_SIZE) {
    return [...colors].map(([value, color]) => html("span", { class: "entry" }, swatch(color), value));
  }
  const background = `linear-gradient(to right, ${[0, 0.25, 0.5, 0.75, 1].map((share) => rampColor(share))})`;
  return [values[0], html("i", { class: "ramp", style: { background } }), values[values.length - 1]];
}

/**
 * @param {Parameter[]} parameters
 * @param {number} variable The one whose figures are shown.
 * @returns {TableColumn<Case>[]}
 */
function caseColumns(parameters, variable) {
  /** @type {TableColumn<Case>[]} */
  const given = parameters.map(({ name, numeric }) => ({ title: name, numeric, value: (one) => one.parameters.get(name) || null }));
  /** @type {TableColumn<Case>[]} */
  const figures = FIGURES.map((title, at) =>
    ({ title, numeric: true, value: (one) => one.figure(variable, at), show: (value) => formatNumber(value, 7) }));
  return [
    { title: "Case", value: (one) => one.label, show: (label, one) => html("span", { class: "entry" }, swatch(one.color), label) },
    ...given,
    ...figures,
    {
      title: "Status",
      value: (one) => one.verdict,
      show: (text, { kind, status, warning }) =>
        [badge(kind, text), [kind === "failed" && status.detail, warning].map((detail) => detail && html("pre", {}, detail))],
    },
  ];
}

/** @param {Case[]} cases */
function caseAlerts(cases) {
  const failed = cases.filter(({ kind }) => kind === "failed").map(({ name, status }) => `${name}: ${status.detail}`);
  const warned = cases.filter(({ kind }) => kind === "warning").map(({ name, warning }) => `${name}: ${warning}`);
  const all = plural(cases.length, "case");
  return [
    failed.length > 0 && notice("failure", `${formatCount(failed.length)} of ${all} failed`, shortList(failed)),
    warned.length > 0 && notice("warning", `The result is in doubt in ${formatCount(warned.length)} of ${all}`, shortList(warned)),
  ];
}

function showSweep() {
  const page = readData();
  const { title, variables, variables_left_out: leftOut } = /** @type {SweepData} */ (page.data);
  const cases = readCases(page);
  const names = [...new Set(cases.flatMap((one) => [...one.parameters.keys()]))];
  const parameters = names.map((name) => readParameter(name, cases));
  const timeline = new Timeline(extent(cases.map(({ span }) => span ?? [])));
  timeline.zoomWithKeys(document);
  const filter = searchBox("Filter cases", update);
  filter.title = "Such as: e = 0.9, g > 5, failed";
  const colored = choice("Colour by", names, update);
  const figure = choice("Figure", FIGURES, showFigures);
  const variable = choice("Variable", variables.map(({ name, unit }) => withUnit(name, unit)), showFigures);
  const against = choice("Against", names, showFigures);
  const key = html("div", { class: "legend" });
  const count = html("span", { class: "hint" });
  const nothing = html("p", { class: "empty" }, "No case matches.");
  const scatter = new Scatter(highlight);
  const listing = new Table((/** @type {Case} */ one) => ({
    onpointerenter: () => highlight(one),
    onpointerleave: (/** @type {PointerEvent} */ event) => event.pointerType === "mouse" && highlight(),
  }));
  const owners = new Map(cases.flatMap((one) => one.series.map((series) => [/** @type {Series | undefined} */ (series), one])));
  let shown = cases;
  /** @type {{ plot: Plot, index: number }[]} */
  let plots = [];

  /** @param {Case} [one] */
  function highlight(one) {
    for (const { plot, index } of plots) plot.highlight(one?.series[index] ?? undefined);
    scatter.highlight(one);
  }
  function showFigures() {
    const { name, numeric, values } = parameters[against.selectedIndex] ?? readParameter("", []);
    const ranks = new Map(values.map((value, rank) => [value, rank]));
    scatter.show(shown.map((one) => {
      const value = one.parameters.get(name) ?? "";
      const y = one.figure(variable.selectedIndex, figure.selectedIndex) ?? NaN;
      const x = numeric ? asNumber(value) : (ranks.get(value) ?? NaN);
      return { x, y, color: one.color, owner: one, label: `${one.name}: ${formatNumber(y, 7)}` };
    }), numeric ? undefined : values);
    listing.show(shown, caseColumns(parameters, variable.selectedIndex));
    nothing.hidden = shown.length > 0;
  }
  function update() {
    shown = cases.filter(caseFilter(filter.value, names));
    if (names.length) key.replaceChildren(...colorBy(parameters[colored.selectedIndex], cases));
    count.textContent = `${formatCount(shown.length)} of ${plural(cases.length, "case")}`;
    showFigures();
    overlay.refresh();
  }

  const overlay = explorer(timeline, variables, {
    initial: variables.slice(0, 2),
    mostAtOnce: 8,
    makePlots(chosen, signal) {
      plots = chosen.map((column) => {
        const index = variables.indexOf(column);
        const series = shown.flatMap((one) => one.series[index] ?? []);
        const title = withUnit(column.name, column.unit);
        return { index, plot: new Plot(timeline, { title, series, onpick: (line) => highlight(line && owners.get(line)), signal }) };
      });
      return plots.map(({ plot }) => plot);
    },
  });
  update();
  const kinds = [...groupBy(cases, ({ kind }) => kind)];
  showPage({
    title,
    badges: kinds.map(([kind, group]) => badge(kind, `${formatCount(group.length)} ${group[0].verdict.split(":")[0].toLowerCase()}`)),
    facts: [["Cases", formatCount(cases.length)], ...parameters.map(({ name, values }) => [name, values.length > 4
      ? `${values[0]} to ${values.at(-1)} (${formatCount(values.length)} values)` : values.join(", ")])],
    alerts: caseAlerts(cases),
    sections: [
      section("results", "Results",
        html("div", { class: "filters" }, filter, count, names.length > 0 && html("label", {}, "Colour by ", colored), key),
        overlay.element,
        cases.some(({ series }) => series.some((line) => line?.points.thinned)) && note(THINNED_NOTE),
        leftOut > 0 && note(`This page has no room for ${plural(leftOut, "more variable")}, which the CSVs have.`)),
      section("cases", "Cases", html("div", { class: "card cases" },
        variables.length > 0 && names.length > 0 && [
          html("div", { class: "question" }, figure, "of", variable, "against", against),
          scatter.element,
        ],
        listing.element, nothing),
        note("The mean and the RMS are averages over time. They, the minimum and the maximum are taken from every row.")),
    ],
  });
}

showSweep();
