// The range of time in view and the cursor, shared by all plots of a page.

class Timeline extends EventTarget {
  constructor(span) {
    super();
    this.span = this.view = widen(span ?? [0, 1]);
    this.cursor = null;
  }

  get length() {
    return this.view[1] - this.view[0];
  }

  get zoomed() {
    return this.length < (this.span[1] - this.span[0]) * (1 - 1e-9);
  }

  /** Shows a range, moved and cut so that it lies within the run. */
  show(from, to) {
    const [start, end] = this.span;
    const length = clamp(to - from, Math.max(Math.abs(start), Math.abs(end)) * 1e-12, end - start);
    const left = clamp(from, start, end - length);
    this.view = length < end - start ? [left, left + length] : this.span;
    this.dispatchEvent(new Event("view"));
  }

  reset() {
    this.show(...this.span);
  }

  zoom(factor, about = this.view[0] + this.length / 2) {
    this.show(...this.view.map((time) => about + (time - about) * factor));
  }

  pan(seconds) {
    this.show(this.view[0] + seconds, this.view[1] + seconds);
  }

  point(time) {
    this.cursor = time;
    this.dispatchEvent(new Event("cursor"));
  }

  format(time) {
    return formatWithin(time, this.length / 1000);
  }

  /** The range in view, and buttons that change it. */
  toolbar() {
    const range = html("output", { class: "range" });
    const tool = (symbol, label, act) => button(symbol, act, { title: label, "aria-label": label });
    const whenZoomed = [
      tool("−", "Zoom out", () => this.zoom(2)),
      tool("←", "Earlier", () => this.pan(-this.length / 2)),
      tool("→", "Later", () => this.pan(this.length / 2)),
      button("Reset zoom", () => this.reset()),
    ];
    const update = () => {
      range.textContent = `${this.view.map((time) => this.format(time)).join(" to ")} s`;
      for (const control of whenZoomed) control.disabled = !this.zoomed;
    };
    this.addEventListener("view", update);
    update();
    const hint = html("span", { class: "hint" }, "Drag to zoom, double-click to reset");
    const tools = html("span", { class: "tools" }, tool("+", "Zoom in", () => this.zoom(0.5)), whenZoomed);
    return html("div", { class: "toolbar" }, range, hint, tools);
  }
}
