// The file's state as the server last told it, the selection, and the way to change either.

import { call, messageOf } from "./api.js";
import { Commands } from "./commands.js";
import { at, keyOf, startsWith } from "./data.js";
import { Frame } from "./frame.js";

/** @import { Command } from "./commands.js" */
/** @import { Data, Edit, Path } from "./data.js" */
/** @import { Action } from "./frame.js" */
/**
 * @typedef {object} Finding
 * @property {"error" | "undecided" | "warning" | "note"} severity
 * @property {string | null} code
 * @property {string | null} subject
 * @property {string} message
 * @property {string | null} help
 * @property {number | null} line
 * @property {Path} path
 * @property {Path[]} related The other parties to a conflict or a loop.
 */
/**
 * @typedef {object} State
 * @property {string} file
 * @property {"system" | "devs" | "imported"} kind
 * @property {number} revision
 * @property {string} text
 * @property {Data} data It is null while the text is not TOML.
 * @property {any} view What the server adds for this kind of file.
 * @property {Finding[]} findings
 * @property {boolean} isSaved
 * @property {boolean} isReadOnly
 * @property {boolean} hasConflict
 * @property {boolean} canUndo
 * @property {boolean} canRedo
 */
/** @typedef {{ path: Path, kind: "failed" | "active", text?: string }} Mark */
/** @typedef {"state" | "selection" | "reveal" | "marks"} Topic */

const POLL_MS = 700;

export class Editor {
  /** @type {Path[]} */
  selection = [];
  frame = new Frame();
  stage = this.frame.stage;
  side = this.frame.side;
  dock = this.frame.dock;
  commands = new Commands((work) => this.attempt(work));
  /** @type {Map<string, Mark[]>} */
  #marks = new Map();
  /** @type {[Topic, (detail: any) => unknown][]} */
  #listeners = [];
  /** Requests for the state go one at a time. @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #pending = 0;
  /** Counts the texts that came from elsewhere. An edit that was meant for an earlier one is dropped. */
  #epoch = 0;

  /** @param {State} state */
  constructor(state) {
    this.state = state;
  }

  async start() {
    await this.#enqueue(() => this.#show(this.state));
    const poll = async () => {
      if (!document.hidden) await this.#enqueue(() => this.#catchUp(`state?known=${this.state.revision}`), false);
      setTimeout(poll, POLL_MS);
    };
    setTimeout(poll, POLL_MS);
  }

  /** @type {(topic: Topic, listener: (detail: any) => unknown) => void} */
  on(topic, listener) {
    this.#listeners.push([topic, listener]);
  }

  /** @type {(topic: Topic, detail?: unknown) => Promise<void>} */
  async #emit(topic, detail) {
    const done = this.#listeners.map(async ([own, listener]) => own === topic && listener(detail));
    await Promise.all(done).catch(reportError);
    this.commands.refresh();
  }

  /** @param {State} state */
  async #show(state) {
    this.state = state;
    if (state.data) this.selection = this.selection.filter((path) => at(state.data, path) !== undefined);
    await this.#emit("state");
  }

  /**
   * @template Result
   * @param {() => Promise<Result>} task
   */
  #enqueue(task, isWork = true) {
    /** @param {number} more */
    const count = (more) => isWork && document.body.setAttribute("aria-busy", String((this.#pending += more) > 0));
    count(1);
    const result = this.#queue.then(task).finally(() => count(-1));
    this.#queue = result.catch(() => {});
    return result;
  }

  /** @param {string} name */
  async #catchUp(name) {
    try {
      /** @type {State | null} */
      const state = await call(name);
      this.frame.banner("server", false);
      if (state && state.text !== this.state.text) this.#epoch++;
      if (state) await this.#show(state);
    } catch (error) {
      this.frame.banner("server", messageOf(error), { kind: "error" });
    }
  }

  /**
   * Says whether the server has made the change, and tells the user if not.
   * @param {"edit" | "undo" | "redo" | "save" | "reload"} name
   * @param {Edit[] | (() => Edit[])} edits
   */
  change(name, edits = []) {
    const epoch = this.#epoch;
    return this.#enqueue(async () => {
      try {
        if (epoch !== this.#epoch) throw new Error("The file has changed in the meantime, so please do that again.");
        await this.#show(await call(name, { revision: this.state.revision, edits: Array.isArray(edits) ? edits : edits() }));
        return true;
      } catch (error) {
        this.fail(error);
        await this.#catchUp("state");
        return false;
      }
    });
  }

  /**
   * Makes the edits as one step. A function is asked for them once all earlier edits are done.
   * @param {Edit[] | (() => Edit[])} edits
   */
  edit(edits) {
    return this.change("edit", edits);
  }

  /** Resolves when the server has every edit that was asked for so far. */
  settled() {
    return this.#queue;
  }

  /** @param {Path[]} paths */
  select(paths) {
    if (keyOf(paths.map(keyOf)) === keyOf(this.selection.map(keyOf))) return;
    this.selection = paths;
    this.#emit("selection");
  }

  /**
   * Selects an item, and has the view bring it into sight.
   * @param {Path} path
   */
  reveal(path) {
    this.select([path]);
    this.#emit("reveal", path);
  }

  /** @param {Path} path */
  findingsAt(path) {
    return this.state.findings.filter((it) => [it.path, ...it.related].some((own) => startsWith(own, path)));
  }

  /** @type {(owner: string, marks: Mark[]) => void} */
  mark(owner, marks) {
    this.#marks.set(owner, marks);
    this.#emit("marks");
  }

  get marks() {
    return [...this.#marks.values()].flat();
  }

  /**
   * Gives the command's button, if it has a place for one.
   * @param {Command} command
   */
  command(command) {
    const button = this.commands.add(command);
    if (button && command.place) this.frame.places[command.place].append(button);
    return button;
  }

  /** @type {(text: string, options?: { kind?: "note" | "error", action?: Action }) => void} */
  say(text, options) {
    this.frame.say(text, options);
  }

  /**
   * Does something that the user has asked for, and tells them if it fails.
   * @param {() => unknown} work
   */
  async attempt(work) {
    try {
      await work();
    } catch (error) {
      this.fail(error);
    }
  }

  /** @param {unknown} error */
  fail(error) {
    this.say(messageOf(error), { kind: "error" });
  }

  /**
   * Goes to another file. The server keeps this one's edits and history.
   * @param {string} file Its path from the editor's folder.
   * @param {Record<string, string>} [origin] What its view is to know about the way there.
   */
  async open(file, origin) {
    await this.settled();
    location.search = new URLSearchParams({ file, ...origin }).toString();
  }
}
