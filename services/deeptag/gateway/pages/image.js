// One image: the picture, its tags, boxes and record, and the images most like it.

import { byName } from "./classifying/parts.js";
import { boxesPanel } from "./image-boxes.js";
import { predictionsPanel, recordPanel, tagsPanel } from "./image-panels.js";
import { bookmark, matchingIds } from "./sequence.js";
import { thumbnailUrl } from "./shared/api.js";
import { button, iconButton } from "./shared/controls.js";
import { fill, h } from "./shared/dom.js";
import { filterOf } from "./shared/filter-bar.js";
import { number } from "./shared/format.js";
import { icon } from "./shared/icons.js";
import { replaceAddress } from "./shared/links.js";
import { empty, load } from "./shared/states.js";
import { photoViewer, storedPicture } from "./shared/viewer.js";

export const stylesheet = "image.css";

const SIMILAR_SHOWN = 9;

export default async function imagePage(page) {
  const [image, versions] = await Promise.all([page.api.get(`images/${page.params.image}`), page.api.all("classifiers")]);
  const classifiers = byName(versions).map(([latest]) => latest);
  const filter = filterOf(page);
  page.title(image.filename);
  bookmark.id = image.id;
  const picture = storedPicture(page.collection, image);
  const viewer = image.sha256 && photoViewer(page, { ...picture, onBox: (box) => boxes.drawn(box) });
  const boxes = viewer && (await boxesPanel(page, image, viewer, classifiers));
  const back = () => page.back(page.link("images", { filter }));
  page.keys({ Escape: ["Go back", back] });
  return h(
    "div.full.image-page",
    viewer ? viewer.element : empty("No picture", "This image was loaded as a vector. Add its file to see it."),
    h(
      "div.label",
      h("div.row.apart.steps", button("Back", back, { kind: "quiet", symbol: "previous" }), stepper(page, image, filter)),
      h("div", h("h1", { dir: "auto" }, image.filename), image.external_id && h("p.muted", { dir: "auto" }, image.external_id)),
      h(
        "div.row",
        h("a.button", { href: page.link("search", { image: image.id }) }, icon("search"), "Find similar"),
        viewer && h("a.button", { href: page.api.url(`images/${image.id}/original`), download: true }, icon("download"), "Original"),
      ),
      viewer && picture.sharper.at(-1).width < image.width && h("p.hint", "You can zoom to 4,096 pixels here. Download the original for every detail."),
      tagsPanel(page, image),
      classifiers.length > 0 && predictionsPanel(page, image, classifiers),
      boxes?.element,
      recordPanel(page, image, filter),
      similar(page, image),
    ),
  );
}

/** Steps replace each other in the history, so that Back leads to where the image was opened. */
function stepper(page, image, filter) {
  const element = h("div.row");
  matchingIds(page, filter).then((ids) => {
    const at = ids.indexOf(image.id);
    if (at < 0) return;
    const step = (by) => () => {
      if (!ids[at + by]) return;
      replaceAddress(page.link(`images/${ids[at + by]}`, { filter }));
      page.reload();
    };
    page.keys({ ArrowLeft: ["Previous image", step(-1)], ArrowRight: ["Next image", step(1)] });
    fill(
      element,
      iconButton("previous", "Previous image", step(-1), { disabled: at === 0 }),
      h("span.count", `${number(at + 1)} of ${number(ids.length)}`),
      iconButton("next", "Next image", step(1), { disabled: at === ids.length - 1 }),
    );
  });
  return element;
}

function similar(page, image) {
  const place = h("div");
  const tile = (hit) =>
    h(
      "a.mount",
      { href: page.link(`images/${hit.id}`), title: `${hit.filename} (${number(hit.score, 2)})` },
      hit.sha256 ? h("img", { src: thumbnailUrl(page.collection, hit), alt: hit.filename }) : h("span.absent", hit.filename),
    );
  load(place, async () => {
    const { hits } = await page.api.post("search", { image_id: image.id, k: SIMILAR_SHOWN });
    return hits.length ? h("div.similar", hits.map(tile)) : h("p.hint", "The collection has no other image yet.");
  });
  return h("section", h("h2.eyebrow", "Similar images"), place);
}
