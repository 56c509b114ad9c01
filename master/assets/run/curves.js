// The plots and the replay of the latest run, which keep their choices from one run to the next.

import { html } from "../../../report/assets/dom.js";
import { replayCard } from "../../../report/assets/replay.js";
import { resultsExplorer } from "../../../report/assets/results.js";
import { runs } from "./runs.js";

/** @import { Series } from "../../../report/assets/series.js" */

/**
 * Calls `make` when what `describe` gives has changed, with a signal that fires before the next call.
 * @param {() => unknown} describe
 * @param {(signal: AbortSignal) => void} make
 */
function remakeWith(describe, make) {
  let [made, retired] = ["", new AbortController()];
  runs.addEventListener("setup", () => {
    const description = JSON.stringify(describe());
    if (description === made) return;
    retired.abort();
    [made, retired] = [description, new AbortController()];
    make(retired.signal);
  });
}

/** @param {HTMLInputElement} overlay Whether the run before is drawn too. */
export function curveViews(overlay) {
  const plots = html("div", { class: "run-plots" });
  const replay = html("div", { class: "run-replay", hidden: true });
  /** @type {string[]} */
  let chosen = [];
  let hasOverlay = false;
  let refresh = () => {};

  function ask() {
    const positions = (runs.setup?.bodies ?? []).flatMap(({ x, y, z }) => [x, y, z].flatMap((name) => name ?? []));
    runs.show([...chosen, ...positions], hasOverlay);
  }
  /** @param {Series[]} group */
  const before = (group) => group.flatMap(({ name, kind }) => (hasOverlay && kind !== "text" && runs.previous.get(name)) || []);
  function followOverlay() {
    const isWanted = overlay.checked && Boolean(runs.status?.has_previous);
    if (isWanted === hasOverlay) return;
    hasOverlay = isWanted;
    refresh();
  }

  remakeWith(() => runs.setup?.columns, (signal) => {
    const explorer = resultsExplorer(runs.timeline, [...runs.variables.values()], {
      initial: chosen.flatMap((name) => runs.variables.get(name) ?? []),
      lines: (group) => [...group, ...before(group)],
      onchoose(series) {
        chosen = series.map(({ name }) => name);
        ask();
      },
      signal,
    });
    refresh = explorer.refresh;
    plots.replaceChildren(explorer.element);
  });
  remakeWith(() => [runs.setup?.columns, runs.setup?.bodies, runs.setup?.height_map], (signal) => {
    const card = runs.setup && replayCard(runs.timeline, [...runs.variables.values()], runs.setup.bodies, runs.setup.height_map, signal);
    replay.replaceChildren(card ?? "");
    replay.hidden = !card;
    ask();
  });
  overlay.addEventListener("change", followOverlay);
  for (const topic of ["setup", "status"]) runs.addEventListener(topic, followOverlay);
  return { plots, replay };
}
