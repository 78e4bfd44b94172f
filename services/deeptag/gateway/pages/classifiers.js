// A collection's classifiers, the training that is under way, and comparisons of recipes.

import { learningCurves } from "./classifying/curves.js";
import { byName, classifierLink, learnsFromTags, measured, methodName } from "./classifying/parts.js";
import { startComparison, startDeepCluster, startTraining } from "./classifying/starting.js";
import { button, heading, table } from "./shared/controls.js";
import { fill, h, named } from "./shared/dom.js";
import { counted, moment, number, percent, sentence } from "./shared/format.js";
import { isUnfinished, showJob } from "./shared/jobs.js";
import { go } from "./shared/links.js";
import { empty } from "./shared/states.js";
import { rangeMark, seriesColour } from "./workbench/charts.js";
import { picture, section, whenInSight } from "./workbench/parts.js";

export const stylesheet = ["workbench/workbench.css", "workbench/reports.css", "classifying/classifying.css"];

const KINDS = { training: ["Training", "training"], comparison: ["Comparing recipes", "comparison"], deepcluster: ["DeepCluster", "DeepCluster run"] };
const JOBS_SEARCHED = 200;
const COVER_PICTURES = 5;
const CURVES_EVERY_MS = 2000;

export default async function classifiersPage(page) {
  const collection = await page.api.get("");
  const [running, finished] = [h("div.stack.jobs"), h("div.stack.loose")];
  const watched = new Set();
  // The page of a classifier starts its next version, and comes here to watch.
  const awaited = new Set(page.query.getAll("job").map(Number));
  page.setQuery({ job: null });

  async function refresh() {
    const [classifiers, { items }] = await Promise.all([page.api.all("classifiers"), page.api.get("jobs", { limit: JOBS_SEARCHED })]);
    const jobs = items.filter(({ kind }) => kind in KINDS);
    jobs.filter((job) => isUnfinished(job) && !watched.has(job.id)).forEach(watch);
    const done = (kind) => jobs.filter((job) => job.kind === kind && job.status === "succeeded");
    const [comparisons, backbones] = [done("comparison"), done("deepcluster")];
    fill(
      finished,
      Object.keys(KINDS).map((kind) => stopped(page, jobs.find((job) => job.kind === kind), refresh)),
      classifiers.length ? h("div.cards", byName(classifiers).map((versions) => card(page, versions))) : !jobs.some(isUnfinished) && noClassifiers(page, collection),
      comparisons.length > 0 && section("Comparisons", "Each row was tested on the same folds. Where two intervals overlap widely, the difference may be chance.", comparisons.map((job, at) => comparison(page, job, at === 0))),
      backbones.length > 0 && section("Backbones from DeepCluster", ["Choose one in a ", h("a", { href: page.link("clusters") }, "new study"), " to cluster with it."], backbones.map((job) => backbone(page, job))),
    );
  }

  async function watch(job) {
    watched.add(job.id);
    const [bar, curves] = [h("div"), learningCurves(page, job.id)];
    const element = running.appendChild(h("div.card.stack", bar, curves.element));
    const redrawing = keepDrawing(page, curves, element);
    // `refresh` shows why a job stopped.
    const result = await showJob(bar, job, { signal: page.signal, label: KINDS[job.kind][0] }).catch(() => null);
    element.remove();
    watched.delete(job.id);
    if (page.signal.aborted) return;
    if (result?.classifier && awaited.has(job.id) && !document.querySelector("dialog")) go(classifierLink(page, result.classifier));
    else await Promise.all([refresh(), redrawing]);
  }

  const start = (ask) => async () => {
    const job = await ask(page, collection);
    if (!job) return;
    awaited.add(job.id);
    watch(job);
    await refresh();
  };
  const actions = page.can("curate") && collection.image_count > 0 && [
    button("DeepCluster", start(startDeepCluster), { kind: "quiet" }),
    button("Compare recipes", start(startComparison)),
    button("Train a classifier", start(startTraining), { kind: "primary", symbol: "add" }),
  ];
  await refresh();
  return h("div.workbench.classifying.classifiers", heading("Classifiers", { about: "They learn from the images that have labels, and suggest labels for the rest.", actions }), running, finished);
}

async function keepDrawing(page, curves, element) {
  while (element.parentNode && !page.signal.aborted) {
    // The job's bar says when the server is away.
    await curves.update().catch(() => {});
    await new Promise((resolve) => setTimeout(resolve, CURVES_EVERY_MS));
  }
}

function stopped(page, job, refresh) {
  if (!["failed", "cancelled"].includes(job?.status)) return null;
  const failed = job.status === "failed";
  const words = h("p", { dir: "auto" }, h("strong", `The latest ${KINDS[job.kind][1]} ${failed ? "failed" : "was cancelled"}. `), failed ? sentence(job.error.detail) : "A network goes on from its last checkpoint.");
  return h("div.notice.row.apart", words, page.can("curate") && button(failed ? "Try again" : "Resume", () => page.root.post(`jobs/${job.id}/resume`).then(refresh)));
}

