// The replay: a scene that shows the timeline's cursor, and the controls that move it.

import { freshContext, resolveColor } from "./canvas.js";
import { button, html, keepDrawn } from "./dom.js";
import { clamp, formatNumber, formatTime, indexBefore, widen } from "./numbers.js";
import { LaneScene, SpaceScene } from "./scene.js";

/** @import { Body, HeightMap } from "./scene.js" */
/** @import { Series } from "./series.js" */
/** @import { Timeline } from "./timeline.js" */
/** @typedef {{ name: string, x?: string | null, y?: string | null, z?: string | null }} BodyColumns */

/**
 * Real time if the run then takes 2 to 60 s to watch, else the nearest speed at which it does.
 * @param {number} duration
 */
function replaySpeeds(duration) {
  const decades = Math.max(0, Math.ceil(Math.log10(duration / 60))) + Math.min(0, Math.floor(Math.log10(duration / 2)));
  const usual = 10 ** decades;
  return { usual, all: [0.1, 0.25, 0.5, 1, 2, 5, 10].map((factor) => factor * usual) };
}

/**
 * Each body has the colour of its first coordinate's curve. There is no card without a body.
 * @param {Timeline} timeline
 * @param {Series[]} variables
 * @param {BodyColumns[]} described
 * @param {HeightMap | null} heightMap
 * @param {AbortSignal} [signal] Retires the replay.
 */
export function replayCard(timeline, variables, described, heightMap, signal) {
  const byName = new Map(variables.filter(({ kind }) => kind !== "text").map((series) => [series.name, series]));
  /** @type {Body[]} */
  const bodies = described.map(({ name, ...axes }) => {
    const [x, y, z] = [axes.x, axes.y, axes.z].map((column) => byName.get(column ?? ""));
    return { name, x, y, z, ink: "" };
  }).filter(({ x, y, z }) => x || y || z);
  if (!bodies.length) return null;

  const inSpace = bodies.some(({ x, y }) => x || y);
  let [start, end] = timeline.span;
  const scene = inSpace ? new SpaceScene(bodies, heightMap) : new LaneScene(bodies);
  const ground = html("canvas", { role: "img", "aria-label": "The bodies' positions" });
  const moving = html("canvas");
  const area = html("div", { class: inSpace ? "area scene turnable" : "area scene" }, ground, moving);
  const clock = html("output", { class: "clock" });
  const play = button("Play", () => setPlaying(frame === null), { class: "primary" });
  const slider = html("input", {
    type: "range", min: 0, max: 1, step: 0.001, value: 0, "aria-label": "Time",
    oninput: () => {
      const { value } = slider;
      timeline.point(timeline.nearestRow(start + Number(value) * (end - start)));
      // Put back onto its row, it could not be moved with the arrow keys.
      slider.value = value;
    },
  });
  const speed = html("select", { "aria-label": "Speed" });
  let usualSpeed = NaN;
  /** While it plays, the bodies glide from row to row, and the cursor is on the latest row. */
  let time = start;
  let isAdvancing = false;
  /** @type {number | null} */
  let frame = null;

  /** Fits the scene and the speeds to the rows that there are. */
  function measure() {
    const { rows, span } = timeline;
    [start, end] = widen([rows[0], rows[rows.length - 1]]);
    scene.measure([start, end]);
    const { usual, all } = replaySpeeds(span[1] - span[0]);
    if (usual === usualSpeed) return;
    usualSpeed = usual;
    speed.replaceChildren(...all.map((value) => html("option", { value, selected: value === usual }, `${formatNumber(value)}×`)));
  }
  function drawFrame() {
    scene.drawBodies(freshContext(moving), time);
    slider.value = String((time - start) / (end - start));
    clock.textContent = `${formatTime(timeline.cursor ?? start)} s`;
    // A clock that changed its width would shake the slider.
    clock.style.minWidth = `${Math.max(clock.textContent.length, parseInt(clock.style.minWidth) || 7)}ch`;
  }
  function drawAll() {
    for (const body of bodies) body.ink = resolveColor((body.x ?? body.y ?? body.z)?.color ?? "");
    scene.drawGround(freshContext(ground), area.clientWidth, area.clientHeight);
    drawFrame();
  }
  /** @param {boolean} playing */
  function setPlaying(playing) {
    cancelAnimationFrame(frame ?? 0);
    frame = null;
    play.textContent = playing ? "Pause" : "Play";
    time = timeline.cursor ?? start;
    if (!playing) return drawFrame();
    if (time >= end) time = start;
    /** @type {number | undefined} */
    let before;
    frame = requestAnimationFrame(function advance(now) {
      time = clamp(time + ((now - (before ?? now)) / 1000) * Number(speed.value), start, end);
      before = now;
      isAdvancing = true;
      timeline.point(timeline.rows[indexBefore(timeline.rows, time)] ?? time);
      isAdvancing = false;
      if (time < end) frame = requestAnimationFrame(advance);
      else setPlaying(false);
    });
  }

  measure();
  timeline.addEventListener("rows", () => {
    measure();
    drawAll();
  }, { signal });
  timeline.keepsCursor = true;
  timeline.addEventListener("cursor", () => {
    if (!isAdvancing) time = timeline.cursor ?? start;
    drawFrame();
  }, { signal });
  signal?.addEventListener("abort", () => cancelAnimationFrame(frame ?? 0));
  if (scene instanceof SpaceScene) {
    moving.addEventListener("pointerdown", (event) => moving.setPointerCapture(event.pointerId));
    moving.addEventListener("pointermove", (event) => {
      if (!moving.hasPointerCapture(event.pointerId)) return;
      scene.turn(event.movementX, event.movementY);
      drawAll();
    });
  }
  keepDrawn(area, drawAll, signal);
  return html("div", { class: "card" }, area, html("div", { class: "controls" }, play, slider, clock, speed));
}
