// The grid's current image, as large as the window. The focus stays in the grid, so every key goes on working.

import { thumbnailUrl } from "../shared/api.js";
import { iconButton } from "../shared/controls.js";
import { fill, h } from "../shared/dom.js";
import { number } from "../shared/format.js";
import { empty } from "../shared/states.js";
import { photoViewer } from "../shared/viewer.js";

const SIZE = 2048;

/** { element, isOpen, toggle(), update() }. `grid()` gives the grid, and `note(item)` what to say beside the name. */
export function enlargement(page, { grid, note, onToggle }) {
  const [caption, wall] = [h("div.row", { "aria-live": "polite" }), h("div.wall")];
  const step = (by) => () => {
    grid().moveTo(grid().position + by);
    grid().focus();
  };
  const buttons = [iconButton("previous", "Previous image", step(-1)), iconButton("next", "Next image", step(1)), iconButton("close", "Back to the grid", toggle)];
  const element = h("section.enlargement", { hidden: true, "aria-label": "Enlarged image" }, h("div.row.apart", caption, h("div.row", buttons)), wall);
  let [shown, viewing] = [null, new AbortController()];

  function toggle() {
    element.hidden = !element.hidden || !grid().current;
    update();
    onToggle();
    grid().focus();
  }

  function update() {
    const { current, position, items } = grid();
    element.hidden ||= !current;
    const item = element.hidden ? null : current;
    if (item) fill(caption, h("a", { href: page.link(`images/${item.id}`), dir: "auto" }, item.filename), h("span.count", `Image ${number(position + 1)}`), note(item));
    if (item === shown) return;
    viewing.abort();
    [shown, viewing] = [item, new AbortController()];
    fill(wall, item && viewerOf(item));
    if (item && items[position + 1]?.width) new Image().src = thumbnailUrl(page.collection, items[position + 1], SIZE);
  }

  function viewerOf(item) {
    if (!item.width) return empty("No picture", "Only this image's vector was loaded.");
    const options = { src: thumbnailUrl(page.collection, item, SIZE), width: item.width, height: item.height, label: item.filename };
    return photoViewer({ signal: AbortSignal.any([page.signal, viewing.signal]) }, options).element;
  }

  // Tab must not lead to controls that lie hidden behind it.
  const closeIfLeft = ({ target }) => {
    if (element.hidden || target.closest(".enlargement, .grid, .action-bar, .toasts, dialog")) return;
    element.hidden = true;
    update();
    onToggle();
  };
  addEventListener("focusin", closeIfLeft, { signal: page.signal });
  page.keys({ Escape: ["Back to the grid, or clear the selection", () => element.hidden || toggle()] });
  return { element, toggle, update, get isOpen() { return !element.hidden; } };
}
