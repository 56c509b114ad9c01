// Adding, renaming, copying, moving and deleting the models of a system.

import { html } from "../../../report/assets/dom.js";
import { call } from "../shell/api.js";
import { at, freeName, textOf } from "../shell/data.js";
import { choose } from "../shell/dialog.js";
import { askForFile, isDevs, isModel, kindOf, stemOf, upload } from "../shell/files.js";
import { newConnection, newModel, removeAll } from "./edits.js";
import { nameOf } from "./graph.js";
import { snap } from "./placement.js";

/** @import { Point } from "../shell/canvas.js" */
/** @import { Data, Edit } from "../shell/data.js" */
/** @import { Diagram } from "./diagram.js" */
/** @import { Block } from "./graph.js" */
/** @typedef {{ name: string, data: Data, corner?: Point }} NewModel Its file is named from the editor's folder. */
/** @typedef {{ models: NewModel[], wires: { data: Data, ends: [model: string, port: string][] }[] }} Clip */

const CLIPBOARD = "copied models";
const [GAP, USUAL_WIDTH, MOST_FITTED] = [80, 160, 12];

/** @param {string} file */
const isAbsolute = (file) => /^([/\\]|\w:)/.test(file);

/**
 * The path from the editor's folder of a file that the system names.
 * @type {(diagram: Diagram, file: string) => string}
 */
export const fromFolder = ({ editor }, file) => (isAbsolute(file) ? file : editor.state.file.replace(/[^/]*$/, "") + file.replaceAll("\\", "/"));

/** @type {(diagram: Diagram, file: string) => string} */
function fromSystem({ editor }, file) {
  const [folders, parts] = [editor.state.file.split("/").slice(0, -1), file.split("/")];
  while (folders.length && folders[0] === parts[0]) [folders, parts].forEach((it) => it.shift());
  return isAbsolute(file) ? file : "../".repeat(folders.length) + parts.join("/");
}

/** @type {(data: Data, change: (file: string) => string) => Data} */
function withFile(data, change) {
  const key = data.devs ? "devs" : "fmu";
  return { ...data, [key]: change(textOf(data[key])) };
}

/**
 * @param {Diagram} diagram
 * @param {Clip} clip
 */
async function add(diagram, { models, wires }) {
  const { editor, placement, canvas } = diagram;
  /** @type {Map<string, string>} */
  const names = new Map();
  const isAdded = await editor.edit(() => {
    const { data } = editor.state;
    const taken = new Set(diagram.graph.blocks.keys());
    /** @type {Map<string, Point>} */
    const corners = new Map();
    const edits = models.map((model) => {
      const name = freeName(model.name, taken);
      taken.add(name);
      names.set(model.name, name);
      placement.loose.delete(name);
      if (model.corner) [corners, placement.loose].forEach((it) => it.set(name, model.corner ?? [0, 0]));
      return newModel(data, name, withFile(model.data, (file) => fromSystem(diagram, file)));
    });
    const connections = wires.map((wire) => {
      const [from, to] = wire.ends.map(([model, port]) => `${names.get(model)}.${port}`);
      return newConnection({ ...wire.data, from, to });
    });
    return [...edits, ...connections, ...(data.layout ? placement.pin(data, corners) : [])];
  });
  if (!isAdded) return;
  editor.select([...names.values()].map((name) => ["models", name]));
  if (!models[0].corner && diagram.graph.blocks.size <= MOST_FITTED) canvas.fit();
  else canvas.bringIntoView(editor.selection[0]);
  canvas.element.focus();
}

/**
 * @param {Diagram} diagram
 * @param {string[]} files
 * @param {Point} [point]
 */
const addFiles = (diagram, files, point) => add(diagram, {
  wires: [],
  models: files.map((file, index) => ({
    name: stemOf(file).replace(/[^\p{L}\p{N}_-]+/gu, "_") || "model",
    data: { [isDevs(file) ? "devs" : "fmu"]: file },
    corner: point && !index ? snap(point) : undefined,
  })),
});

/**
 * Adds the models among the files. Another file is opened.
 * @param {Diagram} diagram
 * @param {File[]} files
 * @param {Point} [point]
 */
export async function addUploads(diagram, files, point) {
  const names = [];
  for (const file of files) names.push(await upload(file));
  const models = diagram.editor.state.isReadOnly ? [] : names.filter(isModel);
  await (models.length ? addFiles(diagram, models, point) : diagram.editor.open(names[0]));
}

/** @param {Diagram} diagram */
export async function pickModel(diagram) {
  /** @type {string[]} */
  const files = await call("files");
  const browse = async () => {
    const onchange = () => diagram.editor.attempt(() => addUploads(diagram, [...(input.files ?? [])]));
    const input = html("input", { type: "file", accept: ".fmu,.toml", multiple: true, onchange });
    input.click();
  };
  const create = async () => {
    const file = await askForFile(".devs.toml");
    if (file) await addFiles(diagram, [file]).then(() => diagram.editor.open(file));
  };
  const chosen = await choose({
    title: "Add a model",
    items: [
      ...files.filter(isModel).map((file) => ({ label: file, aside: kindOf(file), value: () => addFiles(diagram, [file]) })),
      { label: "Browse…", detail: "Copies a file from elsewhere into this folder", value: browse },
      { label: "New DEVS model…", value: create },
    ],
  });
  await chosen?.();
}

