// The view of a system: its diagram, its form, and the commands that work on them.

import { button, html } from "../../../report/assets/dom.js";
import { call } from "../shell/api.js";
import { ARROWS, Canvas } from "../shell/canvas.js";
import { choose } from "../shell/dialog.js";
import { kindOf, onDrop, stemOf } from "../shell/files.js";
import { redraw } from "../shell/forms.js";
import { connectByName, connectFrom, connectMatching, dragWire, portAt } from "./connecting.js";
import { Diagram } from "./diagram.js";
import { SIDES, readGraph } from "./graph.js";
import { inspect } from "./inspector.js";
import { addUploads, canPaste, copy, deleteSelected, duplicate, fromFolder, keepMoved, layOut, paste, pickModel } from "./models.js";
import { GRID, snap } from "./placement.js";

/** @import { Drag, Grab, Point } from "../shell/canvas.js" */
/** @import { Editor } from "../shell/editor.js" */

/** @type {(diagram: Diagram, grab: Grab) => Drag | undefined} */
function drag(diagram, { path, target, point: start }) {
  const { block, port, side } = portAt(diagram, target) ?? {};
  if (path[0] !== "models" || !block) return undefined;
  if (port && side && !diagram.editor.state.isReadOnly) return dragWire(diagram, { block, port }, side);
  const moving = diagram.beginMove(diagram.selected.map((it) => it.name));
  /** @type {(point: Point) => Point} */
  const by = ([x, y]) => snap([x - start[0], y - start[1]]);
  return {
    move: (point) => moving.move(by(point)),
    end: (point) => (by(point).some(Boolean) ? keepMoved(diagram, moving.end(by(point))) : moving.end([0, 0])),
    cancel: () => moving.end([0, 0]),
  };
}

/**
 * A click on a port's pin, or on the row for those that are not drawn, asks for the other end.
 * @type {(diagram: Diagram, target: Element) => Promise<void>}
 */
async function click(diagram, target) {
  const { block, port, side } = portAt(diagram, target) ?? {};
  if (!block || !side || diagram.editor.state.isReadOnly) return;
  if (!port) await connectByName(diagram, [block], [side]);
  else if (target.matches(".pin")) await connectFrom(diagram, { block, port }, side);
}

/** @param {Diagram} diagram */
async function exportSsp(diagram) {
  const { editor, graph } = diagram;
  await editor.settled();
  /** @type {{ archive: string, notes: string[] }} */
  const { archive, notes } = await call("system/export", [...graph.blocks.keys()].map((name) => [name, diagram.boxOf(name)]));
  const download = `${stemOf(editor.state.file)}.ssp`;
  html("a", { href: `data:application/zip;base64,${archive}`, download }).click();
  editor.say(`Exported \`${download}\`.${notes.length ? ` SSP has no place for ${new Intl.ListFormat("en").format(notes)}.` : ""}`);
}

/** @param {Diagram} diagram */
async function find({ editor, graph, canvas }) {
  const path = await choose({
    title: "Find a model or a connection",
    items: [
      ...[...graph.blocks.values()].map(({ name, file, path }) => ({ label: name, aside: file, value: path })),
      ...graph.wires.map(({ data, path }) => ({ label: `${data.from} → ${data.to}`, value: path })),
    ],
  });
  if (path) editor.reveal(path);
  canvas.element.focus();
}

