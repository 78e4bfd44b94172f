// The server's own folders and buckets, imported once or on a schedule.

import { button, checkbox, field, select } from "../shared/controls.js";
import { dialog } from "../shared/dialogs.js";
import { fill, h } from "../shared/dom.js";
import { counted, moment, number, sentence } from "../shared/format.js";
import { empty } from "../shared/states.js";
import { ended, importForm, leftOut } from "./outcomes.js";
import { lines, listed, reachesEverything, standingCard, submitRow, tagsField, text } from "./parts.js";

const UNITS = { week: 604800, day: 86400, hour: 3600, minute: 60, second: 1 };
const SCHEDULES = [900, 3600, 21600, 86400, 604800];

const folderFields = () => [
  field("Folders or buckets", lines("paths", "/mnt/archive/stupas", 3), "One on each line, within the places that the operator has opened for import. A cluster also takes s3://bucket/prefix."),
  h("div.columns", field("Facet for the subfolders", text("facet"), "Optional. Their names become tags in it."), tagsField()),
  checkbox("Keep a copy of each master, for when its drive is away", { name: "copy" }),
];

const folderRequest = ({ paths, facet, tags, copy }) => ({
  paths: listed(paths, "\n"),
  label_folders: facet.trim() || null,
  tags: listed(tags, ";"),
  copy_originals: Boolean(copy),
});

export async function fromServer(page) {
  const start = (values) => page.api.post("imports", folderRequest(values));
  const elsewhere = h("p.hint", "Files on your own machine go through ", h("a", { href: page.link("add") }, "Add images"), ". To read a folder regularly, ", h("a", { href: page.link("exchange", { view: "rescans" }) }, "schedule a rescan"), ".");
  return importForm(page, { kinds: ["import"], start }, folderFields(), elsewhere, submitRow("Import"));
}

function every(seconds) {
  const [unit, length] = Object.entries(UNITS).find(([, length]) => seconds % length === 0);
  return `Every ${seconds === length ? unit : counted(seconds / length, unit)}`;
}

export async function rescans(page) {
  async function schedule() {
    const body = [folderFields(), field("How often", select(SCHEDULES.map((seconds) => [seconds, every(seconds)]), { name: "every", value: UNITS.day }), "The first import starts now.")];
    const submit = (values) => page.api.post("rescans", { ...folderRequest(values), every_seconds: Number(values.every) });
    if (await dialog({ title: "Schedule a rescan", body, submit, action: "Schedule", wide: true })) page.reload();
  }
  const all = await page.api.all("rescans");
  const add = reachesEverything() && button("Schedule a rescan", schedule, { kind: all.length ? "" : "primary", symbol: "add" });
  if (!all.length) return empty("No rescans yet", add ? "Name a folder on the server, and the collection keeps up with it." : "A curator of all collections can schedule one.", add);
  return h("div.stack", all.map((rescan) => rescanCard(page, rescan)), h("div.row", add));
}

function rescanCard(page, rescan) {
  const { id, request: { paths }, every_seconds, next_at, job_id, paused } = rescan;
  const latest = h("div.stack.small");
  async function report(job) {
    const { result, error, created_at } = await ended(page, latest, job, "Importing");
    const counts = result && `${number(result.added)} added, ${number(result.moved)} moved, ${number(result.missing.length)} missing, ${number(result.failed.length)} failed.`;
    const outcome = error ? sentence(error.detail) : (counts ?? "cancelled.");
    fill(latest, h(error ? "p.bad" : "p", `Last run ${moment(created_at)}: `, outcome, !paused && ` Next: ${moment(next_at)}.`), result && leftOut(result));
  }
  if (job_id) page.root.get(`jobs/${job_id}`).then(report);
  return standingCard(
    page,
    `rescans/${id}`,
    rescan,
    {
      title: paths.length > 1 ? `${paths[0]} and ${number(paths.length - 1)} more` : paths[0],
      summary: every(every_seconds),
      ending: ["Stop", "Stop this rescan?", "Its images stay, and an import that is running goes on to its end."],
    },
    latest,
  );
}
