import { field } from "../shared/controls.js";
import { dialog } from "../shared/dialogs.js";
import { h, named } from "../shared/dom.js";
import { counted, tagPath } from "../shared/format.js";
import { tagInput, tagSpec, tagsInUse } from "../shared/tag-input.js";
import { toast } from "../shared/toasts.js";

/** Renames one tag, or merges several. `onChange` also hears of the undoing. */
export async function askAndRename(page, tags, onChange) {
  const merging = tags.length > 1;
  const commonest = tags.toSorted((a, b) => b.uses - a.uses)[0];
  const facet = h("input", { name: "facet", dir: "auto", value: commonest.facet ?? "" });
  const input = tagInput({ collection: page.collection, label: "New name", name: "path", keep: true, required: true, placeholder: "", value: commonest.path, onPick: (tag) => (facet.value = tag.facet ?? "") });
  const body = [
    h("div.chips", tags.map((tag) => h("span.chip", named(tagPath(tag))))),
    await namesakes(page, tags),
    field("New name", input, "Write narrower terms after a bar: Architecture|Stupa. A name that is in use merges them. Narrower tags, boxes and suggestions follow."),
    field("Facet", facet, "If empty, each tag stays in its own."),
  ];
  async function submit({ path, facet }) {
    const to = tagSpec({ path: path.replaceAll("›", "|"), facet: facet.trim() });
    const { change, images } = await page.api.post("tag-renames", { tags: tags.map(tagSpec), to });
    if (!change) return toast("Nothing changed: that is already its name.");
    const undo = async () => {
      await page.api.post(`tag-edits/${change}/undo`);
      toast("Undone.");
      if (!page.signal.aborted) await onChange();
    };
    toast([merging ? "Merged into “" : "Renamed to “", named(tagPath(to)), `” on ${counted(images, "image")}.`], { undo });
    return onChange();
  }
  await dialog({ title: merging ? `Merge ${counted(tags.length, "tag")}` : "Rename a tag", body, submit, action: merging ? "Merge" : "Rename" });
}

/** To the API, a tag without a facet stands for that name in every facet. */
async function namesakes(page, tags) {
  const fenced = ({ path }) => `${path.toLowerCase()}|`;
  const plain = tags.filter(({ facet }) => !facet).map(fenced);
  const others = (await tagsInUse(page.collection)).filter((tag) => tag.facet && plain.some((start) => fenced(tag).startsWith(start)));
  const facets = [...new Set(others.map(({ facet }) => facet))];
  return facets.length > 0 && h("p.notice", "The same name also changes in: ", named(facets.join(", ")), ".");
}
