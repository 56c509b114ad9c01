// Fields that are bound to keys of the file, and turn red when a check objects to them.

import { html } from "../../../report/assets/dom.js";
import { at, keyOf, startsWith, textOf } from "../shell/data.js";
import { findingLine } from "../shell/findings.js";
import { field, group, pick } from "../shell/forms.js";
import { icon } from "../shell/icons.js";
import { rename } from "./actions.js";
import { longForm, putOrDrop, putShort, valueOf } from "./writing.js";

/** @import { Child } from "../../../report/assets/dom.js" */
/** @import { Edit, Path } from "../shell/data.js" */
/** @import { Finding } from "../shell/editor.js" */
/** @import { FieldOptions } from "../shell/forms.js" */
/** @import { Sheet } from "./sheet.js" */

const MOST_FINDINGS = 12;

/** @param {unknown} value */
const oneLine = (value) => textOf(value).replace(/\s*\n\s*/g, " ");

/** @type {(label: string, name: string, onclick: () => unknown, isDisabled?: boolean) => HTMLElement} */
export const iconButton = (label, name, onclick, isDisabled = false) =>
  html("button", { type: "button", class: "bare", title: label, "aria-label": label, "data-key": label, disabled: isDisabled, onclick }, icon(name));

/** @type {(...children: Child[]) => HTMLElement} */
export const buttons = (...children) => html("div", { class: "buttons" }, children);

/** @type {(findings: Finding[], onclick?: (finding: Finding) => void) => Child} */
export const findingGroup = (findings, onclick) => findings.length > 0 && group("Findings",
  findings.slice(0, MOST_FINDINGS).map((finding) => findingLine(finding, onclick && (() => onclick(finding)))),
  findings.length > MOST_FINDINGS && html("p", { class: "note" }, `There are ${findings.length - MOST_FINDINGS} more.`));

export class Fields {
  /** @param {Sheet} sheet */
  constructor(sheet) {
    this.sheet = sheet;
  }

  /** @param {Path} path */
  at(path) {
    return at(this.sheet.data, path);
  }

  /** @param {() => Edit[]} edits */
  edit(edits) {
    return this.sheet.editor.edit(edits);
  }

  /** @type {(path: Path, options: FieldOptions) => FieldOptions} */
  #options(path, options) {
    const objects = (/** @type {Finding} */ it) => it.severity === "error" && [it.path, ...it.related].some((own) => startsWith(own, path));
    return { key: keyOf(path.slice(4)) + path.at(-1), isWrong: this.sheet.editor.state.findings.some(objects), ...options };
  }

  /** @type {(label: string, path: Path, options?: FieldOptions, read?: (text: string) => unknown) => HTMLElement} */
  text(label, path, options = {}, read = String) {
    const write = (/** @type {string} */ text) => this.edit(() => putOrDrop(this.sheet.data, path, read(text.trim())));
    return field(label, oneLine(this.at(path)), write, this.#options(path, options));
  }

  /** @type {(label: string, path: Path, placeholder: string) => HTMLElement} A condition or an action. */
  code(label, path, placeholder) {
    return this.text(label, path, { placeholder, isCode: true });
  }

  /** @type {(label: string, path: Path, options?: FieldOptions) => HTMLElement} A plain value, or an expression. */
  value(label, path, options = {}) {
    return this.text(label, path, options, valueOf);
  }

  /** @type {(label: string, path: Path, choices: (string | [string, string])[]) => HTMLElement} */
  pick(label, path, choices) {
    const write = (/** @type {string} */ value) => this.edit(() => putOrDrop(this.sheet.data, path, value));
    return pick(label, textOf(this.at(path)), choices, write, this.#options(path, {}));
  }

  /**
   * A key of something that may be written short, as the plain value of its `main` key.
   * @param {string} label
   * @param {Path} path
   * @param {[main: string, key: string]} keys
   * @param {FieldOptions & { choices?: (string | [string, string])[], isText?: boolean }} options
   */
  short(label, path, [main, key], { choices, isText, ...given } = {}) {
    const text = oneLine(longForm(this.at(path), main)[key]);
    const write = (/** @type {string} */ typed) =>
      this.edit(() => putShort(this.sheet.data, path, main, key, choices || isText ? typed.trim() : valueOf(typed.trim())));
    const isShort = key === main && this.at([...path, key]) === undefined;
    const options = this.#options(isShort ? path : [...path, key], { ...given, key: label });
    return choices ? pick(label, text, choices, write, options) : field(label, text, write, options);
  }

  /** @param {Path} path */
  name(path) {
    return field("Name", String(path.at(-1)), (name) => rename(this.sheet, path, name.trim()));
  }

  /** @param {Path} path */
  description(path) {
    return this.text("Description", [...path, "description"]);
  }
}
