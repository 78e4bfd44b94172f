// The classes of a facet, and their number keys.

import { tagSpec } from "../shared/tag-input.js";
import { isSame } from "./label-queue.js";

const KEYS = [..."1234567890"];

export const lastTerm = ({ path }) => path.split("|").at(-1);

export class LabelClasses {
  /** { tag, images, key }. A class keeps its key while the browser's tab is open, since fingers learn it. */
  all = [];

  /** `used` are the facet's tags, the most used first. */
  constructor(page, facet, used, classifier) {
    this.memory = `deeptag-classes:${JSON.stringify([page.collection, facet])}`;
    const keyed = used.slice(0, KEYS.length).sort((a, b) => a.path.localeCompare(b.path, undefined, { numeric: true }));
    const remembered = JSON.parse(sessionStorage.getItem(this.memory)) ?? [];
    for (const tag of [...remembered, ...keyed, ...used, ...(classifier?.classes.map(({ tag }) => tag) ?? [])]) this.#add(tag);
    for (const tag of used) this.#find(tag).images += tag.image_count;
    this.#remember();
  }

  /** The class that was typed, by its path or its last term, or else a new one. */
  typed(tag) {
    const byName = this.all.filter((one) => isSame({ path: lastTerm(one.tag) }, tag));
    const { tag: meant } = this.#find(tag) ?? (byName.length === 1 ? byName[0] : this.#add(tag));
    this.#remember();
    return meant;
  }

  count(tag, change) {
    this.#add(tag).images += change;
  }

  #remember() {
    sessionStorage.setItem(this.memory, JSON.stringify(this.all.slice(0, KEYS.length).map(({ tag }) => tag)));
  }

  #find(tag) {
    return this.all.find((one) => isSame(one.tag, tag));
  }

  #add(tag) {
    if (!this.#find(tag)) this.all.push({ tag: tagSpec(tag), images: 0, key: KEYS[this.all.length] });
    return this.#find(tag);
  }
}
