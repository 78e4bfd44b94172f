import { h } from "../shared/dom.js";
import { moment, number, sentence } from "../shared/format.js";
import { photoGrid } from "../shared/grid.js";
import { runningJobs, isUnfinished } from "../shared/jobs.js";
import { longTable } from "../shared/long-table.js";
import { empty } from "../shared/states.js";
import { section } from "./parts.js";

const KINDS = {
  import: "Folder import",
  "import-sheet": "Spreadsheet",
  "url-import": "Import from web addresses",
  "iiif-import": "IIIF import",
  "iiif-file-import": "IIIF import",
  "commons-import": "Wikimedia Commons import",
  "load-vocabulary": "Thesaurus",
  "load-vectors": "Vector import",
  backfill: "New backbone",
};

const nameOf = (kind) => KINDS[kind] ?? kind[0].toUpperCase() + kind.slice(1).replaceAll("-", " ");

export async function recentChanges(page) {
  const [{ items: ids }, { items: jobs }] = await Promise.all([page.api.get("recently-changed", { limit: 120 }), page.api.get("jobs", { limit: 50 })]);
  const finished = jobs.filter((job) => !isUnfinished(job) && !job.result?.dry_run);
  const grid = photoGrid(page, {
    label: "Images that changed last",
    items: ids.map((id) => ({ id })),
    size: 130,
    href: ({ id }) => page.link(`images/${id}`),
    empty: empty("Nothing has changed yet", "Images appear here as they are added and edited."),
  });
  return [
    runningJobs(page, { onEnd: page.reload }),
    finished.length > 0 && section("Jobs", longTable("Jobs", ["Job", "Started", "Outcome"], finished.map((job) => [nameOf(job.kind), moment(job.created_at), inWords(job)]), 6)),
    section("Images, the last changed first", h("p.hint", "Another system can follow every change, with deletions, through the API’s ", h("a", { href: "docs" }, "change feed"), "."), grid.element),
  ];
}

function inWords({ status, error, result }) {
  if (status !== "succeeded") return error ? h("span.bad", sentence(error.detail)) : "Cancelled";
  const { added, updated, fetched, tags_added, boxes, failed_rows, failed } = result ?? {};
  const counts = Object.entries({ added, updated, fetched, "new tags": tags_added, boxes, "rows left out": failed_rows, failed: failed?.length });
  return counts.filter(([, count]) => count > 0).map(([what, count]) => `${number(count)} ${what}`).join(", ") || "Done";
}
