// What the pages of classifiers share: names, probabilities and pictures of examples.

import { fill, h, named } from "../shared/dom.js";
import { number, percent } from "../shared/format.js";
import { cutOut, storedPicture } from "../shared/viewer.js";
import { picture, shares } from "../workbench/parts.js";

export const UNSURE = { unlike_any_class: "It is unlike any of the classes.", close_call: "No class is more likely than not." };

export const classifierLink = (page, classifier, query) => page.link(`classifiers/${classifier.id}`, query);

/** Each classifier's versions, the newest first. */
export const byName = (classifiers) => [...Map.groupBy(classifiers, ({ name }) => name).values()];

export const tagOf = (classifier, label) => classifier.classes.find((one) => one.label === label).tag;

export function methodName({ recipe, model, input }) {
  const method = { linear: `Linear head on ${model}`, names: `Names through ${model}` }[recipe] ?? recipe;
  return input === "boxes" ? `${method}, from boxes` : method;
}

export function sourceName({ facet, tags, run, folders, names }) {
  if (tags) return "Chosen tags";
  if (run) return `The review of run ${run}`;
  if (folders) return "Folders";
  if (names) return "Names alone";
  return facet ? ["The facet ", named(facet)] : "A table";
}

/** Whether a change of an image's tags changes what the next version learns. */
export const learnsFromTags = ({ training: { labels } }) => !labels.run && !labels.folders && !labels.names && Boolean(labels.tags || labels.facet);

/** Rounding never claims certainty. */
export const chance = (probability) => (probability > 0.99 ? `>${percent(0.99)}` : probability < 0.01 ? `<${percent(0.01)}` : percent(probability));

export const interval = ([low, high]) => `${number(100 * low, 1)}–${number(100 * high, 1)}`;

/** One measure of a report, with its 95% interval. */
export const measured = (scores, name) => h("span.measured", percent(scores[name], 1), " ", h("span.count", interval(scores.intervals[name])));

export const predictionBars = (predictions) =>
  h("ol.predictions", predictions.map(({ label, probability }) => h("li", named(label), h("span.count", chance(probability)), shares(1, { likely: probability }))));

/** Gives each example its image's whole record. Those of images that were deleted meanwhile are left out. */
export async function withRecords(page, examples) {
  if (!examples.length) return [];
  const { items } = await page.api.get("images", { filter: { ids: examples.map(({ image }) => image.id) }, limit: examples.length });
  return examples.map((example) => ({ ...example, image: items.find(({ id }) => id === example.image.id) })).filter(({ image }) => image);
}

/** The image, or only the box on it, as a link to its page. */
export function mounted(page, { image, box }, size = 512) {
  const mount = h("a.mount", { href: page.link(`images/${image.id}`), title: image.filename, "aria-label": image.filename });
  if (!image.sha256) return fill(mount, h("span.absent", image.filename));
  return fill(mount, box ? cutOut(storedPicture(page.collection, image), box) : picture(page, image, size));
}
