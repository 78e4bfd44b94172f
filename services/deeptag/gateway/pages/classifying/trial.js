// Classifying one picture, or a box on it, and why.

import { multipart } from "../shared/api.js";
import { broughtPicture } from "../shared/brought.js";
import { button } from "../shared/controls.js";
import { fill, h, named } from "../shared/dom.js";
import { chooser, dropZone } from "../shared/files.js";
import { number } from "../shared/format.js";
import { load } from "../shared/states.js";
import { photoViewer, storedPicture } from "../shared/viewer.js";
import { picture } from "../workbench/parts.js";
import { UNSURE, classifierLink, mounted, predictionBars, withRecords } from "./parts.js";

const TOP = 5;
const NEAREST = 6;
const OFFERED = 8;

export async function trialView(page, classifier, { take }) {
  const subject = await subjectOf(page, classifier);
  if (!subject) return invitation(page, classifier, take);
  const [answer, advice] = [h("div.stack.answer"), h("div.row")];
  const viewer = subject.picture.width && photoViewer(page, { ...subject.picture, keepDrawing: true, onBox: show });
  function show(box) {
    page.setQuery({ box });
    if (viewer) viewer.showBoxes(box ? [{ box, active: true }] : []);
    fill(advice, box ? button("Classify the whole picture", () => show(null)) : viewer ? h("span.hint", "Drag a box to classify one detail.") : null, chooser("Another picture", take));
    load(answer, () => explained(page, (options) => subject.classify({ box, ...options }), subject.hasPixels), "Classifying…");
  }
  show(page.json("box"));
  const shown = viewer ? h("div.subject", viewer.element) : h("p.notice", "This picture cannot be shown here, so the whole of it is classified.");
  return h("div.trial", h("div.stack", shown, h("div.row.apart", h("span.small", { dir: "auto" }, subject.name), advice)), answer);
}

async function subjectOf(page, { id }) {
  const brought = broughtPicture(page.query.get("picture"));
  if (brought) return { name: brought.name, picture: brought, hasPixels: true, classify: (options) => page.root.post(`classifiers/${id}/classify/upload`, multipart({ ...options, file: brought.file })) };
  if (!page.query.has("image")) return null;
  const image = await page.api.get(`images/${Number(page.query.get("image"))}`);
  return {
    name: h("a", { href: page.link(`images/${image.id}`) }, image.filename),
    picture: storedPicture(page.collection, image),
    hasPixels: Boolean(image.sha256),
    classify: (options) => page.root.post(`classifiers/${id}/classify`, { ...options, image_id: image.id }),
  };
}

async function explained(page, classify, hasPixels) {
  const { predictions, unsure_because, nearest } = await classify({ k: TOP, nearest: NEAREST });
  const [best] = predictions;
  const neighbour = (example) => h("div.example", mounted(page, example, 256), h("span.row.apart", named(example.labels.join(", ")), h("span.count", { title: "Similarity, up to 1" }, number(example.score, 2))));
  const heat = h("div");
  const explain = () => load(heat, () => heatMap(classify), "Covering each part in turn…");
  return [
    h("div", { role: "status" }, h("h2.verdict", unsure_because ? "Unsure" : named(best.label)), unsure_because && h("p.muted", UNSURE[unsure_because])),
    predictionBars(predictions),
    nearest.length > 0 && [h("h3", "The nearest labelled examples"), h("div.examples.nearest", (await withRecords(page, nearest)).map(neighbour))],
    hasPixels && [h("h3", "Where it looks"), fill(heat, button("Show the heat map", explain))],
  ];
}

async function heatMap(classify) {
  const { heat_map: { label, picture: jpeg } } = await classify({ heat_map: true });
  return h("figure.heat", h("img", { src: `data:image/jpeg;base64,${jpeg}`, alt: `Heat map for ${label}` }), h("figcaption.hint", "Covering the red parts lowers the odds of ", named(label), " the most."));
}

async function invitation(page, classifier, take) {
  const { items } = await page.api.post("labelling-queue", { classifier_id: classifier.id, limit: OFFERED });
  const missing = page.query.get("picture");
  const offer = (image) => h("a.mount", { href: classifierLink(page, classifier, { view: "try", image: image.id }), title: image.filename, "aria-label": image.filename }, picture(page, image, 256));
  return h(
    "div.stack",
    missing && h("p.notice", "This began from “", named(missing), "”, which a link cannot carry. Choose that picture again."),
    dropZone("Drop or paste a picture", "It is classified, and not stored.", chooser("Choose a picture", take, { kind: "primary" })),
    items.length > 0 && [h("h2.eyebrow", "Or one that has no label yet"), h("div.offered", items.map(offer))],
    h("p.hint", "Each ", h("a", { href: page.link("images") }, "image"), " of the collection also leads here, from its predictions."),
  );
}
