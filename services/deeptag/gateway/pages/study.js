// A study's solutions, compared.

import { checkbox, heading, table } from "./shared/controls.js";
import { h } from "./shared/dom.js";
import { counted, moment, number, percent, sentence } from "./shared/format.js";
import { chartOverK, rangeMark, seriesColour, swatch } from "./workbench/charts.js";
import { allSent } from "./workbench/outbox.js";
import { cover, download, progress, section, trail } from "./workbench/parts.js";
import { UNKNOWN, derivation, rate, runName, selectionName, studyName } from "./workbench/words.js";

export const stylesheet = ["workbench/workbench.css", "workbench/reports.css"];

const SIGNIFICANT = 0.05;

export default async function studyPage(page) {
  await allSent();
  const derivedIds = derivedFrom(Number(page.params.study), await page.api.all("runs"));
  // On request only, since each further solution raises every corrected p.
  const withDerived = page.query.has("derived");
  const query = { study: page.params.study, run: withDerived ? derivedIds : [] };
  const [comparison, derived] = await Promise.all([page.api.get("comparison", query), derivedIds.length > 0 && page.api.get("comparison", { run: derivedIds })]);
  const study = comparison.study;
  const solutions = comparison.solutions.filter(({ run }) => !run.parent_id);
  const models = [...new Set(solutions.map(({ run }) => run.model))];
  const view = { ...comparison, page, models, colour: (run) => seriesColour(models.indexOf(run.model)) };
  const actions = [download("HTML report", page.api.url("comparison/report.html", query)), download("CSV", page.api.url("comparison/export.csv", query), "quiet")];
  const about = `${selectionName(study.request.filter)} · ${counted(Math.max(...solutions.map(({ size }) => size)), "image")} · ${moment(study.created_at)}`;
  page.title(studyName(study));
  return h(
    "div.workbench.report",
    trail(["Clusters", page.link("clusters")]),
    heading(studyName(study), { about, actions }),
    h(
      "div.stack.loose",
      omissions(study),
      gallery(view, solutions),
      curves(view, solutions),
      derived && derivedGallery(view, derived.solutions, withDerived),
      rejections(view),
      consistency(view),
      differences(view),
    ),
  );
}

/** Through any number of steps. `runs` are oldest first, so each comes after its parent. */
function derivedFrom(studyId, runs) {
  const family = new Set();
  for (const run of runs) if (run.study_id === studyId || family.has(run.parent_id)) family.add(run.id);
  return runs.filter((run) => run.parent_id && family.has(run.id)).map(({ id }) => id);
}

// A derived run can have the backbone and K of another.
const solutionName = (run) => (run.parent_id ? `${runName(run)} (run ${run.id})` : runName(run));

function omissions({ unavailable, left_out }) {
  const notes = [
    ...unavailable.map(({ model, reason }) => h("p", h("strong", `${model} could not be run. `), sentence(reason))),
    ...Object.entries(left_out).map(([model, count]) => h("p", h("strong", `${model} left out ${counted(count, "image")}`), " with no picture to embed.")),
  ];
  return notes.length > 0 && h("div.notice", notes);
}

function card({ page, colour }, solution) {
  const { run, clusters } = solution;
  const [smallest, largest] = [Math.min, Math.max].map((extreme) => number(extreme(...clusters.map(({ size }) => size))));
  return h(
    "a.cover-card",
    { href: page.link(`runs/${run.id}`), style: { "--series": colour(run) } },
    cover(page, run),
    h("span.sizes", clusters.map(({ size }) => h("span", { style: { flex: size }, title: counted(size, "image") }))),
    h("h3", solutionName(run)),
    run.parent_id && h("span.muted.small", derivation(run)),
    h("span.muted.small", `Clusters of ${smallest} to ${largest}`, run.silhouette !== null && ` · silhouette ${number(run.silhouette, 2)}`),
    progress(solution),
  );
}

function gallery(view, solutions) {
  const row = (model) => h("div.solutions", solutions.filter(({ run }) => run.model === model).map((one) => card(view, one)));
  return section("Solutions", "Open one to review it. The strip under its pictures shows the sizes of its clusters.", view.models.map(row));
}

function derivedGallery(view, solutions, checked) {
  function onchange() {
    view.page.setQuery({ derived: checked ? null : "yes" });
    view.page.reload();
  }
  const choice = checkbox("Compare these too, below and in the reports", { checked, onchange });
  return section("Derived runs", "Made from the solutions above by splitting, merging or moving.", h("div.solutions", solutions.map((one) => card(view, one))), choice);
}