/** @param {Diagram} diagram */
function addCommands(diagram) {
  const { editor } = diagram;
  const all = () => [...diagram.graph.blocks.values()];
  const canEdit = () => !editor.state.isReadOnly && Boolean(editor.state.data);
  const hasModels = () => diagram.graph.blocks.size > 0 && Boolean(editor.state.data);
  const canCopy = () => canEdit() && diagram.selected.length > 0 && !getSelection()?.toString();
  const place = editor.state.isReadOnly ? undefined : "tools";
  editor.command({ label: "Add a model", icon: "add", place, keys: ["a"], isEnabled: canEdit, run: () => pickModel(diagram) });
  editor.command({ label: "Connect", icon: "connect", place, keys: ["c"], isEnabled: () => canEdit() && hasModels(), run: () => connectByName(diagram, diagram.selected.length ? diagram.selected : all(), [...SIDES].reverse()) });
  editor.command({ label: "Connect matching names", caption: "Match names", icon: "match", place, keys: ["m"], isEnabled: () => canEdit() && hasModels(), run: () => connectMatching(diagram) });
  editor.command({ label: "Lay out", icon: "layout", place: "tools", keys: ["l"], isEnabled: hasModels, run: () => layOut(diagram) });
  editor.command({ label: "Find", icon: "search", place: "tools", keys: ["/", "Ctrl+F"], isEnabled: hasModels, run: () => find(diagram) });
  editor.command({ label: "Duplicate", icon: "copy", caption: "", place, keys: ["Ctrl+D"], isEnabled: canCopy, run: () => duplicate(diagram) });
  editor.command({ label: "Delete", icon: "delete", caption: "", place, keys: ["Delete", "Backspace"], isEnabled: () => canEdit() && editor.selection.length > 0, run: () => deleteSelected(diagram) });
  editor.command({ label: "Copy", keys: ["Ctrl+C"], isEnabled: canCopy, run: () => copy(diagram) });
  editor.command({ label: "Cut", keys: ["Ctrl+X"], isEnabled: canCopy, run: () => (copy(diagram), deleteSelected(diagram)) });
  editor.command({ label: "Paste", keys: ["Ctrl+V"], isEnabled: () => canEdit() && canPaste(), run: () => paste(diagram) });
  editor.command({ label: "Export as SSP", caption: "Export SSP", icon: "export", place: "file", isEnabled: hasModels, run: () => exportSsp(diagram) });
  for (const [key, [x, y]] of Object.entries(ARROWS)) {
    const run = async () => {
      await editor.settled();
      keepMoved(diagram, diagram.beginMove(diagram.selected.map((it) => it.name)).end([2 * GRID * x, 2 * GRID * y]));
    };
    editor.command({ label: `Move ${key.slice("Arrow".length).toLowerCase()}`, keys: [`Ctrl+${key}`], isEnabled: () => diagram.selected.length > 0, run });
  }
}

/** @param {Editor} editor */
export function showSystem(editor) {
  const form = html("div", { class: "inspector" });
  const tab = editor.side.add("Properties", form);
  const toForm = () => {
    tab.show();
    form.querySelector("input")?.select();
  };
  const canvas = new Canvas(editor, {
    onClick: (target) => click(diagram, target),
    onDrag: (grab) => drag(diagram, grab),
    onActivate: () => (diagram.selected[0]?.data.devs ? editor.open(fromFolder(diagram, diagram.selected[0].file), { system: editor.state.file, model: diagram.selected[0].name }) : toForm()),
  });
  /** @type {Diagram} */
  const diagram = new Diagram(editor, canvas);
  const welcome = html("div", { class: "welcome", hidden: true },
    html("h2", {}, "Drop FMUs or DEVS models here"),
    html("p", {}, "Then drag from an output to an input to connect them."),
    button("Choose a model", () => editor.attempt(() => pickModel(diagram)), { class: "main" }));
  editor.stage.append(canvas.element, welcome);
  addCommands(diagram);
  editor.command({ label: "Edit the properties", keys: ["F2", "p"], run: toForm });
  onDrop(editor, (files, event) => addUploads(diagram, files, event.target instanceof Node && editor.stage.contains(event.target) ? canvas.toWorld(event) : undefined));

  let isFirst = true;
  editor.on("state", async () => {
    const { data, isReadOnly, kind, file } = editor.state;
    if (data) await diagram.show(await readGraph(editor.state));
    welcome.hidden = !data || isReadOnly || diagram.graph.blocks.size > 0;
    form.classList.toggle("read-only", isReadOnly);
    if (data) showForm();
    if (data && isFirst) canvas.fit();
    isFirst &&= !data;
    const convert = { label: "Make a TOML system of it", run: () => editor.attempt(async () => editor.open(await call("system/convert", {}))) };
    editor.frame.banner("imported", kind === "imported" && `This ${kindOf(file)} can be checked and run, and is never changed here.`, { kind: "note", actions: [convert] });
  });
  const showForm = () => {
    redraw(form, inspect(diagram));
    for (const input of form.querySelectorAll(".read-only .field :is(input, select)")) input.toggleAttribute("disabled", true);
  };
  editor.on("selection", () => {
    showForm();
    form.parentElement?.scrollTo(0, 0);
  });
  editor.on("reveal", (path) => {
    editor.select(path.length > 1 && path[0] !== "experiment" ? [path.slice(0, 2)] : []);
    canvas.bringIntoView(path);
    form.querySelector(".wrong")?.scrollIntoView({ block: "nearest" });
  });
  canvas.element.focus();
}
