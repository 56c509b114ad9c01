// Steps through the last run's trace, and lights up each transition and the phase that it leads to.

import { html } from "../../../report/assets/dom.js";
import { formatCount } from "../../../report/assets/numbers.js";
import { runs } from "../run/runs.js";
import { call } from "../shell/api.js";
import { partsTo } from "./drawing.js";
import { iconButton } from "./fields.js";

/** @import { Path } from "../shell/data.js" */
/** @import { Mark } from "../shell/editor.js" */
/** @import { Drawing } from "./drawing.js" */
/** @import { Sheet } from "./sheet.js" */

/** @typedef {{ run: number, lines: { text: string }[], isCut: boolean, model?: string }} Log `model` is its name in a system. */
/** @typedef {{ time: string, instance: string, id: string, events: string }} Step */

const FORWARD = "M6 3l5 5-5 5";

/** @type {(line: { text: string }) => Step[]} */
function parse({ text }) {
  const [, time, instance, id, events] = /^trace (\S+) (\S+) (\S+) ?(.*)$/.exec(text) ?? [];
  return id ? [{ time, instance, id, events }] : [];
}

/**
 * A step that names a phase is an input which that phase dropped.
 * @type {(drawing: Drawing, step: Step) => { marks: Mark[], change: string }}
 */
function meaningOf(drawing, { id, instance }) {
  const model = drawing.models.find((it) => id.startsWith(`${it.id}.`));
  if (model?.kind !== "atomic") return { marks: [], change: "" };
  const transition = model.transitions.find((it) => it.id === id);
  const phase = model.phases.find((it) => (transition ? it.name === (transition.to || transition.from) : it.id === id));
  const lit = [...partsTo(drawing, instance), transition, phase].filter((it) => it !== undefined);
  return {
    marks: lit.map(({ path }) => ({ path, kind: "active" })),
    change: transition?.to ? `${transition.from} → ${transition.to}` : `in ${phase?.name}`,
  };
}

/** @param {Drawing} drawing Trace IDs mean the same for as long as this does. */
const outline = (drawing) => JSON.stringify(drawing.models.map((model) =>
  [model.name, model.kind === "atomic" ? [model.phases.map((it) => it.name), model.transitions.map((it) => [it.id, it.from, it.to, it.notation])] : model.parts.map((it) => it.notation)]));

