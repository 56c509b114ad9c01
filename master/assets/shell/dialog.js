// Questions that take the keyboard until they are answered.

import { button, html } from "../../../report/assets/dom.js";
import { formatCount } from "../../../report/assets/numbers.js";

/** @import { Child } from "../../../report/assets/dom.js" */
/**
 * @template Value
 * @typedef {object} Choice
 * @property {string} label
 * @property {Value} value
 * @property {string} [detail] A second line, which is searched too.
 * @property {string} [aside] A few words at the right.
 * @property {string} [refusal] Why it cannot be chosen.
 */

const MOST_SHOWN = 100;

/**
 * @template Value
 * @param {string} title
 * @param {(answer: (value: Value | null) => void) => Child} content
 * @returns {Promise<Value | null>}
 */
export function dialog(title, content) {
  return new Promise((resolve) => {
    /** @param {Value | null} value */
    const answer = (value) => {
      element.close();
      element.remove();
      resolve(value);
    };
    const element = html("dialog", {
      "aria-label": title,
      oncancel: () => answer(null),
      onpointerdown: (/** @type {Event} */ event) => event.target === element && answer(null),
    }, html("div", {}, html("h2", {}, title), content(answer)));
    document.body.append(element);
    element.showModal();
  });
}

/**
 * Those that have every word of the query, the closest first.
 * @template {{ label: string, detail?: string }} Item
 * @param {Item[]} items
 * @param {string} query
 */
export function search(items, query) {
  const whole = query.trim().toLowerCase();
  if (!whole) return items;
  const words = whole.split(/\s+/);
  /** @type {Item[][]} */
  const ranks = [[], [], [], [], []];
  for (const item of items) {
    const label = item.label.toLowerCase();
    const text = `${label} ${item.detail?.toLowerCase() ?? ""}`;
    const tests = [label === whole, label.endsWith(`.${whole}`), label.startsWith(whole), label.includes(whole), true];
    if (words.every((word) => text.includes(word))) ranks[tests.indexOf(true)].push(item);
  }
  return ranks.flat();
}

/**
 * @template Value
 * @param {{ title: string, items: Choice<Value>[], placeholder?: string }} question
 * @returns {Promise<Value | null>}
 */
export const choose = ({ title, items, placeholder = "Search" }) => dialog(title, (answer) => {
  const list = html("div", { class: "choices", role: "listbox", id: "choices" });
  let found = items;
  let current = 0;
  /** @param {Choice<Value> | undefined} item */
  const take = (item) => item && !item.refusal && answer(item.value);
  /** @param {number} index */
  const point = (index) => {
    list.children[current]?.setAttribute("aria-selected", "false");
    current = Math.max(0, Math.min(index, found.length - 1, MOST_SHOWN - 1));
    list.children[current]?.setAttribute("aria-selected", "true");
    list.children[current]?.scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", `choice-${current}`);
  };
  const show = () => {
    found = search(items, input.value);
    const rest = found.length - MOST_SHOWN;
    list.replaceChildren(...found.slice(0, MOST_SHOWN).map((item, index) =>
      html("div", { role: "option", id: `choice-${index}`, "aria-disabled": item.refusal && "true", onclick: () => take(item), onpointermove: () => point(index) },
        html("span", {}, item.label), html("span", { class: "aside" }, item.aside),
        (item.refusal || item.detail) && html("small", {}, item.refusal || item.detail))));
    if (rest > 0 || !found.length) list.append(html("p", { class: "note" }, rest > 0 ? `${formatCount(rest)} more. Type to narrow them down.` : "Nothing matches."));
    point(0);
  };
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 8, PageUp: -8 }[event.key];
    if (step) point(current + step);
    else if (event.key === "Enter") take(found[current]);
    else return;
    event.preventDefault();
  };
  const input = html("input", { type: "text", role: "combobox", "aria-controls": "choices", placeholder, "aria-label": placeholder, spellcheck: "false", oninput: show, onkeydown });
  show();
  return [input, list];
});

/**
 * @param {string} title
 * @param {string} initial
 * @returns {Promise<string | null>}
 */
export const ask = (title, initial = "") => dialog(title, (answer) => {
  const input = html("input", { type: "text", value: initial, "aria-label": title, spellcheck: "false", onfocus: () => input.select() });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    answer(input.value.trim() || null);
  };
  return html("form", { onsubmit }, input,
    html("div", { class: "buttons" }, button("Cancel", () => answer(null)), html("button", { class: "main" }, "OK")));
});
