// The side panel's form for the selected element, or else for the model in view.

import { button, html, note } from "../../../report/assets/dom.js";
import { entriesOf, isTable, startsWith, textOf } from "../shell/data.js";
import { field, group, redraw, toggle } from "../shell/forms.js";
import { addPort, addTransition, addVariable, listing, namesIn, remove, valueTypes } from "./actions.js";
import { socketsOf } from "./coupling.js";
import { NOUNS, capital, eventPorts, listOf, modelNamed, shortId } from "./drawing.js";
import { Fields, buttons, findingGroup, iconButton } from "./fields.js";
import { drop, itemsOf, longForm, put, putOrDrop, putShort, valueOf } from "./writing.js";

/** @import { Child } from "../../../report/assets/dom.js" */
/** @import { Path } from "../shell/data.js" */
/** @import { Atomic, Coupled, Coupling, Element, Member, Model, Part, Phase, Transition } from "./drawing.js" */
/** @import { Sheet } from "./sheet.js" */

const UP = "M4 10l4-4 4 4";

/** @type {(form: Fields, model: Model) => Child} */
function modelForm(form, model) {
  const { sheet } = form;
  /** @type {(title: string, members: Member[], ...adders: Child[]) => Child} */
  const members = (title, list, ...adders) => group(title,
    list.map((member) => html("button", { type: "button", class: "entry-row", onclick: () => sheet.editor.reveal(member.path) },
      html("span", { class: "id" }, shortId(member)), html("code", {}, member.notation))),
    buttons(adders));
  const isAtomic = model.kind === "atomic";
  /** @type {(list: string) => Child} */
  const adder = (list) => button(`Add a ${NOUNS[list]}`, () => addVariable(sheet, model, list));
  return [
    group("", form.name(model.path), form.description(model.path),
      isAtomic && form.pick("Initial phase", [...model.path, "initial"], model.phases.map((phase) => phase.name))),
    members("Inputs", model.inputs, button("Add a port", () => addPort(sheet, model, "inputs")), adder("signals")),
    members("Outputs", model.outputs, button("Add a port", () => addPort(sheet, model, "outputs")), isAtomic && adder("formulas")),
    isAtomic ? members("Variables", model.variables, adder("state"), adder("parameters")) : selectForm(form, model),
  ];
}

/** @type {(form: Fields, member: Member) => Child} */
function memberForm(form, member) {
  const { path } = member;
  const types = valueTypes(form.sheet);
  if (member.kind === "events") return group("", form.name(path), form.pick("Type", path, ["event", ...types]));
  const main = listOf(member) === "formulas" ? "value" : "start";
  const queues = member.kind === "continuous" ? [] : types.map((type) => `queue<${type}>`);
  const own = longForm(form.at(path), main).type ? "from the value" : `${member.type || "unknown"}, from the value`;
  return group("", form.name(path),
    form.short("Type", path, [main, "type"], { choices: [["", own], ...types, ...queues] }),
    form.short("Description", path, [main, "description"], { isText: true }),
    form.short(main === "value" ? "Formula" : "Start value", path, [main, main], { isCode: true }));
}

/** @type {(form: Fields, path: Path) => Child} */
function advanceForm(form, path) {
  const value = form.at(path);
  const cases = Array.isArray(value) ? value.map((_, index) => [...path, index]) : isTable(value) ? [path] : [];
  const listed = Array.isArray(value) ? value : value === undefined ? [] : [longForm(value, "time")];
  const addCase = () => form.edit(() => [put(form.sheet.data, path, listed.length && !cases.length
    ? [{ guard: "true", time: value }]
    : [...listed, { guard: "true", time: 1 }])]);
  return group("Time advance",
    !cases.length && form.value("Lasts for", path, { placeholder: "for ever", isCode: true, unit: "s" }),
    cases.map((own, index) => html("div", { class: "case" },
      form.short(`Guard ${index + 1}`, own, ["time", "guard"], { isCode: true, isText: true, placeholder: "always" }),
      form.short(`Time ${index + 1}`, own, ["time", "time"], { isCode: true, unit: "s" }),
      iconButton(`Delete advance ${index + 1}`, "delete", () => form.edit(() => drop(form.sheet.data, [own]))))),
    buttons(button(cases.length ? "Add a case" : "Add a guard", addCase)));
}