export class Trace {
  #slider = html("input", { type: "range", min: 0, value: 0, "aria-label": "Step of the trace", oninput: () => this.#go(this.#slider.valueAsNumber) });
  #instances = html("select", { "aria-label": "Instance to trace", onchange: () => this.#filter() });
  #follows = html("input", { type: "checkbox", checked: true, onchange: () => this.#go(this.#index) });
  #following = html("label", { title: "Enter the model that makes each step" }, this.#follows, "Follow");
  #title = html("b");
  #count = html("span", { class: "count" });
  #line = html("output", { "aria-label": "Transition" });
  element = html("section", { class: "devs-trace", "aria-label": "Trace", hidden: true },
    html("div", {}, this.#title,
      iconButton("Previous step (,)", "back", () => this.#go(this.#index - 1)),
      iconButton("Next step (.)", FORWARD, () => this.#go(this.#index + 1)),
      this.#slider, this.#count, this.#instances,
      this.#following),
    this.#line);
  /** @type {Log} */
  #log = { run: 0, lines: [], isCut: false };
  /** @type {Step[]} */
  #all = [];
  /** @type {Step[]} Those of the chosen instance. */
  #steps = [];
  #index = -1;
  /** That of the models when they were run. */
  #outline = "";
  #isPointing = false;
  #sheet;
  #reveal;

  /**
   * @param {Sheet} sheet
   * @param {(path: Path) => unknown} reveal Brings an item of the diagram into view.
   */
  constructor(sheet, reveal) {
    this.#sheet = sheet;
    this.#reveal = reveal;
    const { editor } = sheet;
    runs.addEventListener("trace", () => this.#load({ run: runs.status?.run ?? 0, lines: runs.trace, isCut: runs.isTraceCut }));
    runs.timeline.addEventListener("cursor", () => this.#followCursor());
    editor.attempt(() => this.#loadFromSystem());
    editor.on("state", () => this.#all.length && this.#show());
    const isEnabled = () => this.#steps.length > 0;
    editor.command({ label: "Next step of the trace", keys: ["."], isEnabled, run: () => this.#go(this.#index + 1) });
    editor.command({ label: "Previous step of the trace", keys: [","], isEnabled, run: () => this.#go(this.#index - 1) });
  }

  get #isStale() {
    return this.#outline !== outline(this.#sheet.drawing);
  }

  /** Until this file is run by itself, its trace is that of the system that it was opened from. */
  async #loadFromSystem() {
    const { system, model } = this.#sheet.origin;
    const known = { run: 0, has_setup: false, messages: 0, trace: 0 };
    /** @type {{ run: number, trace: typeof runs.trace, is_trace_cut: boolean } | null} */
    const status = system && await call(`run/status?${new URLSearchParams({ file: system })}`, known);
    if (!status || status.run < this.#log.run) return;
    this.#load({ run: status.run, lines: status.trace.filter((line) => line.model === model), isCut: status.is_trace_cut, model });
  }

  /** @param {Log} log */
  #load(log) {
    const { drawing, editor } = this.#sheet;
    if (log.run < this.#log.run) return;
    if (log.run > this.#log.run) {
      // The page may be loaded anew after an edit. A system runs the file as it was saved.
      const key = `${location.pathname} ${editor.state.file} ${log.run}`;
      this.#outline = sessionStorage.getItem(key) ?? (log.model && !editor.state.isSaved ? "" : outline(drawing));
      sessionStorage.setItem(key, this.#outline);
      this.#index = -1;
    }
    [this.#log, this.#all] = [log, log.lines.flatMap(parse)];
    this.#title.textContent = log.model ? `Trace of ${log.model}` : "Trace";
    const names = [...new Set(this.#all.map((step) => step.instance))].sort();
    const chosen = this.#instances.value;
    this.#instances.replaceChildren(html("option", { value: "" }, "All instances"), ...names.map((name) => html("option", { selected: name === chosen }, name)));
    this.#instances.hidden = this.#following.hidden = drawing.models[drawing.top]?.kind !== "coupled";
    this.element.hidden = !this.#all.length;
    this.#filter();
  }

  #filter() {
    const [instance, current] = [this.#instances.value, this.#steps[this.#index]];
    this.#steps = this.#all.filter((step) => !instance || step.instance === instance);
    const isKept = current && this.#steps[this.#index]?.time === current.time;
    if (!isKept) this.#index = current ? this.#lastUntil(Number(current.time)) : -1;
    this.#show();
  }

  /** @param {number} time */
  #lastUntil(time) {
    const after = this.#steps.findIndex((step) => Number(step.time) > time);
    return (after < 0 ? this.#steps.length : after) - 1;
  }

  #followCursor() {
    const { cursor } = runs.timeline;
    const isPastTheCut = this.#log.isCut && Number(cursor) > Number(this.#all.at(-1)?.time);
    if (cursor === null || this.#isPointing || !this.#steps.length || this.#log.model) return;
    this.#index = isPastTheCut ? -1 : this.#lastUntil(cursor);
    this.#show();
  }

  /** @param {number} index */
  #go(index) {
    this.#index = Math.max(0, Math.min(index, this.#steps.length - 1));
    const [step, { drawing }] = [this.#steps[this.#index], this.#sheet];
    if (!step || this.#isStale) return;
    if (this.#follows.checked) this.#sheet.go([drawing.models[drawing.top].name, ...partsTo(drawing, step.instance).map((part) => part.model)]);
    this.#show();
    for (const { path } of meaningOf(drawing, step).marks) this.#reveal(path);
    if (this.#log.model) return;
    // The plots show the first row that the step has had its effect on.
    const { timeline } = runs;
    this.#isPointing = true;
    timeline.point(Array.prototype.find.call(timeline.rows, (/** @type {number} */ time) => time >= Number(step.time)) ?? null);
    this.#isPointing = false;
  }

  #show() {
    const isStale = this.#isStale;
    const step = isStale ? undefined : this.#steps[this.#index];
    const { marks, change } = step ? meaningOf(this.#sheet.drawing, step) : { marks: [], change: "" };
    Object.assign(this.#slider, { max: this.#steps.length - 1, value: this.#index, disabled: isStale });
    this.#count.textContent = `${step ? `${formatCount(this.#index + 1)} of ` : ""}${this.#log.isCut ? "the first " : ""}${formatCount(this.#steps.length)}${step ? "" : " steps"}`;
    this.#line.replaceChildren(...step
      ? [html("b", {}, `t = ${step.time} s`), html("span", {}, step.instance), html("span", { class: "id" }, step.id), html("span", {}, change), html("code", {}, step.events)]
      : [html("span", { class: "hint" }, isStale ? "The model has changed since this run. Run it again to see its trace." : "Step with the slider, or with the comma and full stop keys.")]);
    this.#sheet.editor.mark("trace", marks);
  }
}
