// The plots of one run.

import { groupBy, PALETTE_SIZE, paletteColor } from "./dom.js";
import { withUnit } from "./numbers.js";
import { explorer } from "./picker.js";
import { Plot } from "./plot.js";

/** @import { Series } from "./series.js" */
/** @import { Timeline } from "./timeline.js" */

const FIRST_PLOTS = 4;

/** @param {Series} series */
const shortName = ({ name }) => name.slice(name.lastIndexOf(".") + 1);

/**
 * Variables share a plot if they share a unit or, without one, a name within their models.
 * @param {Series[]} variables
 */
function plotGroups(variables) {
  return [...groupBy(variables, (series) => {
    if (series.kind === "text") return series;
    return series.unit ? `unit ${series.unit}` : `name ${shortName(series).replace(/\[.*\]$/, "")}`;
  }).values()];
}

/** @param {Series[]} group */
function plotTitle(group) {
  const names = group.length === 1 ? [group[0].name] : [...new Set(group.map(shortName))];
  return withUnit(names.slice(0, 4).join(", ") + (names.length > 4 ? ", …" : ""), group[0].unit);
}

/**
 * Gives each series its colour for good: its model's, unless another in its plot has that.
 * @param {Series[]} variables
 * @param {string[]} models
 */
export function assignColors(variables, models) {
  const slots = new Map(models.map((name, index) => [name, index % PALETTE_SIZE]));
  for (const group of plotGroups(variables)) {
    const uses = Array(PALETTE_SIZE).fill(0);
    /** @type {(series: Series, slot: number) => void} */
    const give = (series, slot) => {
      series.color = paletteColor(slot);
      uses[slot]++;
    };
    const rest = group.filter((series) => {
      const slot = slots.get(series.name.split(".")[0]);
      if (slot === undefined || uses[slot]) return true;
      give(series, slot);
      return false;
    });
    for (const series of rest) give(series, uses.indexOf(Math.min(...uses)));
  }
}

/**
 * The list of variables and their plots, each of which keeps its place.
 * @param {Timeline} timeline
 * @param {Series[]} variables
 * @param {object} [options]
 * @param {Series[]} [options.initial] What is ticked at first, if not the variables of the first plots.
 * @param {(series: Series[]) => Series[]} [options.lines] What to draw for the variables of one plot.
 * @param {(chosen: Series[]) => void} [options.onchoose]
 * @param {AbortSignal} [options.signal] Retires it all.
 */
export function resultsExplorer(timeline, variables, { initial = [], lines = (series) => series, onchoose, signal } = {}) {
  const groups = plotGroups(variables);
  return explorer(timeline, variables, {
    initial: initial.length ? initial : groups.slice(0, FIRST_PLOTS).flatMap((group) => group.slice(0, PALETTE_SIZE)),
    mostAtOnce: 100,
    signal,
    makePlots(chosen, signal) {
      onchoose?.(chosen);
      const ticked = new Set(chosen);
      return groups.map((group) => group.filter((series) => ticked.has(series)))
        .filter((series) => series.length)
        .map((series) => new Plot(timeline, { title: plotTitle(series), series: lines(series), signal }));
    },
  });
}
