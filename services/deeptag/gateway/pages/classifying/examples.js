// Labelled examples beside what was predicted for them, with a way to correct their tags.

import { button } from "../shared/controls.js";
import { fill, h, named } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { tagSpec } from "../shared/tag-input.js";
import { toast } from "../shared/toasts.js";
import { chance, learnsFromTags, mounted, tagOf, withRecords } from "./parts.js";

const AT_A_TIME = 24;

const inWords = (labels) => named(labels.join(", ") || "nothing");

/** A class takes in its narrower terms. */
const covers = (term, tag) =>
  (!term.facet || term.facet.toLowerCase() === tag.facet?.toLowerCase()) && `|${tag.path}|`.toLowerCase().includes(`|${term.path}|`.toLowerCase());

/** The examples that `query` selects, the most doubtful first. */
export async function exampleCards(page, classifier, query, { about, nothing }) {
  const [cards, foot] = [h("div.examples"), h("div.row")];
  async function showFrom(cursor) {
    const { items, next_cursor } = await page.root.get(`classifiers/${classifier.id}/examples`, { ...query, cursor, limit: AT_A_TIME });
    cards.append(...(await withRecords(page, items)).map((example) => card(page, classifier, example)));
    fill(foot, next_cursor && button("Show more", () => showFrom(next_cursor)));
  }
  await showFrom(null);
  if (!cards.children.length) return nothing;
  const elsewhere = page.can("curate") && !learnsFromTags(classifier) && " These labels are not tags, so correct them where they came from.";
  return h("div.stack", about && h("p.muted.about", about, elsewhere), cards, foot);
}

function card(page, classifier, example) {
  const { labels, predicted, probability } = example;
  const differs = predicted && String(labels) !== String(predicted);
  const caption = differs
    ? [h("span", h("span.muted", "Labelled "), inWords(labels)), h("span", h("span.muted", "Predicted "), h("strong", inWords(predicted)), !classifier.multi_label && h("span.count", ` ${chance(probability)}`))]
    : h("span", inWords(labels), predicted && h("span.count", ` ${chance(probability)}`));
  const mayFix = differs && page.can("curate") && learnsFromTags(classifier);
  return h("div.example", mounted(page, example), caption, mayFix && (example.box ? h("a.button", { href: page.link(`images/${example.image.id}`) }, "Open to correct the box") : correction(page, classifier, example)));
}

/** The report never changes, so the image's present tags tell whether it has been corrected since. */
function correction(page, classifier, { image, labels, predicted }) {
  const element = h("div.correction", { tabindex: -1 });
  const only = (some, others) => some.filter((label) => !others.includes(label)).map((label) => tagOf(classifier, label));
  const [wrong, missing] = [only(labels, predicted), only(predicted, labels)];
  const refresh = async () => draw((await page.api.get(`images/${image.id}`)).tags);

  async function correct(add, remove) {
    const { change } = await page.api.post("tag-edits", { filter: { ids: [image.id] }, add, remove });
    const undo = change && (() => page.api.post(`tag-edits/${change}/undo`).then(() => page.signal.aborted || refresh()));
    toast(["Relabelled ", named(image.filename), ". The next version learns from it."], { undo });
    element.focus({ preventScroll: true });
    await refresh();
  }

  function draw(tags) {
    const remove = tags.filter((tag) => wrong.some((term) => covers(term, tag))).map(tagSpec);
    const add = missing.filter((term) => !tags.some((tag) => covers(term, tag)));
    const now = classifier.classes.filter((one) => tags.some((tag) => covers(one.tag, tag))).map(({ label }) => label);
    const isChanged = String(now) !== String(labels);
    fill(element, isChanged ? h("span.good", icon("check"), h("span", "Now ", inWords(now))) : button(h("span", "Change to ", inWords(predicted)), () => correct(add, remove)));
  }
  draw(image.tags);
  return element;
}
