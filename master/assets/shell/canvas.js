// A drawing that can be panned and zoomed, whose items can be selected and show their findings.

import { html, svg } from "../../../report/assets/dom.js";
import { keyOf } from "./data.js";
import { SEVERITIES, findingText } from "./findings.js";

/** @import { Attributes, Child } from "../../../report/assets/dom.js" */
/** @import { Path } from "./data.js" */
/** @import { Editor } from "./editor.js" */
/** @typedef {[number, number]} Point */
/** @typedef {{ move(point: Point, event: PointerEvent): void, end(point: Point, event: PointerEvent): unknown, cancel(): void, movesNothing?: boolean }} Drag */
/** @typedef {{ path: Path, target: Element, point: Point, event: PointerEvent }} Grab */
/** @typedef {{ onActivate?: (path: Path) => unknown, onClick?: (target: Element) => unknown, onDrag?: (grab: Grab) => Drag | undefined }} Handlers */

const [LEAST_ZOOM, MOST_ZOOM, MOST_FITTED_ZOOM, ZOOM_STEP] = [0.02, 3, 1.2, 1.25];
/** Below this, text cannot be read, and leaving it out keeps a large drawing quick. */
const LEGIBLE_ZOOM = 0.3;
const [DRAG_PX, MARGIN_PX, TOOLS_PX, GRID_PX] = [4, 36, 40, 20];
/** @type {Record<string, Point>} */
export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * Something in the drawing that stands for the part of the file at `path`. Its badge is at its top
 * right, or at the attribute `data-badge`, as "x,y". With that, the arrow keys also take it to be there.
 * @type {(path: Path, label: string, attributes?: Attributes, ...children: Child[]) => SVGGElement}
 */
export const item = (path, label, attributes = {}, ...children) =>
  svg("g", { ...attributes, "data-path": keyOf(path), role: "img", "aria-label": label }, children);

/** @type {(element: Element) => Path} */
const pathOf = (element) => JSON.parse(element.getAttribute("data-path") ?? "[]");

/** @type {(element: Element) => Point | undefined} */
const anchorOf = (element) => /** @type {Point | undefined} */ (element.getAttribute("data-badge")?.split(",").map(Number));

export class Canvas {
  layer = svg("g");
  overlay = svg("g", { class: "overlay" });
  zoom = 1;
  /** @type {Point} Where the drawing's origin is on the screen. */
  #shift = [0, 0];
  #world = svg("g", {}, this.layer, this.overlay);
  #spoken = html("div", { class: "spoken", "aria-live": "polite" });
  /** @type {Map<string, SVGGElement[]>} */
  #items = new Map();
  /** @type {[Element, string][]} */
  #classes = [];
  /** @type {Element[]} */
  #badges = [];
  /** Until the user moves the view, it follows the size of the window. */
  isFitted = false;
  #editor;
  #handlers;

