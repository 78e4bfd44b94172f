// Moving about on a map, and drawing round a part of it.

import { h } from "../shared/dom.js";
import { MapPainter } from "./map-painting.js";
import { mapThumbnails } from "./map-thumbnails.js";

const EXTENT = 65535;
const [LEAST_ZOOM, MOST_ZOOM] = [0.6, 400];
// Across and down. The tools lie over the foot.
const MARGINS = [56, 104];
const [SMALLEST_DRAG, LASSO_STEP, REACH] = [5, 14, 12];
const AT_REST_MS = 200;

const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

export class MapCanvas {
  /** What the painter is told: colours, paper, selected, photographs, hovered, outline. */
  look = { hovered: -1, photographs: true };
  lassoing = false;
  #pointers = new Map();
  #gesture = null;
  #frame = 0;
  #resting;

  /** `place` is { x, y, zoom }, or null for the whole map. The listeners are onRest(place), onLasso(corners) and onOpen(id). */
  constructor(page, points, place, listeners) {
    Object.assign(this, { points, listeners });
    this.bounds = [points.x, points.y].map((along) => (along.length ? [Math.min, Math.max].map((extreme) => along.reduce((a, b) => extreme(a, b))) : [0, EXTENT]));
    this.place = place ? this.#allowed(place) : this.#whole;
    this.element = h("canvas", { tabindex: 0, autofocus: true, role: "application", "aria-label": "Map. Arrows move, plus and minus zoom, and Enter selects what is in view." });
    this.thumbnails = mapThumbnails(page, () => this.draw());
    this.painter = new MapPainter(this.element, points, this.thumbnails);
    const on = (event, listener) => this.element.addEventListener(event, listener, { passive: false });
    on("pointerdown", (event) => this.#press(event));
    on("pointermove", (event) => this.#move(event));
    on("pointerup", (event) => this.#release(event));
    on("pointercancel", (event) => this.#release(event));
    on("pointerleave", () => this.draw({ hovered: -1 }));
    on("wheel", (event) => {
      event.preventDefault();
      this.zoomBy(Math.exp(-clamp(event.deltaY * (event.ctrlKey ? 5 : 1), -150, 150) / 350), [event.offsetX, event.offsetY]);
    });
    const resizes = new ResizeObserver(() => this.draw());
    resizes.observe(this.element);
    page.signal.addEventListener("abort", () => resizes.disconnect());
  }

  get view() {
    const { clientWidth: width, clientHeight: height } = this.element;
    const { x, y, zoom } = this.place;
    const fitting = [width, height].map((length, axis) => Math.max(1, length - 2 * MARGINS[axis]) / Math.max(EXTENT / 10, this.bounds[axis][1] - this.bounds[axis][0]));
    const scale = zoom * Math.min(...fitting);
    return { width, height, zoom, scale, left: x - width / 2 / scale, top: y - height / 2 / scale };
  }

  get cornersInView() {
    const { width, height } = this.view;
    return [[0, 0], [width, 0], [width, height], [0, height]].map((corner) => this.#onMap(corner).map(Math.round));
  }

  draw(look) {
    Object.assign(this.look, look);
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      if (!this.element.clientWidth || !this.element.clientHeight) return;
      this.painter.paint(this.view, { ...this.look, outline: this.#gesture?.corners ?? this.look.outline });
      this.element.ariaBusy = this.thumbnails.isBusy;
    });
  }

  fit() {
    this.#goTo(this.#whole);
  }

  panBy(across, down) {
    const { scale } = this.view;
    this.#goTo({ ...this.place, x: this.place.x + across / scale, y: this.place.y + down / scale });
  }

  /** The map's point under `pivot` stays there. */
  zoomBy(factor, pivot) {
    const { x, y, zoom: before } = this.place;
    const zoom = clamp(before * factor, LEAST_ZOOM, MOST_ZOOM);
    const [pivotX, pivotY] = pivot ? this.#onMap(pivot) : [x, y];
    this.#goTo({ zoom, x: pivotX + ((x - pivotX) * before) / zoom, y: pivotY + ((y - pivotY) * before) / zoom });
  }

  get #whole() {
    const [x, y] = this.bounds.map(([low, high]) => (low + high) / 2);
    return { x, y, zoom: 1 };
  }

  #allowed({ x, y, zoom }) {
    return { x: clamp(x, 0, EXTENT), y: clamp(y, 0, EXTENT), zoom: clamp(zoom, LEAST_ZOOM, MOST_ZOOM) };
  }

  #goTo(place) {
    this.place = this.#allowed(place);
    this.draw({ hovered: -1 });
    clearTimeout(this.#resting);
    this.#resting = setTimeout(() => this.listeners.onRest(this.place), AT_REST_MS);
  }

  #onMap([across, down]) {
    const { left, top, scale } = this.view;
    return [left + across / scale, top + down / scale];
  }

  /** The photograph under the pointer, or else the nearest dot within reach, or -1. */
  #pointAt([across, down]) {
    const frame = this.painter.frames.findLast(({ left, top, width, height }) => across >= left && across <= left + width && down >= top && down <= top + height);
    if (frame) return frame.at;
    const [[wantedX, wantedY], { x, y }] = [this.#onMap([across, down]), this.points];
    let [nearest, least] = [-1, (REACH / this.view.scale) ** 2];
    for (let at = 0; at < x.length; at++) {
      const apart = (x[at] - wantedX) ** 2 + (y[at] - wantedY) ** 2;
      if (apart < least) [nearest, least] = [at, apart];
    }
    return nearest;
  }

  #press(event) {
    if (event.button) return;
    const from = [event.offsetX, event.offsetY];
    this.element.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, from);
    const alone = this.#pointers.size === 1;
    this.#gesture = { from, dragged: !alone, corners: alone && (this.lassoing || event.shiftKey) ? [this.#onMap(from)] : null };
  }

  #move(event) {
    const now = [event.offsetX, event.offsetY];
    const before = this.#pointers.get(event.pointerId);
    if (!before) return this.#hover(now);
    const gesture = this.#gesture;
    const other = [...this.#pointers].find(([id]) => id !== event.pointerId)?.[1];
    this.#pointers.set(event.pointerId, now);
    gesture.dragged ||= distance(now, gesture.from) > SMALLEST_DRAG;
    if (other) return this.zoomBy(distance(now, other) / (distance(before, other) || 1), other);
    if (!gesture.corners) return this.panBy(before[0] - now[0], before[1] - now[1]);
    if (distance(this.#onMap(now), gesture.corners.at(-1)) * this.view.scale >= LASSO_STEP) gesture.corners.push(this.#onMap(now));
    return this.draw({ hovered: -1 });
  }

  #hover(point) {
    const hovered = this.lassoing ? -1 : this.#pointAt(point);
    this.element.classList.toggle("on-image", hovered >= 0);
    if (hovered !== this.look.hovered) this.draw({ hovered });
  }

  #release(event) {
    if (!this.#pointers.delete(event.pointerId) || this.#pointers.size) return;
    const { from, dragged, corners } = this.#gesture;
    this.#gesture = null;
    this.draw();
    if (event.type !== "pointerup") return;
    if (corners?.length > 2) this.listeners.onLasso(corners.map((corner) => corner.map(Math.round)));
    else if (!corners && !dragged && this.#pointAt(from) >= 0) this.listeners.onOpen(this.points.ids[this.#pointAt(from)]);
  }
}

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
