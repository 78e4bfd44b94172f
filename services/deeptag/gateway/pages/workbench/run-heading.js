// The head of a run's pages: where it comes from, and its views.

import { h } from "../shared/dom.js";
import { counted } from "../shared/format.js";
import { trail } from "./parts.js";
import { runName, selectionName, studyName } from "./words.js";

export async function runHeading(page, { run, size }, view, ...actions) {
  const [runs, study] = await Promise.all([page.api.all("runs"), run.study_id && page.root.get(`studies/${run.study_id}`)]);
  const path = `runs/${run.id}`;
  const views = [
    ["grid", page.can("curate") ? "Review" : "Images", page.link(path)],
    page.can("curate") && ["sample", "Sample", page.link(path, { view: "sample" })],
    page.can("curate") && ["folders", "Folders", page.link(path, { view: "folders" })],
    ["report", "Report", page.link(`${path}/report`)],
  ];
  const tab = ([name, label, href]) => h("a", { href, "aria-current": name === view ? "page" : null }, label);
  const toRun = (id) => h("a", { href: page.link(`runs/${id}`) }, `run ${id}`);
  const derived = runs.filter(({ parent_id }) => parent_id === run.id);
  const about = [
    `Run ${run.id} · ${selectionName(run.settings.filter)} · ${counted(size, "image")}`,
    run.parent_id && [" · From ", toRun(run.parent_id), `: ${run.derivation}`],
    derived.length > 0 && [" · Continued in ", derived.map(({ id }, at) => [at > 0 && ", ", toRun(id)])],
  ];
  page.title(runName(run));
  return h(
    "div.run-heading",
    h("div", h("div.row", trail(["Clusters", page.link("clusters")], study && [studyName(study), page.link(`studies/${study.id}`)]), h("h1", runName(run))), h("p.muted.small", about)),
    h("div.row", actions),
    h("nav.tabs", { "aria-label": "Views of this run" }, views.filter(Boolean).map(tab)),
  );
}
