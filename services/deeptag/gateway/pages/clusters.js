// A collection's studies and clustering runs.

import { button, heading } from "./shared/controls.js";
import { fill, h } from "./shared/dom.js";
import { counted, moment, sentence } from "./shared/format.js";
import { isUnfinished, runningJobs, showJob } from "./shared/jobs.js";
import { go } from "./shared/links.js";
import { empty } from "./shared/states.js";
import { cover, progress, section, whenInSight } from "./workbench/parts.js";
import { startClustering, startStudy } from "./workbench/starting.js";
import { derivation, runName, selectionName, studyName } from "./workbench/words.js";

export const stylesheet = "workbench/workbench.css";

const JOB_KINDS = ["clustering", "study", "derivation"];
const sum = (values) => values.reduce((total, value) => total + value, 0);

export default async function clustersPage(page) {
  const [collection, runs, studies, { items: jobs }] = await Promise.all([
    page.api.get(""),
    page.api.all("runs"),
    page.api.all("studies"),
    page.api.get("jobs", { limit: 20 }),
  ]);
  const [started, nothing] = [h("div.stack.jobs"), h("div")];
  const explain = (job) => fill(nothing, !runs.length && noRuns(page, collection, job));
  const start = (ask) => async () => {
    const job = await ask(page, collection);
    if (!job) return;
    explain(job);
    showJob(started, job, page).then((result) => arrive(page, result)).finally(explain);
  };
  const actions = page.can("curate") && collection.image_count > 0 && [
    button("New study", start(startStudy)),
    button("New clustering", start(startClustering), { kind: "primary", symbol: "add" }),
  ];
  const latest = jobs.find(({ kind }) => JOB_KINDS.includes(kind));
  const own = runs.filter((run) => !run.study_id || run.parent_id).reverse();
  return h(
    "div.workbench.clusters",
    heading("Clusters", { about: "Groups of images that look alike, for an expert to name and review.", actions }),
    runningJobs(page, { kinds: JOB_KINDS, onEnd: page.reload }),
    started,
    latest?.status === "failed" && h("p.notice.jobs", h("strong", `The latest ${latest.kind} failed. `), sentence(latest.error.detail)),
    h(
      "div.stack.loose",
      studies.length > 0 && section("Studies", null, h("div.cards", studies.reverse().map((study) => studyCard(page, study)))),
      own.length > 0 && section("Runs", null, h("div.cards", own.map((run) => runCard(page, run)))),
    ),
    explain(latest),
  );
}

function arrive(page, { study_id: study, runs }) {
  if (study) go(page.link(`studies/${study}`));
  else if (runs.length === 1) go(page.link(`runs/${runs[0].id}`));
  else page.reload();
}

function noRuns(page, collection, latest) {
  if (latest && isUnfinished(latest)) return empty("The clusters are on their way", "You can leave this page meanwhile.");
  if (!page.can("curate")) return empty("No clusters yet", "A curator can start a clustering here.");
  if (!collection.image_count) return empty("No images to cluster", "Add photographs first.", h("a.button.primary", { href: page.link("add") }, "Add images"));
  return empty("No clusters yet", "Start a clustering to sort the images into groups, or a study to compare backbones and numbers of clusters.");
}

const card = (href, picture, title, lines, tally) =>
  h(
    "a.cover-card",
    { href },
    picture,
    h("h3", { dir: "auto" }, title),
    lines.map((line) => h("span.muted.small", line)),
    whenInSight(h("span.awaited"), async (place) => fill(place, progress(await tally()))),
  );

function runCard(page, run) {
  const origin = run.parent_id ? derivation(run) : selectionName(run.settings.filter);
  const lines = [`${origin} · ${counted(sum(run.sizes), "image")}`, `Run ${run.id} · ${moment(run.created_at)}`];
  return card(page.link(`runs/${run.id}`), cover(page, run), runName(run), lines, () => page.root.get(`runs/${run.id}/review`));
}

function studyCard(page, study) {
  const { runs, request } = study;
  const backbones = counted(new Set(runs.map(({ model }) => model)).size, "backbone");
  const lines = [`${selectionName(request.filter)} · ${backbones}, K = ${request.k.join(", ")}`, moment(study.created_at)];
  async function tally() {
    const { solutions } = await page.api.get("comparison", { study: study.id });
    return { size: sum(solutions.map(({ size }) => size)), unreviewed: sum(solutions.map(({ unreviewed }) => unreviewed)) };
  }
  return card(page.link(`studies/${study.id}`), cover(page, runs.findLast(({ model }) => model === runs[0].model)), studyName(study), lines, tally);
}
