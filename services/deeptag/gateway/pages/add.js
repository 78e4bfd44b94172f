// Adding images to a collection, and what came of it.

import { addFiles } from "./shared/adding.js";
import { Problem, thumbnailUrl } from "./shared/api.js";
import { button, heading } from "./shared/controls.js";
import { fill, h } from "./shared/dom.js";
import { acceptDrops, chooser, dropZone } from "./shared/files.js";
import { counted, moment, number, sentence } from "./shared/format.js";
import { progressBar, runningJobs } from "./shared/jobs.js";
import { longTable } from "./shared/long-table.js";
import { startUpload, uploadTo } from "./shared/uploads.js";

export const stylesheet = "collections.css";

const ARRIVALS_SHOWN = 18;

export default async function addPage(page) {
  page.title("Add images");
  if (!page.can("curate")) throw new Problem("adding images needs a key with the role 'curate'", 403);
  const { items: jobs } = await page.api.get("jobs", { limit: 100 });
  const upload = uploadTo(page.collection);
  const add = (found) => addFiles(page, found);
  acceptDrops(page, add);
  const zone = dropZone(
    "Drop photographs or whole folders here",
    "JPEG, TIFF, PNG, HEIC, camera RAW and more. Files that were added before are not sent again.",
    chooser("Choose files", add, { multiple: true, kind: upload ? "" : "primary" }),
    chooser("Choose a folder", add, { webkitdirectory: true }),
  );
  return h(
    "div.adding.stack.loose",
    heading("Add images"),
    runningJobs(page, { onEnd: page.reload }),
    upload && uploadReport(page, upload, zone),
    zone,
    lastImport(jobs.find(({ kind, result }) => kind === "import" && result)),
  );
}

function uploadReport(page, upload, zone) {
  const bar = progressBar("Sending and reading", () => (upload.cancelled = true));
  const [figures, arrivals, outcome] = [h("div.figures"), h("div.arrivals"), h("div.stack.loose")];
  const tiles = new WeakMap();
  const tile = (image) => {
    const picture = () => h("img", { src: thumbnailUrl(page.collection, image), alt: image.filename });
    if (!tiles.has(image)) tiles.set(image, h("a.mount", { href: page.link(`images/${image.id}`) }, picture()));
    return tiles.get(image);
  };
  function draw() {
    const { added, unchanged, failed, running } = upload;
    bar.update(upload.done, upload.total);
    [bar.element.hidden, zone.hidden] = [!running, running];
    fill(figures, figure(added.length, "added"), figure(unchanged, "already there"), figure(failed.length, "failed"));
    fill(arrivals, added.slice(-ARRIVALS_SHOWN).map(tile));
    fill(outcome, running ? h("p.muted", "You can look at other pages meanwhile. Keep this window open.") : ending(page, upload), leftOut(upload));
  }
  upload.addEventListener("progress", draw, { signal: page.signal });
  draw();
  return h("section.stack.loose", { "aria-label": "Upload" }, bar.element, figures, arrivals, outcome);
}

const figure = (count, what) => h("p.muted", h(what === "failed" && count ? "strong.bad" : "strong", number(count)), ` ${what}`);

function ending(page, { collection, found, options, problem, cancelled, flagged }) {
  const resume = () => startUpload(collection, found, options) && page.reload();
  const stopped = problem ? `The upload stopped. ${problem.message}` : cancelled && "The upload was cancelled.";
  return h(
    "div.stack",
    stopped && h("p.notice", { role: "alert" }, `${stopped} What was added is kept.`),
    flagged > 0 && h("p", h("a", { href: page.link("duplicates") }, `${counted(flagged, "image")} may duplicate what was there.`)),
    h("div.row", h("a.button.primary", { href: page.link("images") }, "See the collection"), stopped && button("Send the rest", resume)),
  );
}

function lastImport(job) {
  if (!job) return null;
  const { added, unchanged, failed } = job.result;
  const summary = `${moment(job.created_at)}: ${number(added)} added, ${number(unchanged)} already there, ${number(failed.length)} failed.`;
  return h("section.stack", h("h2", "Latest import on the server"), h("p.muted", summary), leftOut(job.result));
}

function leftOut({ failed, skipped }) {
  return [
    failed.length > 0 && h("div.stack", h("h2.eyebrow", "Failed files"), files("Failed files", failed), h("p.hint", "Mend or export them again, then add them or their folder once more.")),
    skipped.length > 0 && h("details", h("summary", `${counted(skipped.length, "file")} passed over`), files("Files passed over", skipped)),
  ];
}

const files = (label, all) => longTable(label, ["File", "Reason"], all.map(({ path, filename, reason }) => [path ?? filename, sentence(reason)]));
