// The searchable list of variables, beside the plots of those that are ticked.

import { button, html, nameLabel, note, searchBox } from "./dom.js";
import { formatCount } from "./numbers.js";

/** @import { Plot } from "./plot.js" */
/** @import { Column } from "./series.js" */
/** @import { Timeline } from "./timeline.js" */

const MOST_LISTED = 200;

export const THINNED_NOTE = "Long curves are thinned: each slice of time keeps its first, last, lowest and " +
  "highest value, and any NaN or infinity. The CSV has every row.";

/**
 * Tells whether every word of `query` is in a text; `*` stands for any characters.
 * @param {string} query
 * @returns {(text: string) => boolean}
 */
export function matcher(query) {
  const words = query.toLowerCase().split(/\s+/).map((word) => word.split("*"));
  return (text) => {
    const lower = text.toLowerCase();
    return words.every((parts) => {
      let from = 0;
      return parts.every((part) => {
        const at = lower.indexOf(part, from);
        from = at + part.length;
        return at >= 0;
      });
    });
  };
}

/**
 * `makePlots` gets the chosen variables in the order of the list, and a signal that fires when its
 * plots are replaced. Returns the element, and `refresh` to have the plots made again.
 * @template {Column} Variable
 * @param {Timeline} timeline
 * @param {Variable[]} variables
 * @param {{ initial: Variable[], mostAtOnce: number, makePlots: (chosen: Variable[], signal: AbortSignal) => Plot[], signal?: AbortSignal }} options
 */
export function explorer(timeline, variables, { initial, mostAtOnce, makePlots, signal }) {
  const chosen = new Set(initial);
  const list = html("div", { class: "variables" });
  const plots = html("div", { class: "plots" });
  const search = searchBox("Search variables", showList);
  const count = html("span", { class: "hint" });
  const all = button("", () => choose([...chosen, ...matches().slice(0, mostAtOnce)]));
  let shown = new AbortController();

  function matches() {
    const match = matcher(search.value);
    return variables.filter(({ name, unit }) => match(`${name} ${unit ?? ""}`));
  }
  /** @param {Variable[]} some */
  function choose(some) {
    chosen.clear();
    for (const variable of some) chosen.add(variable);
    showList();
    refresh();
  }
  /** @param {Variable} variable */
  function row(variable) {
    const onchange = () => {
      if (!chosen.delete(variable)) chosen.add(variable);
      refresh();
    };
    return html("label", {},
      html("input", { type: "checkbox", checked: chosen.has(variable), onchange }),
      nameLabel(variable.name),
      html("span", { class: "unit" }, variable.unit ?? (variable.kind === "text" && "text")));
  }
  function showList() {
    const found = matches();
    const unlisted = found.length - MOST_LISTED;
    list.replaceChildren(...found.slice(0, MOST_LISTED).map(row));
    if (unlisted > 0) list.append(note(`Search to find the other ${formatCount(unlisted)}.`));
    if (!found.length) list.append(note("No variable matches."));
    count.textContent = `${formatCount(found.length)} of ${formatCount(variables.length)}`;
    const whole = found.length === variables.length ? "Plot all" : "Plot matches";
    all.textContent = found.length > mostAtOnce ? `Plot first ${mostAtOnce}` : whole;
    all.disabled = !found.length;
  }
  function refresh() {
    shown.abort();
    shown = new AbortController();
    const made = makePlots(variables.filter((variable) => chosen.has(variable)), shown.signal);
    plots.replaceChildren(...made.map((plot) => plot.element));
    if (!chosen.size) plots.append(html("p", { class: "empty" }, "Tick a variable to plot it."));
  }

  signal?.addEventListener("abort", () => shown.abort());
  showList();
  refresh();
  const actions = html("div", { class: "actions" }, count, all, button("Clear", () => choose([])));
  const element = html("div", { class: "card explorer" },
    html("aside", {}, html("div", { class: "picker" }, search, actions, list)),
    html("div", { class: "stage" }, timeline.toolbar(signal), plots));
  return { element, refresh };
}
