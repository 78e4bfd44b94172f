// Line charts over K, and the colours of series.

import { h, svg } from "../shared/dom.js";

const [WIDTH, HEIGHT] = [560, 280];
const PLOT = { left: 48, right: WIDTH - 14, top: 12, bottom: HEIGHT - 42 };
const COLOURS = 6;
const DASHES = ["none", "6 4", "2 3"];

export const seriesColour = (at) => `var(--series-${(at % COLOURS) + 1})`;

export const swatch = (colour) => h("span.swatch", { style: { background: colour } });

/** Round values that span `values`. */
function ticksFor(values, smallestStep = 0) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const rough = Math.max(smallestStep, (high - low) / 6) || 1;
  const step = [1, 2, 5, 10].map((factor) => factor * 10 ** Math.floor(Math.log10(rough))).find((one) => one >= rough);
  const first = Math.floor(low / step + 1e-9);
  return Array.from({ length: Math.max(2, Math.ceil(high / step - 1e-9) - first + 1) }, (_, at) => (first + at) * step);
}

const scale = (ticks, from, to) => (value) => from + ((to - from) * (value - ticks[0])) / (ticks.at(-1) - ticks[0]);

/** `series` are { name, at, points: [{ k, value, marked }] }, where `at` picks the colour. `baseline` is always on the axis. `across` names another count than K. */
export function chartOverK(label, series, { format, baseline = [], across }) {
  const points = series.flatMap((one) => one.points);
  const [ks, values] = [ticksFor(points.map(({ k }) => k), 1), ticksFor([...baseline, ...points.map(({ value }) => value)])];
  const [x, y] = [scale(ks, PLOT.left, PLOT.right), scale(values, PLOT.bottom, PLOT.top)];
  const line = ({ name, at, points: own }) =>
    svg(
      "g.series",
      { style: { color: seriesColour(at) } },
      svg("polyline", { points: own.map(({ k, value }) => `${x(k)},${y(value)}`).join(" "), "stroke-dasharray": DASHES[Math.floor(at / COLOURS) % DASHES.length] }),
      own.map(({ k, value, marked }) => svg(marked ? "circle.marked" : "circle", { cx: x(k), cy: y(value), r: marked ? 5.5 : 2.5 }, svg("title", `${name}, ${across ?? "K ="} ${k}: ${format(value)}`))),
    );
  return svg(
    "svg.k-chart",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": label },
    values.map((value) => [
      svg("line", { x1: PLOT.left, x2: PLOT.right, y1: y(value), y2: y(value) }),
      svg("text", { x: PLOT.left - 8, y: y(value) + 4, "text-anchor": "end" }, format(value)),
    ]),
    ks.map((k) => svg("text", { x: x(k), y: PLOT.bottom + 18, "text-anchor": "middle" }, String(k))),
    svg("text", { x: (PLOT.left + PLOT.right) / 2, y: HEIGHT - 4, "text-anchor": "middle" }, across ?? "Number of clusters, K"),
    series.map(line),
  );
}

/** A spread's minimum to maximum as a line, and its mean as a dot, on a scale from 0 to `whole`. */
export function rangeMark({ minimum, maximum, mean }, whole, colour) {
  const along = (value) => `${(100 * value) / whole}%`;
  return h("span.range", { style: { color: colour } }, h("span", { style: { left: along(minimum), width: along(maximum - minimum) } }), h("span.mean", { style: { left: along(mean) } }));
}
