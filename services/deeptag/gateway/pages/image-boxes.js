// The boxes on an image: drawn, tagged, searched for, classified and deleted.

import { classifierLink } from "./classifying/parts.js";
import { button, chip, iconButton } from "./shared/controls.js";
import { fill, h } from "./shared/dom.js";
import { tagPath } from "./shared/format.js";
import { icon } from "./shared/icons.js";
import { go } from "./shared/links.js";
import { tagInput, tagSpec } from "./shared/tag-input.js";
import { toast } from "./shared/toasts.js";
import { cutOut, storedPicture } from "./shared/viewer.js";

/** { element, drawn(box) }. For a key that may only read, a drawn box is a search. */
export async function boxesPanel(page, image, viewer, classifiers) {
  const mayEdit = page.can("curate");
  const path = `images/${image.id}/regions`;
  const searchFor = (box) => page.link("search", { image: image.id, box });
  const classifier = classifiers.find(({ input }) => input === "boxes") ?? classifiers[0];
  const list = h("ul.boxes");
  let regions = [];

  function highlight(active) {
    viewer.showBoxes(regions.map(({ id, box, tags }) => ({ box, label: tags.map(({ name }) => name).join(", "), active: id === active })));
  }

  async function refresh(focused) {
    regions = await page.api.all(path);
    fill(list, regions.map(row)).hidden = !regions.length;
    highlight(Number(page.query.get("region")));
    list.children[regions.findIndex(({ id }) => id === focused)]?.querySelector("input").focus();
  }

  async function remove({ id, box, tags }) {
    await page.api.delete(`${path}/${id}`);
    toast("Deleted the box.", { undo: () => page.api.post(path, { box, tags: tags.map(tagSpec) }).then(() => refresh()) });
    await refresh();
  }

  function row(region, at) {
    const { id, box, tags } = region;
    const name = `box ${at + 1}`;
    const setTags = (wanted) => page.api.put(`${path}/${id}`, { box, tags: wanted.map(tagSpec) }).then(() => refresh(id));
    const tagChip = (tag) => chip(tagPath(tag), { remove: mayEdit && (() => setTags(tags.filter((other) => other !== tag))) });
    const [on, off] = [() => highlight(id), () => highlight()];
    return h(
      "li",
      { onpointerenter: on, onfocusin: on, onpointerleave: off, onfocusout: off },
      cutOut(storedPicture(page.collection, image), box),
      h(
        "div.chips",
        tags.map(tagChip),
        mayEdit && tagInput({ collection: page.collection, label: `Tag ${name}`, onPick: (tag) => setTags([...tags, tag]) }),
      ),
      h("a.button.quiet.square", { href: searchFor(box), title: "Find similar parts", "aria-label": `Search for ${name}` }, icon("search")),
      classifier && h("a.button.quiet.square", { href: classifierLink(page, classifier, { view: "try", image: image.id, box }), title: `Classify with ${classifier.name}`, "aria-label": `Classify ${name}` }, icon("tag")),
      mayEdit && iconButton("trash", `Delete ${name}`, () => remove(region)),
    );
  }

  await refresh();
  const draw = button(mayEdit ? "Draw" : "Draw to search", () => viewer.draw(true), { kind: "quiet", symbol: "box" });
  return {
    element: h("section", h("div.row.apart", h("h2.eyebrow", "Boxes"), draw), list),
    drawn: async (box) => (mayEdit ? refresh((await page.api.post(path, { box })).id) : go(searchFor(box))),
  };
}
