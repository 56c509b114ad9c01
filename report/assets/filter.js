// The filter of a sweep's cases.

import { groupBy } from "./dom.js";
import { matcher } from "./picker.js";

/** @typedef {{ parameters: Map<string, string>, text: string }} Filtered */

/** @type {Record<string, (value: number, bound: number) => boolean>} */
const ORDERINGS = { "<": (a, b) => a < b, ">": (a, b) => a > b, "<=": (a, b) => a <= b, ">=": (a, b) => a >= b };

/** @param {string} text */
export const asNumber = (text) => (text.trim() ? Number(text) : NaN);

/**
 * A query has words, and conditions such as `e = .9`, `g>5` and `e=0.5,0.7`, with spaces or commas
 * between them. Numbers count by their values. Several values for one name are alternatives.
 * @param {string} query
 * @param {string[]} names Those of the parameters.
 * @returns {(one: Filtered) => boolean}
 */
export function caseFilter(query, names) {
  /** @type {{ name: string, sign: string, wanted: string }[]} */
  const conditions = [];
  const words = [];
  // A comma within brackets belongs to an element's name.
  const terms = query.replace(/\s*([<>!=]=|[<>=])\s*/g, "$1").matchAll(/([\s,;]*)((?:\[[^\]]*\]|[^\s,;])+)/g);
  for (const [, gap, term] of terms) {
    const [, name, sign, wanted] = term.match(/^(.+?)([<>!=]=|[<>=])(.*)$/) ?? [];
    const before = conditions.at(-1);
    // One that is still being typed has no value yet.
    if (name && wanted) conditions.push({ name, sign: sign.replace("==", "="), wanted });
    else if (!name && before && (gap === "," || (gap.includes(",") && !Number.isNaN(asNumber(term))))) {
      conditions.push({ ...before, wanted: term });
    } else if (!name) words.push(term);
  }
  const tests = [...groupBy(conditions, ({ name, sign }) => `${sign} ${name}`).values()].map((group) => {
    const [{ name, sign }] = group;
    const meant = names.includes(name) ? [name] : names.filter((it) => `.${it}`.toLowerCase().endsWith(`.${name.toLowerCase()}`));
    /** @type {(value: string, wanted: string) => boolean} */
    const equals = (value, wanted) => asNumber(value) === asNumber(wanted) ||
      (wanted.includes("*") ? matcher(`\0${wanted}\0`)(`\0${value}\0`) : value.toLowerCase() === wanted.toLowerCase());
    /** @param {string} value */
    const fits = (value) => (sign in ORDERINGS
      ? group.every(({ wanted }) => ORDERINGS[sign](asNumber(value), asNumber(wanted)))
      : group.some(({ wanted }) => equals(value, wanted)) === (sign === "="));
    return (/** @type {Filtered} */ one) => meant.some((it) => fits(one.parameters.get(it) ?? ""));
  });
  const match = matcher(words.join(" "));
  return (one) => match(one.text) && tests.every((test) => test(one));
}