function curves({ study, models }, solutions) {
  const costs = study.elbows.filter(({ points }) => points[0]?.inertia > 0).map(({ model, points, suggested_k }) => ({
    name: model,
    at: models.indexOf(model),
    points: points.map(({ k, inertia }) => ({ k, value: inertia / points[0].inertia, marked: k === suggested_k })),
  }));
  const silhouettes = models.map((model, at) => {
    const runs = solutions.map(({ run }) => run).filter((run) => run.model === model && run.silhouette !== null);
    return { name: model, at, points: runs.map(({ k, silhouette }) => ({ k, value: silhouette })).sort((a, b) => a.k - b.k) };
  });
  const chart = (title, about, series, options) =>
    series.some(({ points }) => points.length) && h("figure", h("figcaption", h("h3", title), h("p.muted.small", about)), chartOverK(`${title} by K, for each backbone`, series, options));
  const entry = (model, at) => {
    const elbow = study.elbows.find((one) => one.model === model);
    return h("span", swatch(seriesColour(at)), model, elbow && h("span.muted", `elbow at ${elbow.suggested_k}`));
  };
  const charts = [
    chart("Elbow curve", "The cost J, as a share of its value at the smallest K. A ring marks the elbow.", costs, { format: percent }),
    chart("Silhouette", "How far the clusters stand apart, from −1 to 1. Higher is clearer.", silhouettes, { format: (value) => number(value, 2), baseline: [0] }),
  ];
  return section("Choosing K", null, h("div.series-legend.small", models.map(entry)), h("div.chart-pair", charts));
}

/** Minimum, maximum and mean over each solution's clusters. */
function spreads({ page, solutions, colour }, { label, spreadOf, format, whole, best, praise, more }) {
  const row = (solution) => {
    const [{ run }, spread] = [solution, spreadOf(solution)];
    return [
      [swatch(colour(run)), h("a", { href: page.link(`runs/${run.id}/report`) }, solutionName(run)), run.id === best && h("span.badge.good", praise)],
      ...Object.values(more).map((cell) => cell(solution)),
      ...["minimum", "maximum", "mean"].map((figure) => (spread ? format(spread[figure]) : UNKNOWN)),
      spread && rangeMark(spread, whole, colour(run)),
    ];
  };
  return table(label, ["Solution", ...Object.keys(more), "Minimum", "Maximum", "Mean", `From ${format(0)} to ${format(whole)}`], solutions.map(row));
}

function rejections(view) {
  const rates = view.solutions.flatMap(({ cluster_rates }) => cluster_rates?.maximum ?? []);
  if (!rates.length) return section("Rejections", "Review a solution above, and its rejection rates appear here.");
  const figures = spreads(view, {
    label: "Rejection rates",
    spreadOf: ({ cluster_rates }) => cluster_rates,
    format: rate,
    whole: Math.max(0.1, Math.ceil(10 * Math.max(...rates)) / 10),
    best: view.fewest_rejections,
    praise: "Fewest rejections",
    more: {
      Reviewed: ({ reviewed, size, disputed }) => [`${number(reviewed)} of ${number(size)}`, disputed > 0 && h("span.warn", `, ${number(disputed)} to settle`)],
      Rejected: ({ rejected }) => number(rejected),
    },
  });
  return section("Rejections", "The share of reviewed images that was rejected, over each solution's clusters. Only a wholly reviewed solution can have the fewest.", figures);
}

function consistency(view) {
  const what = "The share of a cluster's random sample that has its commonest label.";
  if (!view.solutions.some((solution) => solution.consistency.overall)) return section("Consistency", `${what} Open a solution, and label it under Sample.`);
  const spreadOf = (solution) => solution.consistency.overall;
  const figures = spreads(view, { label: "Consistency", spreadOf, format: (value) => number(value, 2), whole: 1, best: view.chosen, praise: "Chosen", more: {} });
  const rule = `The chosen solution has the highest mean among those with no cluster below 0.5${view.chosen ? "" : ", and none qualifies so far"}.`;
  return section("Consistency", `${what} ${rule}`, figures);
}

function differences({ solutions, differences: pairs }) {
  const name = (id) => solutionName(solutions.find(({ run }) => run.id === id).run);
  const row = ({ a, b, difference, p_value: p }) => [name(a), name(b), number(difference, 2), p < 0.001 ? `< ${number(0.001, 3)}` : number(p, 3), p < SIGNIFICANT ? h("strong", "Yes") : "No"];
  const columns = ["More consistent", "Less consistent", "Difference", "p", `Significant at ${percent(SIGNIFICANT)}`];
  const about = "Between mean consistencies. Each p is two-sided, and corrected for the number of pairs by Holm's method.";
  return pairs.length > 0 && section("Are the differences significant?", about, table("Differences in consistency", columns, pairs.map(row)));
}
