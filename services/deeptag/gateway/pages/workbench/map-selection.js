// The images chosen on a map, in a panel beside it.

import { button, iconButton } from "../shared/controls.js";
import { fill, h } from "../shared/dom.js";
import { counted, number } from "../shared/format.js";
import { photoGrid } from "../shared/grid.js";
import { empty } from "../shared/states.js";
import { askAndRetag } from "../shared/tagging.js";

/** Marks the points inside an outline with 1, by counting the edges that lie to the right of each. */
export function within({ x, y }, corners) {
  const inside = new Uint8Array(x.length);
  corners.forEach(([fromX, fromY], corner) => {
    const [toX, toY] = corners.at(corner - 1);
    for (let at = 0; at < x.length; at++) {
      if (fromY > y[at] !== toY > y[at] && x[at] < fromX + ((toX - fromX) * (y[at] - fromY)) / (toY - fromY)) inside[at] ^= 1;
    }
  });
  return inside;
}

/** { element, show(ids) }; null hides it. Tags go to the images ticked in it, or else to all. */
export function selectionPanel(page, clear) {
  const title = h("h2", { "aria-live": "polite" });
  const grid = photoGrid(page, {
    label: "Selected images",
    size: 116,
    selectable: page.can("curate"),
    onSelect: describe,
    empty: empty("No image lies there", "Draw round some dots or photographs."),
  });
  const ask = (action) => () => {
    const items = grid.selected.size ? [...grid.selected] : grid.items;
    return items.length && askAndRetag(page, items.map(({ id }) => id), action);
  };
  const tagging = page.can("curate") && h("div.row", button("Add tag", ask("add"), { kind: "primary", key: "T" }), button("Remove tag", ask("remove")));
  const head = h("div.stack", h("div.row.apart", title, iconButton("close", "Clear the selection", clear)), tagging);
  const element = h("section.chosen", { hidden: true, "aria-label": "Selection" }, head, grid.element);
  if (tagging) page.keys({ t: ["Add a tag to the selection", ask("add")] });

  function describe() {
    fill(title, grid.selected.size > 0 && `${number(grid.selected.size)} of `, counted(grid.items.length, "image"));
  }

  function show(ids) {
    Object.assign(element, { hidden: !ids, scrollTop: 0 });
    grid.show({ items: (ids ?? []).map((id) => ({ id })) });
    describe();
  }

  return { element, show };
}
