// The form for a model's start values, which may be thousands.

import { button, html } from "../../../report/assets/dom.js";
import { formatCount, formatNumber } from "../../../report/assets/numbers.js";
import { entriesOf, isTable, startsWith, textOf, typedNumber } from "../shell/data.js";
import { search } from "../shell/dialog.js";
import { field, group, pick, redraw } from "../shell/forms.js";
import { sentence } from "../shell/frame.js";
import { setting } from "./edits.js";

/** @import { Data, Path } from "../shell/data.js" */
/** @import { Editor } from "../shell/editor.js" */
/** @import { Block, Member } from "./graph.js" */

const [PAGE, SEARCHED_FROM] = [40, 8];
/** So many letters fit below a name, beside its field. */
const BRIEF_HINT = 26;
const ORDER = ["parameter", "structuralParameter", "input", "output", "local"];

/** What the user has done to the list, which lasts while the same model is shown. */
let shown = { model: "", query: "", count: PAGE, first: new Set() };

/**
 * TOML reads `body.m = 2` as a table, where the system means one name.
 * @type {(table: Data, path: Path) => [string, { path: Path, value: Data }][]}
 */
const givenIn = (table, path) => entriesOf(table).flatMap(([key, value]) =>
  (isTable(value) ? givenIn(value, [...path, key]) : [[[...path.slice(3), key].join("."), { path: [...path, key], value }]]));

/** @param {Member} member */
function rangeOf({ min, max }) {
  const [low, high] = [min, max].map((limit) => limit !== undefined && formatNumber(limit));
  return low && high ? `${low} to ${high}` : (low && `at least ${low}`) || (high && `at most ${high}`);
}

/**
 * @param {Editor} editor
 * @param {string} name
 * @param {Member | undefined} member There is none for a whole array, or a name that is wrong.
 * @param {{ path: Path, value: Data }} given
 */
function row(editor, name, member, { path, value }) {
  /** @type {(read: (text: string) => Data) => (text: string) => unknown} */
  const set = (read) => (text) => editor.edit(() => setting(editor.state.data, path, text === "" ? undefined : read(text)));
  const mistake = editor.state.findings.find((it) => startsWith(it.path, path));
  const about = [member?.description, member && rangeOf(member)].filter(Boolean).join(" · ");
  const hint = mistake ? sentence(mistake.message.replace(/^cannot set `.*?`: /, "")) : about;
  const options = { key: `start ${name}`, unit: member?.unit, placeholder: member?.start, isWrong: Boolean(mistake), hint };
  const choices = member?.type === "Boolean" && !member.shape ? ["true", "false"] : member?.items;
  if (member && choices && !Array.isArray(value)) {
    return pick(name, textOf(value), [["", `${member.start ?? ""} (default)`], ...choices], set((text) => (member.items ? text : text === "true")), options);
  }
  /** @param {string} text */
  const read = (text) => (/String|Binary/.test(member?.type ?? "") ? text : text.trim().startsWith("[") ? { $toml: text } : typedNumber(text));
  return field(name, textOf(value), set(read), options);
}

/**
 * @param {Editor} editor
 * @param {Block} block
 */
export function startValues(editor, block) {
  const table = [...block.path, "start-values"];
  const given = new Map(givenIn(block.data["start-values"], table));
  // Those that the file sets come first, but none changes its place while the user types.
  if (shown.model !== block.name) shown = { model: block.name, query: "", count: PAGE, first: new Set(given.keys()) };
  const members = (block.type?.members ?? []).filter((it) => it.isSettable || given.has(it.name));
  const all = [
    ...[...given.keys()].filter((name) => !block.type?.byName.has(name)).map((label) => ({ label, member: undefined, rank: -2 })),
    ...members.map((member) => ({ label: member.name, detail: member.description, member, rank: shown.first.has(member.name) && members.length > PAGE ? -1 : ORDER.indexOf(member.causality) })),
  ].sort((a, b) => a.rank - b.rank);
  const list = html("div", { class: "start-values" });
  const rows = () => {
    const found = search(all, shown.query);
    const more = () => {
      shown.count += 5 * PAGE;
      redraw(list, rows());
    };
    return [
      found.slice(0, shown.count).map(({ label, member }) => {
        const element = row(editor, label, member, given.get(label) ?? { path: [...table, label], value: undefined });
        element.classList.toggle("brief", (element.querySelector("small")?.textContent?.length ?? Infinity) <= BRIEF_HINT);
        return element;
      }),
      found.length > shown.count && html("div", { class: "buttons" }, button(`${formatCount(found.length - shown.count)} more`, more)),
      !found.length && html("p", { class: "note" }, all.length ? "Nothing matches." : "This model has nothing to set."),
    ];
  };
  const label = `Search ${formatCount(all.length)} variables`;
  const oninput = () => {
    Object.assign(shown, { query: box.value, count: PAGE });
    redraw(list, rows());
  };
  const box = html("input", { type: "search", value: shown.query, placeholder: label, "aria-label": "Search the variables", "data-key": "search", oninput });
  redraw(list, rows());
  return group("Start values", all.length > SEARCHED_FROM && box, list);
}
