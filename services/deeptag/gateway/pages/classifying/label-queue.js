// The images to label, fetched ahead, and what has been done to them. A label shows at once and is saved behind.

import { thumbnailUrl } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { allSent, send } from "../workbench/outbox.js";

const BATCH = 12;
const AHEAD = 6;
const PICTURES_AHEAD = 3;

export const isSame = (a, b) => a.path.toLowerCase() === b.path.toLowerCase();

export class LabelQueue {
  /** { image, labels, boxes, ready } */
  entries = [];
  position = 0;
  total = 0;
  labelled = 0;
  /** Why no more could be fetched. */
  failure = null;
  exhausted = false;
  #undos = [];
  #fetching = null;

  /** `classes` hears of each label that is given or taken back, and `onChange` of everything. */
  constructor(page, { facet, filter, classifier, classes, onChange }) {
    Object.assign(this, { page, facet, filter, classifier, classes, onChange });
    this.path = `collections/${encodeURIComponent(page.collection)}`;
  }

  get current() {
    return this.entries[this.position];
  }

  get canUndo() {
    return this.#undos.length > 0;
  }

  async start() {
    await allSent();
    const { items, labelled, unlabelled } = await this.#ask();
    Object.assign(this, { labelled, total: labelled + unlabelled });
    this.#append(items);
    this.moveTo(0);
  }

  moveTo(position) {
    this.position = Math.max(0, Math.min(position, this.entries.length));
    for (const entry of this.entries.slice(this.position, this.position + 1 + PICTURES_AHEAD)) this.#prepare(entry);
    if (this.entries.length - this.position <= AHEAD && !this.exhausted) this.#fetching ??= this.#fetchMore();
    this.onChange();
  }

  /** What nobody has seen yet is chosen again, by the new classifier. */
  async useClassifier(classifier) {
    await this.#fetching;
    const seen = Math.max(this.position, this.entries.findLastIndex(({ ready, labels }) => ready && labels.length));
    Object.assign(this, { classifier, exhausted: false, entries: this.entries.slice(0, seen + 1) });
    this.moveTo(this.position);
  }

  setLabels(entry, labels) {
    const before = entry.labels;
    this.#remember(entry, () => this.#saveLabels(entry, before));
    this.#saveLabels(entry, labels);
  }

  /** The box is saved at once, so that it is kept even if it gets no label. */
  addBox(entry, box) {
    const known = entry.boxes.find((other) => Object.keys(box).every((side) => other.box[side] === box[side]));
    if (known) return known;
    const drawn = { box, tags: [] };
    this.#remember(entry, () => this.#dropBox(entry, drawn));
    this.#keepBox(entry, drawn);
    return drawn;
  }

  labelBox(entry, drawn, tag) {
    const before = drawn.tags;
    this.#remember(entry, () => this.#replaceTags(entry, drawn, before));
    const tags = [...before.filter(({ facet }) => facet?.toLowerCase() !== this.facet.toLowerCase()), tag];
    if (tags.length === before.length) return this.#replaceTags(entry, drawn, tags);
    drawn.tags = tags;
    return this.#saveBox(entry, drawn);
  }

  removeBox(entry, drawn) {
    const dropping = this.#dropBox(entry, drawn);
    this.#remember(entry, () => dropping.then(() => this.#keepBox(entry, drawn)));
    return dropping;
  }

  /** Takes back the latest step, and returns to its image. */
  undo() {
    const { entry, reverse } = this.#undos.pop() ?? {};
    if (!entry) return null;
    const reversed = reverse();
    this.#returnTo(entry);
    return reversed;
  }

  #returnTo(entry) {
    if (!this.entries.includes(entry)) this.entries.splice(this.position, 0, entry);
    this.moveTo(this.entries.indexOf(entry));
  }

  #remember(entry, reverse) {
    this.#undos.push({ entry, reverse });
  }

  #ask() {
    const skip = this.entries.map(({ image }) => image.id);
    return this.page.api.post("labelling-queue", { facet: this.facet, filter: this.filter, classifier_id: this.classifier?.id, skip, limit: BATCH });
  }

  #append(images) {
    this.entries.push(...images.map((image) => ({ image, labels: [], boxes: [] })));
    this.exhausted = images.length < BATCH;
  }

  async #fetchMore() {
    this.failure = null;
    try {
      this.#append((await this.#ask()).items);
    } catch (error) {
      this.failure = error;
    }
    this.#fetching = null;
    if (this.failure) this.onChange();
    else this.moveTo(this.position);
  }

  /** A browser shows a picture without asking again while an element holds it. */
  #prepare(entry) {
    if (entry.ready || !entry.image.sha256) return;
    entry.ready = h("img", { src: thumbnailUrl(this.page.collection, entry.image, 2048) });
    const show = (regions) => {
      const earlier = regions.filter(({ box }) => !entry.boxes.some((own) => JSON.stringify(own.box) === JSON.stringify(box)));
      entry.boxes.unshift(...earlier.map((region) => ({ ...region, saved: region })));
      if (earlier.length) this.onChange();
    };
    this.page.api.all(`images/${entry.image.id}/regions`).then(show, () => (entry.ready = null));
  }

  #showLabels(entry, labels) {
    for (const tag of entry.labels) this.classes.count(tag, -1);
    for (const tag of labels) this.classes.count(tag, 1);
    this.labelled += Math.sign(labels.length) - Math.sign(entry.labels.length);
    entry.labels = labels;
  }

  async #saveLabels(entry, labels) {
    const before = entry.labels;
    const remove = before.filter((tag) => !labels.some((other) => isSame(tag, other)));
    if (!labels.length && !remove.length) return;
    this.#showLabels(entry, labels);
    if (await send(`${this.path}/tag-edits`, { filter: { ids: [entry.image.id] }, add: labels, remove })) return;
    // The outbox has said why. The image must not go on looking labelled.
    if (entry.labels === labels) this.#showLabels(entry, before);
    this.onChange();
  }

  #keepBox(entry, drawn) {
    entry.boxes.push(drawn);
    this.onChange();
    return this.#saveBox(entry, drawn);
  }

  /** The same box again only adds its tags. */
  async #saveBox(entry, drawn) {
    drawn.saved = send(`${this.path}/images/${entry.image.id}/regions`, { box: drawn.box, tags: drawn.tags });
    if (await drawn.saved) return;
    entry.boxes = entry.boxes.filter((other) => other !== drawn);
    this.onChange();
  }

  /** The outbox only posts, so these two show their change once the server has made it. */
  async #replaceTags(entry, drawn, tags) {
    const region = await drawn.saved;
    if (region) drawn.tags = (await this.page.api.put(`images/${entry.image.id}/regions/${region.id}`, { box: drawn.box, tags })).tags;
    this.onChange();
  }

  async #dropBox(entry, drawn) {
    const region = await drawn.saved;
    if (region) await this.page.api.delete(`images/${entry.image.id}/regions/${region.id}`);
    entry.boxes = entry.boxes.filter((other) => other !== drawn);
    this.onChange();
  }
}