/** @type {(form: Fields, model: Atomic, phase: Phase) => Child} */
function phaseForm(form, model, { path, name, ignored }) {
  const { sheet } = form;
  const reals = model.variables.filter((it) => it.kind === "state" && it.type === "real").map((it) => it.name);
  const flowing = [...new Set([...reals, ...namesIn(sheet, [...path, "rates"])])];
  const inputs = [...new Set([...eventPorts(model.inputs), ...ignored])];
  const taken = model.transitions.filter((it) => it.from === name).map((it) => form.at([...it.path, "on"]));
  const untaken = inputs.filter((port) => !taken.includes(port) && !ignored.includes(port));
  /** @type {(ports: string[], isOn: boolean) => unknown} */
  const ignore = (ports, isOn) => form.edit(() =>
    listing(sheet, [...path, "ignore"], [...itemsOf(form.at([...path, "ignore"])).filter((it) => !ports.includes(it)), ...isOn ? ports : []]));
  const makeInitial = () => form.edit(() => [put(sheet.data, [...model.path, "initial"], name)]);
  return [
    group("", form.name(path), form.description(path), form.code("Invariant", [...path, "invariant"], "none"),
      buttons(button("Add a transition", () => addTransition(sheet, model, name)), model.initial !== name && button("Start here", makeInitial))),
    advanceForm(form, [...path, "advance"]),
    flowing.length > 0 && group("Rates", flowing.map((variable) => form.value(`${variable}'`, [...path, "rates", variable], { placeholder: "0", isCode: true }))),
    inputs.length > 0 && group("Inputs that it ignores",
      html("div", { class: "ignored" }, inputs.map((port) => toggle(port, ignored.includes(port), (isOn) => ignore([port], isOn), { key: `ignore ${port}` }))),
      untaken.length > 1 && buttons(button("Ignore all that no transition takes", () => ignore(untaken, true)))),
  ];
}

/** @type {(form: Fields, model: Atomic, transition: Transition) => Child} */
function transitionForm(form, model, { path, external }) {
  const phases = model.phases.map((phase) => phase.name);
  const ports = [...new Set([...eventPorts(model.outputs), ...namesIn(form.sheet, [...path, "send"])])];
  /** @param {string} port */
  const send = (port) => {
    const [own, type] = [[...path, "send", port], model.outputs.find((it) => it.name === port)?.type ?? "event"];
    if (type !== "event") return form.value(`Send on ${port}`, own, { placeholder: `nothing, or a value of type ${type}`, isCode: true });
    return toggle(`Send on ${port}`, form.at(own) !== undefined, (isOn) => form.edit(() => (isOn ? [put(form.sheet.data, own, "")] : drop(form.sheet.data, [own]))));
  };
  return [
    group("", form.pick("From", [...path, "from"], phases),
      external && form.pick("On input", [...path, "on"], eventPorts(model.inputs)),
      form.pick("To", [...path, "to"], external ? [["", "stays, and the clock runs on"], ...phases] : phases),
      form.description(path)),
    group("", !external && form.code("When", [...path, "when"], "the time advance runs out"),
      form.code("Guard", [...path, "guard"], "always"),
      !external && ports.map(send),
      form.code("Action", [...path, "do"], "none, or as in count += 1; x = 0")),
  ];
}

/** @type {(form: Fields, part: Part) => Child} */
function partForm(form, { path, model }) {
  const { sheet } = form;
  const inner = modelNamed(sheet.drawing, model);
  const set = [...path, "set"];
  /** @type {(name: string, text: string) => unknown} */
  const write = (name, text) => form.edit(() => {
    const others = entriesOf(form.at(set)).filter(([key]) => key !== name);
    if (text && form.at(set)) return putOrDrop(sheet.data, [...set, name], valueOf(text));
    return putShort(sheet.data, path, "model", "set", text ? { [name]: valueOf(text) } : others.length ? Object.fromEntries(others) : "");
  });
  const settable = inner?.kind === "atomic" ? [...inner.variables, ...inner.inputs.filter((it) => it.kind === "continuous")] : [];
  const setting = (/** @type {Member} */ { name, path: own }) => field(name, textOf(form.at([...set, name])), (text) => write(name, text.trim()), {
    key: `set ${name}`,
    placeholder: textOf(longForm(form.at(own), "start").start),
    isWrong: sheet.editor.findingsAt([...set, name]).length > 0,
  });
  return [
    group("", form.name(path),
      form.short("Model", path, ["model", "model"], { choices: sheet.drawing.models.map((it) => it.name).filter((it) => it !== path[1]) }),
      form.short("Instances", path, ["model", "count"], { placeholder: "one, and no array" }),
      inner && buttons(button(`Enter ${model}`, () => sheet.enter(model)))),
    settable.length > 0 && group("Values", Array.isArray(form.at(set))
      ? form.value("A table for each instance", set, { isCode: true })
      : settable.map(setting)),
  ];
}

