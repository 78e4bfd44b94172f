// One photograph to zoom and pan, with boxes on it. Boxes are in pixels of the upright, full-size picture.

import { collectionApi, thumbnailUrl } from "./api.js";
import { iconButton } from "./controls.js";
import { fill, h, setStyle, svg } from "./dom.js";
import { percent } from "./format.js";
import { listenForKeys } from "./keys.js";

const SHOWN_BY_BROWSERS = ["image/jpeg", "image/png", "image/webp", "image/gif", "image/avif", "image/bmp"];
const LARGEST_ORIGINAL = 150e6;
const RENDITION_SIDES = [2048, 4096];
const LINGER_MS = 300;
const SMALLEST_DRAG = 6;
const MARGIN = 20;

const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

/**
 * The viewer's options for a stored image: its preview at once, and `sharper` pictures when they would show more.
 * Those are its original or, where a browser cannot show that, renditions of it. `original` is the first of them.
 */
export function storedPicture(collection, image) {
  const { id, version, width, height } = image;
  const url = (what, query) => collectionApi(collection).url(`images/${id}/${what}`, { ...query, version });
  const shown = SHOWN_BY_BROWSERS.includes(image.media_type) && width * height <= LARGEST_ORIGINAL;
  const longer = Math.max(width, height);
  const sides = RENDITION_SIDES.filter((_, at) => !at || RENDITION_SIDES[at - 1] < longer);
  const renditions = sides.map((size) => ({ src: url("rendition", { size }), width: Math.round(width * Math.min(1, size / longer)) }));
  const sharper = shown ? [{ src: url("original"), width, isOriginal: true }] : renditions;
  return { src: thumbnailUrl(collection, image, 2048), original: sharper[0].src, sharper, width, height, label: image.filename };
}

/** Where a box lies within a picture, as styles. */
export const placed = (box, { width, height }) => ({
  left: `${(100 * box.x) / width}%`,
  top: `${(100 * box.y) / height}%`,
  width: `${(100 * box.width) / width}%`,
  height: `${(100 * box.height) / height}%`,
});

/** Only the part of a picture that lies in `box`. */
export const cutOut = ({ src, width, height }, box) =>
  svg(
    "svg.cut-out",
    { viewBox: `0 0 ${box.width} ${box.height}`, "aria-hidden": true },
    svg("svg", { width: box.width, height: box.height }, svg("image", { href: src, x: -box.x, y: -box.y, width, height, preserveAspectRatio: "none" })),
  );

/** Options: src, sharper, width, height, label, onBox(box), keepDrawing, and `tools` for its bar. It fills its parent. */
export const photoViewer = (page, options) => new PhotoViewer(page, options);

class PhotoViewer {
  #view = { x: 0, y: 0, scale: 0 };
  #fitScale = 1;
  #pointers = new Map();
  #drawingFrom = null;
  #untried;

