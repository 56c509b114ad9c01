// The inputs and tunable parameters that can be changed while a run goes on.

import { html, note, searchBox } from "../../../report/assets/dom.js";
import { formatCount } from "../../../report/assets/numbers.js";
import { matcher } from "../../../report/assets/picker.js";
import { messageOf } from "../shell/api.js";
import { field, group, pick, redraw, toggle } from "../shell/forms.js";
import { sentence } from "../shell/frame.js";
import { runs } from "./runs.js";

/** @import { Editor } from "../shell/editor.js" */
/**
 * @typedef {object} Input As `setup.rs` has it.
 * @property {string} name
 * @property {string} value
 * @property {string | null} unit
 * @property {string | null} description
 * @property {number | null} min
 * @property {number | null} max
 * @property {string} base
 * @property {[string, number][]} items
 */

const MOST_LISTED = 40;
const FEWEST_TO_SEARCH = 9;

/**
 * @param {Input} input
 * @param {string | undefined} refusal
 * @param {(value: string) => void} set
 */
function control({ name, value, unit, description, min, max, base, items }, refusal, set) {
  const options = { unit: unit ?? undefined, title: description ?? undefined, hint: refusal && sentence(refusal), isWrong: Boolean(refusal) };
  if (base === "Boolean") return toggle(name, value === "true", (isOn) => set(String(isOn)), options);
  if (items.length) return pick(name, value, items.map(([text, number]) => [String(number), text]), set, options);
  const typed = field(name, value, set, options);
  // Exporters write the largest number that there is for "no limit".
  if (min === null || max === null || !(max - min < 1e9)) return typed;
  const step = base === "Real" || base === "Float32" ? 10 ** Math.floor(Math.log10((max - min) / 100)) : 1;
  const slider = html("input", { type: "range", min, max, step, value, "aria-label": `Slide ${name}`, "data-key": `slide ${name}`, onchange: () => set(slider.value) });
  return [typed, slider];
}

/** @param {Editor} editor */
export function addInputs(editor) {
  const list = html("fieldset");
  const search = searchBox("Search inputs", draw);
  const idle = note("Inputs that have no connection, and tunable parameters, can be changed here while a run goes on. " +
    "A slower pace leaves time for that.");
  const tab = editor.side.add("Inputs", html("div", { class: "run-inputs" }, group("", search, list, idle)));
  /** @type {WeakMap<Input, string>} */
  const refusals = new WeakMap();

  /** @type {(input: Input, value: string) => Promise<void>} */
  const set = async (input, value) => {
    try {
      await runs.command("set", { name: input.name, value });
      input.value = value;
      refusals.delete(input);
    } catch (error) {
      refusals.set(input, messageOf(error));
    }
    draw();
  };
  function draw() {
    const all = runs.setup?.inputs ?? [];
    const match = matcher(search.value);
    const found = all.filter(({ name }) => match(name));
    redraw(list, [
      found.slice(0, MOST_LISTED).map((input) => control(input, refusals.get(input), (value) => set(input, value))),
      found.length > MOST_LISTED && note(`Search to find the other ${formatCount(found.length - MOST_LISTED)}.`),
    ]);
    search.hidden = all.length < FEWEST_TO_SEARCH && !search.value;
  }

  runs.addEventListener("setup", draw);
  runs.addEventListener("status", () => {
    list.disabled = !runs.isStepping;
    const count = runs.isStepping ? runs.setup?.inputs.length : 0;
    idle.hidden = Boolean(count);
    tab.setBadge(count ? formatCount(count) : "", "done");
  });
  draw();
}
