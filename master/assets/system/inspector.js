// The form for what is selected: a model, a connection, several of them, or else the experiment.

import { button, groupBy, html, paletteColor, swatch } from "../../../report/assets/dom.js";
import { formatTime, plural } from "../../../report/assets/numbers.js";
import { at, startsWith, textOf, typedNumber } from "../shell/data.js";
import { findingLine } from "../shell/findings.js";
import { field, group, pick, toggle } from "../shell/forms.js";
import { setting } from "./edits.js";
import { memberOf, typeText } from "./graph.js";
import { fromFolder, rename } from "./models.js";
import { startValues } from "./start-values.js";

/** @import { Child } from "../../../report/assets/dom.js" */
/** @import { Data, Path } from "../shell/data.js" */
/** @import { Editor } from "../shell/editor.js" */
/** @import { FieldOptions } from "../shell/forms.js" */
/** @import { Diagram } from "./diagram.js" */
/** @import { Block, Wire } from "./graph.js" */

const MOST_LISTED = 30;
/** @type {[string, string][]} */
const INTERFACES = [["cs", "Co-Simulation"], ["me", "Model Exchange"]];

/**
 * Makes the fields for the keys of some tables. Each shows the value that they share, and sets it in all.
 * @param {Editor} editor
 * @param {Path[]} tables
 */
function fieldsOf(editor, tables) {
  /** @param {string} key Dots part the keys of a table within. */
  const pathsOf = (key) => tables.map((table) => [...table, ...key.split(".")]);
  /** @param {string} key */
  const textsOf = (key) => [...new Set(pathsOf(key).map((path) => textOf(at(editor.state.data, path))))];
  /** @param {string} key */
  const shown = (key) => (textsOf(key).length === 1 ? textsOf(key)[0] : "");
  /** @type {(key: string, value: Data) => unknown} */
  const set = (key, value) => editor.edit(() => pathsOf(key).flatMap((path) => setting(editor.state.data, path, value)));
  /** @type {(key: string, read: (text: string) => Data) => (text: string) => unknown} */
  const setter = (key, read) => (text) => set(key, text.trim() ? read(text.trim()) : undefined);
  /** @type {(key: string, options?: FieldOptions) => FieldOptions} */
  const marked = (key, options) => ({
    ...options,
    placeholder: textsOf(key).length > 1 ? "they differ" : options?.placeholder,
    isWrong: editor.state.findings.some((it) => it.severity === "error" && startsWith(it.path, pathsOf(key)[0])),
  });
  /** @param {string} text */
  const scalar = (text) => ({ true: true, false: false })[text] ?? typedNumber(text);
  return {
    /** @type {(label: string, key: string, options?: FieldOptions) => HTMLElement} */
    text: (label, key, options) => field(label, shown(key), setter(key, String), marked(key, options)),
    /** @type {(label: string, key: string, options?: FieldOptions) => HTMLElement} */
    number: (label, key, options) => field(label, shown(key), setter(key, scalar), marked(key, options)),
    /** @type {(label: string, key: string, usual: string, choices: (string | [string, string])[]) => HTMLElement} */
    choice: (label, key, usual, choices) => pick(label, shown(key), [["", usual], ...choices], setter(key, scalar), marked(key)),
    /** @type {(label: string, key: string, usual: boolean, title: string) => HTMLElement} */
    flag: (label, key, usual, title) => toggle(label, (shown(key) || String(usual)) === "true", (isOn) => set(key, isOn === usual ? undefined : isOn), { title }),
  };
}

/** @type {(editor: Editor, path: Path, title: string, ...about: Child[]) => HTMLElement} */
const heading = (editor, path, title, ...about) => group("",
  html("h2", {}, title), about.filter(Boolean).map((line) => html("p", { class: "note" }, line)),
  editor.findingsAt(path).filter((it) => it.path[2] !== "start-values").slice(0, MOST_LISTED).map((it) => findingLine(it)));

/** @param {Diagram} diagram */
function experimentForm({ editor, graph, nodes }) {
  const { number, choice } = fieldsOf(editor, [["experiment"]]);
  const [start, stop, step] = editor.state.view.times?.map(formatTime) ?? [];
  const members = groupBy(graph.blocks.values(), (block) => textOf(block.data.node));
  return [
    heading(editor, ["experiment"], "Experiment", `${plural(graph.blocks.size, "model")} and ${plural(graph.wires.length, "connection")}`),
    group("Time",
      number("Start time", "start-time", { unit: "s", placeholder: start }),
      number("Stop time", "stop-time", { unit: "s", placeholder: stop }),
      number("Step size", "step-size", { unit: "s", placeholder: step, title: "The time between two exchanges of values" }),
      number("Output interval", "output-interval", { unit: "s", placeholder: "every step" }),
      number("Real time", "real-time", { placeholder: "as fast as it can", title: "Simulated seconds per second" })),
    group("Method",
      choice("Algorithm", "algorithm", "Default", [["jacobi", "Jacobi"], ["gauss-seidel", "Gauss-Seidel"], ["implicit", "Implicit"]]),
      choice("Extrapolation", "extrapolation", "Default", [["0", "Constant"], ["1", "Linear"], ["2", "Quadratic"]]),
      number("Coupling tolerance", "coupling-tolerance", { placeholder: "fixed step", title: "The step varies to keep the coupling error under this share of a signal's range" }),
      choice("Interface", "interface-type", "Default", INTERFACES),
      choice("Solver", "solver", "Default", [["auto", "Automatic"], ["euler", "Euler"]]),
      number("Solver tolerance", "tolerance", { placeholder: "the FMU's own" })),
    group("Nodes",
      choice("Transport", "transport", "Default", [["shm", "Shared memory"], ["dds", "DDS"], ["hla", "HLA mock"]]),
      nodes.map((node, index) => {
        const blocks = members.get(node) ?? [];
        return html("button", { class: "line", onclick: () => editor.select(blocks.map((it) => it.path)) },
          swatch(paletteColor(index)), node, html("small", {}, blocks.map((it) => it.name).join(", ")));
      }),
      !nodes.length && html("p", { class: "note" }, "The models are placed automatically. Select some and give them a node to keep them together.")),
  ];
}

