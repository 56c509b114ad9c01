// The view of a DEVS file: one model's diagram with its table, and the commands that change it.

import { button, html } from "../../../report/assets/dom.js";
import { Canvas } from "../shell/canvas.js";
import { ask } from "../shell/dialog.js";
import { icon } from "../shell/icons.js";
import { addModel, addPart, addPhase, addPort, addTransition, addVariable, duplicate, goToModel, remove, rename } from "./actions.js";
import { askCoupling } from "./coupling.js";
import { beginDrag } from "./dragging.js";
import { listOf } from "./drawing.js";
import { figure } from "./figure.js";
import { addInspector } from "./inspector.js";
import { addLibrary } from "./library.js";
import { Sheet } from "./sheet.js";
import { Table } from "./table.js";
import { Trace } from "./trace.js";

/** @import { Command } from "../shell/commands.js" */
/** @import { Path } from "../shell/data.js" */
/** @import { Editor } from "../shell/editor.js" */
/** @import { Atomic, Coupled, Model } from "./drawing.js" */

const ICONS = {
  phase: "M5 4h6a3 3 0 0 1 3 3v2a3 3 0 0 1-3 3H5a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3z",
  part: "M2.5 3h11v10h-11zM2.5 6.5h11",
  input: "M1.5 8H9M6.5 5.5 9 8l-2.5 2.5M14 3h-3v10h3",
  output: "M2 3h3v10H2M7 8h7.5M12 5.5 14.5 8 12 10.5",
  variable: "M1.5 5l5 6M6.5 5l-5 6M9.5 6.5h5M9.5 9.5h5",
  signal: "M1.5 8C4 1 6 1 8 8s4 7 6.5 0",
  table: "M2 3h12v10H2zM2 6.5h12M2 9.8h12M6 3v10",
};
/** In a narrower window, the table would leave too little for the diagram. */
const ROOM_FOR_TABLE_PX = 1100;

/** @param {Sheet} sheet */
function addCommands(sheet) {
  const { editor } = sheet;
  /** @type {(kind: string, command: Omit<Command, "run">, run: (model: any) => unknown) => void} */
  const forModel = (kind, command, run) => {
    const isEnabled = () => sheet.model !== undefined && ["any", sheet.model.kind].includes(kind);
    const tool = editor.command({ place: "tools", ...command, isEnabled, run: () => run(sheet.model) });
    sheet.addEventListener("draw", () => tool?.toggleAttribute("hidden", !isEnabled()));
  };
  const selectedPhase = () => sheet.selected.find((it) => listOf(it) === "phases")?.name;
  forModel("atomic", { label: "Add a phase", caption: "Phase", icon: ICONS.phase, keys: ["p"] }, (/** @type {Atomic} */ model) => addPhase(sheet, model));
  forModel("atomic", { label: "Add a transition", caption: "Transition", icon: "connect", keys: ["c"] }, (/** @type {Atomic} */ model) => addTransition(sheet, model, selectedPhase()));
  forModel("coupled", { label: "Add a part", caption: "Part", icon: ICONS.part, keys: ["p"] }, (/** @type {Coupled} */ model) => addPart(sheet, model));
  forModel("coupled", { label: "Add a coupling", caption: "Coupling", icon: "connect", keys: ["c"] }, (/** @type {Coupled} */ model) => askCoupling(sheet, model));
  forModel("any", { label: "Add an input port", caption: "Input", icon: ICONS.input, keys: ["i"] }, (/** @type {Model} */ model) => addPort(sheet, model, "inputs"));
  forModel("any", { label: "Add an output port", caption: "Output", icon: ICONS.output, keys: ["o"] }, (/** @type {Model} */ model) => addPort(sheet, model, "outputs"));
  forModel("atomic", { label: "Add a variable", caption: "Variable", icon: ICONS.variable, keys: ["v"] }, (/** @type {Model} */ model) => addVariable(sheet, model));
  forModel("coupled", { label: "Add a signal", caption: "Signal", icon: ICONS.signal, keys: ["v"] }, (/** @type {Model} */ model) => addVariable(sheet, model));

  const removable = () => sheet.selected.filter((it) => listOf(it) !== "select");
  const only = () => (removable().length === 1 ? removable()[0] : undefined);
  const askRename = async () => {
    const { path, name } = only() ?? /** @type {Model} */ (sheet.model);
    const to = await ask(`New name of ${name}`, name);
    if (to && to !== name) await rename(sheet, path, to);
  };
  editor.command({ label: "New atomic model", keys: ["a"], run: () => addModel(sheet, "atomic") });
  editor.command({ label: "New coupled model", keys: ["n"], run: () => addModel(sheet, "coupled") });
  editor.command({ label: "Go to a model", keys: ["g"], isEnabled: () => sheet.drawing.models.length > 0, run: () => goToModel(sheet) });
  editor.command({ label: "Go to the enclosing model", keys: ["u"], isEnabled: () => sheet.trail.length > 1, run: () => sheet.leave() });
  editor.command({ label: "Rename", keys: ["F2"], isEnabled: () => typeof only()?.path.at(-1) === "string", run: askRename });
  editor.command({ label: "Duplicate", keys: ["Ctrl+D"], isEnabled: () => Boolean(only()), run: () => sheet.model && duplicate(sheet, sheet.model, sheet.selected[0].path) });
  // Selecting all of a diagram takes its title along, which is not meant to delete the model.
  const doomed = () => removable().filter((it) => it !== sheet.model || only());
  editor.command({ label: "Delete", keys: ["Delete", "Backspace"], isEnabled: () => doomed().length > 0, run: () => remove(sheet, doomed().map((it) => it.path)) });
}

