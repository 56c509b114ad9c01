// The model's table beside its diagram. A row stands for the same element as its trace ID there.

import { html } from "../../../report/assets/dom.js";
import { startsWith } from "../shell/data.js";
import { SEVERITIES, findingText } from "../shell/findings.js";
import { elementAt, elementsOf, shortId } from "./drawing.js";

/** @import { Element, Section } from "./drawing.js" */
/** @import { Sheet } from "./sheet.js" */

/** @param {string} text It is broken only at spaces, and in front of a field or a method. */
const expression = (text) =>
  html("code", {}, text.split(/( )|(?<=\w{3})(?=\.[a-z])/).map((part) => (part === " " ? part : part ? html("span", {}, part) : html("wbr"))));

export class Table {
  element = html("section", { class: "devs-table", tabindex: 0, "aria-label": "Table. The arrow keys select." });
  /** @type {[HTMLElement, Element][]} */
  #rows = [];
  /** @type {HTMLElement | undefined} The last row that was chosen here. */
  #current;
  #sheet;

  /**
   * @param {Sheet} sheet
   * @param {() => void} activate Edits the selected element.
   */
  constructor(sheet, activate) {
    this.#sheet = sheet;
    sheet.addEventListener("draw", () => this.#draw());
    sheet.editor.on("selection", () => this.#mark(".selected"));
    sheet.editor.on("reveal", () => this.#mark(".selected"));
    sheet.editor.on("marks", () => this.#mark(".active"));
    this.element.ondblclick = activate;
    this.element.onkeydown = (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (step) this.#step(step);
      else if (event.key === "Enter") activate();
      else return;
      event.preventDefault();
    };
  }

  #draw() {
    const { model } = this.#sheet;
    const elements = new Map((model ? elementsOf(model) : []).map((element) => [element.id, element]));
    this.#rows = [];
    const sections = model?.table.filter((section) => section.rows.length) ?? [];
    this.element.replaceChildren(...sections.map((section) => this.#section(section, elements)));
    this.#mark(".selected");
  }

  /** @type {(section: Section, elements: Map<string, Element>) => HTMLElement} */
  #section({ title, head, rows }, elements) {
    const columns = [...head.keys()].filter((at) => at > 0 && rows.some((row) => row[at].code || row[at].prose));
    const line = (/** @type {Section["rows"][0]} */ cells) => {
      const element = /** @type {Element} */ (elements.get(cells[0].prose));
      const row = html("tr", { "data-id": element.id, onclick: (/** @type {MouseEvent} */ event) => this.#choose(row, element, event.shiftKey || event.ctrlKey) },
        html("th", { scope: "row", class: "id" }, shortId(element)),
        columns.map((at) => html("td", {}, cells[at].code && expression(cells[at].code), cells[at].prose)));
      this.#rows.push([row, element]);
      return row;
    };
    return html("table", {}, html("caption", {}, title),
      html("thead", {}, html("tr", {}, [0, ...columns].map((at) => html("th", { scope: "col" }, head[at])))),
      html("tbody", {}, rows.map(line)));
  }

  /** @type {(row: HTMLElement, element: Element, adds?: boolean) => void} */
  #choose(row, element, adds = false) {
    const { editor, model } = this.#sheet;
    const { path } = model ? elementAt(model, element.path) : element;
    this.#current = row;
    if (adds) editor.select([...editor.selection, path]);
    else editor.reveal(path);
    row.scrollIntoView({ block: "nearest" });
  }

  /** @param {number} step */
  #step(step) {
    const rows = this.#rows.map(([row]) => row);
    const from = this.#current?.isConnected && this.#current.matches(".selected") ? rows.indexOf(this.#current) : rows.findIndex((row) => row.matches(".selected"));
    const next = this.#rows[Math.max(0, from + step)];
    if (next) this.#choose(...next);
  }

  /** @param {string} wanted The row to bring into view. */
  #mark(wanted) {
    const { editor, model, selected } = this.#sheet;
    const chosen = selected.filter((element) => element !== model);
    const { marks } = editor;
    for (const [row, element] of this.#rows) {
      const findings = editor.findingsAt(element.path);
      const isSelected = chosen.some(({ path }) => startsWith(element.path, path));
      const isActive = marks.some(({ path, kind }) => kind === "active" && path.length === element.path.length && startsWith(path, element.path));
      const severity = SEVERITIES.find((it) => findings.some((finding) => finding.severity === it));
      row.className = [isSelected && "selected", isActive && "active", severity && `flagged is-${severity}`].filter(Boolean).join(" ");
      row.setAttribute("aria-selected", String(isSelected));
      row.title = findings.slice(0, 10).map(findingText).join("\n\n");
    }
    if (!this.#current?.isConnected || !this.#current.matches(wanted)) [...this.element.querySelectorAll(wanted)].at(wanted === ".active" ? -1 : 0)?.scrollIntoView({ block: "nearest" });
  }
}
