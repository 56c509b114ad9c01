// A sortable table that grows on request.

import { button, html } from "./dom.js";
import { formatCount } from "./numbers.js";

/** @import { Attributes, Child } from "./dom.js" */
/**
 * @template Row
 * @typedef {object} TableColumn It is left out if no row has a value for it.
 * @property {string} title
 * @property {(row: Row) => string | number | null | undefined} value
 * @property {(value: any, row: Row) => Child} [show]
 * @property {boolean} [numeric]
 */

const TABLE_PAGE = 25;

/** @template Row */
export class Table {
  /** @param {(row: Row) => Attributes} rowAttributes */
  constructor(rowAttributes = () => ({})) {
    this.rowAttributes = rowAttributes;
    this.element = html("div", { class: "table" });
    /** The position of the column that the rows are sorted by, and the direction. */
    this.order = { column: -1, sign: 1 };
    this.count = TABLE_PAGE;
  }

  /**
   * Shows these rows, in the order that the reader has chosen.
   * @param {Row[]} rows
   * @param {TableColumn<Row>[]} allColumns
   */
  show(rows, allColumns) {
    const columns = allColumns.filter((column) => rows.some((row) => column.value(row) != null));
    const { sign } = this.order;
    const key = allColumns[this.order.column];
    const collator = new Intl.Collator("en", { numeric: true });
    /** @param {unknown} value */
    const absent = (value) => Number(value == null || Number.isNaN(value));
    const sorted = !key ? rows : [...rows].sort((first, second) => {
      const [a, b] = [key.value(first), key.value(second)];
      if (absent(a) || absent(b)) return absent(a) - absent(b);
      return sign * (key.numeric ? Number(a) - Number(b) : collator.compare(String(a), String(b)));
    });
    const header = columns.map((column, position) => {
      const sort = () => {
        this.order = { column: allColumns.indexOf(column), sign: column === key ? -sign : 1 };
        this.show(rows, allColumns);
        this.element.querySelectorAll("button")[position].focus();
      };
      const direction = column === key && (sign > 0 ? "ascending" : "descending");
      return html("th", { class: column.numeric && "number", "aria-sort": direction }, button(column.title, sort));
    });
    const lines = sorted.slice(0, this.count).map((row) => html("tr", this.rowAttributes(row), columns.map((column) => {
      const value = column.value(row);
      const shown = value == null ? "–" : (column.show?.(value, row) ?? String(value));
      return html("td", { class: column.numeric && "number" }, shown);
    })));
    const more = button(`Show more (${formatCount(rows.length - this.count)} left)`, () => {
      this.count *= 4;
      this.show(rows, allColumns);
    }, { class: "more", hidden: this.count >= rows.length });
    const head = html("thead", {}, html("tr", {}, header));
    const { scrollLeft } = this.element;
    this.element.replaceChildren(html("table", {}, head, html("tbody", {}, lines)), more);
    this.element.scrollLeft = scrollLeft;
    return this.element;
  }
}

/** @type {<Row>(rows: Row[], columns: TableColumn<Row>[]) => HTMLElement} */
export const table = (rows, columns) => new Table().show(rows, columns);
