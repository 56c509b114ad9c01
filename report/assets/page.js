// The frame of a page, and the data that it carries.

import { html } from "./dom.js";
import { formatCount } from "./numbers.js";

/** @import { Child } from "./dom.js" */
/** @import { Points } from "./series.js" */
/** @typedef {{ times: number, values: number, texts?: string[], thinned?: boolean }} Packed */
/** @typedef {{ kind: "done" | "early" | "interrupted" | "failed", detail?: string }} Outcome */
/** @typedef {HTMLElement | false | null | undefined} Part */

const ITEMS_IN_VIEW = 5;

/** What the page was written with. */
export function readData() {
  const data = JSON.parse(document.getElementById("data")?.textContent ?? "");
  return { data, ...decoder(data.arrays) };
}

/**
 * Decodes each array when it is first needed.
 * @param {string[]} arrays
 */
export function decoder(arrays) {
  /** @type {Float64Array[]} */
  const decoded = [];
  /** @param {number} index */
  const array = (index) => {
    if (!decoded[index]) {
      const text = atob(arrays[index]);
      const bytes = new Uint8Array(text.length);
      for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
      decoded[index] = new Float64Array(bytes.buffer);
    }
    return decoded[index];
  };
  /** @type {(packed: Packed) => Points} */
  const unpack = ({ times, values, texts, thinned }) =>
    ({ texts, thinned, get times() { return array(times); }, get values() { return array(values); } });
  return { array, unpack };
}

/** @type {(id: string, title: string, ...children: Child[]) => HTMLElement} */
export const section = (id, title, ...children) => html("section", { id }, html("h2", {}, title), children);

/** @type {(kind: "warning" | "failure", title: string, ...children: Child[]) => HTMLElement} */
export const notice = (kind, title, ...children) =>
  html("div", { class: `alert ${kind}` }, html("b", {}, title), children);

/**
 * The first few lines, and the rest on request.
 * @param {string[]} lines
 */
export function shortList(lines) {
  /** @param {string[]} some */
  const list = (some) => html("ul", {}, some.map((line) => html("li", {}, line)));
  const rest = lines.slice(ITEMS_IN_VIEW);
  return [
    list(lines.slice(0, ITEMS_IN_VIEW)),
    rest.length > 0 && html("details", {}, html("summary", {}, `${formatCount(rest.length)} more`), list(rest.slice(0, 1000))),
  ];
}

/** @param {Outcome} outcome */
export const outcomeText = ({ kind, detail }) =>
  ({ done: "Done", early: `Ended early: ${detail}`, interrupted: "Interrupted", failed: "Failed" })[kind];

/**
 * Puts up the page: its head, any alerts, and those of `sections` that exist.
 * @param {{ title: string, badges: Child, facts: string[][], alerts: Child, sections: Part[] }} page
 */
export function showPage({ title, badges, facts, alerts, sections }) {
  const links = sections.flatMap((part) => (part ? html("a", { href: `#${part.id}` }, part.firstChild?.textContent) : []));
  document.body.append(
    html("header", {},
      html("div", { class: "masthead" },
        html("span", { class: "brand" }, "fmi-master"),
        links.length > 1 && html("nav", {}, links)),
      html("div", { class: "headline" }, html("h1", {}, title), badges),
      html("dl", { class: "facts" }, facts.map(([label, value]) =>
        html("div", {}, html("dt", {}, label), html("dd", {}, value))))),
    html("main", {}, alerts, sections));
}