/** @param {Sheet} sheet */
function breadcrumbs(sheet) {
  const { trail, origin: { system }, editor } = sheet;
  return [
    html("nav", { "aria-label": "Enclosing models" }, system && button(system, () => editor.open(system)), trail.map((name, depth) =>
      button(name, () => sheet.go(trail.slice(0, depth + 1)), { "aria-current": depth === trail.length - 1 && "page" }))),
    html("button", { type: "button", title: "Go to a model (G)", "aria-label": "Go to a model", onclick: () => goToModel(sheet) }, icon("down")),
    html("span", { class: "gap" }),
    html("button", { type: "button", title: "New atomic model (A)", onclick: () => addModel(sheet, "atomic") }, icon("add"), "Atomic model"),
    html("button", { type: "button", title: "New coupled model (N)", onclick: () => addModel(sheet, "coupled") }, icon("add"), "Coupled model"),
  ];
}

/** @param {Sheet} sheet */
const welcome = (sheet) => html("div", { class: "devs-welcome" },
  html("h2", {}, "Draw a DEVS model"),
  html("p", {}, "An atomic model has phases, and transitions between them. A coupled model connects the ports of other models."),
  html("div", { class: "buttons" },
    button("New atomic model", () => addModel(sheet, "atomic"), { class: "main" }),
    button("New coupled model", () => addModel(sheet, "coupled"))));

/** @param {Editor} editor */
export function showDevs(editor) {
  const sheet = new Sheet(editor);
  const focusForm = addInspector(sheet);
  const activate = () => {
    const { model, selected } = sheet;
    const part = model?.kind === "coupled" && model.parts.find((it) => it === selected[0]);
    if (part) sheet.enter(part.model);
    else focusForm();
  };
  /** @type {Canvas} */
  const canvas = new Canvas(editor, { onActivate: activate, onDrag: (grab) => beginDrag(sheet, canvas, grab) });
  const reveal = (/** @type {Path} */ at) => canvas.isFitted || canvas.bringIntoView(at);
  const table = new Table(sheet, activate);
  const [path, notice] = [html("div", { class: "devs-path" }), html("div", { class: "devs-notice" })];
  const diagram = html("div", { class: "devs-diagram" }, canvas.element, notice, editor.frame.places.tools, editor.frame.places.zoom);
  editor.stage.append(html("div", { class: "devs-view" }, path, html("div", { class: "devs-sheets" }, diagram, table.element), new Trace(sheet, reveal).element));
  addLibrary(sheet);
  addCommands(sheet);

  let wantsTable = innerWidth >= ROOM_FOR_TABLE_PX;
  const showTable = () => (table.element.hidden = !wantsTable || !table.element.hasChildNodes());
  editor.command({ label: "Show or hide the table", caption: "", icon: ICONS.table, place: "zoom", keys: ["b"], run: () => ((wantsTable = !wantsTable), showTable()) });

  let shown = { id: "", size: "" };
  sheet.addEventListener("draw", () => {
    const { model } = sheet;
    path.replaceChildren(...breadcrumbs(sheet));
    for (const bar of [path, editor.frame.places.tools, editor.frame.places.zoom]) bar.hidden = !model;
    notice.replaceChildren(model ? model.diagram.Err ?? "" : welcome(sheet));
    showTable();
    canvas.show(model && figure(model));
    const now = { id: model?.id ?? "", size: String(model?.diagram.Ok?.size) };
    if (now.id !== shown.id) table.element.scrollTo(0, 0);
    if (now.id !== shown.id || (now.size !== shown.size && canvas.isFitted)) canvas.fit();
    shown = now;
    editor.commands.refresh();
    if (document.activeElement === document.body) canvas.element.focus();
  });
  editor.on("reveal", reveal);
  canvas.element.addEventListener("dblclick", ({ target }) => {
    const { model } = sheet;
    const undeclared = target instanceof Element && target.closest(".undeclared")?.getAttribute("data-name");
    if (model?.kind === "atomic" && undeclared) addPhase(sheet, model, undeclared);
    else if (model && target instanceof Element && target.matches(".frame")) (model.kind === "atomic" ? addPhase(sheet, model) : addPart(sheet, model));
  });
}
