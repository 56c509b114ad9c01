// Everything that the user can do has a name, so it can have keys, a button and a line in the palette.

import { html } from "../../../report/assets/dom.js";
import { choose } from "./dialog.js";
import { icon } from "./icons.js";

/**
 * @typedef {object} Command
 * @property {string} label
 * @property {() => unknown} run
 * @property {string[]} [keys] As in "Ctrl+Shift+Z", "Delete" or "c". Ctrl is also the Mac's Cmd.
 * @property {string} [icon]
 * @property {() => boolean} [isEnabled]
 * @property {"file" | "top" | "tools" | "zoom"} [place] Where its button is.
 * @property {string} [caption] The button's text, if not the label. With "", it is only its icon.
 */

/** These have no meaning for text, so they work in a field as well. */
const KEYS_IN_FIELDS = /^(Ctrl\+([SKO.]|Enter)|(Shift\+)?F\d+)$/;

/** @param {KeyboardEvent} event */
function nameOf(event) {
  const hasControl = event.ctrlKey || event.metaKey;
  const isCharacter = event.key?.length === 1;
  const hasShift = event.shiftKey && (hasControl || !isCharacter);
  const key = isCharacter && hasControl ? event.key.toUpperCase() : event.key;
  return [hasControl && "Ctrl", event.altKey && "Alt", hasShift && "Shift", key].filter(Boolean).join("+");
}

/** @param {string} keys */
const forReading = (keys) => keys.replace(/^[a-z]$/, (letter) => letter.toUpperCase()).replace("Arrow", "");

export class Commands {
  /** @type {Command[]} */
  #all = [];
  /** @type {Map<Command, HTMLButtonElement>} */
  #buttons = new Map();
  #attempt;

  /** @param {(work: () => unknown) => Promise<void>} attempt */
  constructor(attempt) {
    this.#attempt = attempt;
    addEventListener("keydown", (event) => this.#press(event));
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const [keys, target] = [nameOf(event), /** @type {HTMLElement} */ (event.target)];
    const isTyping = target.matches("input:not([type=checkbox]), select, textarea");
    const isBare = !keys.startsWith("Ctrl") && !KEYS_IN_FIELDS.test(keys);
    const isForHistory = /^Ctrl\+(Shift\+)?[ZY]$/.test(keys) && target.matches("[data-settled]");
    if (event.defaultPrevented || target.closest("dialog")) return;
    if (isTyping ? !KEYS_IN_FIELDS.test(keys) && !isForHistory : isBare && target.closest(".dock .pages")) return;
    if (keys === "Enter" && target.matches("button, a, summary")) return;
    // Leaving a field commits what has been typed into it.
    const commands = this.#all.filter((it) => it.keys?.includes(keys));
    if (isTyping && commands.length) {
      target.blur();
      target.focus();
    }
    const command = commands.find((it) => it.isEnabled?.() ?? true);
    if (!command) return;
    event.preventDefault();
    this.run(command);
  }

  /** @param {Command} command */
  run(command) {
    return this.#attempt(command.run);
  }

  /**
   * Gives the command's button, if it has a place for one.
   * @param {Command} command
   */
  add(command) {
    this.#all.push(command);
    if (!command.place) return undefined;
    const { label, keys, caption = label } = command;
    const title = keys ? `${label} (${forReading(keys[0])})` : label;
    const button = html("button", { type: "button", title, "aria-label": label, onclick: () => this.run(command) },
      command.icon && icon(command.icon), caption && html("span", {}, caption));
    this.#buttons.set(command, button);
    return button;
  }

  refresh() {
    for (const [command, button] of this.#buttons) button.disabled = !(command.isEnabled?.() ?? true);
  }

  async showPalette() {
    const items = this.#all.map((command) => ({
      label: command.label,
      aside: command.keys?.slice(0, 2).map(forReading).join(" or "),
      refusal: (command.isEnabled?.() ?? true) ? undefined : " ",
      value: command,
    }));
    items.sort((a, b) => Number(Boolean(a.refusal)) - Number(Boolean(b.refusal)));
    const chosen = await choose({ title: "Commands and their keys", items });
    if (chosen) await this.run(chosen);
  }
}
