// The fields of a side panel. The panel is drawn anew from each state, without disturbing the user.

import { html } from "../../../report/assets/dom.js";

/** @import { Child } from "../../../report/assets/dom.js" */
/**
 * @typedef {object} FieldOptions
 * @property {string} [unit]
 * @property {string} [placeholder] What holds while the field is empty.
 * @property {Child} [hint] A line below it.
 * @property {string} [title]
 * @property {string[]} [suggestions]
 * @property {boolean} [isWrong]
 * @property {boolean} [isCode] It is wide, and has a typewriter font.
 * @property {string} [key] Tells it from another field of the same label.
 */

let isRedrawing = false;
let listCount = 0;
/** What waits for the pointer to be released, lest a button vanish in the middle of a click. @type {Map<HTMLElement, () => void>} */
const postponed = new Map();
/** @type {Node | null} */
let pressed = null;
addEventListener("pointerdown", (event) => (pressed = event.target instanceof HTMLSelectElement ? null : /** @type {Node} */ (event.target)), true);
for (const type of ["pointerup", "pointercancel"]) {
  addEventListener(type, () => {
    pressed = null;
    setTimeout(() => postponed.forEach((redo) => redo()));
  }, true);
}

/** @type {(label: string, control: Child, options: FieldOptions) => HTMLElement} */
const row = (label, control, { unit, hint, title, isWrong, isCode }) =>
  html("label", { class: ["field", isWrong && "wrong", isCode && "code"].filter(Boolean).join(" "), title },
    html("span", { class: "label" }, label),
    html("span", { class: "control" }, control, unit && html("span", { class: "suffix" }, unit)),
    hint && html("small", {}, hint));

/**
 * A line of text, which is committed by Enter or by leaving it. Escape takes the typing back.
 * @param {string} label
 * @param {string} value
 * @param {(text: string) => unknown} onchange
 * @param {FieldOptions} options
 */
export function field(label, value, onchange, options = {}) {
  const { placeholder, suggestions, key = label } = options;
  const list = suggestions && html("datalist", { id: `list-${listCount++}` }, suggestions.map((it) => html("option", { value: it })));
  const input = html("input", { type: "text", value, placeholder, list: list?.id, "aria-label": label, "data-key": key, "data-settled": "", spellcheck: "false", autocomplete: "off" });
  const commit = () => {
    if (isRedrawing) return;
    input.toggleAttribute("data-settled", true);
    if (input.value !== value) onchange((value = input.value));
  };
  input.oninput = () => input.toggleAttribute("data-settled", false);
  input.onblur = commit;
  input.onkeydown = ({ key }) => {
    if (key === "Escape") input.value = value;
    if (key === "Escape" || key === "Enter") commit();
    if (key === "Escape") /** @type {HTMLElement | null} */ (document.querySelector(".canvas"))?.focus();
  };
  return row(label, [input, list], options);
}

/**
 * @param {string} label
 * @param {string} value
 * @param {(string | [value: string, text: string])[]} choices
 * @param {(value: string) => unknown} onchange
 * @param {FieldOptions} options
 */
export function pick(label, value, choices, onchange, options = {}) {
  const pairs = choices.map((it) => (Array.isArray(it) ? it : [it, it]));
  if (!pairs.some(([own]) => own === value)) pairs.push([value, value]);
  const select = html("select", { class: value === "" && "default", "aria-label": label, "data-key": options.key ?? label, "data-settled": "", onchange: () => onchange(select.value) },
    pairs.map(([own, text]) => html("option", { value: own, selected: own === value }, text)));
  return row(label, select, options);
}

/** @type {(label: string, isOn: boolean, onchange: (isOn: boolean) => unknown, options?: FieldOptions) => HTMLElement} */
export function toggle(label, isOn, onchange, options = {}) {
  const box = html("input", { type: "checkbox", checked: isOn, "aria-label": label, "data-key": options.key ?? label, onchange: () => onchange(box.checked) });
  return row(label, box, options);
}

/** @type {(title: string, ...children: Child[]) => HTMLElement} */
export const group = (title, ...children) => html("section", { class: "group" }, title && html("h3", {}, title), children);

/**
 * Replaces what a panel holds, and keeps the focus and whatever is being typed.
 * @param {HTMLElement} panel
 * @param {Child} children
 */
export function redraw(panel, children) {
  postponed.delete(panel);
  if (panel.contains(pressed)) {
    postponed.set(panel, () => redraw(panel, children));
    return;
  }
  const old = /** @type {HTMLInputElement | null} */ (panel.contains(document.activeElement) ? document.activeElement : null);
  const [key, start, end] = [old?.dataset.key, old?.selectionStart, old?.selectionEnd];
  isRedrawing = true;
  panel.replaceChildren(...html("div", {}, children).childNodes);
  isRedrawing = false;
  const next = key && /** @type {HTMLInputElement | null} */ (panel.querySelector(`[data-key="${CSS.escape(key)}"]`));
  if (!old || !next) return;
  next.focus({ preventScroll: true });
  if (typeof start !== "number" || typeof next.selectionStart !== "number") return;
  if (!old.hasAttribute("data-settled")) {
    next.value = old.value;
    next.removeAttribute("data-settled");
  }
  next.setSelectionRange(start, end ?? start);
}
