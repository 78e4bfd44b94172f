// What the review of a run adds up to.

import { Problem } from "./shared/api.js";
import { segmented, table } from "./shared/controls.js";
import { fill, h, named } from "./shared/dom.js";
import { counted, number, percent, tagPath } from "./shared/format.js";
import { disagreements } from "./workbench/disagreements.js";
import { allSent } from "./workbench/outbox.js";
import { notesOf } from "./workbench/notes.js";
import { download, figure, section, shares } from "./workbench/parts.js";
import { runHeading } from "./workbench/run-heading.js";
import { REASONS, UNKNOWN, numberedName, passName, rate } from "./workbench/words.js";

export const stylesheet = ["workbench/workbench.css", "workbench/reports.css"];

const COLLAGES = [["central", "Central members"], ["random", "Random members"]];
const COLLAGE = { columns: 10, size: 160 };
const TAGS_OF_A_CLUSTER = 5;

export default async function runReportPage(page) {
  const path = `runs/${page.params.run}`;
  await allSent();
  const [review, frequencies] = await Promise.all([page.root.get(`${path}/review`), page.root.get(`${path}/tags`)]);
  const { run } = review;
  if (run.collection !== page.collection) throw new Problem(`this collection has no run ${run.id}`, 404);
  const [figures, gallery, downloads] = [h("div.stack.loose"), h("div.stack.loose"), h("div.row")];
  const disputes = disagreements(page, review, async () => showFigures(await page.root.get(`${path}/review`)));

  function showFigures(latest) {
    fill(figures, keyFigures(latest), rejections(page, latest), agreement(page, latest));
    return disputes.show(latest);
  }

  function showCollages(members) {
    page.setQuery({ members: members === "central" ? null : members });
    fill(gallery, review.clusters.map((cluster) => portrait(page, run, cluster, members, frequencies)));
    fill(
      downloads,
      download("HTML report", page.api.url("comparison/report.html", { run: run.id, members })),
      download("Clusters CSV", page.api.url("comparison/export.csv", { run: run.id }), "quiet"),
      download("Verdicts CSV", page.root.url(`${path}/review/export.csv`), "quiet"),
    );
  }

  const members = page.query.get("members") === "random" ? "random" : "central";
  showCollages(members);
  const [head] = await Promise.all([runHeading(page, review, "report", downloads), showFigures(review)]);
  return h(
    "div.workbench.report",
    head,
    h(
      "div.stack.loose",
      figures,
      disputes.element,
      section("The clusters", null, h("div", segmented("Collages", COLLAGES, members, showCollages)), gallery),
      consistency(page, review),
      tagFrequencies(page, review, frequencies),
    ),
  );
}

const keyFigures = ({ size, reviewed, rejected, disputed, rejection_rate, cluster_rates: rates, consistency: { overall } }) =>
  h(
    "div.key-figures",
    figure(number(reviewed), `of ${counted(size, "image")} reviewed${disputed ? `; ${number(disputed)} more to settle` : ""}`),
    figure(rate(rejection_rate), `rejected: ${counted(rejected, "image")}`),
    figure(rate(rates?.mean), rates ? `mean of the clusters, from ${rate(rates.minimum)} to ${rate(rates.maximum)}` : "mean of the clusters"),
    figure(overall ? number(overall.mean, 2) : UNKNOWN, "mean consistency"),
  );

function rejections(page, { run, clusters }) {
  const highest = Math.max(0.1, ...clusters.map((cluster) => cluster.rejection_rate ?? 0));
  const row = (cluster) => [
    h("a", { href: page.link(`runs/${run.id}`, { view: "outcomes", cluster: cluster.number }) }, numberedName(cluster)),
    ...[cluster.size, cluster.reviewed, cluster.rejected].map((count) => number(count)),
    h("span.with-bar", h("span", rate(cluster.rejection_rate)), shares(highest, { rejected: cluster.rejection_rate })),
    ...Object.keys(REASONS).map((reason) => (cluster.reasons[reason] ? number(cluster.reasons[reason]) : UNKNOWN)),
  ];
  const columns = ["Cluster", "Images", "Reviewed", "Rejected", "Rate", ...Object.values(REASONS)];
  return section("Rejections", "A rate counts only reviewed images.", table("Rejections per cluster", columns, clusters.map(row)));
}

function agreementTable(label, agreements, name) {
  const row = ({ a, b, images, agreement: share, kappa }) => [name(a), name(b), number(images), percent(share, 1), kappa === null ? "Not defined" : number(kappa, 2)];
  return agreements.length > 0 && table(label, ["One", "The other", "Images judged by both", "Agreement", "Cohen's kappa"], agreements.map(row));
}

function agreement(page, { agreements }) {
  const how = page.can("curate") ? " Under Review, choose “Reviewing as” to begin one." : "";
  const about = agreements.length ? "Kappa is 1 for full agreement, and 0 for what chance would give." : `This needs a blind second pass, or another reviewer.${how}`;
  return section("Agreement between passes", about, agreementTable("Agreement between passes", agreements, passName));
}

function portrait(page, run, cluster, members, frequencies) {
  const src = page.root.url(`runs/${run.id}/collage.jpg`, { ...COLLAGE, members, cluster: cluster.number });
  const tags = frequencies.clusters[cluster.number - 1].tags.slice(0, TAGS_OF_A_CLUSTER);
  const share = (tag, at) => [at > 0 && " · ", named(tagPath(tag)), ` ${percent(tag.image_count / cluster.size)}`];
  return h(
    "div.stack.portrait",
    h("div.row.apart", h("h3", { dir: "auto" }, numberedName(cluster)), h("span.count", tags.map(share))),
    notesOf(cluster),
    h("img", { src, loading: "lazy", alt: `${members === "central" ? "Central" : "Random"} members of cluster ${cluster.number}` }),
  );
}

function consistency(page, { run, clusters, consistency: found }) {
  const what = "The share of a cluster's random sample that has its commonest label.";
  if (!found.clusters.some(({ labelled }) => labelled)) {
    const begin = page.can("curate") && [" ", h("a", { href: page.link(`runs/${run.id}`, { view: "sample" }) }, "Label the sample")];
    return section("Consistency", [what, " Nobody has labelled it yet.", begin]);
  }
  const row = ({ number: cluster, sampled, labelled, label, consistency: share }) => [
    numberedName(clusters[cluster - 1]),
    `${labelled} of ${sampled}`,
    label ?? UNKNOWN,
    h("span.with-bar", h("span", share === null ? UNKNOWN : number(share, 2)), shares(1, { done: share })),
  ];
  const columns = ["Cluster", "Labelled", "Commonest label", "Consistency"];
  const coders = agreementTable("Agreement between coders", found.agreements, ({ reviewer }) => named(reviewer));
  return section("Consistency", what, table("Consistency per cluster", columns, found.clusters.map(row)), coders);
}

function tagFrequencies(page, { size }, { tags }) {
  const row = (tag) => [
    h("a", { href: page.link("images", { filter: { tags: [{ path: tag.path, facet: tag.facet }] } }) }, tagPath(tag)),
    number(tag.image_count),
    h("span.with-bar", h("span", percent(tag.image_count / size)), shares(tags[0].image_count, { done: tag.image_count })),
  ];
  if (!tags.length) return section("Tag frequencies", "These images have no tags yet.");
  return section("Tag frequencies", "The commonest tags of the run's images.", table("Tag frequencies", ["Tag", "Images", "Share"], tags.map(row)));
}
