// The steps of a run that has varied or iterated them.

import { html, paletteColor } from "./dom.js";
import { Plot } from "./plot.js";
import { Series } from "./series.js";

/** @import { Points } from "./series.js" */
/** @import { Timeline } from "./timeline.js" */

/**
 * @param {Timeline} timeline
 * @param {string} effort
 * @param {[string, Points][]} plots
 */
export function couplingCard(timeline, effort, plots) {
  return html("div", { class: "card" },
    html("p", { class: "verdict" }, effort),
    html("div", { class: "plots" }, plots.map(([title, points], index) => {
      const line = new Series({ name: title, kind: "continuous" }, points, points.times.at(-1) ?? 0);
      return new Plot(timeline, { title, series: [Object.assign(line, { color: paletteColor(index) })] }).element;
    })));
}
