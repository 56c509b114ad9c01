// The list of all that the checks have found.

import { html } from "../../../report/assets/dom.js";
import { sentence } from "./frame.js";

/** @import { Editor, Finding } from "./editor.js" */

export const SEVERITIES = /** @type {const} */ (["error", "undecided", "warning", "note"]);
const MOST_SHOWN = 300;

/** @param {Finding} finding */
export const findingText = ({ code, subject, message, help }) =>
  [[code, subject, message].filter(Boolean).join(": "), help].filter(Boolean).join("\n").replaceAll("`", "");

/**
 * @param {Finding} finding
 * @param {() => void} [onclick]
 */
export const findingLine = ({ severity, code, subject, message, help, line }, onclick) =>
  html(onclick ? "button" : "div", { class: `finding is-${severity}`, onclick },
    html("i", { role: "img", "aria-label": severity }, { error: "!", undecided: "?", warning: "!", note: "i" }[severity]),
    html("span", {}, code && html("b", {}, `${code} `), subject && `${subject}: `, sentence(message), help && html("small", {}, sentence(help))),
    onclick && line && html("span", { class: "place" }, `line ${line}`));

/** @param {Editor} editor */
export function addFindings(editor) {
  const list = html("div", { class: "findings" });
  const tab = editor.dock.add("Findings", list);
  const sorted = () => SEVERITIES.flatMap((severity) => editor.state.findings.filter((it) => it.severity === severity));
  /** @param {Finding} finding */
  const go = ({ path, line }) => (path.length ? editor.reveal(path) : line && dispatchEvent(new CustomEvent("show-line", { detail: line })));
  editor.on("state", () => {
    const all = sorted();
    const counts = SEVERITIES.map((severity) => /** @type {const} */ ([severity, all.filter((it) => it.severity === severity).length]));
    const words = counts.filter(([, count]) => count).map(([severity, count]) => `${count} ${severity}${count > 1 && severity !== "undecided" ? "s" : ""}`);
    const kind = { error: "failed", undecided: "warning", warning: "warning", note: "plain" }[all[0]?.severity] ?? "done";
    tab.setBadge(words.join(", ") || (editor.state.text ? "none" : ""), kind);
    list.replaceChildren(...all.slice(0, MOST_SHOWN).map((finding) => findingLine(finding, () => go(finding))));
    if (!all.length) list.append(html("p", { class: "note" }, "The checks have found nothing."));
    if (all.length > MOST_SHOWN) list.append(html("p", { class: "note" }, `There are ${all.length - MOST_SHOWN} more.`));
  });
  if (editor.state.findings.some((it) => it.severity === "error")) tab.show();

  let next = 0;
  editor.command({ label: "Show or hide the findings", keys: ["e"], run: tab.toggle });
  editor.command({ label: "Go to the next finding", keys: ["F8"], isEnabled: () => editor.state.findings.length > 0, run: () => go(sorted()[next++ % editor.state.findings.length]) });
}
