// Drawing with the pointer: transitions between phases, and couplings between ports.

import { html, svg } from "../../../report/assets/dom.js";
import { NEW_PHASE, addTransition } from "./actions.js";
import { couple, mismatch, socketsOf } from "./coupling.js";
import { elementAt } from "./drawing.js";
import { put } from "./writing.js";

/** @import { Canvas, Drag, Grab, Point } from "../shell/canvas.js" */
/** @import { Atomic, Coupled } from "./drawing.js" */
/** @import { Sheet } from "./sheet.js" */

/**
 * @typedef {object} Target
 * @property {Element} element
 * @property {() => unknown} take
 * @property {string} [refusal]
 */

/**
 * A line that follows the pointer, while the targets that fit light up.
 * @param {Sheet} sheet
 * @param {Canvas} canvas
 * @param {Point} start
 * @param {Target[]} targets
 * @param {{ hint: string, take: () => unknown }} [elsewhere] What letting go over nothing does.
 * @returns {Drag}
 */
function rubberLine(sheet, canvas, start, targets, elsewhere) {
  const [line, hint] = [svg("path"), canvas.element.appendChild(html("div", { hidden: true }))];
  const rubber = canvas.overlay.appendChild(svg("g", { class: "devs-rubber" }, svg("circle", { cx: start[0], cy: start[1], r: 3.5 }), line));
  for (const { element, refusal } of targets) element.classList.add(refusal ? "unfit" : "fits");
  /** @param {PointerEvent} event */
  const under = ({ clientX, clientY }) => {
    const stack = document.elementsFromPoint(clientX, clientY);
    return { target: targets.find(({ element }) => stack.some((it) => element.contains(it))), isInside: canvas.element.contains(stack[0]) };
  };
  const cancel = () => {
    rubber.remove();
    hint.remove();
    for (const { element } of targets) element.classList.remove("fits", "unfit", "aimed");
  };
  return {
    move([x, y], event) {
      const { target } = under(event);
      for (const { element } of targets) element.classList.toggle("aimed", element === target?.element);
      rubber.classList.toggle("refused", Boolean(target?.refusal));
      line.setAttribute("d", `M${start}L${x},${y}`);
      const text = target ? target.refusal : elsewhere?.hint;
      Object.assign(hint, { textContent: text, hidden: !text, className: `tip ${target ? "is-error" : "is-note"}` });
      Object.assign(hint.style, { left: `${event.clientX + 14}px`, top: `${event.clientY + 18}px` });
    },
    end(_, event) {
      const { target, isInside } = under(event);
      cancel();
      if (target?.refusal) sheet.editor.say(`${target.refusal}.`, { kind: "error" });
      else if (isInside) (target ?? elsewhere)?.take();
    },
    cancel,
    movesNothing: true,
  };
}

/** @type {(canvas: Canvas, element: { id: string }, inner?: string) => Element | null} */
const drawn = (canvas, { id }, inner = "") => canvas.layer.querySelector(`[data-id="${id}"] ${inner}`);

/** @type {(canvas: Canvas, path: SVGPathElement, length: number) => Point} */
function pointOn(canvas, path, length) {
  const { x, y } = DOMPoint.fromPoint(path.getPointAtLength(length)).matrixTransform(path.getScreenCTM() ?? undefined);
  return canvas.toWorld({ clientX: x, clientY: y });
}

/** @type {(canvas: Canvas, model: Atomic, take: (phase: string) => unknown) => Target[]} */
const phaseTargets = (canvas, model, take) => model.phases.flatMap((phase) => {
  const element = drawn(canvas, phase);
  return element ? [{ element, take: () => take(phase.name) }] : [];
});

/**
 * From a phase, a drag draws a transition. On a transition, it moves the nearer end.
 * @type {(sheet: Sheet, canvas: Canvas, model: Atomic, grab: Grab) => Drag | undefined}
 */
function inAtomic(sheet, canvas, model, { path, point }) {
  const element = elementAt(model, path);
  if (model.phases.some((phase) => phase === element)) {
    const lead = (/** @type {string} */ to) => addTransition(sheet, model, element.name, to);
    return rubberLine(sheet, canvas, point, phaseTargets(canvas, model, lead), { hint: "To a new phase", take: () => lead(NEW_PHASE) });
  }
  const transition = model.transitions.find((it) => it === element);
  const line = transition && drawn(canvas, transition, ".line");
  if (!transition || !(line instanceof SVGPathElement)) return undefined;
  const [tail, head] = [0, line.getTotalLength()].map((length) => pointOn(canvas, line, length));
  const distance = (/** @type {Point} */ [x, y]) => Math.hypot(x - point[0], y - point[1]);
  const [key, fixed] = distance(tail) < distance(head) / 2 ? /** @type {const} */ (["from", head]) : /** @type {const} */ (["to", tail]);
  const move = (/** @type {string} */ phase) =>
    phase !== (transition[key] || transition.from) && sheet.editor.edit(() => [put(sheet.data, [...path, key], phase)]);
  return rubberLine(sheet, canvas, fixed, phaseTargets(canvas, model, move));
}

/** @type {(sheet: Sheet, canvas: Canvas, model: Coupled, grab: Grab) => Drag | undefined} */
function inCoupled(sheet, canvas, model, { target }) {
  const sockets = socketsOf(sheet, model).flatMap((socket) => {
    const element = socket.part ? drawn(canvas, socket.part, `[data-member="${socket.member.id}"]`) : drawn(canvas, socket.member);
    return element ? [{ socket, element }] : [];
  });
  const grabbed = sockets.find(({ element }) => element.contains(target));
  const tip = grabbed?.element.querySelector(".head");
  if (!grabbed || !(tip instanceof SVGPathElement)) return undefined;
  return rubberLine(sheet, canvas, pointOn(canvas, tip, 0), sockets.filter((it) => it !== grabbed).map(({ socket, element }) =>
    ({ element, refusal: mismatch(grabbed.socket, socket), take: () => couple(sheet, model, grabbed.socket, socket) })));
}

/** @type {(sheet: Sheet, canvas: Canvas, grab: Grab) => Drag | undefined} */
export function beginDrag(sheet, canvas, grab) {
  const { model } = sheet;
  return model && (model.kind === "atomic" ? inAtomic(sheet, canvas, model, grab) : inCoupled(sheet, canvas, model, grab));
}
