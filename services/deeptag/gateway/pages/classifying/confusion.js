// The confusion matrix, beside the images of the chosen cell.

import { button, table } from "../shared/controls.js";
import { h, named } from "../shared/dom.js";
import { counted, number } from "../shared/format.js";
import { empty, load } from "../shared/states.js";
import { exampleCards } from "./examples.js";

const MOST_CLASSES_DRAWN = 30;
const CONFUSIONS_LISTED = 20;
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

export function confusionMatrix(page, { classifier, classes, confusion }) {
  const labels = classes.map(({ label }) => label);
  const cells = confusion.flatMap((counts, row) => counts.flatMap((count, column) => (count ? [{ row, column, count }] : [])));
  const mistakes = cells.filter(({ row, column }) => row !== column).sort((a, b) => b.count - a.count);
  const [row, column] = ["label", "predicted"].map((name) => labels.indexOf(page.query.get(name)));
  const first = row >= 0 && column >= 0 ? { row, column } : (mistakes[0] ?? cells[0]);
  const [title, images] = [h("h3.cell-title", { "aria-live": "polite" }), h("div")];

  function show({ row, column }) {
    const [label, predicted] = [labels[row], labels[column]];
    title.replaceChildren(`${counted(confusion[row][column], "example")} of `, named(label), ...(row === column ? [", predicted rightly"] : [", taken for ", named(predicted)]));
    load(images, () => exampleCards(page, classifier, { label, predicted }, { nothing: empty("No images to show", "Choose a cell with a number in it.") }));
  }
  function choose(cell) {
    page.setQuery({ label: labels[cell.row], predicted: labels[cell.column] });
    show(cell);
  }

  show(first);
  const chooser = labels.length > MOST_CLASSES_DRAWN ? commonest(labels, mistakes, choose) : matrix(labels, confusion, mistakes[0]?.count, first, choose);
  return h("div.confusion", chooser, h("div.stack.cell", title, images));
}

const commonest = (labels, mistakes, choose) =>
  table("The commonest confusions", ["Labelled", "Predicted", "Examples"], mistakes.slice(0, CONFUSIONS_LISTED).map((cell) => [labels[cell.row], labels[cell.column], button(number(cell.count), () => choose(cell), { kind: "quiet" })]));

/** One stop for Tab, and arrows within. Mistakes have a scale of their own, or the diagonal would outshine them. */
function matrix(labels, confusion, worst, first, choose) {
  function press(row, column) {
    for (const other of buttons.flat()) other.ariaPressed = other === buttons[row][column];
    choose({ row, column });
  }
  function move(event, row, column) {
    const step = STEPS[event.key];
    if (!step) return;
    event.preventDefault();
    buttons[row + step[0]]?.[column + step[1]]?.focus();
  }
  const becomeTheStop = ({ target }) => buttons.flat().forEach((other) => (other.tabIndex = other === target ? 0 : -1));
  const buttons = confusion.map((counts, row) =>
    counts.map((count, column) => {
      const share = count && count / (row === column ? counts.reduce((total, one) => total + one) : worst);
      const [isFirst, words] = [row === first.row && column === first.column, `${number(count)} labelled ${labels[row]}, predicted ${labels[column]}`];
      const events = { onclick: () => press(row, column), onkeydown: (event) => move(event, row, column), onfocus: becomeTheStop };
      return h("button", { type: "button", class: !count ? "none" : row === column ? "right" : "wrong", tabindex: isFirst ? 0 : -1, title: words, "aria-label": words, "aria-pressed": isFirst, style: { "--share": share }, ...events }, count ? number(count) : "·");
    }),
  );
  const header = (scope, label) => h("th", { scope, title: label }, named(label));
  return h(
    "div.matrix",
    h(
      "table",
      { "aria-label": "Confusion matrix" },
      h("thead", h("tr", h("td.axes", h("span", "Predicted →"), h("span", "Labelled ↓")), labels.map((label) => header("col", label)))),
      h("tbody", buttons.map((own, row) => h("tr", header("row", labels[row]), own.map((one) => h("td", one))))),
    ),
  );
}
