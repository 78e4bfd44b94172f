// The collection laid out so that images which look alike lie together.

import { Problem } from "./shared/api.js";
import { button, field, heading, iconButton, select } from "./shared/controls.js";
import { confirm, dialog } from "./shared/dialogs.js";
import { h } from "./shared/dom.js";
import { counted, moment } from "./shared/format.js";
import { isUnfinished, runningJobs, showJob } from "./shared/jobs.js";
import { go } from "./shared/links.js";
import { empty } from "./shared/states.js";
import { mapView } from "./workbench/map-view.js";
import { backboneField, selectionField } from "./workbench/starting.js";
import { runName, selectionName } from "./workbench/words.js";

export const stylesheet = ["workbench/workbench.css", "workbench/map.css"];

export default async function mapPage(page) {
  const [collection, maps, runs] = await Promise.all([page.api.get(""), page.api.all("maps"), page.api.all("runs")]);
  const jobs = h("div.stack.jobs.started");
  const follow = async (job) => job && go(page.link("map", { map: (await showJob(jobs, job, page)).map_id }));
  const running = runningJobs(page, { kinds: ["map"], onEnd: page.reload });
  if (!maps.length) return h("div.workbench.unmapped", heading("Map"), running, jobs, await noMap(page, collection, follow));
  const shown = page.query.has("map") ? maps.find(({ id }) => id === Number(page.query.get("map"))) : maps[0];
  if (!shown) throw new Problem("this map has been deleted; choose Map above to see the latest", 404);
  const run = runs.find(({ id }) => id === Number(page.query.get("run")));
  const [points, review] = await Promise.all([page.root.get(`maps/${shown.id}`, { run: run?.id }), run && page.root.get(`runs/${run.id}/review`)]);
  // A link must lead to this map also when there is a newer one.
  page.setQuery({ map: shown.id });
  const missing = shown.filter ? 0 : collection.image_count - points.ids.length;
  const remove = async () => {
    if (!(await confirm("Delete this map?", "No image is deleted, and the map can be made again.", "Delete"))) return;
    await page.root.delete(`maps/${shown.id}`);
    go(page.link("map"));
  };
  const mapChoice = select(maps.map((map) => [map.id, `${selectionName(map.filter)} · ${map.model} · ${moment(map.created_at)}`]), {
    value: shown.id,
    onchange: ({ target }) => go(page.link("map", { map: target.value, run: run?.id })),
  });
  const runChoice = select([["", "Nothing"], ...runs.toReversed().map((one) => [one.id, `Run ${one.id}: ${runName(one)}`])], {
    value: run?.id ?? "",
    onchange: ({ target }) => page.go({ run: target.value, cluster: null }),
  });
  const controls = [
    h("div", h("h1", "Map"), h("p.muted.small", selectionName(shown.filter)), h("p.muted.small", `${counted(points.ids.length, "image")} · ${shown.model}`)),
    missing > 0 && h("p.notice", `${counted(missing, "image")} of the collection ${missing === 1 ? "is" : "are"} not on it. A new map takes in those added since.`),
    page.can("curate") && h("div.row", button("New map", () => askForMap(page, collection).then(follow), { symbol: "add" }), iconButton("trash", "Delete this map", remove)),
    running,
    jobs,
    maps.length > 1 && field("Show the map of", mapChoice),
    runs.length > 0 && field("Colour by the clusters of", runChoice),
  ];
  return h("div.workbench.map.full", mapView(page, points, review?.clusters ?? [], controls));
}

function askForMap(page, collection) {
  const selection = selectionField(page);
  const submit = ({ model }) => page.api.post("maps", { model, filter: selection.chosen() });
  return dialog({ title: "New map", body: h("div.stack.starting", selection.element, backboneField(collection)), submit, action: "Make the map", wide: true });
}

async function noMap(page, collection, follow) {
  const what = "A map lays the images out so that those which look alike lie together.";
  const { items: jobs } = await page.api.get("jobs", { limit: 20 });
  if (jobs.some((job) => job.kind === "map" && isUnfinished(job))) return empty("The map is being made", "You can leave this page meanwhile.");
  if (!page.can("curate")) return empty("No map yet", `${what} A curator can make one.`);
  if (!collection.image_count) return empty("No images to map", what, h("a.button.primary", { href: page.link("add") }, "Add images"));
  const whole = button("Map the whole collection", () => page.api.post("maps", {}).then(follow), { kind: "primary" });
  return empty("No map yet", what, whole, button("Map a part", () => askForMap(page, collection).then(follow)));
}