/** @type {(form: Fields, model: Coupled, coupling: Coupling) => Child} */
function couplingForm(form, model, { path, from, to }) {
  const sockets = socketsOf(form.sheet, model);
  /** @type {(label: string, index: number) => Child} */
  const end = (label, index) => field(label, [from, to][index].text, (text) => form.edit(() => {
    const ends = textOf(form.at(path)).split("->").map((it) => it.trim());
    ends[index] = text.trim();
    return [put(form.sheet.data, path, ends.join(" -> "))];
  }), { isCode: true, suggestions: sockets.filter((it) => it.isSource === !index).map((it) => it.text) });
  return group("", end("From", 0), end("To", 1), note("For some of an array, write a[2].out or a[1..4].out."));
}

/** @type {(form: Fields, model: Coupled) => Child} */
function selectForm(form, { select, priorities }) {
  /** @param {number} index Of the upper one of the two. */
  const swap = (index) => form.edit(() => {
    const order = [...priorities];
    order.splice(index, 2, order[index + 1], order[index]);
    return listing(form.sheet, select.path, order);
  });
  return priorities.length > 1 && group("Who acts first in a tie", priorities.map((name, index) => html("div", { class: "entry-row" },
    html("span", { class: "id" }, String(index + 1)), html("code", {}, name),
    iconButton(`Move ${name} up`, UP, () => swap(index - 1), index === 0),
    iconButton(`Move ${name} down`, "down", () => swap(index), index === priorities.length - 1))));
}

/** @type {(form: Fields, model: Model, element: Element) => Child} */
function elementForm(form, model, element) {
  /** @type {<Kind extends Element>(list: Kind[], build: (own: Kind) => Child) => Child} */
  const among = (list, build) => list.filter((it) => it === element).map(build);
  return [
    element === model && modelForm(form, model),
    among([...model.inputs, ...model.outputs, ...model.variables], (it) => memberForm(form, it)),
    model.kind === "atomic"
      ? [among(model.phases, (it) => phaseForm(form, model, it)), among(model.transitions, (it) => transitionForm(form, model, it))]
      : [among(model.parts, (it) => partForm(form, it)), among(model.couplings, (it) => couplingForm(form, model, it)), among([model.select], () => selectForm(form, model))],
  ];
}

/** @param {Sheet} sheet */
function contents(sheet) {
  const { model, selected, editor } = sheet;
  if (!model) return group("", note("This file has no model yet."));
  const title = selected.length > 1 ? `${selected.length} elements` : capital(NOUNS[listOf(selected[0] ?? model)] ?? "element");
  const [element = model] = selected;
  const doomed = selected.length ? selected : [model];
  const head = html("div", { class: "devs-head" }, html("h2", {}, title), selected.length < 2 && html("span", { class: "id" }, element.id),
    listOf(element) !== "select" && iconButton(`Delete ${selected.length > 1 ? title : `the ${title.toLowerCase()}`}`, "delete", () => remove(sheet, doomed.map((it) => it.path))));
  if (selected.length > 1) return head;
  const findings = editor.findingsAt(element.path);
  const isOwn = (/** @type {{ path: Path }} */ { path }) => path.length < 4 || !startsWith(path, model.path);
  return [head, elementForm(new Fields(sheet), model, element), findingGroup(element === model ? findings.filter(isOwn) : findings)];
}

/** @param {Sheet} sheet */
export function addInspector(sheet) {
  const panel = html("div", { class: "devs-panel" });
  const tab = sheet.editor.side.add("Properties", panel);
  const draw = () => redraw(panel, contents(sheet));
  sheet.addEventListener("draw", draw);
  sheet.editor.on("selection", () => {
    draw();
    if (sheet.selected.length) tab.show();
  });
  /** Puts the keyboard into the field that is most likely wanted. */
  return () => {
    tab.show();
    const [field] = ['[aria-label="Guard"]', "input, select"].flatMap((wanted) => [...panel.querySelectorAll(wanted)]);
    if (field instanceof HTMLElement) field.focus();
    if (field instanceof HTMLInputElement) field.select();
  };
}