function noClassifiers(page, collection) {
  if (!page.can("curate")) return empty("No classifiers yet", "A curator can train one here.");
  if (!collection.image_count) return empty("No images to learn from", "Add photographs first.", h("a.button.primary", { href: page.link("add") }, "Add images"));
  return empty("No classifiers yet", "Train one from tags, folders or a reviewed run. If nothing has a label yet, give a few images of each class one first.", h("a.button", { href: page.link("label") }, "Label images"));
}

/** A picture of each of the largest classes, or of the collection where there are no examples. */
const cover = (page, classifier) =>
  whenInSight(h("div.mosaic"), async (element) => {
    const largest = classifier.classes.filter(({ examples }) => examples).sort((a, b) => b.examples - a.examples).slice(0, COVER_PICTURES);
    const limit = Math.ceil(COVER_PICTURES / largest.length);
    // Examples come with the most doubtful first, and those make a poor cover.
    const byTag = learnsFromTags(classifier) && classifier.input === "whole";
    const of = ({ label, tag }) => (byTag ? page.api.get("images", { filter: { tags: [tag] }, limit }) : page.root.get(`classifiers/${classifier.id}/examples`, { label, limit }));
    const pages = await Promise.all(largest.length ? largest.map(of) : [page.api.get("images", { limit: COVER_PICTURES })]);
    const images = pages.flatMap(({ items }) => items.map((item) => item.image ?? item));
    fill(element, images.slice(0, COVER_PICTURES).map((image, at) => picture(page, image, at ? 256 : 512)));
  });

function card(page, [latest, ...earlier]) {
  const examples = latest.classes.reduce((total, one) => total + one.examples, 0);
  const badges = [latest.restricted && "Restricted", [latest, ...earlier].some((one) => one.follows_arrivals) && "Classifies new images"].filter(Boolean);
  const row = (one) => [h("a", { href: classifierLink(page, one) }, `v${one.version}`), one.recipe, one.accuracy == null ? "Not tested" : percent(one.accuracy, 1), moment(one.created_at)];
  return h(
    "div.version-card",
    h(
      "a.cover-card",
      { href: classifierLink(page, latest) },
      cover(page, latest),
      h("div.row", h("h2", named(latest.name), h("span.muted", ` v${latest.version}`)), badges.map((badge) => h("span.badge", badge))),
      h("span", latest.accuracy == null ? "Not tested: it had no examples" : [h("strong", percent(latest.accuracy, 1)), " accuracy · ", h("strong", percent(latest.macro_f1, 1)), " macro F1"]),
      h("span.muted.small", `${counted(latest.classes.length, "class", "classes")}${examples ? `, ${counted(examples, latest.multi_label ? "label" : "example")}` : ""} · ${methodName(latest)}`),
      h("span.muted.small", moment(latest.created_at)),
    ),
    earlier.length > 0 && h("details.small", h("summary.muted", counted(earlier.length, "earlier version")), table(`Earlier versions of ${latest.name}`, ["Version", "Recipe", "Accuracy", "Trained"], earlier.map(row))),
  );
}

const duration = (seconds) => (seconds < 120 ? `${number(seconds, seconds < 10 ? 1 : 0)} s` : `${number(seconds / 60)} min`);

/** Its curves are fetched when it is first opened. */
function foldedJob(page, job, summary, open, ...content) {
  const curves = learningCurves(page, job.id);
  const more = h("details.small", { ontoggle: () => more.open && curves.update() }, h("summary.muted", "Learning curves"), curves.element);
  return h("details.finished", { open }, h("summary", summary, h("span.muted", ` · ${moment(job.finished_at)}`)), h("div.stack", content, more));
}

function comparison(page, job, open) {
  const { arms, left_out } = job.result;
  const [{ classes, examples, groups }] = arms;
  const row = (arm) => {
    const [minimum, maximum] = arm.intervals.accuracy;
    return [methodName(arm), measured(arm, "accuracy"), rangeMark({ minimum, maximum, mean: arm.accuracy }, 1, seriesColour(0)), measured(arm.macro, "f1"), duration(arm.seconds)];
  };
  const labels = `${classes.slice(0, 4).map(({ label }) => label).join(", ")}${classes.length > 4 ? "…" : ""}`;
  return foldedJob(
    page,
    job,
    [named(labels), `: ${counted(examples, "example")} in ${counted(groups, "group")}`],
    open,
    table(`Comparison ${job.id}`, ["Recipe", "Accuracy", "From 0 to 100%", "Macro F1", "Time"], arms.toSorted((a, b) => b.accuracy - a.accuracy).map(row)),
    [...arms[0].warnings, ...left_out.map((part) => `left out: ${part}`)].map((note) => h("p.hint", sentence(note))),
  );
}

const backbone = (page, job) => foldedJob(page, job, [h("strong", named(job.result.backbone)), ` from ${counted(job.result.images, "image")}`], false);
