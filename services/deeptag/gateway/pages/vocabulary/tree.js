// Lists that open level by level, so that a large tree costs only what is in view.

import { button, iconButton } from "../shared/controls.js";
import { h } from "../shared/dom.js";

/** A row, and with `children` a control that shows them under it. */
export function branch(name, row, { children, open = false, onToggle = () => {} } = {}) {
  let below;
  async function show(on) {
    if (on && !below) element.append((below = await children()));
    below.hidden = !on;
    toggle.ariaExpanded = on;
    onToggle(on);
  }
  const toggle = children && iconButton("next", `Narrower than ${name}`, () => show(!below || below.hidden), { "aria-expanded": false });
  const element = h("li", h("div.term", toggle || h("span.leaf"), row));
  if (toggle && open) show(true);
  return element;
}

/** `pages(cursor)` gives { items, next_cursor }, and `draw` makes a branch of an item. */
export async function level(pages, draw) {
  const list = h("ul.tree");
  async function add(cursor) {
    const { items, next_cursor } = await pages(cursor);
    const rows = items.map(draw);
    const showMore = async () => {
      const [first] = await add(next_cursor);
      more.remove();
      first?.querySelector("a").focus();
    };
    const more = h("li.more", button("Show more", showMore, { kind: "quiet" }));
    list.append(...rows, ...(next_cursor ? [more] : []));
    return rows;
  }
  await add();
  return list;
}

/** Calls `search` once the typing pauses. */
export function searchField(label, value, search) {
  let pause;
  const oninput = ({ target }) => {
    clearTimeout(pause);
    pause = setTimeout(search, 200, target.value.trim());
  };
  return h("input", { type: "search", dir: "auto", value, placeholder: label, "aria-label": label, oninput });
}
