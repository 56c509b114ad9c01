// Which model of the file is in view, and which of its elements are selected.

import { elementAt, modelAt, modelNamed, trailTo } from "./drawing.js";

/** @import { Path } from "../shell/data.js" */
/** @import { Editor } from "../shell/editor.js" */
/** @import { Drawing, Model } from "./drawing.js" */

/** Fires `draw` when the model in view changes, or another one comes into view. */
export class Sheet extends EventTarget {
  /** @type {string[]} The names of the models that were entered to get here, and of this one. */
  trail = [];
  /** @type {{ system?: string, model?: string }} The system that this file was opened from, and its name there. */
  origin = Object.fromEntries(new URLSearchParams(location.search));

  /** @param {Editor} editor */
  constructor(editor) {
    super();
    this.editor = editor;
    editor.on("state", () => {
      const remaining = this.trail.filter((name) => modelNamed(this.drawing, name));
      const selected = modelAt(this.drawing, editor.selection[0] ?? [])?.name;
      const name = selected ?? remaining.at(-1) ?? this.drawing.models[this.drawing.top]?.name;
      const isWhole = remaining.length > 1 && remaining.length === this.trail.length && remaining.at(-1) === name;
      this.#show(isWhole ? remaining : name === undefined ? [] : trailTo(this.drawing, name));
    });
    editor.on("reveal", (/** @type {Path} */ path) => {
      const model = modelAt(this.drawing, path);
      if (model && model !== this.model) this.#show(trailTo(this.drawing, model.name));
    });
  }

  get data() {
    return this.editor.state.data;
  }

  /** @returns {Drawing} */
  get drawing() {
    return this.editor.state.view;
  }

  /** @returns {Model | undefined} */
  get model() {
    return modelNamed(this.drawing, this.trail.at(-1));
  }

  get selected() {
    const { model } = this;
    const own = this.editor.selection.filter((path) => modelAt(this.drawing, path) === model);
    return model ? [...new Set(own.map((path) => elementAt(model, path)))] : [];
  }

  /** @param {string[]} trail */
  #show(trail) {
    this.trail = trail;
    this.dispatchEvent(new Event("draw"));
  }

  /** @param {string[]} trail */
  go(trail) {
    if (trail.join() === this.trail.join()) return;
    this.editor.select([]);
    this.#show(trail);
  }

  /** @param {string} name Of the model of a part. */
  enter(name) {
    if (modelNamed(this.drawing, name)) this.go([...this.trail, name]);
  }

  /** Goes to the enclosing model, and selects the part that was left. */
  leave() {
    const inner = this.trail.at(-1);
    this.go(this.trail.slice(0, -1));
    const part = this.model?.kind === "coupled" && this.model.parts.find((it) => it.model === inner);
    if (part) this.editor.select([part.path]);
  }
}
