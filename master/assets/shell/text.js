// The file's text. It can be typed in, and shows the lines that each edit has changed.

import { html } from "../../../report/assets/dom.js";
import { findingText } from "./findings.js";

/** @import { Editor } from "./editor.js" */

const PAUSE_MS = 350;
const LINE_PX = 19;
const TOKENS = /(#.*)|("(?:[^"\\]|\\.)*"|'[^']*')|(^\s*\[+[\w"'][^=#,]*\](?=\s*(?:#|$)))/g;

/** @param {string} line */
function coloured(line) {
  const parts = [];
  let end = 0;
  for (const { 0: token, 1: comment, 2: string, index } of line.matchAll(TOKENS)) {
    parts.push(line.slice(end, index), html("span", { class: comment ? "comment" : string ? "string" : "header" }, token));
    end = index + token.length;
  }
  return [parts, line.slice(end)];
}

/**
 * The indices of the lines of `now` that are new.
 * @param {string[]} before
 * @param {string[]} now
 */
function changedLines(before, now) {
  let [start, end] = [0, now.length];
  while (start < end && before[start] === now[start]) start++;
  while (end > start && before[before.length - now.length + end - 1] === now[end - 1]) end--;
  const old = new Set(before.slice(start, before.length - now.length + end));
  return new Set([...now.keys()].slice(start, end).filter((index) => !old.has(now[index])));
}

/** @param {Editor} editor */
export function addText(editor) {
  const input = html("textarea", { "aria-label": "The text of the file", spellcheck: "false", wrap: "off", "data-settled": "" });
  const lines = html("div", { class: "lines", "aria-hidden": "true" });
  const element = html("div", { class: "source" }, lines, input);
  const tab = editor.dock.add(editor.state.kind === "imported" ? "As TOML" : "Text", element);
  /** @type {Set<number>} */
  let changed = new Set();
  let [timer, unanswered] = [0, 0];

  // Only the lines in view are drawn, behind a field whose own text is transparent.
  const draw = () => {
    if (!tab.isShown()) return;
    const first = Math.floor(input.scrollTop / LINE_PX);
    const shown = input.value.split("\n").slice(first, first + input.clientHeight / LINE_PX + 2);
    lines.style.top = `${first * LINE_PX - input.scrollTop}px`;
    lines.style.setProperty("--shift", `${-input.scrollLeft}px`);
    lines.replaceChildren(...shown.map((line, offset) => {
      const index = first + offset;
      const finding = editor.state.findings.find((it) => it.line === index + 1);
      const kind = finding ? `is-${finding.severity}` : changed.has(index) && "changed";
      return html("div", { class: kind }, html("i", {}, String(index + 1)),
        html("span", {}, coloured(line), finding && html("em", {}, findingText(finding).split("\n")[0])));
    }));
  };
  /** @param {number} index */
  const scrollTo = (index) => {
    const top = index * LINE_PX;
    if (top < input.scrollTop || top > input.scrollTop + input.clientHeight - 2 * LINE_PX) input.scrollTop = top - 2 * LINE_PX;
  };
  const send = async () => {
    if (!timer) return;
    clearTimeout(timer);
    timer = 0;
    unanswered++;
    await editor.edit([{ op: "text", text: input.value }]);
    unanswered--;
  };
  /** @param {number} line */
  const showLine = (line) => {
    tab.show();
    const start = input.value.split("\n").slice(0, line - 1).reduce((sum, it) => sum + it.length + 1, 0);
    input.focus();
    input.setSelectionRange(start, start);
    scrollTo(line - 1);
  };
  input.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(send, PAUSE_MS);
    changed.clear();
    // Until the server knows of an edit, it would follow a change on disk, and the typing would undo that.
    if (editor.state.isSaved && !unanswered) send();
    draw();
  };
  input.onblur = send;
  input.onscroll = draw;
  new ResizeObserver(draw).observe(input);
  addEventListener("show-line", (event) => showLine(/** @type {CustomEvent} */ (event).detail));

  const mistake = () => editor.state.findings.find((it) => it.line)?.line ?? 1;
  editor.on("state", () => {
    const { data, isReadOnly } = editor.state;
    const text = editor.state.text.replaceAll("\r\n", "\n");
    input.readOnly = isReadOnly;
    if (!timer && !unanswered && input.value !== text) {
      const [before, caret] = [input.value, input.selectionStart];
      input.value = text;
      input.setSelectionRange(caret, caret);
      changed = before ? changedLines(before.split("\n"), text.split("\n")) : new Set();
      const [first] = changed;
      if (first !== undefined || !before) scrollTo(first ?? 0);
    }
    draw();
    for (const part of [editor.stage, editor.frame.places.tools, editor.side.element]) part.inert = !data;
    editor.frame.banner("syntax", !data && document.activeElement !== input && `The text is not TOML at line ${mistake()}. The diagram follows once that is corrected.`,
      { kind: "error", actions: [{ label: "Go to the line", run: () => showLine(mistake()) }] });
    if (!data && !tab.isShown()) tab.show();
  });
  editor.command({ label: "Show or hide the text", keys: ["t"], run: tab.toggle });
}
