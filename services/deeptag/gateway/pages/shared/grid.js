// A grid of photographs that builds only the rows in sight, so its length costs nothing.

import { collectionApi, thumbnailUrl } from "./api.js";
import { fill, h, setStyle, uniqueId } from "./dom.js";
import { icon } from "./icons.js";
import { keyOf, listenForKeys } from "./keys.js";
import { go, link } from "./links.js";
import { failure } from "./states.js";

const CAPTION_HEIGHT = 30;
const SPARE_ROWS = 2;
// While the scroll bar is dragged, rows pass too fast to be worth fetching.
const SETTLE_MS = 90;
const KEYS = { "← ↑ → ↓": ["Move among the images"], Enter: ["Open the image"] };
const SELECTION_KEYS = { " ": ["Select the image"], "Shift + arrows": ["Select a range"], "Ctrl + A": ["Select all"] };

/** See docs/development.md for the options. An item needs only an `id`: its record is fetched when it comes into sight. */
export const photoGrid = (page, options) => new PhotoGrid(page, options);

class PhotoGrid {
  items = [];
  selected = new Set();
  position = 0;
  #tiles = new Map();
  #asked = new WeakSet();
  #layout = { columns: 1, pitch: 1, rowHeight: 1, side: 1 };
  #anchor = 0;
  #firstShown = 0;
  #nextPage;
  #settling;

