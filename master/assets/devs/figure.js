// Turns the diagram that `devs diagram` would print into items that can be selected and dragged.

import { svg } from "../../../report/assets/dom.js";
import { item } from "../shell/canvas.js";
import { NOUNS, elementsOf, listOf, shortId } from "./drawing.js";

/** @import { Element as ModelElement, Model } from "./drawing.js" */

const [CHARACTER_PX, LINE_PX] = [8, 17];

/** @type {(element: Element, name: string) => number} */
const length = (element, name) => Number(element.getAttribute(name));

/** @param {Element} text */
const extentOf = (text) =>
  ({ x: length(text, "x") - 4, y: length(text, "y") - 13, width: CHARACTER_PX * text.textContent.length + 8, height: LINE_PX + 1 });

/**
 * Thin lines and bare letters are hard to hit, so each gets a wider shape behind it.
 * @param {Element} group
 */
function backing(group) {
  const lines = [...group.querySelectorAll(":scope > .line")].map((line) => svg("path", { class: "halo", d: line.getAttribute("d") }));
  const texts = [...group.querySelectorAll(":scope > text")].map((text) => svg("rect", { class: "pad", rx: 4, ...extentOf(text) }));
  return group.querySelector(":scope > rect") ? [] : [...lines, ...texts];
}

/** @param {Element} pin */
function pinBacking(pin) {
  const { x, y, width } = extentOf(/** @type {Element} */ (pin.querySelector("text")));
  return svg("rect", { class: "pad", rx: 4, x: pin.matches(".input") ? x - 16 : x, y: y - 3, width: width + 16, height: LINE_PX + 7 });
}

/** @param {Element} group */
function badgePlace(group) {
  const [box, text] = [group.querySelector(":scope > rect"), group.querySelector("text")];
  if (box) return [length(box, "x") + length(box, "width") - 3, length(box, "y") + 3];
  const { x, y, width } = extentOf(/** @type {Element} */ (text));
  return [x + width + 7, y + LINE_PX / 2];
}

/** @param {ModelElement} element */
export function spoken(element) {
  const ends = "external" in element && "from" in element && "to" in element ? `from ${element.from} to ${element.to || element.from}` : "";
  return [NOUNS[listOf(element)], shortId(element), ends, element.notation].filter(Boolean).join(" ");
}

/** @param {Model} model */
export function figure(model) {
  const parsed = new DOMParser().parseFromString(model.diagram.Ok?.svg ?? "<svg/>", "image/svg+xml");
  const whole = svg("g", { class: `devs ${model.kind}` }, [...parsed.documentElement.children]);
  const elements = new Map(elementsOf(model).map((element) => [element.id, element]));
  for (const pin of whole.querySelectorAll(".pin")) pin.prepend(pinBacking(pin));
  for (const group of whole.querySelectorAll("[data-id]")) {
    const element = elements.get(group.getAttribute("data-id") ?? "");
    if (!element) continue;
    // With a transform, the canvas takes the badge's place to be in the item's own frame.
    const attributes = { class: group.getAttribute("class"), "data-id": element.id, "data-badge": badgePlace(group), transform: "translate(0)" };
    const hint = element.description && svg("title", {}, element.description);
    group.replaceWith(item(element.path, spoken(element), attributes, hint, backing(group), [...group.children]));
  }
  return whole;
}
