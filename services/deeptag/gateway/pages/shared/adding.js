// What is asked before dropped files are sent.

import { Problem, api } from "./api.js";
import { checkbox, field } from "./controls.js";
import { dialog } from "./dialogs.js";
import { h } from "./dom.js";
import { counted } from "./format.js";
import { go, link } from "./links.js";
import { toast } from "./toasts.js";
import { startUpload, uploadTo } from "./uploads.js";

/** Adds files to the page's collection or, on a page without one, to the collection that the user names. */
export async function addFiles(page, found, collections = []) {
  if (!found.length) return toast("There are no files in what you dropped.");
  const folder = found[0].path.includes("/") ? found[0].path.split("/")[0] : "";
  const hasSubfolders = found.some(({ path }) => path.split("/").length > 2);
  const names = h("datalist", { id: "collection-names" }, collections.map(({ name }) => h("option", name)));
  const name = h("input", { name: "collection", value: folder, required: true, maxlength: 128, dir: "auto", list: names.id, autocomplete: "off" });
  const body = [
    !page.collection && [field("Collection", name, "A new one is created if there is none of this name."), names],
    hasSubfolders && checkbox("Tag each image with the folders that it lies in", { name: "byFolder", checked: true }),
    field("Tag them all with (optional)", h("input", { name: "tag", dir: "auto", maxlength: 512, autocomplete: "off" })),
  ];
  const submit = async ({ collection = page.collection, byFolder, tag }) => {
    if (uploadTo(collection)?.running) throw new Problem("files are still being sent to this collection; add these when that has ended");
    if (!page.collection && !collections.some(({ name }) => name === collection)) await api.post("collections", { name: collection });
    startUpload(collection, found, { facet: byFolder && "folder", tag: tag.trim() });
    return link(collection, "add");
  };
  const report = await dialog({ title: `Add ${counted(found.length, "file")}`, body, action: "Add", submit });
  if (report) return report === location.hash ? page.reload() : go(report);
}
