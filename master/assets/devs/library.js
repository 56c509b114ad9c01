// The side panel's form for what the models of a file share: the experiment, types and look-up tables.

import { button, html } from "../../../report/assets/dom.js";
import { keyOf, textOf } from "../shell/data.js";
import { field, group, redraw } from "../shell/forms.js";
import { addField, addShared, namesIn, remove, rename } from "./actions.js";
import { NOUNS, modelAt } from "./drawing.js";
import { Fields, buttons, findingGroup, iconButton } from "./fields.js";
import { itemsOf, put } from "./writing.js";

/** @import { Child } from "../../../report/assets/dom.js" */
/** @import { Path } from "../shell/data.js" */
/** @import { Sheet } from "./sheet.js" */

/** @type {(form: Fields, path: Path) => Child} */
function messageForm(form, path) {
  const { sheet } = form;
  const row = (/** @type {Path} */ own) => html("div", { class: "pair" },
    field(`Name of ${own.slice(1).join(".")}`, String(own[2]), (name) => rename(sheet, own, name.trim())),
    form.value(`Default of ${own.slice(1).join(".")}`, own, { key: keyOf(own) }),
    iconButton(`Delete ${own.slice(1).join(".")}`, "close", () => remove(sheet, [own])));
  return [namesIn(sheet, path).map((name) => row([...path, name])), buttons(button("Add a field", () => addField(sheet, path)))];
}

/** @type {(form: Fields, path: Path) => Child} */
function enumForm(form, path) {
  const write = (/** @type {string} */ text) => form.edit(() => [put(form.sheet.data, path, text.split(/[\s,]+/).filter(Boolean))]);
  return field("Variants", itemsOf(form.at(path)).map(textOf).join(", "), write, { isCode: true, key: keyOf(path) });
}

/** @type {(form: Fields, path: Path) => Child} */
const tableForm = (form, path) => ["x", "y", "values"].map((key) =>
  form.value(key, [...path, key], { isCode: true, key: keyOf([...path, key]), placeholder: key === "y" ? "none: one dimension" : "" }));

/** @param {Sheet} sheet */
function contents(sheet) {
  const form = new Fields(sheet);
  /** @type {(list: "messages" | "enums" | "tables", title: string, body: typeof enumForm) => Child} */
  const shared = (list, title, body) => group(title,
    namesIn(sheet, [list]).map((name) => html("div", { class: "case" },
      field(`Name of the ${NOUNS[list]}`, name, (to) => rename(sheet, [list, name], to.trim()), { key: keyOf([list, name, 0]), isCode: true }),
      body(form, [list, name]),
      iconButton(`Delete ${name}`, "delete", () => remove(sheet, [[list, name]])))),
    buttons(button(`Add ${list === "enums" ? "an" : "a"} ${NOUNS[list]}`, () => addShared(sheet, list))));
  const names = sheet.drawing.models.map((model) => model.name);
  return [
    group("Experiment",
      names.length > 1 && form.pick("Model to run", ["top"], names),
      form.value("Stop time", ["experiment", "stop-time"], { unit: "s" }),
      form.value("Step size", ["experiment", "step-size"], { unit: "s" }),
      form.value("Seed", ["experiment", "seed"], { placeholder: "1" }),
      form.value("Tolerance", ["experiment", "tolerance"], { placeholder: "1e-10" }),
      form.pick("Integrator", ["experiment", "integrator"], [["", "dopri5"], "euler"])),
    shared("messages", "Messages", messageForm),
    shared("enums", "Enums", enumForm),
    shared("tables", "Look-up tables", tableForm),
    findingGroup(sheet.editor.state.findings.filter(({ path }) => path.length && !modelAt(sheet.drawing, path))),
  ];
}

/** @param {Sheet} sheet */
export function addLibrary(sheet) {
  const { editor } = sheet;
  const panel = html("div", { class: "devs-panel" });
  const tab = editor.side.add("File", panel);
  const draw = () => tab.isShown() && redraw(panel, contents(sheet));
  panel.addEventListener("show", draw);
  editor.on("state", draw);
  editor.on("reveal", (/** @type {Path} */ path) => modelAt(sheet.drawing, path) || tab.show());
  editor.command({ label: "Edit the experiment and the types", keys: ["x"], run: () => (tab.show(), panel.querySelector("input")?.focus()) });
}