  /**
   * @param {Editor} editor
   * @param {Handlers} handlers
   */
  constructor(editor, handlers = {}) {
    this.#editor = editor;
    this.#handlers = handlers;
    this.element = html("div", { class: "canvas", tabindex: 0, role: "application", "aria-label": "Diagram. The arrow keys select, and Ctrl+K lists all commands." },
      svg("svg", {}, this.#world), this.#spoken);
    this.element.onpointerdown = (event) => this.#press(event);
    this.element.onkeydown = (event) => this.#key(event);
    this.element.ondblclick = (event) => this.#activate(this.pathAt(event));
    this.element.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    new ResizeObserver(() => this.isFitted && this.fit()).observe(this.element);
    editor.on("selection", () => this.#showSelection());
    editor.on("marks", () => this.#showFindings());
    editor.command({ label: "Zoom out", icon: "minus", caption: "", place: "zoom", keys: ["-"], run: () => this.#zoomBy(1 / ZOOM_STEP) });
    editor.command({ label: "Zoom in", icon: "add", caption: "", place: "zoom", keys: ["+", "="], run: () => this.#zoomBy(ZOOM_STEP) });
    editor.command({ label: "Zoom to fit", icon: "fit", caption: "", place: "zoom", keys: ["0"], run: () => this.fit() });
    editor.command({ label: "Select all", keys: ["Ctrl+A"], run: () => editor.select([...this.#items.values()].map(([it]) => pathOf(it))) });
    editor.command({ label: "Select nothing", keys: ["Escape"], run: () => (editor.select([]), this.element.focus()) });
  }

  /** @param {Child} children */
  show(children) {
    this.layer.replaceChildren(svg("g", {}, children));
    this.refresh();
  }

  /** Takes note of the items in the layer, and marks them. */
  refresh() {
    this.#items.clear();
    for (const element of /** @type {NodeListOf<SVGGElement>} */ (this.layer.querySelectorAll("[data-path]"))) {
      const key = element.dataset.path ?? "";
      this.#items.set(key, [...(this.#items.get(key) ?? []), element]);
    }
    this.#showSelection();
    this.#showFindings();
  }

  /**
   * The items with the longest path that begins this one.
   * @param {Path} path
   * @returns {SVGGElement[]}
   */
  itemsAt(path) {
    return this.#items.get(keyOf(path)) ?? (path.length ? this.itemsAt(path.slice(0, -1)) : []);
  }

  #showSelection() {
    for (const element of this.layer.querySelectorAll(".selected")) element.classList.remove("selected");
    const selected = this.#editor.selection.flatMap((path) => this.itemsAt(path));
    for (const element of selected) element.classList.add("selected");
    this.#spoken.textContent = selected.length > 1 ? `${selected.length} selected` : selected[0]?.getAttribute("aria-label") ?? "";
  }

  #showFindings() {
    for (const [element, name] of this.#classes.splice(0)) element.classList.remove(name);
    for (const badge of this.#badges.splice(0)) badge.remove();
    /** @type {Map<SVGGElement, { kind: string, texts: string[] }>} The gravest kind comes first, and stays. */
    const told = new Map();
    /** @type {(path: Path, kind: string, text?: string) => void} */
    const tell = (path, kind, text) => {
      for (const element of this.itemsAt(path)) {
        const name = kind === "note" ? "remark" : kind;
        element.classList.add(name);
        this.#classes.push([element, name]);
        if (text && !told.get(element)?.texts.push(text)) told.set(element, { kind, texts: [text] });
      }
    };
    for (const { path, kind, text } of this.#editor.marks) tell(path, kind, text);
    for (const severity of SEVERITIES) {
      for (const finding of this.#editor.state.findings.filter((it) => it.severity === severity)) {
        tell(finding.path, severity, findingText(finding));
        for (const path of finding.related) tell(path, severity);
      }
    }
    const corner = (/** @type {DOMRect} */ { x, y, width }) => [x + width, y];
    const places = [...told.keys()].map((element) => anchorOf(element) ?? corner(element.getBBox()));
    [...told].forEach(([element, { kind, texts }], index) => {
      const sign = texts.length > 1 ? String(Math.min(texts.length, 99)) : { undecided: "?", note: "i", active: "i" }[kind] ?? "!";
      this.#badges.push(element.appendChild(svg("g", { class: `flag is-${kind}`, transform: `translate(${places[index]})` },
        svg("circle", { r: 9 }), svg("text", {}, sign), svg("title", {}, texts.slice(0, 10).join("\n\n")))));
    });
  }

  /** @type {(shift: Point, zoom?: number) => void} */
  #view(shift, zoom = this.zoom) {
    [this.#shift, this.zoom, this.isFitted] = [shift, zoom, false];
    this.#world.setAttribute("transform", `translate(${shift}) scale(${zoom})`);
    this.element.classList.toggle("far", zoom < LEGIBLE_ZOOM);
    const pitch = GRID_PX * zoom * (zoom < 0.8 ? 2 : 1);
    Object.assign(this.element.style, { backgroundPosition: `${shift[0]}px ${shift[1]}px`, backgroundSize: `${pitch}px ${pitch}px` });
    this.element.dispatchEvent(new Event("view"));
  }

  /** @type {(x: number, y: number) => void} */
  #pan(x, y) {
    this.#view([this.#shift[0] + x, this.#shift[1] + y]);
  }

  /** @type {(factor: number, about?: Point) => void} */
  #zoomBy(factor, about = this.centre()) {
    const zoom = Math.max(LEAST_ZOOM, Math.min(MOST_ZOOM, this.zoom * factor));
    this.#view([this.#shift[0] + about[0] * (this.zoom - zoom), this.#shift[1] + about[1] * (this.zoom - zoom)], zoom);
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    event.preventDefault();
    const pixels = event.deltaMode ? 30 : 1;
    if (event.deltaX && !event.ctrlKey) this.#pan(-event.deltaX * pixels, -event.deltaY * pixels);
    else this.#zoomBy(Math.exp(-Math.max(-150, Math.min(150, event.deltaY * pixels * (event.ctrlKey ? 5 : 1))) / 600), this.toWorld(event));
  }

  fit() {
    const { x, y, width, height } = this.layer.getBBox();
    const [across, down] = [this.element.clientWidth, this.element.clientHeight - TOOLS_PX];
    const room = Math.min((across - 2 * MARGIN_PX) / width, (down - 2 * MARGIN_PX) / height);
    const zoom = width ? Math.max(LEAST_ZOOM, Math.min(MOST_FITTED_ZOOM, room)) : 1;
    this.#view([across / 2 - (x + width / 2) * zoom, TOOLS_PX + down / 2 - (y + height / 2) * zoom], zoom);
    this.isFitted = true;
  }

  /** @param {Path} path */
  bringIntoView(path) {
    const [element] = this.itemsAt(path);
    if (!element) return;
    const isFar = this.zoom < 2 * LEGIBLE_ZOOM;
    if (isFar) this.#zoomBy(1 / this.zoom);
    const [own, view] = [element.getBoundingClientRect(), this.element.getBoundingClientRect()];
    /** @type {(low: number, high: number, from: number, to: number) => number} */
    const way = (low, high, from, to) =>
      (isFar || high - low > to - from ? (from + to - low - high) / 2 : Math.max(from - low, 0) + Math.min(to - high, 0));
    const x = way(own.left, own.right, view.left + MARGIN_PX / 2, view.right - MARGIN_PX / 2);
    const y = way(own.top, own.bottom, view.top + TOOLS_PX + MARGIN_PX / 2, view.bottom - MARGIN_PX / 2);
    if (x || y) this.#pan(x, y);
  }

  /** @type {(event: { clientX: number, clientY: number }) => Point} */
  toWorld({ clientX, clientY }) {
    const { left, top } = this.element.getBoundingClientRect();
    return [(clientX - left - this.#shift[0]) / this.zoom, (clientY - top - this.#shift[1]) / this.zoom];
  }

  /** The left, top, right and bottom of the part of the drawing whose text could be read. The element's event "view" tells of a change. */
  legibleBox() {
    const [x, y] = this.#shift;
    const edges = [-x - innerWidth / 4, -y - innerHeight / 4, innerWidth - x, innerHeight - y];
    return edges.map((edge) => (this.zoom < LEGIBLE_ZOOM ? NaN : edge / this.zoom));
  }

  /** The point of the drawing that is in the middle of the view. */
  centre() {
    const { left, top, width, height } = this.element.getBoundingClientRect();
    return this.toWorld({ clientX: left + width / 2, clientY: top + height / 2 });
  }

  /** @param {MouseEvent} event */
  pathAt({ clientX, clientY }) {
    const element = document.elementFromPoint(clientX, clientY)?.closest("[data-path]");
    return element ? pathOf(element) : null;
  }

  /** @param {Path | null | undefined} path */
  #activate(path) {
    if (path) this.#handlers.onActivate?.(path);
  }

  /** @param {PointerEvent} down */
  #press(down) {
    if (down.button > 1 || !down.isPrimary) return;
    this.element.focus({ preventScroll: true });
    const [editor, target, start] = [this.#editor, /** @type {Element} */ (down.target), this.toWorld(down)];
    const path = down.button === 0 ? this.pathAt(down) : null;
    const adds = down.shiftKey || down.ctrlKey || down.metaKey;
    const others = editor.selection.filter((it) => !path || keyOf(it) !== keyOf(path));
    const wasSelected = others.length < editor.selection.length;
    const listening = new AbortController();
    const { signal } = listening;
    /** @type {Drag | undefined} */
    let drag;
    const begin = () => {
      if (path && !wasSelected) editor.select(adds ? [...others, path] : [path]);
      const own = path && this.#handlers.onDrag?.({ path, target, point: start, event: down });
      if (!own?.movesNothing) this.isFitted = false;
      return own || (adds && !path ? this.#band(start) : this.#panning(down));
    };
    addEventListener("pointermove", (event) => {
      if (!drag && Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) < DRAG_PX) return;
      (drag ??= begin()).move(this.toWorld(event), event);
    }, { signal });
    addEventListener("pointerup", (event) => {
      listening.abort();
      if (drag) drag.end(this.toWorld(event), event);
      else if (!adds) editor.select(path ? [path] : []);
      else if (path) editor.select(wasSelected ? others : [...others, path]);
      if (!drag && !adds && path) editor.attempt(() => this.#handlers.onClick?.(target));
    }, { signal });
    const cancel = () => (listening.abort(), drag?.cancel());
    addEventListener("pointercancel", cancel, { signal });
    addEventListener("keydown", (event) => event.key === "Escape" && (event.preventDefault(), cancel()), { signal, capture: true });
  }

  /** @type {(down: PointerEvent) => Drag} */
  #panning(down) {
    const [x, y] = this.#shift;
    const end = () => this.element.classList.remove("panning");
    this.element.classList.add("panning");
    return { move: (_, event) => this.#view([x + event.clientX - down.clientX, y + event.clientY - down.clientY]), end, cancel: end };
  }

  /** @type {(start: Point) => Drag} */
  #band([left, top]) {
    const band = this.overlay.appendChild(svg("path", { class: "band" }));
    const end = () => {
      const outer = band.getBoundingClientRect();
      const isInside = (/** @type {DOMRect} */ own) => own.left >= outer.left && own.right <= outer.right && own.top >= outer.top && own.bottom <= outer.bottom;
      const caught = [...this.#items].filter(([, [it]]) => isInside(it.getBoundingClientRect())).map(([key]) => key);
      this.#editor.select([...new Set([...this.#editor.selection.map(keyOf), ...caught])].map((key) => JSON.parse(key)));
      band.remove();
    };
    return { move: ([x, y]) => band.setAttribute("d", `M${left},${top}H${x}V${y}H${left}Z`), end, cancel: () => band.remove() };
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    const [way, { selection }] = [ARROWS[event.key], this.#editor];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Enter" && selection.length === 1) this.#activate(selection[0]);
    else if (way) this.#step(way, event.shiftKey);
    else return;
    event.preventDefault();
  }

  /**
   * Selects the nearest item that lies this way.
   * @type {(way: Point, adds: boolean) => void}
   */
  #step([wayX, wayY], adds) {
    /** @type {(element: SVGGElement) => Point} */
    const middle = (element) => {
      const { left, top, width, height } = element.getBoundingClientRect();
      return (element.hasAttribute("transform") ? undefined : anchorOf(element)) ?? this.toWorld({ clientX: left + width / 2, clientY: top + height / 2 });
    };
    const { selection } = this.#editor;
    const [current] = this.itemsAt(selection.at(-1) ?? []);
    const [fromX, fromY] = current ? middle(current) : this.centre();
    let best = { cost: Infinity, element: current };
    for (const [element] of this.#items.values()) {
      const [x, y] = middle(element);
      const [along, aside] = [(x - fromX) * wayX + (y - fromY) * wayY, Math.abs((x - fromX) * wayY - (y - fromY) * wayX)];
      const cost = !current ? Math.hypot(along, aside) : along > 1 ? along + 2 * aside : Infinity;
      if (cost < best.cost) best = { cost, element };
    }
    if (!best.element) return;
    const path = pathOf(best.element);
    this.#editor.select([...selection.filter((it) => adds && keyOf(it) !== keyOf(path)), path]);
    this.bringIntoView(path);
  }
}
