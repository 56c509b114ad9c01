// Drawing on a canvas, in the page's colours.

/** @typedef {CanvasRenderingContext2D} Context */

/**
 * Resolves `var(--name)` for a canvas, which knows no CSS variables.
 * @param {string} color
 */
export function resolveColor(color) {
  if (!color.startsWith("var(")) return color;
  return getComputedStyle(document.documentElement).getPropertyValue(color.slice(4, -1));
}

/**
 * Clears a canvas, and matches its pixels to its size on the screen.
 * @param {HTMLCanvasElement} canvas
 */
export function freshContext(canvas) {
  canvas.width = Math.max(1, Math.round(canvas.clientWidth * devicePixelRatio));
  canvas.height = Math.max(1, Math.round(canvas.clientHeight * devicePixelRatio));
  const context = /** @type {Context} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "11px system-ui, sans-serif";
  context.lineJoin = "round";
  context.textBaseline = "middle";
  return context;
}

/** @type {(context: Context, color: Context["strokeStyle"], points: number[][]) => void} */
export const strokeLine = (context, color, points) => {
  context.strokeStyle = color;
  context.beginPath();
  for (const [x, y] of points) context.lineTo(x, y);
  context.stroke();
};

/** @type {(context: Context, color: Context["fillStyle"], x: number, y: number, radius: number) => void} */
export const fillCircle = (context, color, x, y, radius) => {
  context.fillStyle = color;
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fill();
};

/**
 * Text on a patch of the card's colour, so that it can be read over anything, in either theme. It
 * is moved to stay on the canvas.
 * @type {(context: Context, text: string, x: number, y: number) => void}
 */
export const drawLabel = (context, text, x, y) => {
  const room = context.canvas.clientWidth - 8;
  const width = Math.min(context.measureText(text).width, room);
  const left = Math.min(x, room + 4 - width);
  context.fillStyle = resolveColor("var(--card)");
  context.beginPath();
  context.roundRect(left - 3, y - 8, width + 6, 16, 4);
  context.fill();
  context.fillStyle = resolveColor("var(--text)");
  context.textAlign = "left";
  context.fillText(text, left, y, room);
};
