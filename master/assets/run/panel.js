// Run, pause and stop, and the panels that show how the run goes.

import { badge, html, note } from "../../../report/assets/dom.js";
import { formatTime, plural } from "../../../report/assets/numbers.js";
import { notice, shortList } from "../../../report/assets/page.js";
import { culprits } from "../devs/drawing.js";
import { addressOf } from "../shell/api.js";
import { curveViews } from "./curves.js";
import { addInputs } from "./inputs.js";
import { runs } from "./runs.js";

/** @import { Editor } from "../shell/editor.js" */

/** As `setup.rs` has them. @type {[string, string | { factor: number }][]} */
const PACES = [
  ["The file's pace", "file"], ["Full speed", "full"], ["0.1 × real time", { factor: 0.1 }], ["Real time", { factor: 1 }],
  ["10 × real time", { factor: 10 }], ["100 × real time", { factor: 100 }],
];

/** @returns {[kind: string, text: string]} */
function stage() {
  const { status, isStepping, messages } = runs;
  if (!status) return ["plain", ""];
  if (!status.outcome) return ["plain", status.is_paused ? "Paused" : isStepping ? "Running" : "Starting"];
  const { kind } = status.outcome;
  if (kind === "failed") return [kind, "Failed"];
  const warnings = messages.filter((it) => it.kind === "warning").length;
  const text = kind === "done" ? "Done" : "Stopped";
  return warnings ? ["warning", `${text}, ${plural(warnings, "warning")}`] : [kind === "done" ? kind : "plain", text];
}

/** @param {Editor} editor */
function addMessages(editor) {
  const list = html("div", { class: "run-messages" });
  const tab = editor.dock.add("Messages", list);
  const draw = () => {
    const lines = runs.messages.map(({ kind, text }) => html("pre", { class: kind }, text));
    list.replaceChildren(...lines.length ? lines : [note("What a run and its models have to say is shown here.")]);
    const printed = runs.messages.filter(({ kind }) => kind === "printed").length;
    tab.setBadge(printed ? String(printed) : "");
  };
  runs.addEventListener("messages", draw);
  draw();
}

/**
 * Marks the model that made the run fail, until the text changes or another run begins.
 * @param {Editor} editor
 */
function markFailures(editor) {
  let [marked, text] = [0, editor.state.text];
  runs.addEventListener("status", () => {
    const { run = 0, failed_model: model, outcome } = runs.status ?? {};
    const failed = model && outcome ? run : 0;
    if (failed === marked) return;
    [marked, text] = [failed, editor.state.text];
    const paths = !failed || !model ? [] : editor.state.kind === "devs" ? culprits(editor.state.view, outcome?.detail ?? "") : [["models", model]];
    editor.mark("run", paths.map((path) => ({ path, kind: "failed", text: outcome?.detail })));
  });
  editor.on("state", () => marked && editor.state.text !== text && editor.mark("run", []));
}

/** @param {Editor} editor */
export function addRunPanel(editor) {
  /** @param {string} title */
  const checkbox = (title) => html("input", { type: "checkbox", checked: true, title });
  const pace = html("select", { "aria-label": "Pace", title: "A file that does not ask for real time runs at full speed" },
    PACES.map(([text]) => html("option", {}, text)));
  const recorded = html("input", { type: "text", "aria-label": "Record", placeholder: "Record: the outputs", spellcheck: "false",
    title: "The variables to record, with commas between them. * stands for any text" });
  const [overlay, traces] = [checkbox("Draw the run before this one too"), checkbox("Log the transitions of DEVS models")];
  const overlayLabel = html("label", { hidden: true }, overlay, "Previous run");
  const traceLabel = html("label", { hidden: true }, traces, "Trace");
  const [progress, verdict, downloads, alerts] = ["run-progress", "", "run-downloads", "run-alerts"].map((name) => html("div", { class: name }));
  const { plots, replay } = curveViews(overlay);
  const empty = html("p", { class: "empty" }, "Press Run, or Ctrl+Enter. The model runs as it is drawn, saved or not.");
  const element = html("div", { class: "run", tabindex: -1 },
    html("div", { class: "run-bar" }, pace, recorded, traceLabel, overlayLabel, progress, verdict, downloads),
    alerts, empty,
    html("div", { class: "run-body" }, plots, replay));
  const tab = editor.dock.add("Run", element);
  runs.timeline.zoomWithKeys(element);
  addMessages(editor);
  addInputs(editor);
  markFailures(editor);

  async function start() {
    tab.show();
    await editor.settled();
    // A comma within brackets belongs to an element's name.
    const names = recorded.value.match(/(\[[^\]]*\]|[^,])+/g) ?? [];
    await runs.command("start", {
      pace: PACES[pace.selectedIndex][1], recorded: names.map((name) => name.trim()).filter(Boolean), traces: traces.checked,
    });
  }
  const pause = editor.command({
    label: "Pause or resume", caption: "Pause", icon: "pause", place: "top", keys: ["F6"],
    isEnabled: () => runs.isStepping, run: () => runs.command("pause", !runs.status?.is_paused),
  });
  editor.command({ label: "Stop", icon: "stop", place: "top", keys: ["Ctrl+."], isEnabled: () => runs.isActive, run: () => runs.command("stop") });
  editor.command({ label: "Run", icon: "run", place: "top", keys: ["Ctrl+Enter"], run: start })?.classList.add("main");
  editor.command({ label: "Show or hide the run", keys: ["r"], run: tab.toggle });

  /** What changes only a few times in a run. */
  function drawStage() {
    const { status, setup, messages } = runs;
    const [kind, text] = stage();
    const outcome = status?.outcome;
    const warnings = messages.filter((it) => it.kind === "warning").map((it) => it.text);
    /** @type {(label: string, file: string) => HTMLElement} */
    const link = (label, file) => html("a", { href: addressOf(`run/${file}`), download: file, title: `Download ${file}` }, label);
    element.dataset.run = String(status?.run);
    tab.setBadge(text.split(",")[0], kind);
    verdict.replaceChildren(text && badge(kind, text));
    downloads.replaceChildren(...outcome && status.rows ? [link("CSV", "result.csv"), link("Report", "report.html")] : [],
      outcome && status.has_commands ? link("Commands", "commands.csv") : "");
    alerts.replaceChildren(
      outcome?.kind === "failed" ? notice("failure", "The run failed", html("pre", {}, outcome.detail)) : "",
      warnings.length ? notice("warning", plural(warnings.length, "warning"), shortList(warnings)) : "");
    pause?.lastChild?.replaceWith(html("span", {}, status?.is_paused && !outcome ? "Resume" : "Pause"));
    [empty.hidden, overlayLabel.hidden, traceLabel.hidden] = [Boolean(status), !status?.has_previous, !setup?.can_trace];
    editor.commands.refresh();
  }
  let drawn = "";
  runs.addEventListener("status", () => {
    const { status, reached, rows, messages } = runs;
    const now = JSON.stringify([{ ...status, rows: Boolean(status?.rows) }, messages.filter((it) => it.kind === "warning").length]);
    if (drawn !== (drawn = now)) drawStage();
    const why = status?.outcome?.kind === "early" && !status.has_commands ? `: ${status.outcome.detail}` : "";
    progress.textContent = status && reached !== undefined ? `${plural(rows, "row")} up to t = ${formatTime(reached)} s${why}` : "";
  });
  runs.addEventListener("error", (event) => editor.fail(/** @type {ErrorEvent} */ (event).error));
  runs.update();
}