/**
 * The selected models, and the wires between them.
 * @type {(diagram: Diagram) => Clip}
 */
const clipOf = (diagram) => {
  const blocks = new Set(diagram.selected);
  return {
    models: [...blocks].map(({ name, data }) => ({ name, data: withFile(data, (file) => fromFolder(diagram, file)), corner: diagram.cornerOf(name) })),
    wires: diagram.graph.wires.flatMap(({ data, from, to }) =>
      (from && to && blocks.has(from.block) && blocks.has(to.block) ? [{ data, ends: [[from.block.name, from.port], [to.block.name, to.port]] }] : [])),
  };
};

/** @param {Diagram} diagram */
export const copy = (diagram) => localStorage.setItem(CLIPBOARD, JSON.stringify(clipOf(diagram)));

export const canPaste = () => localStorage.getItem(CLIPBOARD) !== null;

/**
 * Puts the models below those that are in their way.
 * @param {Diagram} diagram
 * @param {Clip} clip
 */
export function paste(diagram, clip = JSON.parse(localStorage.getItem(CLIPBOARD) ?? "")) {
  const corners = clip.models.map((it) => it.corner ?? [0, 0]);
  const [left, right] = [Math.min(...corners.map((it) => it[0])), Math.max(...corners.map((it) => it[0]))];
  const inTheWay = [...diagram.graph.blocks.keys()].map((name) => diagram.boxOf(name)).filter((box) => box[2] > left && box[0] < right + USUAL_WIDTH);
  const drop = inTheWay.length ? Math.max(...inTheWay.map((box) => box[3])) + GAP - Math.min(...corners.map((it) => it[1])) : 0;
  return add(diagram, { ...clip, models: clip.models.map((it, index) => ({ ...it, corner: snap([corners[index][0], corners[index][1] + drop]) })) });
}

/** @param {Diagram} diagram */
export const duplicate = (diagram) => paste(diagram, clipOf(diagram));

/**
 * Deletes what is selected, and the wires of the models among that.
 * @param {Diagram} diagram
 */
export function deleteSelected(diagram) {
  const { editor, selected } = diagram;
  const names = new Set(selected.map((it) => it.name));
  const chosen = new Set(editor.selection.filter(([table]) => table === "connections").map(([, index]) => index));
  editor.select([]);
  return editor.edit(() => {
    const wires = diagram.graph.wires.filter(({ index, from, to }) => chosen.has(index) || [from, to].some((end) => end && names.has(end.block.name)));
    const { data } = editor.state;
    return [...removeAll(data, "connections", wires.map((it) => it.index)), ...["models", "layout"].flatMap((table) => removeAll(data, table, [...names]))];
  });
}

/**
 * @param {Diagram} diagram
 * @param {Block} block
 * @param {string} to
 */
export async function rename(diagram, { name }, to) {
  const { editor, placement } = diagram;
  if (!diagram.graph.blocks.has(to)) placement.loose.set(to, diagram.cornerOf(name));
  await editor.edit(() => {
    /** @type {Edit[]} */
    const keys = ["models", "layout"].flatMap((table) => (at(editor.state.data, [table, name]) ? [{ op: "rename", path: [table, name], to }] : []));
    /** @type {Edit[]} */
    const ends = diagram.graph.wires.flatMap((wire) => /** @type {const} */ (["from", "to"]).flatMap((key) => {
      const end = wire[key];
      return end?.block.name === name ? [{ op: "set", path: [...wire.path, key], value: nameOf({ ...end, block: { ...end.block, name: to } }) }] : [];
    }));
    // The selection follows the model, so that its form keeps the focus.
    if (!diagram.graph.blocks.has(to)) editor.selection = editor.selection.map((path) => (path[0] === "models" && path[1] === name ? ["models", to] : path));
    return [...keys, ...ends];
  });
}

/**
 * Keeps blocks where they have been moved to.
 * @param {Diagram} diagram
 * @param {Map<string, Point>} corners
 */
export function keepMoved({ editor, placement }, corners) {
  if (editor.state.isReadOnly) corners.forEach((corner, name) => placement.loose.set(name, corner));
  else editor.edit(() => placement.pin(editor.state.data, corners));
}

/**
 * Lays the system out anew, and takes the user's own places out of the file.
 * @param {Diagram} diagram
 */
export async function layOut(diagram) {
  const { editor, placement, canvas } = diagram;
  await editor.settled();
  await placement.layOut(diagram.graph);
  await (editor.state.data.layout ? editor.edit([{ op: "remove", path: ["layout"] }]) : diagram.show(diagram.graph));
  canvas.fit();
}
