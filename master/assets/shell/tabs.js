// A panel with tabs, whose size can be dragged.

import { html } from "../../../report/assets/dom.js";
import { icon } from "./icons.js";

/** @typedef {{ show(): void, toggle(): void, setBadge(text: string, kind?: string): void, isShown(): boolean }} Tab */

const KEY_STEP = 40;

export class Tabs {
  #bar = html("div", { role: "tablist" });
  #pages = html("div", { class: "pages" });
  /** @type {[HTMLElement, HTMLElement][]} */
  #tabs = [];

  /** @param {"side" | "dock"} kind The dock can also be closed. */
  constructor(kind) {
    const close = html("button", { type: "button", class: "close", title: "Close the panel", "aria-label": "Close the panel", onclick: () => this.#show(null) }, icon("down"));
    this.element = html("section", { class: `panel ${kind} closed` },
      this.#grip(kind === "side"), html("header", {}, this.#bar, kind === "dock" && close), this.#pages);
    this.isDock = kind === "dock";
  }

  /** @param {boolean} isSide */
  #grip(isSide) {
    const [size, start] = /** @type {["width", "left"] | ["height", "top"]} */ (isSide ? ["width", "left"] : ["height", "top"]);
    /** @param {number} by */
    const grow = (by) => this.element.style.setProperty("--size", `${this.element.getBoundingClientRect()[size] + by}px`);
    const grip = html("div", { class: "grip", role: "separator", tabindex: 0, "aria-label": "Resize the panel" });
    grip.onpointerdown = (event) => grip.setPointerCapture(event.pointerId);
    grip.onpointermove = (event) => {
      if (grip.hasPointerCapture(event.pointerId)) grow(this.element.getBoundingClientRect()[start] - (isSide ? event.clientX : event.clientY));
    };
    grip.onkeydown = (event) => grow({ ArrowLeft: KEY_STEP, ArrowUp: KEY_STEP, ArrowRight: -KEY_STEP, ArrowDown: -KEY_STEP }[event.key] ?? 0);
    return grip;
  }

  /** @param {HTMLElement | null} shown */
  #show(shown) {
    this.element.classList.toggle("closed", !shown);
    for (const [tab, page] of this.#tabs) {
      tab.setAttribute("aria-selected", String(page === shown));
      page.hidden = page !== shown;
    }
    shown?.firstElementChild?.dispatchEvent(new Event("show"));
  }

  /**
   * `content` gets the event "show" whenever it comes into view.
   * @param {string} title
   * @param {HTMLElement} content
   * @returns {Tab}
   */
  add(title, content) {
    const page = html("div", { role: "tabpanel", "aria-label": title, hidden: true }, content);
    const badge = html("span", { hidden: true });
    const toggle = () => this.#show(page.hidden || !this.isDock ? page : null);
    const tab = html("button", { type: "button", role: "tab", onclick: toggle }, title, badge);
    this.#tabs.push([tab, page]);
    this.#bar.append(tab);
    this.#pages.append(page);
    if (!this.isDock && this.#tabs.length === 1) this.#show(page);
    return {
      toggle,
      show: () => this.#show(page),
      isShown: () => !page.hidden,
      setBadge: (text, kind = "plain") => Object.assign(badge, { textContent: text, hidden: !text, className: `badge ${kind}` }),
    };
  }
}