  constructor(page, options) {
    this.options = options;
    this.#untried = options.sharper ?? [];
    this.waiting = h("span.spinner", { hidden: true, title: "Fetching more detail", style: { position: "absolute", top: "12px", right: "12px" } });
    this.picture = h("img", { src: options.src, alt: "", draggable: "false", onload: () => this.#sharpen() });
    this.boxes = h("div");
    this.draft = h("div.box.active", { hidden: true });
    this.plane = h("div.plane", this.picture, this.boxes, this.draft);
    this.stage = h("div.stage", { role: "img", tabindex: 0, "aria-label": options.label }, this.plane);
    this.zoom = h("span.zoom");
    this.hint = h("p.viewer-hint", { hidden: true }, "Drag to draw a box, or zoom in and press Enter to take what is in view.");
    this.drawButton = options.onBox && iconButton("box", "Draw a box", () => this.draw(!this.drawing), { "aria-pressed": false });
    const zoomBy = (factor) => () => this.#zoomAt(factor);
    const tools = [iconButton("minus", "Zoom out", zoomBy(1 / 1.5)), this.zoom, iconButton("add", "Zoom in", zoomBy(1.5)), iconButton("fit", "Fit to the window", () => this.fit())];
    this.element = h("div.viewer", this.stage, this.hint, this.waiting, h("div.viewer-tools", tools, this.drawButton, options.tools));
    this.#listen(page.signal);
    if (options.keepDrawing) this.#setDrawing(true);
    const shortcuts = { "+": ["Zoom in", zoomBy(1.5)], "-": ["Zoom out", zoomBy(1 / 1.5)], 0: ["Fit to the window", () => this.fit()] };
    listenForKeys({ ...shortcuts, b: options.onBox && ["Draw a box", () => this.draw(!this.drawing)] }, page.signal);
  }

  /** [{ box, label, active }] */
  showBoxes(boxes) {
    const drawn = ({ box, label, active }) => h(active ? "div.box.active" : "div.box", { style: placed(box, this.options) }, label && h("span", { dir: "auto" }, label));
    fill(this.boxes, boxes.map(drawn));
  }

  /** Whether a drag draws a box. With Shift held it always does. */
  draw(on) {
    this.#setDrawing(on);
    this.hint.hidden = !on;
    if (on) this.stage.focus();
  }

  #setDrawing(on) {
    this.drawing = on;
    this.drawButton.ariaPressed = on;
    this.stage.classList.toggle("drawing", on);
  }

  fit() {
    const { width, height } = this.options;
    const room = (length) => Math.max(1, length - 2 * MARGIN);
    this.#fitScale = Math.min(room(this.stage.clientWidth) / width, room(this.stage.clientHeight) / height, 6);
    this.#place(0, 0, this.#fitScale);
  }

  #listen(signal) {
    const on = (event, listener) => this.stage.addEventListener(event, listener, { passive: false });
    on("pointerdown", (event) => this.#press(event));
    on("pointermove", (event) => this.#move(event));
    on("pointerup", (event) => this.#release(event));
    on("pointercancel", (event) => this.#release(event));
    on("keydown", (event) => this.#onKey(event));
    on("dblclick", (event) => (this.#zoomed ? this.fit() : this.#zoomAt(3, this.#point(event))));
    on("wheel", (event) => {
      event.preventDefault();
      this.#zoomAt(Math.exp(-clamp(event.deltaY * (event.ctrlKey ? 5 : 1), -150, 150) / 400), this.#point(event));
    });
    const resizes = new ResizeObserver(() => this.fit());
    resizes.observe(this.stage);
    signal.addEventListener("abort", () => resizes.disconnect());
  }

  get #zoomed() {
    return this.#view.scale > this.#fitScale * 1.001;
  }

  #place(x, y, scale) {
    const [width, height] = [this.options.width * scale, this.options.height * scale];
    const within = (offset, length, room) => (length <= room ? (room - length) / 2 : clamp(offset, room - length, 0));
    this.#view = { x: within(x, width, this.stage.clientWidth), y: within(y, height, this.stage.clientHeight), scale };
    setStyle(this.plane, { width: `${width}px`, height: `${height}px`, translate: `${this.#view.x}px ${this.#view.y}px` });
    this.stage.classList.toggle("zoomed", this.#zoomed);
    this.zoom.textContent = percent(scale);
    this.#sharpen();
  }

  #zoomAt(factor, [atX, atY] = [this.stage.clientWidth / 2, this.stage.clientHeight / 2]) {
    const { x, y, scale } = this.#view;
    const change = clamp(scale * factor, this.#fitScale, Math.max(8, 4 * this.#fitScale)) / scale;
    this.#place(atX - (atX - x) * change, atY - (atY - y) * change, scale * change);
  }

  /** The least of the sharper pictures that fills the screen's pixels, if the present one does not. */
  #wanted() {
    const [has, needs] = [this.picture.naturalWidth, this.options.width * this.#view.scale * devicePixelRatio];
    const better = this.#untried.filter(({ width }) => width > has);
    return has > 0 && has < needs && this.element.isConnected && (better.find(({ width }) => width >= needs) ?? better.at(-1));
  }

  /** The preview stays if the master is away. */
  async #sharpen() {
    if (!this.waiting.hidden || !this.#wanted()) return;
    this.waiting.hidden = false;
    // A master that is only stepped past is not worth decoding.
    if (!this.#wanted().isOriginal) await new Promise((resolve) => setTimeout(resolve, LINGER_MS));
    const wanted = this.#wanted();
    if (wanted) await this.#swapFor(wanted);
    this.waiting.hidden = true;
    this.#sharpen();
  }

  async #swapFor(wanted) {
    this.#untried = this.#untried.filter(({ width }) => width > wanted.width);
    const sharp = h("img.original", { src: wanted.src, alt: "", draggable: "false" });
    await sharp.decode().catch(() => {});
    // Browsers ignore the orientation of some formats, and boxes would then be out of place.
    if (Math.abs(sharp.naturalWidth - wanted.width) > 1) return;
    this.picture.replaceWith(sharp);
    this.picture = sharp;
  }

  #point({ clientX, clientY }) {
    const { left, top } = this.stage.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  #boxBetween(from, to) {
    const { x, y, scale } = this.#view;
    const span = (axis, offset, length) => [from, to].map((point) => clamp(Math.round((point[axis] - offset) / scale), 0, length)).sort((a, b) => a - b);
    const [[left, right], [top, bottom]] = [span(0, x, this.options.width), span(1, y, this.options.height)];
    return { x: left, y: top, width: right - left, height: bottom - top };
  }

  #press(event) {
    if (event.button) return;
    this.stage.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, this.#point(event));
    const draws = this.options.onBox && (this.drawing || event.shiftKey) && this.#pointers.size === 1;
    this.#drawingFrom = draws ? this.#point(event) : null;
  }

  #move(event) {
    const [before, now] = [this.#pointers.get(event.pointerId), this.#point(event)];
    if (!before) return;
    this.#pointers.set(event.pointerId, now);
    const other = [...this.#pointers.values()].find((point) => point !== now);
    const apart = (point) => Math.hypot(point[0] - other[0], point[1] - other[1]) || 1;
    this.draft.hidden = !this.#drawingFrom;
    if (this.#drawingFrom) setStyle(this.draft, placed(this.#boxBetween(this.#drawingFrom, now), this.options));
    else if (other) this.#zoomAt(apart(now) / apart(before), other);
    else this.#place(this.#view.x + now[0] - before[0], this.#view.y + now[1] - before[1], this.#view.scale);
  }

  #release(event) {
    const from = this.#drawingFrom;
    this.#pointers.delete(event.pointerId);
    [this.#drawingFrom, this.draft.hidden] = [null, true];
    if (from && event.type === "pointerup") this.#finish(this.#boxBetween(from, this.#point(event)));
  }

  #finish(box) {
    if (Math.min(box.width, box.height) * this.#view.scale < SMALLEST_DRAG) return;
    this.hint.hidden = true;
    this.#setDrawing(Boolean(this.options.keepDrawing));
    this.options.onBox(box);
  }

  #onKey(event) {
    const step = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] }[event.key];
    if (step && this.#zoomed) this.#place(this.#view.x + step[0], this.#view.y + step[1], this.#view.scale);
    else if (this.drawing && event.key === "Enter") this.#finish(this.#boxBetween([0, 0], [this.stage.clientWidth, this.stage.clientHeight]));
    else if (this.drawing && event.key === "Escape") this.draw(false);
    else return;
    event.preventDefault();
  }
}
