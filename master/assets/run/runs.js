// The file's latest run as the server last told it, and the curves of it that are in view.

import { clamp, extent } from "../../../report/assets/numbers.js";
import { decoder } from "../../../report/assets/page.js";
import { assignColors } from "../../../report/assets/results.js";
import { Series } from "../../../report/assets/series.js";
import { Timeline } from "../../../report/assets/timeline.js";
import { call } from "../shell/api.js";

/** @import { Range } from "../../../report/assets/numbers.js" */
/** @import { Outcome, Packed } from "../../../report/assets/page.js" */
/** @import { BodyColumns } from "../../../report/assets/replay.js" */
/** @import { HeightMap } from "../../../report/assets/scene.js" */
/** @import { Column } from "../../../report/assets/series.js" */
/** @import { Input } from "./inputs.js" */
/**
 * @typedef {object} Setup As `setup.rs` has it.
 * @property {string[]} models
 * @property {Column[]} columns
 * @property {BodyColumns[]} bodies
 * @property {HeightMap | null} height_map
 * @property {Input[]} inputs
 * @property {Range} span
 * @property {number} step
 * @property {number | null} pace
 * @property {boolean} can_trace
 */
/**
 * @typedef {object} Status
 * @property {number} run
 * @property {number} rows
 * @property {boolean} is_paused
 * @property {Outcome | null} outcome
 * @property {string | null} failed_model
 * @property {boolean} has_commands
 * @property {boolean} has_previous
 */
/** @typedef {{ rows: number, span: Range | null, row_times: number, variables: (Column & Packed)[], arrays: string[] }} Excerpt */

const NO_POINTS = { times: new Float64Array(), values: new Float64Array() };
/** The shortest and longest rest between two updates, in ms. */
const REST = [50, 1000];

/**
 * Gives each series its points of the excerpt, or none. Returns the times of the rows.
 * @param {Map<string, Series>} all By the variables' names.
 * @param {Excerpt | null} excerpt
 * @param {Range | null} detail
 */
function supply(all, excerpt, detail) {
  for (const series of all.values()) Object.assign(series, { points: NO_POINTS, end: -Infinity });
  if (!excerpt?.span) return NO_POINTS.times;
  const { array, unpack } = decoder(excerpt.arrays);
  for (const packed of excerpt.variables) {
    const series = all.get(packed.name);
    if (series?.kind === packed.kind) Object.assign(series, { points: { ...unpack(packed), detail }, end: excerpt.span[1] });
  }
  return array(excerpt.row_times);
}

/**
 * The time axis of a run that is going on. If its end is far off, the axis doubles as it is needed.
 * @param {Setup} setup
 * @param {number} reached
 */
function horizon({ span: [start, stop], step, pace }, reached) {
  const needed = Math.max(reached - start, pace ? 30 * pace : Math.min(1000 * step, stop - start), step);
  return [start, start + (stop - start) / 2 ** Math.max(0, Math.floor(Math.log2((stop - start) / needed)))];
}

/**
 * Fires `setup` when a run has its variables, `status` after each update, `messages` and `trace`
 * when those change, and `error` with what kept an update from coming.
 */
class Runs extends EventTarget {
  timeline = new Timeline(null);
  /** @type {Status | null} */
  status = null;
  /** @type {Setup | null} It stays until another run has one. */
  setup = null;
  /** @type {Map<string, Series>} The same objects for as long as the runs have the same columns. */
  variables = new Map();
  /** @type {Map<string, Series>} Each variable in the run before. */
  previous = new Map();
  /** @type {{ kind: "note" | "warning" | "printed", text: string }[]} */
  messages = [];
  /** @type {{ model: string, text: string }[]} */
  trace = [];
  isTraceCut = false;
  /** @type {number | undefined} The time of the last row. */
  reached = undefined;
  /** How many there are up to then. */
  rows = 0;
  /** @type {{ names: string[], with_previous: boolean }} */
  #wanted = { names: [], with_previous: false };
  #hasSetup = false;
  /** What the curves that are drawn were asked for with. */
  #drawn = "";
  #isStale = false;
  #isUpdating = false;

  constructor() {
    super();
    this.timeline.addEventListener("view", () => this.update());
  }

  get isActive() {
    return this.status?.outcome === null;
  }

  /** Whether the models are initialized, and so take commands. */
  get isStepping() {
    return this.isActive && Boolean(this.status?.rows);
  }