  constructor(page, options) {
    this.page = page;
    this.options = {
      size: 190,
      href: (item) => link(page.collection, `images/${item.id}`),
      caption: (item) => item.filename,
      thumbnail: (item, size) => thumbnailUrl(page.collection, item, size),
      ...options,
    };
    this.list = h("div.grid", {
      id: uniqueId(),
      role: "listbox",
      tabindex: 0,
      autofocus: options.autofocus,
      "aria-label": options.label,
      "aria-multiselectable": Boolean(options.selectable),
      onkeydown: (event) => this.#onKey(event),
    });
    this.foot = h("div");
    this.element = h("div.photo-grid", this.list, this.foot);
    const { signal } = page;
    const resizes = new ResizeObserver(() => this.#measure());
    // A strip without height, since the grid's own height changes as it is measured.
    resizes.observe(this.element.appendChild(h("div")));
    signal.addEventListener("abort", () => resizes.disconnect());
    for (const event of ["scroll", "resize"]) addEventListener(event, () => this.#draw(), { signal, capture: true, passive: true });
    listenForKeys({ ...KEYS, ...(options.selectable && SELECTION_KEYS) }, signal);
    this.show(options);
  }

  /** Starts again with `items`, or with `pages`: cursor => Promise<{ items, next_cursor }>. */
  show({ items = [], pages }) {
    [this.items, this.position] = [items, 0];
    this.#nextPage = pages && { pages, cursor: null };
    if (this.selected.size) this.select([]);
    this.refresh();
    if (pages) this.#loadPage();
  }

  /** Draws the tiles again, after their items have changed. */
  refresh() {
    this.position = Math.max(0, Math.min(this.position, this.items.length - 1));
    for (const [at, tile] of this.#tiles) if (tile.item !== this.items[at]) this.#drop(at);
    for (const tile of this.#tiles.values()) tile.stale = true;
    this.list.hidden = !this.items.length;
    fill(this.foot, !this.items.length && !this.#nextPage && this.options.empty);
    this.#draw();
  }

  remove(items) {
    const gone = new Set(items);
    this.items = this.items.filter((item) => !gone.has(item));
    this.select([...this.selected].filter((item) => !gone.has(item)));
    this.refresh();
  }

  get current() {
    return this.items[this.position];
  }

  /** What an action applies to: the selection, or else the image under the cursor. */
  get targets() {
    return this.selected.size ? [...this.selected] : [this.current].filter(Boolean);
  }

  select(items) {
    this.selected = new Set(items);
    this.#draw();
    this.options.onSelect?.(this.selected);
  }

  moveTo(position) {
    this.position = Math.max(0, Math.min(position, this.items.length - 1));
    this.#draw();
    this.#tiles.get(this.position)?.scrollIntoView({ block: "nearest" });
    if (this.current) this.options.onMove?.(this.current);
  }

  focus() {
    this.list.focus({ preventScroll: true });
  }

  resize(size) {
    this.options.size = size;
    this.#measure();
  }

  #measure() {
    const width = this.element.clientWidth;
    if (!width) return;
    const gap = width < 600 ? 8 : 16;
    const columns = Math.max(2, Math.round((width + gap) / (this.options.size + gap)));
    const side = (width - gap * (columns - 1)) / columns;
    this.#layout = { columns, side, pitch: side + gap, rowHeight: Math.round(side + CAPTION_HEIGHT + gap / 2) };
    setStyle(this.list, { "--side": `${side}px` });
    this.refresh();
  }

  #draw() {
    const { columns, rowHeight, side } = this.#layout;
    if (side === 1 || !this.element.isConnected) return;
    const { top } = this.list.getBoundingClientRect();
    const first = Math.max(0, Math.floor(-top / rowHeight) - SPARE_ROWS) * columns;
    const end = Math.min(this.items.length, (Math.ceil((innerHeight - top) / rowHeight) + SPARE_ROWS) * columns);
    setStyle(this.list, { height: `${Math.ceil(this.items.length / columns) * rowHeight}px` });
    this.list.classList.toggle("selecting", this.selected.size > 0);
    for (const at of this.#tiles.keys()) if ((at < first || at >= end) && at !== this.position) this.#drop(at);
    for (let at = first; at < end; at++) this.#drawTile(at);
    if (this.current) this.list.setAttribute("aria-activedescendant", this.#drawTile(this.position).id);
    const jumped = Math.abs(first - this.#firstShown) > (end - first) / 2;
    this.#firstShown = first;
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => this.#fetchShown(), jumped ? SETTLE_MS : 0);
    if (this.items.length && Math.max(end, this.position) + 10 * columns > this.items.length) this.#loadPage();
  }

  #drop(at) {
    // Or the browser would go on fetching it, ahead of those in sight.
    this.#tiles.get(at).querySelector("img")?.removeAttribute("src");
    this.#tiles.get(at).remove();
    this.#tiles.delete(at);
  }

  #drawTile(at) {
    const item = this.items[at];
    const tile = this.#tiles.get(at) ?? this.#newTile(item, at);
    if (tile.stale) this.#describeTile(tile, at);
    tile.classList.toggle("current", at === this.position);
    if (this.options.selectable) tile.ariaSelected = this.selected.has(item);
    return tile;
  }

  #newTile(item, at) {
    const tile = h(
      "a",
      { id: `${this.list.id}-${at}`, role: "option", tabindex: -1, href: this.options.href(item), "aria-posinset": at + 1, draggable: "false" },
      h("span.mount"),
      h("span.caption", { dir: "auto" }),
      h("span.badges"),
      this.options.selectable && h("span.tick", icon("check")),
    );
    tile.addEventListener("click", (event) => this.#onClick(event, at));
    this.#tiles.set(at, Object.assign(tile, { item, stale: true }));
    return this.list.appendChild(tile);
  }

  #describeTile(tile, at) {
    const { columns, pitch, rowHeight } = this.#layout;
    const { item } = tile;
    const { caption, badge, tileClass } = this.options;
    setStyle(tile, { left: `${(at % columns) * pitch}px`, top: `${Math.floor(at / columns) * rowHeight}px` });
    Object.assign(tile, { stale: false, className: `tile ${tileClass?.(item) || ""}`, title: item.filename ?? "" });
    tile.ariaSetSize = this.#nextPage ? -1 : this.items.length;
    fill(tile.children[1], (item.filename && caption(item)) || h("span.unseen", item.filename ?? `Image ${item.id}`));
    const badges = [item.restricted && [icon("lock"), "Restricted"], item.filename && badge?.(item)];
    fill(tile.children[2], badges.filter(Boolean).map((one) => h("span.badge", one)));
  }

  async #fetchShown() {
    const shown = [...this.#tiles].sort(([a], [b]) => a - b).map(([, tile]) => tile);
    for (const tile of shown) if ("sha256" in tile.item && !tile.firstChild.firstChild) this.#showPicture(tile);
    const unknown = shown.map(({ item }) => item).filter((item) => !("sha256" in item) && !this.#asked.has(item));
    if (!unknown.length) return;
    for (const item of unknown) this.#asked.add(item);
    try {
      const query = { filter: { ids: unknown.map(({ id }) => id) }, limit: unknown.length };
      const { items } = await collectionApi(this.page.collection, this.page.signal).get("images", query);
      const records = new Map(items.map((record) => [record.id, record]));
      for (const item of unknown) Object.assign(item, { sha256: null, filename: "Deleted", ...records.get(item.id), ...item });
    } finally {
      for (const item of unknown) this.#asked.delete(item);
    }
    this.refresh();
  }

  #showPicture({ item, firstChild: mount }) {
    const absent = () => fill(mount, h("span.absent", icon("image"), "No picture"));
    if (!item.sha256) return absent();
    const size = this.#layout.side * devicePixelRatio > 290 ? 512 : 256;
    const onload = () => mount.classList.add("loaded");
    mount.append(h("img", { src: this.options.thumbnail(item, size), alt: "", decoding: "async", draggable: "false", onload, onerror: absent }));
  }

  async #loadPage() {
    const next = this.#nextPage;
    if (!next || next.asked) return;
    next.asked = true;
    try {
      const { items, next_cursor: cursor } = await next.pages(next.cursor);
      if (next !== this.#nextPage) return;
      this.items = this.items.concat(items);
      this.#nextPage = cursor ? { pages: next.pages, cursor } : null;
      this.refresh();
      this.options.onLoad?.(this.items);
      if (!items.length) this.#loadPage();
    } catch (error) {
      const retry = () => Object.assign(next, { asked: false }) && this.#loadPage();
      if (next === this.#nextPage && error.name !== "AbortError") fill(this.foot, failure(error, retry));
    }
  }

  #toggle(at) {
    const item = this.items[at];
    this.#anchor = at;
    this.select(this.selected.delete(item) ? this.selected : this.selected.add(item));
  }

  #selectThrough(at) {
    this.select([...this.selected, ...this.items.slice(Math.min(this.#anchor, at), Math.max(this.#anchor, at) + 1)]);
  }

  #open(item) {
    return this.options.onOpen ? this.options.onOpen(item) : go(this.options.href(item));
  }

  #onClick(event, at) {
    const { selectable } = this.options;
    const modified = event.ctrlKey || event.metaKey;
    if (modified && !selectable) return;
    event.preventDefault();
    this.focus();
    this.moveTo(at);
    if (selectable && event.shiftKey) this.#selectThrough(at);
    else if (selectable && (modified || this.selected.size || event.target.closest(".tick"))) this.#toggle(at);
    else this.#open(this.items[at]);
  }

  #onKey(event) {
    const { selectable } = this.options;
    const { columns, rowHeight } = this.#layout;
    const screenful = columns * Math.max(1, Math.floor(innerHeight / rowHeight) - 1);
    const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns, PageUp: -screenful, PageDown: screenful, Home: -Infinity, End: Infinity };
    const key = keyOf(event);
    if (event.altKey || !this.current) return;
    if (key in steps) this.#step(steps[key], selectable && event.shiftKey);
    else if (key === "Enter") this.#open(this.current);
    else if (selectable && key === " ") this.#toggle(this.position);
    else if (selectable && key === "a" && (event.ctrlKey || event.metaKey)) this.select(this.items);
    else if (key === "Escape" && this.selected.size) this.select([]);
    else return;
    event.preventDefault();
  }

  #step(step, extending) {
    this.#anchor = this.position;
    this.moveTo(this.position + step);
    if (extending) this.#selectThrough(this.position);
  }
}
