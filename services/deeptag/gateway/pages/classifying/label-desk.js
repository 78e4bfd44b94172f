// The labelling page's picture, classes and keys.

import { button, checkbox, iconButton } from "../shared/controls.js";
import { fill, h, named } from "../shared/dom.js";
import { counted, number, tagPath } from "../shared/format.js";
import { keyOf, listenForKeys } from "../shared/keys.js";
import { empty, failure, loading } from "../shared/states.js";
import { tagInput, tagSpec } from "../shared/tag-input.js";
import { cutOut, photoViewer, storedPicture } from "../shared/viewer.js";
import { shares } from "../workbench/parts.js";
import { lastTerm } from "./label-classes.js";
import { isSame } from "./label-queue.js";
import { chance } from "./parts.js";

const CLASSES_LISTED = 10;

export class LabelDesk {
  #shown;
  #viewer;
  #showing = new AbortController();
  /** The box that the next class is for. */
  #box = null;

  constructor(page, queue, classes, { head, foot }) {
    Object.assign(this, { page, queue, classes });
    this.wall = h("div.wall");
    [this.progress, this.choices, this.boxes, this.steps] = [h("div.tally"), h("div.stack"), h("section"), h("div.row.apart")];
    this.latest = h("p.hint.latest", { role: "status" });
    this.input = tagInput({ collection: page.collection, facet: queue.facet, label: "Type a class, or a new one", onPick: (tag) => this.#choose(classes.typed(tag)) });
    this.input.addEventListener("keydown", (event) => this.#onTyped(event), { capture: true });
    const several = checkbox("Several labels an image", { checked: Boolean(queue.classifier?.multi_label), onchange: () => this.focus() });
    this.several = several.firstChild;
    const panel = h("div.panel", head, this.progress, h("section", this.choices, this.input, several), this.boxes, h("section", this.steps, this.latest), foot);
    this.element = h("div.full.workbench.classifying.labelling", { tabindex: -1, autofocus: true }, this.wall, panel);
    page.keys({
      Enter: ["Accept the prediction", (event) => event.repeat || this.#accept()],
      t: ["Type a class", () => this.input.firstChild.focus()],
      ArrowRight: ["Skip, or go on", () => this.#step(1)],
      ArrowLeft: ["Go back", () => this.#step(-1)],
      u: ["Undo, as Ctrl + Z does", () => this.#undo()],
      Escape: ["Leave the box, and label the whole image", () => this.#aimAt(null)],
    });
    addEventListener("keydown", (event) => this.#onControlZ(event), { signal: page.signal, capture: true });
  }

  /** Enter must reach the page, and not the button that was clicked last. */
  focus() {
    this.element.focus({ preventScroll: true });
  }

  draw() {
    if (this.page.signal.aborted) return;
    const { current, labelled, total } = this.queue;
    const hadFocus = this.element.contains(document.activeElement);
    if (!current || current !== this.#shown) this.#hang(current);
    if (!current?.boxes.includes(this.#box)) this.#box = null;
    fill(this.progress, shares(total, { accepted: labelled }), h("span.count", `${number(labelled)} of ${number(total)} labelled`));
    this.input.firstChild.disabled = !current;
    this.#drawChoices(current);
    this.#drawBoxes(current);
    this.#drawSteps(current);
    if (hadFocus && !this.element.contains(document.activeElement)) this.focus();
  }

  #hang(entry) {
    this.#showing.abort();
    this.#showing = new AbortController();
    this.signal = AbortSignal.any([this.page.signal, this.#showing.signal]);
    this.#shown = entry;
    const onBox = (box) => this.#aimAt(this.queue.addBox(entry, box));
    this.#viewer = entry?.image.sha256 && photoViewer(this, { ...storedPicture(this.page.collection, entry.image), onBox });
    fill(this.wall, this.#viewer ? this.#viewer.element : entry ? empty("No picture", "This image was loaded as a vector. Add its file to see it.") : this.#end());
  }

  #end() {
    const { page, queue } = this;
    if (queue.failure) return failure(queue.failure, () => queue.moveTo(queue.position));
    if (!queue.exhausted) return loading("Choosing the next images…");
    if (!queue.total) return empty("No images to label", queue.filter ? "No image matches the filter. Choose Change to select others." : "Add photographs first.", !queue.filter && h("a.button.primary", { href: page.link("add") }, "Add images"));
    const left = queue.total - queue.labelled;
    if (left) return empty("That was the last one", `${counted(left, "image")} still without a label.`, button("Go through them again", page.reload, { kind: "primary" }));
    return empty("Every image has a label", "Train a classifier on them, or choose Change to label another facet.", h("a.button.primary", { href: page.link("classifiers") }, "Classifiers"));
  }

  /** { tag, probability }, the likeliest first. An image that was queued before a retraining may name a class that is gone. */
  #predictions(entry) {
    const tagged = ({ label, probability }) => ({ tag: this.queue.classifier.classes.find((one) => one.label === label)?.tag, probability });
    return this.#box ? [] : (entry?.image.predictions.map(tagged).filter(({ tag }) => tag) ?? []);
  }

  #drawChoices(entry) {
    const predictions = this.#predictions(entry);
    const given = this.#box?.tags ?? entry?.labels ?? [];
    const isGiven = (tag) => given.some((other) => isSame(tag, other));
    const predicted = (tag) => predictions.find((one) => isSame(one.tag, tag));
    const listed = this.classes.all.filter(({ tag }, at) => at < CLASSES_LISTED || isGiven(tag) || predicted(tag));
    const choice = ({ tag, key, images }) => {
      const probability = predicted(tag)?.probability;
      return h(
        "button.choice",
        { type: "button", disabled: !entry, title: `${tagPath(tag)}: ${counted(images, "image")}`, "aria-pressed": isGiven(tag), "aria-keyshortcuts": key, style: { "--likely": `${100 * (probability ?? 0)}%` }, onclick: () => this.#choose(tag) },
        h("kbd", { "aria-hidden": true }, key),
        named(lastTerm(tag)),
        probability >= 0.005 && h("span.count", chance(probability)),
      );
    };
    const [best] = predictions;
    const others = this.classes.all.length - listed.length;
    fill(
      this.choices,
      h("div.row.apart.asking", h("h2.eyebrow", this.#box ? `Class of box ${entry.boxes.indexOf(this.#box) + 1}` : "Class"), best && button(h("span", "Accept ", named(lastTerm(best.tag))), () => this.#accept(), { kind: "quiet", key: "Enter" })),
      listed.length ? h("div.choices", listed.map(choice)) : h("p.hint", "Type this image's class and press Enter. Each new class gets a number key."),
      others > 0 && h("p.hint", `${counted(others, "more class", "more classes")}: press T and type.`),
    );
    this.keys?.abort();
    this.keys = new AbortController();
    // A key that is held down must not label images that nobody has seen.
    const shortcut = ({ key, tag }) => [key, [tagPath(tag), (event) => event.repeat || this.#choose(tag)]];
    listenForKeys(Object.fromEntries(listed.filter(({ key }) => key).map(shortcut)), AbortSignal.any([this.signal, this.keys.signal]));
  }

  #drawBoxes(entry) {
    this.boxes.hidden = !this.#viewer;
    if (!this.#viewer) return;
    const labelOf = ({ tags }) => tags.map(lastTerm).join(", ");
    this.#viewer.showBoxes(entry.boxes.map((drawn) => ({ box: drawn.box, label: labelOf(drawn), active: drawn === this.#box })));
    const row = (drawn, at) =>
      h(
        "li",
        button([cutOut(storedPicture(this.page.collection, entry.image), drawn.box), named(labelOf(drawn) || `Box ${at + 1}: no label yet`)], () => this.#aimAt(drawn === this.#box ? null : drawn), { kind: "quiet", "aria-pressed": drawn === this.#box }),
        iconButton("trash", `Delete box ${at + 1}`, () => this.queue.removeBox(entry, drawn)),
      );
    fill(
      this.boxes,
      h("div.row.apart.asking", h("h2.eyebrow", "Boxes"), button("Draw", () => this.#viewer.draw(true), { kind: "quiet", key: "B" })),
      entry.boxes.length > 0 && h("ul.drawn", entry.boxes.map(row)),
    );
  }

  #drawSteps(entry) {
    const { position, canUndo } = this.queue;
    const isDone = entry && (entry.labels.length || entry.boxes.length);
    fill(
      this.steps,
      entry && h("a.filename.small.muted", { href: this.page.link(`images/${entry.image.id}`), dir: "auto" }, entry.image.filename),
      button("Back", () => this.#step(-1), { symbol: "previous", disabled: !position }),
      button("Undo", () => this.#undo(), { symbol: "undo", disabled: !canUndo }),
      button(isDone ? "Next" : "Skip", () => this.#step(1), { key: "→", "aria-keyshortcuts": "ArrowRight", disabled: !entry }),
    );
  }

  #aimAt(box) {
    this.#box = box;
    this.draw();
    this.focus();
  }

  #accept() {
    const [best] = this.#predictions(this.queue.current);
    if (best) this.#choose(tagSpec(best.tag));
  }

  #choose(tag) {
    const { queue } = this;
    const [entry, box] = [queue.current, this.#box];
    if (!entry) return null;
    if (box) {
      const saving = queue.labelBox(entry, box, tag);
      this.#aimAt(null);
      return saving;
    }
    const others = entry.labels.filter((other) => !isSame(other, tag));
    const toggled = others.length < entry.labels.length ? others : [...others, tag];
    queue.setLabels(entry, this.several.checked ? toggled : [tag]);
    fill(this.latest, named(entry.image.filename), ": ", h("strong", named(entry.labels.map(lastTerm).join(", ") || "no label")));
    return this.#step(this.several.checked ? 0 : 1);
  }

  /** The field would first ask the server for its tags, and the next keys would land in it meanwhile. */
  #onTyped(event) {
    const [input, path] = [event.target, event.target.value.trim()];
    if (event.key !== "Enter" || event.isComposing || !path || input.hasAttribute("aria-activedescendant")) return;
    event.stopPropagation();
    input.value = "";
    this.#choose(this.classes.typed({ path, facet: this.queue.facet }));
  }

  #step(by) {
    this.queue.moveTo(this.queue.position + by);
    this.focus();
  }

  #undo() {
    if (this.queue.canUndo) fill(this.latest, "Undone.");
    const undoing = this.queue.undo();
    this.focus();
    return undoing;
  }

  #onControlZ(event) {
    if (!(event.ctrlKey || event.metaKey) || event.shiftKey || keyOf(event) !== "z" || event.target.closest("dialog, input[type=text]")) return;
    event.preventDefault();
    this.#undo();
  }
}
