// A job's learning curves: a chart for each measure, and a line for each fit.

import { field, select } from "../shared/controls.js";
import { fill, h } from "../shared/dom.js";
import { number, percent } from "../shared/format.js";
import { chartOverK, seriesColour, swatch } from "../workbench/charts.js";

const asShare = (value) => percent(value, Math.abs(100 * value - Math.round(100 * value)) > 1e-6 ? 1 : 0);
const asNumber = (value) => number(value, 2);
const MEASURES = [
  ["validation_accuracy", "Validation accuracy", asShare],
  ["validation_loss", "Validation loss", asNumber],
  ["accuracy", "Training accuracy", asShare],
  ["loss", "Training loss", asNumber],
  ["cluster_agreement", "Agreement with the clusters before", asNumber],
];
const AXES = { epoch: "Epoch", candidate: "Candidate" };

/** { element, update() }. It shows the latest arm of a comparison until another is chosen. */
export function learningCurves(page, jobId) {
  const [choice, charts] = [h("div.row"), h("div.stack")];
  const element = h("div.stack.curves", { hidden: true }, choice, charts);
  let [arms, chosen] = [new Map(), null];
  const draw = () => fill(charts, chartsOf(arms.get(chosen) ?? [...arms.values()].at(-1)));
  const choose = ({ target }) => draw((chosen = target.value));

  async function update() {
    const { curves } = await page.root.get(`jobs/${jobId}/curves`);
    const known = arms.size;
    arms = Map.groupBy(curves.filter(({ points }) => points.length), ({ arm }) => arm);
    element.hidden = !arms.size;
    if (arms.size > Math.max(known, 1)) fill(choice, field("Curves of", select([...arms.keys()], { value: chosen ?? [...arms.keys()].at(-1), onchange: choose })));
    if (arms.size) draw();
  }
  return { element, update };
}

function chartsOf(curves) {
  const across = AXES[curves[0].axis] ?? curves[0].axis;
  function chart([key, title, format]) {
    const pointsOf = ({ points }) => points.filter(({ values }) => values[key] != null).map(({ step, values }) => ({ k: step, value: values[key] }));
    const series = curves.map((curve, at) => ({ name: curve.part, at, points: pointsOf(curve) })).filter(({ points }) => points.length);
    return series.length > 0 && h("div", h("p.eyebrow", title), chartOverK(`${title}, by ${across.toLowerCase()}`, series, { format, across }));
  }
  return [
    h("div.series-legend.small", curves.map(({ part }, at) => h("span", swatch(seriesColour(at)), part))),
    h("div.chart-pair", MEASURES.map(chart)),
    across === AXES.candidate && h("p.hint", "A candidate is one strength of regularisation, tried inside the training part. The one with the lowest loss is kept."),
  ];
}
