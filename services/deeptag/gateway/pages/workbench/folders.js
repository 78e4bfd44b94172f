// Reviewing in a file manager: the run goes out as folders, and only the files' paths come back.

import { Problem } from "../shared/api.js";
import { dialog } from "../shared/dialogs.js";
import { fill, h, named } from "../shared/dom.js";
import { acceptDrops, chooser, dropZone } from "../shared/files.js";
import { counted, number } from "../shared/format.js";
import { allSent } from "./outbox.js";
import { download } from "./parts.js";
import { passName } from "./words.js";

const PATHS_SHOWN = 50;
const MANIFEST_START = 1024;

export function folderWorkflow(page, { run }, pass) {
  const outcome = h("div.stack", { role: "status" });

  async function record(found) {
    const unread = found.find(({ error }) => error);
    if (unread) throw new Problem(`${unread.path}: ${unread.error}`);
    const body = h("p", "Images left in their cluster's folder count as accepted, and those in a “rejected” folder as rejected. This replaces the verdicts of ", passName(pass), " on them.");
    async function submit() {
      await allSent();
      return page.root.post(`runs/${run.id}/review/folders`, { ...pass, paths: found.map(({ path }) => path), manifests: await manifestsIn(found) });
    }
    const recorded = await dialog({ title: `Record the review of ${counted(found.length, "file")}?`, body, submit, action: "Record" });
    if (recorded) fill(outcome, summary(page, run, recorded)).scrollIntoView({ block: "nearest" });
  }

  acceptDrops(page, record);
  const archive = (query) => page.root.url(`runs/${run.id}/export.zip`, query);
  const step = (title, ...content) => h("li", h("div.stack", h("h2", title), content));
  return h(
    "ol.folder-steps.narrow",
    step("Download and unpack the folders", h("p.muted", "One for each cluster, holding copies."), h("div.row", download("Originals", archive(), "primary"), download("Small previews", archive({ previews: true })))),
    step(
      "Move the misfits",
      h("p.muted", "Make a folder named ", h("code", "rejected"), " inside a cluster's folder, and move its misfits there. To give a reason, put them in a folder below it: ", ["depiction", "wrong_tag", "poor_photo"].map((name, at) => [at > 0 && ", ", h("code", name)]), ". Keep the file names."),
    ),
    step("Bring the folder back", dropZone("Drop the reviewed folder here", "Only the files' names are sent, not the pictures.", chooser("Choose the folder", record, { webkitdirectory: true })), outcome),
  );
}

async function manifestsIn(found) {
  const start = async ({ file, path }) => [path, await file.slice(0, MANIFEST_START).text()];
  return Object.fromEntries(await Promise.all(found.filter(({ file }) => file.name === "manifest.csv").map(start)));
}

function summary(page, run, { accepted, rejected, moved, absent, ignored }) {
  const listed = (paths, what) =>
    paths.length > 0 && h("details", h("summary", `${counted(paths.length, "file")} ${what}`), h("ul.small", paths.slice(0, PATHS_SHOWN).map((path) => h("li", named(path)))));
  return h(
    "div.notice.stack",
    h("p", h("strong", `Recorded: ${number(accepted)} accepted, ${number(rejected)} rejected. `), h("a", { href: page.link(`runs/${run.id}`) }, "See them in the grid")),
    absent > 0 && h("p", `${counted(absent, "image")} had no file, and kept any earlier verdict.`),
    listed(moved, "in another cluster's folder, and so rejected"),
    listed(ignored, "not of this run, and so ignored"),
  );
}
