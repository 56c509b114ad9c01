// Opening, saving and undoing, and what the page says about the file on disk.

import { html } from "../../../report/assets/dom.js";
import { call, request } from "./api.js";
import { ask, choose } from "./dialog.js";
import { icon } from "./icons.js";

/** @import { Editor } from "./editor.js" */

/** @param {string} file */
export const isDevs = (file) => /\.devs\.toml$/i.test(file);

/** @param {string} file */
export const isModel = (file) => isDevs(file) || /\.fmu$/i.test(file);

/** @param {string} file */
export const stemOf = (file) => file.replace(/^.*[/\\]/, "").replace(/(\.devs)?\.\w+$/i, "");

/** @param {string} file */
export function kindOf(file) {
  const kinds = { ".devs.toml": "DEVS model", ".toml": "System", ".fmu": "FMU", ".xml": "OSP system" };
  return Object.entries(kinds).find(([suffix]) => file.toLowerCase().endsWith(suffix))?.[1] ?? "SSP system";
}

/**
 * Copies a file into the editor's folder, and gives the name that it has there.
 * @param {File} file
 * @returns {Promise<string>}
 */
export async function upload(file) {
  const response = await request(`upload?${new URLSearchParams({ name: file.name })}`, { method: "POST", body: file });
  return response.json();
}

/**
 * Calls `take` with the files that are dropped on the page.
 * @param {Editor} editor
 * @param {(files: File[], event: DragEvent) => Promise<unknown>} take
 */
export function onDrop(editor, take) {
  /** @type {(event: DragEvent, isOver: boolean) => void} */
  const hover = (event, isOver) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    editor.stage.classList.toggle("dropping", isOver);
  };
  addEventListener("dragover", (event) => hover(event, true));
  addEventListener("dragleave", (event) => hover(event, false));
  addEventListener("drop", (event) => {
    hover(event, false);
    const files = [...(event.dataTransfer?.files ?? [])];
    if (files.length) take(files, event).catch((error) => editor.fail(error));
  });
}

/**
 * Asks for the name of a file to make.
 * @param {".toml" | ".devs.toml"} suffix
 */
export async function askForFile(suffix) {
  const name = await ask(`Name of the new ${suffix === ".toml" ? "system" : "DEVS model"}`, suffix === ".toml" ? "system" : "model");
  return name && name.replace(/(\.devs)?\.toml$/i, "") + suffix;
}

/** @param {Editor} editor */
async function openAnother(editor) {
  /** @type {string[]} */
  const files = await call("files");
  const chosen = await choose({
    title: "Open a file",
    items: [
      ...files.filter((file) => !/\.fmu$/i.test(file)).map((file) => ({ label: file, aside: kindOf(file), value: async () => file })),
      { label: "New system…", value: () => askForFile(".toml") },
      { label: "New DEVS model…", value: () => askForFile(".devs.toml") },
    ],
  });
  const file = await chosen?.();
  if (file) await editor.open(file);
}

/** @param {Editor} editor */
export function addFileCommands(editor) {
  const open = { label: "Open a file", keys: ["Ctrl+O"], run: () => openAnother(editor) };
  const status = html("span", { class: "status" });
  editor.frame.title.append(
    html("button", { type: "button", title: "Open another file (Ctrl+O)", onclick: () => editor.commands.run(open) },
      html("b", {}, editor.state.file), icon("down")),
    status);
  editor.command(open);
  if (location.search && document.referrer.startsWith(location.origin)) {
    const back = editor.command({ label: "Back to the previous file", icon: "back", caption: "", place: "file", run: () => editor.settled().then(() => history.back()) });
    editor.frame.title.prepend(back ?? "");
  }
  if (editor.state.kind !== "imported") {
    editor.command({ label: "Save", icon: "save", place: "file", keys: ["Ctrl+S"], run: () => editor.change("save") });
    editor.command({ label: "Undo", icon: "undo", caption: "", place: "file", keys: ["Ctrl+Z"], isEnabled: () => editor.state.canUndo, run: () => editor.change("undo") });
    editor.command({ label: "Redo", icon: "redo", caption: "", place: "file", keys: ["Ctrl+Shift+Z", "Ctrl+Y"], isEnabled: () => editor.state.canRedo, run: () => editor.change("redo") });
  }
  editor.command({ label: "Commands and keys", icon: "keys", caption: "Commands", place: "file", keys: ["Ctrl+K", "?"], run: () => editor.commands.showPalette() });

  const saveCopy = async () => editor.say(`Your version is in \`${await call("save-copy", {})}\`.`);
  const reload = async () => await editor.change("reload") && editor.say("This is now the text on disk. Undo brings yours back.");
  const actions = [{ label: "Load it from disk", run: reload }, { label: "Save mine as a copy", run: () => editor.attempt(saveCopy) }];
  editor.on("state", () => {
    const { file, text, isSaved, isReadOnly, hasConflict } = editor.state;
    document.title = `${isSaved ? "" : "• "}${file} – fmi-master`;
    status.textContent = isReadOnly ? "Read-only" : !isSaved ? "Not saved" : text ? "Saved" : "New";
    status.classList.toggle("unsaved", !isSaved);
    editor.frame.banner("conflict", hasConflict && `\`${file}\` has changed on disk while you were editing it. It will not be overwritten.`, { actions });
  });
}
