// The parts of the page that every view has.

import { button, html } from "../../../report/assets/dom.js";
import { Tabs } from "./tabs.js";

/** @typedef {{ label: string, run: () => unknown }} Action */

const TOAST_MS = { note: 5000, error: 12000 };

/**
 * Text in which `names` stand out.
 * @param {string} text
 */
export const prose = (text) => text.split(/`([^`]*)`/).map((part, index) => (index % 2 ? html("code", {}, part) : part));

/** @param {string} text A message of the command line, which begins in lower case. */
export const sentence = (text) => prose(text.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1)));

export class Frame {
  title = html("div", { class: "title" });
  banners = html("div", { class: "banners" });
  stage = html("div", { class: "stage" });
  side = new Tabs("side");
  dock = new Tabs("dock");
  places = {
    file: html("div", { class: "buttons" }),
    top: html("div", { class: "buttons last" }),
    tools: html("div", { class: "floating tool-bar", role: "toolbar", "aria-label": "Tools" }),
    zoom: html("div", { class: "floating zoom-bar", role: "toolbar", "aria-label": "Zoom" }),
  };
  #toast = html("div", { class: "toasts", role: "status" });
  /** @type {Map<string, HTMLElement>} */
  #banners = new Map();

  constructor() {
    const { file, top, tools, zoom } = this.places;
    const centre = html("div", { class: "centre" }, this.stage, tools, zoom, this.#toast);
    document.body.append(
      html("header", { class: "top" }, html("span", { class: "brand" }, "fmi-master"), this.title, file, top),
      this.banners,
      html("main", {}, html("div", { class: "column" }, centre, this.dock.element), this.side.element));
  }

  /**
   * @param {string} text
   * @param {{ kind?: "note" | "error", action?: Action }} options
   */
  say(text, { kind = "note", action } = {}) {
    const toast = html("div", { class: `toast is-${kind}`, onclick: () => toast.remove() },
      html("span", {}, sentence(text)), action && button(action.label, action.run));
    this.#toast.replaceChildren(toast);
    setTimeout(() => toast.remove(), TOAST_MS[kind]);
  }

  /**
   * Shows a line above everything for as long as it has a text.
   * @param {string} id
   * @param {string | false} text
   * @param {{ kind?: "note" | "warning" | "error", actions?: Action[] }} options
   */
  banner(id, text, { kind = "warning", actions = [] } = {}) {
    if (this.#banners.get(id)?.dataset.text === text) return;
    this.#banners.get(id)?.remove();
    this.#banners.delete(id);
    if (!text) return;
    const banner = html("div", { class: `banner is-${kind}`, role: "alert", "data-text": text },
      html("span", {}, sentence(text)), actions.map(({ label, run }) => button(label, run)));
    this.#banners.set(id, banner);
    this.banners.append(banner);
  }
}
