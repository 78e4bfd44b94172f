// Labelling by keyboard, the most informative image first.

import { LabelClasses } from "./classifying/label-classes.js";
import { LabelDesk } from "./classifying/label-desk.js";
import { LabelQueue } from "./classifying/label-queue.js";
import { classifierLink, learnsFromTags } from "./classifying/parts.js";
import { button, field } from "./shared/controls.js";
import { dialog } from "./shared/dialogs.js";
import { fill, h, named, uniqueId } from "./shared/dom.js";
import { percent, tagPath } from "./shared/format.js";
import { showJob } from "./shared/jobs.js";
import { empty } from "./shared/states.js";
import { tagsInUse } from "./shared/tag-input.js";
import { toast } from "./shared/toasts.js";
import { allSent } from "./workbench/outbox.js";
import { selectionField } from "./workbench/starting.js";
import { selectionName } from "./workbench/words.js";

export const stylesheet = ["workbench/workbench.css", "classifying/classifying.css", "classifying/label.css"];

const FEWEST_EXAMPLES = 3;

export default async function labelPage(page) {
  if (!page.can("curate")) return h("div", h("h1.unseen", "Label"), empty("Your key can only read", "A curator can label images here."));
  await allSent();
  const [tags, classifiers] = await Promise.all([tagsInUse(page.collection), page.api.all("classifiers")]);
  const facets = [...new Set([...classifiers.map(({ training }) => training.labels.facet), ...tags.map(({ facet }) => facet)].filter(Boolean))];
  const [facet, filter] = [page.query.get("facet") ?? facets[0] ?? "type", page.json("filter")];
  const inFacet = (other) => other?.toLowerCase() === facet.toLowerCase();
  const guides = classifiers.filter(({ classes }) => classes.every(({ tag }) => inFacet(tag.facet)));
  // A trained network has no vectors of the images that it has not yet classified.
  const classifier = guides.find(({ recipe, applied }) => applied || ["linear", "names"].includes(recipe));
  page.setQuery({ facet });
  const classes = new LabelClasses(page, facet, tags.filter((tag) => inFacet(tag.facet)), classifier);
  const queue = new LabelQueue(page, { facet, filter, classifier, classes, onChange: () => desk.draw() });
  const title = h(
    "div.row.apart",
    h("div", h("h1", "Label ", named(facet)), filter && h("p.hint", selectionName(filter))),
    button("Change", () => chooseWork(page, facet, facets), { kind: "quiet", symbol: "edit", "aria-label": "Change the facet or the images" }),
  );
  const desk = new LabelDesk(page, queue, classes, { head: title, foot: guidance(page, queue, classes, () => desk.focus()) });
  await queue.start();
  return desk.element;
}

function chooseWork(page, facet, facets) {
  const known = h("datalist", { id: uniqueId() }, facets.map((one) => h("option", one)));
  const input = h("input", { name: "facet", value: facet, list: known.id, required: true, pattern: ".*\\S.*", dir: "auto", autocomplete: "off" });
  const selection = selectionField(page);
  const body = h("div.stack.starting", field("Facet", input, "The question that the labels answer, such as type, pose or material. A new name starts a new one."), known, selection.element);
  return dialog({ title: "What to label", body, action: "Label", wide: true, submit: (values) => page.go({ facet: values.facet.trim(), filter: selection.chosen() }) });
}

/** What orders the queue, and the way to train it on the labels so far. */
function guidance(page, queue, classes, giveFocusBack) {
  const [element, running] = [h("section"), h("div.stack")];
  function draw() {
    const { classifier } = queue;
    const score = classifier?.accuracy != null && `, ${percent(classifier.accuracy, 1)} right on held-out images`;
    const order = classifier
      ? ["The closest calls of ", h("a", { href: classifierLink(page, classifier) }, named(classifier.name), ` v${classifier.version}`), " come first", score, "."]
      : `The most typical images come first. With ${FEWEST_EXAMPLES} or more in each of two classes, train to get predictions.`;
    fill(element, h("p.hint", order), h("div.row", button(classifier ? "Retrain" : "Train", train)), running);
  }
  async function train() {
    giveFocusBack();
    await allSent();
    const request = trainingFor(queue, classes);
    const { classifier, left_out } = await showJob(running, await page.api.post("classifiers", request), { ...page, label: "Training" });
    const absent = [...request.filter.without_tags.map((tag) => `${tagPath(tag)}, which has too few images yet`), ...left_out];
    toast(["Trained ", named(classifier.name), ` v${classifier.version}.`, absent.length > 0 && ` Left out: ${absent.join("; ")}.`]);
    await queue.useClassifier(classifier);
    draw();
  }
  draw();
  return element;
}

/** The next version of the facet's linear classifier. Classes that are still too small to test wait for a later one. */
function trainingFor({ classifier, facet }, classes) {
  const continues = classifier?.recipe === "linear" && learnsFromTags(classifier) && !classifier.training.labels.tags;
  const earlier = continues ? classifier.training : { name: facet, labels: { facet } };
  const enough = classes.all.filter(({ images }) => images >= FEWEST_EXAMPLES);
  const isBroader = ({ tag }) => enough.some((other) => `|${other.tag.path}|`.includes(`|${tag.path}|`));
  const canWait = enough.length > 1 && earlier.input !== "boxes" && !earlier.labels.depth;
  const isLeftOut = ({ tag }) => earlier.labels.leave_out?.length && !classifier.classes.some((one) => one.tag.path === tag.path);
  const small = classes.all.filter((one) => canWait && one.images > 0 && one.images < FEWEST_EXAMPLES && !isBroader(one) && !isLeftOut(one));
  // A filter, since the next version would inherit `leave_out`.
  return { ...earlier, filter: { without_tags: small.map(({ tag }) => tag) } };
}
