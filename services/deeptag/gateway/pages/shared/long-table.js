import { button, table } from "./controls.js";
import { h } from "./dom.js";
import { number } from "./format.js";

const ROWS_AT_ONCE = 200;

/** A table that shows its first rows, and the rest on request. */
export function longTable(label, columns, rows, shown = ROWS_AT_ONCE) {
  const more = rows.length > shown && button(`Show all ${number(rows.length)}`, () => element.replaceWith(longTable(label, columns, rows, Infinity)));
  const element = h("div.stack", table(label, columns, rows.slice(0, shown)), more && h("div", more));
  return element;
}
