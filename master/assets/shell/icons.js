// Line drawings on a grid of 16 by 16.

import { svg } from "../../../report/assets/dom.js";

/** @type {Record<string, string>} */
const PATHS = {
  add: "M8 3v10M3 8h10",
  back: "M10 3 5 8l5 5",
  close: "M4 4l8 8M12 4l-8 8",
  connect: "M2 4h3c3 0 3 8 6 8h3M12 10l2 2-2 2",
  copy: "M6 6h7v7H6zM3 10V3h7",
  delete: "M3 4.5h10M6.5 4.5v-2h3v2M4.5 4.5l.5 9h6l.5-9",
  down: "M4 6l4 4 4-4",
  export: "M8 2v8M5 7l3 3 3-3M3 11v2.5h10V11",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  keys: "M1.5 4h13v8h-13zM4 6.7h.1M6.7 6.7h.1M9.3 6.7h.1M12 6.7h.1M5.5 9.5h5",
  layout: "M1.5 6h4v4h-4zM10.5 2h4v4h-4zM10.5 10h4v4h-4zM5.5 8H8M10.5 4H8v8h2.5",
  match: "M2 5h12M12 3l2 2-2 2M2 11h12M12 9l2 2-2 2",
  minus: "M3 8h10",
  open: "M2 12.5v-9h4l1.5 2H14v7z",
  pause: "M5.5 3v10M10.5 3v10",
  redo: "M10.5 3l3 3-3 3M13.5 6H6a3.5 3.5 0 0 0 0 7h3",
  run: "M4.5 2.5v11l9-5.5z",
  save: "M3 2.5h8l2.5 2.5v8.5H3zM5.5 2.5v3h4v-3M5.5 13.5v-4h5.5v4",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.5 10.5 14 14",
  stop: "M3.5 3.5h9v9h-9z",
  undo: "M5.5 3l-3 3 3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H7",
};

/** @param {string} name One of those above, or a path of its own. */
export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: PATHS[name] ?? name }));
