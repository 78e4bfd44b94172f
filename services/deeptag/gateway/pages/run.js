// Reviewing a run: in the grid, by labelling its sample, or in folders.

import { Problem } from "./shared/api.js";
import { h } from "./shared/dom.js";
import { clusterGrid } from "./workbench/cluster-grid.js";
import { folderWorkflow } from "./workbench/folders.js";
import { allSent } from "./workbench/outbox.js";
import { currentPass, passButton } from "./workbench/pass.js";
import { runHeading } from "./workbench/run-heading.js";
import { sampleLabelling } from "./workbench/sample.js";

export const stylesheet = ["workbench/workbench.css", "workbench/run.css"];

const OTHER_VIEWS = new Map([["sample", sampleLabelling], ["folders", folderWorkflow]]);

export default async function runPage(page) {
  const path = `runs/${page.params.run}`;
  const asked = page.query.get("view");
  const pass = page.can("curate") && asked !== "outcomes" ? currentPass(page.params.run) : null;
  const view = pass && OTHER_VIEWS.has(asked) ? asked : "grid";
  await allSent();
  const [review, { clusters: central }] = await Promise.all([page.root.get(`${path}/review`, { ...pass }), page.root.get(path, { members: 1 })]);
  if (review.run.collection !== page.collection) throw new Problem(`this collection has no run ${review.run.id}`, 404);
  const whose = pass ? passButton(page, review, pass) : h("span.muted.small", "The outcome of all passes");
  const content = view === "grid" ? clusterGrid(page, review, central, pass) : OTHER_VIEWS.get(view)(page, review, pass);
  return h("div.workbench.run", await Promise.all([runHeading(page, review, view, whose), content]));
}