  /**
   * Chooses the variables whose curves are fetched.
   * @param {string[]} names
   * @param {boolean} withPrevious
   */
  show(names, withPrevious) {
    this.#wanted = { names, with_previous: withPrevious };
    this.update();
  }

  /**
   * @param {"start" | "pause" | "stop" | "set"} name
   * @param {unknown} body
   */
  async command(name, body = null) {
    await call(`run/${name}`, body);
    this.update();
  }

  /** Catches up with the server, and keeps up for as long as the run goes on. */
  async update() {
    this.#isStale = true;
    if (this.#isUpdating) return;
    this.#isUpdating = true;
    try {
      while (this.#isStale || this.isActive) {
        const began = performance.now();
        this.#isStale = false;
        await this.#fetchStatus();
        await this.#fetchCurves();
        this.dispatchEvent(new Event("status"));
        // Two thirds of the time are left to the run and to the user.
        if (this.isActive) await new Promise((done) => setTimeout(done, clamp(2 * (performance.now() - began), REST[0], REST[1])));
      }
    } catch (error) {
      this.dispatchEvent(new ErrorEvent("error", { error }));
    } finally {
      this.#isUpdating = false;
    }
  }

  async #fetchStatus() {
    const known = { run: this.status?.run ?? 0, has_setup: this.#hasSetup, messages: this.messages.length, trace: this.trace.length };
    const news = await call("run/status", known);
    if (!news) return;
    const { setup, messages, trace, is_trace_cut: isTraceCut, ...status } = news;
    const isAnother = status.run !== known.run;
    this.status = status;
    if (isAnother) {
      [this.messages, this.trace, this.#hasSetup] = [[], [], false];
      this.timeline.point(null);
    }
    if (setup) this.#take(setup);
    if (isAnother || messages.length) {
      this.messages = this.messages.concat(messages);
      this.dispatchEvent(new Event("messages"));
    }
    if (isAnother || trace.length || isTraceCut !== this.isTraceCut) {
      [this.trace, this.isTraceCut] = [this.trace.concat(trace), isTraceCut];
      this.dispatchEvent(new Event("trace"));
    }
  }

  /** @param {Setup} setup */
  #take(setup) {
    const { columns, models, span } = setup;
    if (JSON.stringify(columns) !== JSON.stringify(this.setup?.columns)) {
      const all = columns.map((column) => new Series(column, NO_POINTS, -Infinity));
      assignColors(all, models);
      /** @param {Series} series */
      const shadow = ({ name, unit, kind, color }) =>
        Object.assign(new Series({ name: `${name} before`, unit, kind }, NO_POINTS, -Infinity), { color, dashed: true, opacity: 0.55 });
      this.variables = new Map(all.map((series) => [series.name, series]));
      this.previous = new Map(all.map((series) => [series.name, shadow(series)]));
    }
    if (String(span) !== String(this.setup?.span)) this.timeline.reset();
    [this.setup, this.#hasSetup] = [setup, true];
    this.dispatchEvent(new Event("setup"));
  }

  async #fetchCurves() {
    const { status, setup, timeline, isActive } = this;
    const view = { ...this.#wanted, range: timeline.zoomed ? timeline.view : null };
    const asked = JSON.stringify([status?.run, status?.rows, isActive, this.#hasSetup, view]);
    if (!status || !setup || asked === this.#drawn) return;
    /** @type {{ run: number, latest: Excerpt, previous: Excerpt | null }} */
    const { run, latest, previous } = await call("run/curves", view);
    if (run !== status.run) return void (this.#isStale = true);
    this.#drawn = asked;
    const rows = supply(this.variables, latest, view.range);
    const earlierRows = supply(this.previous, previous, view.range);
    for (const series of this.previous.values()) series.rows = () => earlierRows;
    // The cursor goes along with the last row, unless the user has put it elsewhere.
    const isFollowing = timeline.cursor === null || timeline.cursor === this.reached;
    const hasMoved = this.reached !== latest.span?.[1] || isActive;
    [this.reached, this.rows] = [latest.span?.[1], latest.rows];
    const own = isActive || !latest.span ? horizon(setup, this.reached ?? -Infinity) : latest.span;
    timeline.update(extent([own, previous?.span ?? []]), rows);
    timeline.keepsCursor = !isActive && setup.bodies.length > 0;
    if (isFollowing && hasMoved) timeline.point(this.reached ?? null);
  }
}

export const runs = new Runs();