/** @type {(diagram: Diagram, blocks: Block[]) => HTMLElement[]} */
function runFields({ editor, nodes }, blocks) {
  const { text, number, choice } = fieldsOf(editor, blocks.map((it) => it.path));
  const hasChoice = blocks.every((it) => it.type?.interfaces.length === 2 || it.data["interface-type"]);
  return [
    number("Step size", "step-size", { unit: "s", placeholder: "the experiment's", title: "A multiple of the experiment's step" }),
    ...(hasChoice ? [choice("Interface", "interface-type", "Default", INTERFACES)] : []),
    text("Node", "node", { placeholder: "automatic", suggestions: nodes, title: "Models of one node run together" }),
  ];
}

/** @type {(diagram: Diagram, block: Block) => Child} */
function modelForm(diagram, block) {
  const [{ editor, graph }, { name, path, type, data }] = [diagram, block];
  const [{ text }, wires] = [fieldsOf(editor, [path]), graph.wires.filter(({ from, to }) => from?.block === block || to?.block === block)];
  const kind = data.devs ? "DEVS model" : [`FMI ${type?.fmiVersion}`, type?.tool].filter(Boolean).join(" · ");
  const suggestions = type?.members.filter((it) => it.causality === "output" && /Real|Float/.test(it.type)).slice(0, 10 * MOST_LISTED).map((it) => it.name);
  return [
    heading(editor, path, name, type?.description, type && `${type.name} · ${kind}`),
    group("",
      field("Name", name, (to) => rename(diagram, block, to.trim() || name)),
      text("File", data.devs ? "devs" : "fmu"),
      runFields(diagram, [block]),
      data.devs && html("div", { class: "buttons" }, button("Open the DEVS model", () => editor.open(fromFolder(diagram, block.file), { system: editor.state.file, model: block.name })))),
    startValues(editor, block),
    wires.length > 0 && group("Connections", wires.slice(0, MOST_LISTED).map((wire) =>
      html("button", { class: "line", onclick: () => editor.reveal(wire.path) }, `${textOf(wire.data.from)} → ${textOf(wire.data.to)}`))),
    group("Position in the replay", ["x", "y", "z"].map((axis) => text(axis, `position.${axis}`, { suggestions, key: `position ${axis}`, placeholder: "a variable" }))),
  ];
}

/** @type {(diagram: Diagram, wire: Wire) => Child} */
function wireForm({ editor }, { path, from, to, delay, conversion }) {
  const { text, number, flag } = fieldsOf(editor, [path]);
  const [source, target] = [from, to].map((end) => {
    const member = end && memberOf(end);
    return member ? [member.description, typeText(member)].filter(Boolean).join(" · ") : undefined;
  });
  return [
    heading(editor, path, "Connection", delay && `${delay.startsWith("arrive") ? "Its events" : /^\d/.test(delay) ? "The value arrives" : "Timing:"} ${delay}.`, conversion && `It is converted: ${conversion}.`),
    group("", text("From", "from", { hint: source, isCode: true }), text("To", "to", { hint: target, isCode: true })),
    group("On the way",
      number("Gain", "gain", { placeholder: "1" }),
      number("Offset", "offset", { placeholder: "0" }),
      flag("Convert units", "convert-units", true, "Without this, the number is passed on whatever its unit is"),
      flag("Overwrite", "overwrite", false, "Allows a target that is no input, such as a state")),
  ];
}

/** @param {Diagram} diagram */
export function inspect(diagram) {
  const { editor, graph, selected } = diagram;
  const wires = editor.selection.flatMap(([table, index]) => (table === "connections" && graph.wires[Number(index)]) || []);
  const counts = [selected.length && plural(selected.length, "model"), wires.length && plural(wires.length, "connection")].filter(Boolean);
  if (selected.length + wires.length > 1) return [group("", html("h2", {}, counts.join(" and "))), selected.length > 0 && group("For all these models", runFields(diagram, selected))];
  return selected.length ? modelForm(diagram, selected[0]) : wires.length ? wireForm(diagram, wires[0]) : experimentForm(diagram);
}
