// Tagging many images at once.

import { button, field, iconButton } from "./controls.js";
import { dialog } from "./dialogs.js";
import { fill, h, named } from "./dom.js";
import { counted, number, tagPath } from "./format.js";
import { tagInput, typedTag } from "./tag-input.js";
import { toast } from "./toasts.js";

/** Adds or removes one tag on the images that `filter` selects, and offers to undo it. `onChange` hears of both. */
export async function retag(page, filter, { add, remove }, onChange = () => {}) {
  const { edited, change } = await page.api.post("tag-edits", { filter, ...(add ? { add: [add] } : { remove: [remove] }) });
  const name = named(tagPath(add ?? remove));
  if (!edited) return toast(["Nothing changed: “", name, add ? "” was already there." : "” was not there."]);
  const undo = async () => {
    await page.api.post(`tag-edits/${change}/undo`);
    toast("Undone.");
    if (!page.signal.aborted) await onChange();
  };
  toast([add ? "Added “" : "Removed “", name, `” ${add ? "to" : "from"} ${counted(edited, "image")}.`], { undo });
  return onChange();
}

/** Asks which tag to `add` or `remove`, and does it. */
export async function askAndRetag(page, ids, action, onChange) {
  let picked;
  const input = tagInput({ collection: page.collection, label: "Tag", name: "path", keep: true, required: true, placeholder: "", onPick: (tag) => (picked = tag) });
  const body = h("div.tag-choice", field("Tag", input, "Write narrower terms after a bar: Architecture|Stupa."));
  const submit = async ({ path }) => {
    const tag = picked?.path === path ? picked : await typedTag(page.collection, path);
    return retag(page, { ids }, { [action]: tag }, onChange);
  };
  const title = `${action === "add" ? "Add a tag to" : "Remove a tag from"} ${counted(ids.length, "image")}`;
  await dialog({ title, body, submit, action: action === "add" ? "Add tag" : "Remove tag" });
}

/** What can be done with a grid's selection. Give `update` to the grid as `onSelect`. */
export function selectionBar(page, grid, { onChange, actions } = {}) {
  const count = h("strong", { "aria-live": "polite" });
  const ask = (action) => () => grid().current && askAndRetag(page, grid().targets.map(({ id }) => id), action, onChange);
  const tagging = page.can("curate") && [button("Add tag", ask("add"), { kind: "primary", key: "T" }), button("Remove tag", ask("remove"))];
  const element = h(
    "div.action-bar",
    { hidden: true },
    count,
    tagging,
    actions,
    button("Select all", () => grid().select(grid().items), { kind: "quiet" }),
    iconButton("close", "Clear the selection", () => grid().select([])),
  );
  if (tagging) page.keys({ t: ["Add a tag", ask("add")] });
  function update({ size }) {
    element.hidden = !size;
    fill(count, `${number(size)} selected`);
  }
  return { element, update };
}
