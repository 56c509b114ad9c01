// Building blocks of the page. Strings only ever become text nodes or attribute values.

const DATA = JSON.parse(document.getElementById("data").textContent);
const PALETTE_SIZE = 10;
const TABLE_PAGE = 25;

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  for (const child of children.flat(2)) if (child) element.append(child);
  return element;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const button = (label, onclick, attributes = {}) =>
  html("button", { type: "button", onclick, ...attributes }, label);
const note = (...children) => html("p", { class: "note" }, children);
const swatch = (color) => html("i", { class: "swatch", style: { background: color } });
const paletteColor = (index) => `var(--c${index % PALETTE_SIZE})`;

/** Resolves `var(--name)` for a canvas, which knows no CSS variables. */
function resolveColor(color) {
  if (!color.startsWith("var(")) return color;
  return getComputedStyle(document.documentElement).getPropertyValue(color.slice(4, -1));
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

/** Clears a canvas, and matches its pixels to its size on the screen. */
function freshContext(canvas) {
  canvas.width = Math.max(1, Math.round(canvas.clientWidth * devicePixelRatio));
  canvas.height = Math.max(1, Math.round(canvas.clientHeight * devicePixelRatio));
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "11px system-ui, sans-serif";
  context.lineJoin = "round";
  context.textBaseline = "middle";
  return context;
}

function strokeLine(context, color, points) {
  context.strokeStyle = color;
  context.beginPath();
  for (const [x, y] of points) context.lineTo(x, y);
  context.stroke();
}

function fillCircle(context, color, x, y, radius) {
  context.fillStyle = color;
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fill();
}

/** Calls `draw` once `element` is laid out, and when its size or the colour scheme changes. */
function keepDrawn(element, draw, signal) {
  const observer = new ResizeObserver(draw);
  observer.observe(element);
  signal?.addEventListener("abort", () => observer.disconnect());
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw, { signal });
}

function section(id, title, ...children) {
  return html("section", { id }, html("h2", {}, title), children);
}

/**
 * A sortable table that grows on request. A column is `{ title, value(row), show?(value, row),
 * numeric? }`, and is left out if no row has a value for it.
 */
function table(rows, allColumns, rowAttributes = () => ({})) {
  const columns = allColumns.filter((column) => rows.some((row) => column.value(row) != null));
  const sorted = [...rows];
  const body = html("tbody");
  const more = button("", () => show(body.children.length * 4), { class: "more" });
  const align = (column) => ({ class: column.numeric && "number" });
  const collator = new Intl.Collator("en", { numeric: true });

  function cell(column, row) {
    const value = column.value(row);
    return html("td", align(column), value == null ? "–" : (column.show ?? String)(value, row));
  }
  function show(count) {
    const line = (row) => html("tr", rowAttributes(row), columns.map((column) => cell(column, row)));
    body.replaceChildren(...sorted.slice(0, count).map(line));
    more.hidden = count >= rows.length;
    more.textContent = `Show more (${formatCount(rows.length - count)} left)`;
  }
  function sort(column, header) {
    const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of header.parentNode.children) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const absent = (value) => value == null || Number.isNaN(value);
    sorted.sort((first, second) => {
      const [a, b] = [column.value(first), column.value(second)];
      if (absent(a) || absent(b)) return absent(a) - absent(b);
      return sign * (column.numeric ? a - b : collator.compare(a, b));
    });
    show(body.children.length);
  }
  const header = (column) =>
    html("th", align(column), button(column.title, (event) => sort(column, event.target.parentNode)));

  show(TABLE_PAGE);
  const head = html("thead", {}, html("tr", {}, columns.map(header)));
  return html("div", { class: "table" }, html("table", {}, head, body), more);
}

function outcomeText({ kind, detail }) {
  const words = { done: "Done", early: `Ended early: ${detail}`, interrupted: "Interrupted" };
  return words[kind] ?? "Failed";
}

const badge = (kind, text) => html("span", { class: `badge ${kind}` }, text);

/** Puts up the page: its head, any alerts, and those of `sections` that exist. */
function showPage({ badges, facts, alerts, sections }) {
  const present = sections.filter(Boolean);
  const link = (part) => html("a", { href: `#${part.id}` }, part.firstChild.textContent);
  const fact = ([label, value]) => html("div", {}, html("dt", {}, label), html("dd", {}, value));
  document.body.append(
    html("header", {},
      html("div", { class: "masthead" },
        html("span", { class: "brand" }, "fmi-master"),
        present.length > 1 && html("nav", {}, present.map(link))),
      html("div", { class: "headline" }, html("h1", {}, DATA.title), badges),
      html("dl", { class: "facts" }, facts.map(fact))),
    html("main", {}, alerts, present));
}
