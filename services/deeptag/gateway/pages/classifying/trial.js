// Classifying one picture, or a box on it, and why.

import { multipart } from "../shared/api.js";
import { broughtPicture } from "../shared/brought.js";
import { button } from "../shared/controls.js";
import { fill, h, named } from "../shared/dom.js";
import { chooser, dropZone } from "../shared/files.js";
import { number } from "../shared/format.js";
import { empty, load } from "../shared/states.js";
import { photoViewer, storedPicture } from "../shared/viewer.js";
import { picture } from "../workbench/parts.js";
import { UNSURE, classifierLink, mounted, predictionBars, withRecords } from "./parts.js";

const TOP = 5;
const NEAREST = 6;
const OFFERED = 8;

export async function trialView(page, classifier, { take }) {
  const subject = await subjectOf(page, classifier);
  if (!subject) return invitation(page, classifier, take);
  const [answer, advice, heat] = [h("div.stack.answer"), h("div.row"), h("div.heat")];
  const viewer = subject.picture.width && photoViewer(page, { ...subject.picture, keepDrawing: true, onBox: show });
  function show(box) {
    page.setQuery({ box });
    if (viewer) viewer.showBoxes(box ? [{ box, active: true }] : []);
    const classify = (options) => subject.classify({ box, ...options });
    const boxing = box ? button("The whole picture", () => show(null)) : viewer && h("span.hint", "Drag a box to classify one detail.");
    fill(advice, boxing || null, subject.hasPixels && heatMapSwitch(heat, classify), chooser("Another picture", take));
    load(answer, () => explained(page, classify), "Classifying…");
  }
  show(page.json("box"));
  const shown = h("div.subject", viewer ? viewer.element : empty("This picture cannot be shown here", "The whole of it is classified."), heat);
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

async function explained(page, classify) {
  const { predictions, unsure_because, nearest } = await classify({ k: TOP, nearest: NEAREST });
  const [best] = predictions;
  const neighbour = (example) => h("div.example", mounted(page, example, 256), h("span.row.apart", named(example.labels.join(", ")), h("span.count", { title: "Similarity, up to 1" }, number(example.score, 2))));
  return [
    h("div", { role: "status" }, h("h2.verdict", unsure_because ? "Unsure" : named(best.label)), unsure_because && h("p.muted", UNSURE[unsure_because])),
    predictionBars(predictions),
    nearest.length > 0 && [h("h3", "The nearest labelled examples"), h("div.examples.nearest", (await withRecords(page, nearest)).map(neighbour))],
  ];
}

/** The map takes the picture's place. It is made only on request, since that embeds the picture 25 more times. */
function heatMapSwitch(place, classify) {
  const element = button("Heat map", toggle, { "aria-pressed": false });
  fill(place).hidden = true;
  function toggle() {
    place.hidden = !place.hidden;
    element.ariaPressed = !place.hidden;
    if (!place.firstChild) load(place, () => heatMap(classify), "Covering each part in turn…");
  }
  return element;
}

async function heatMap(classify) {
  const { heat_map: { label, picture: jpeg } } = await classify({ heat_map: true });
  return h("figure", h("img", { src: `data:image/jpeg;base64,${jpeg}`, alt: `Heat map for ${label}` }), h("figcaption.hint", "Covering the red parts lowers the odds of ", named(label), " the most."));
}

async function invitation(page, classifier, take) {
  const queue = await page.api.post("labelling-queue", { classifier_id: classifier.id, limit: OFFERED });
  const items = queue.items.filter(({ sha256 }) => sha256);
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
