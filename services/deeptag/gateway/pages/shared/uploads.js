// Sends files to a collection. An upload belongs to the window, so it goes on while other pages are shown.

import { api, collectionApi, multipart } from "./api.js";
import { h, named } from "./dom.js";
import { counted } from "./format.js";
import { currentAddress, link } from "./links.js";
import { toast } from "./toasts.js";

const BATCH = { files: 8, bytes: 16 * 2 ** 20 };
const REQUESTS_AT_ONCE = 3;
const NAMES_AT_ONCE = 5000;
const ABOUT_A_FILE = [413, 422];
const NO_ANSWER = 0;
const PASSED_OVER = { other: "its name is not an image's", sidecar: "it is a sidecar, and no picture beside it has its name" };

const latest = new Map();

/** The collection's latest upload from this window. It announces "progress". */
export const uploadTo = (collection) => latest.get(collection);

export function startUpload(collection, found, options) {
  latest.set(collection, new Upload(collection, found, options));
  return uploadTo(collection);
}

addEventListener("beforeunload", (event) => [...latest.values()].some(({ running }) => running) && event.preventDefault());

class Upload extends EventTarget {
  running = true;
  cancelled = false;
  /** Why it stopped early. */
  problem = null;
  total = null;
  done = 0;
  unchanged = 0;
  flagged = 0;
  added = [];
  failed = [];
  skipped = [];

  /** With `facet`, each file is tagged in it with its folders below the dropped one. */
  constructor(collection, found, { facet, tag } = {}) {
    super();
    Object.assign(this, { collection, found, options: { facet, tag }, api: collectionApi(collection) });
    this.#run().catch((error) => (this.problem = error)).finally(() => this.#finish());
  }

  async #run() {
    const [images, unsent] = [await this.#images(), []];
    for (let at = 0; at < images.length && !this.cancelled; at += NAMES_AT_ONCE) {
      unsent.push(...(await this.#unknown(images.slice(at, at + NAMES_AT_ONCE))));
    }
    this.total = unsent.length;
    this.#announce();
    const batches = batchesOf(unsent);
    const sendEach = async () => {
      for (const batch of batches) {
        if (this.cancelled || this.problem) return;
        await this.#send(batch).catch((error) => (this.problem = error));
      }
    };
    await Promise.all(Array.from({ length: REQUESTS_AT_ONCE }, sendEach));
  }

  async #images() {
    const { kinds, sidecars } = await api.post("file-kinds", { paths: this.found.map(({ path }) => path) });
    const byPath = new Map(this.found.map((one) => [one.path, one]));
    const [ofOwner, owned] = [new Map(Object.entries(sidecars)), new Set(Object.values(sidecars).flat())];
    const images = [];
    for (const [at, { path, file, error }] of this.found.entries()) {
      const own = (ofOwner.get(path) ?? []).map((name) => byPath.get(name)).filter((sidecar) => sidecar.file);
      if (kinds[at] === "litter") continue;
      if (error) this.failed.push({ path, reason: error });
      else if (kinds[at] === "image") images.push({ path, file, sidecars: own, details: this.#details(path, file, own) });
      else if (!owned.has(path)) this.skipped.push({ path, reason: PASSED_OVER[kinds[at]] });
    }
    return images;
  }

  async #unknown(images) {
    const known = await this.api.post("images/known", { files: images.map(({ details }) => details) });
    const deleted = new Set(known.deleted);
    return images.filter(({ path, details: { source } }) => {
      if (Object.hasOwn(known.unchanged, source)) this.unchanged++;
      else if (deleted.has(source) && path.includes("/")) this.skipped.push({ path, reason: "its image was deleted from the collection; to add it again, drop the file itself" });
      else return true;
      return false;
    });
  }

  /** A browser hides where a file lies, so its name alone must never make it a new version of another camera's IMG_0001. */
  #details(path, file, sidecars) {
    const { facet, tag } = this.options;
    const stamps = [file, ...sidecars.map(({ file }) => file)].map(({ size, lastModified }) => `${size}:${lastModified}`);
    const folders = path.split("/").slice(1, -1).map((name) => name.replaceAll("|", "¦").trim()).filter(Boolean).join("|");
    return { source: `browser/${stamps[0]}/${path}`, stamp: stamps.join(), tags: [facet && folders && { path: folders.slice(-512), facet }, tag].filter(Boolean) };
  }

  async #send(batch) {
    try {
      const body = multipart({ details: JSON.stringify(batch.map(({ details }) => details)) });
      for (const { file, path } of batch) body.append("files", file, path);
      for (const { file, path } of new Set(batch.flatMap(({ sidecars }) => sidecars))) body.append("sidecars", file, path);
      const { items, failed } = await this.api.post("images/batch", body);
      for (const image of items) this.#count(image);
      this.failed.push(...failed.map(({ position, reason }) => ({ path: batch[position].path, reason })));
    } catch (error) {
      // A file that has vanished, or is cut off for its size, looks like a server that is down.
      if (error.status === NO_ANSWER) await api.get("caller");
      else if (!ABOUT_A_FILE.includes(error.status)) throw error;
      if (batch.length > 1) {
        for (const one of batch) await this.#send([one]);
        return;
      }
      this.failed.push({ path: batch[0].path, reason: error.status ? error.message : "it could not be sent; it may have been moved, or be too large" });
    }
    this.done += batch.length;
    this.#announce();
  }

  #count(image) {
    if (image.outcome === "unchanged") this.unchanged++;
    else this.added.push(image);
    if (image.duplicates.length) this.flagged++;
  }

  #announce() {
    this.dispatchEvent(new Event("progress"));
  }

  #finish() {
    const report = link(this.collection, "add");
    this.running = false;
    this.#announce();
    if (`#${currentAddress().path}` === report) return;
    const failures = this.failed.length ? `; ${counted(this.failed.length, "file")} failed` : "";
    const words = [this.problem ? "The upload stopped. " : "", `Added ${counted(this.added.length, "image")} to `, named(this.collection), `${failures}. `];
    toast([words, h("a", { href: report }, "Details")], { error: Boolean(this.problem || failures) });
  }
}

function* batchesOf(found) {
  let [batch, size] = [[], 0];
  for (const one of found) {
    if (batch.length && (batch.length === BATCH.files || size + one.file.size > BATCH.bytes)) {
      yield batch;
      [batch, size] = [[], 0];
    }
    batch.push(one);
    size += one.file.size;
  }
  if (batch.length) yield batch;
}
