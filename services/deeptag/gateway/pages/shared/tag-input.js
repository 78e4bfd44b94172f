// A field that completes a collection's tags.

import { collectionApi, traffic } from "./api.js";
import { fill, h, uniqueId } from "./dom.js";
import { number, tagPath } from "./format.js";

const OFFERED = 12;
const known = new Map();
traffic.addEventListener("wrote", () => known.clear());
addEventListener("hashchange", () => known.clear());

/** The tags in use, the most used first. */
export function tagsInUse(collection) {
  if (!known.has(collection)) {
    const asked = collectionApi(collection).all("tags");
    known.set(collection, asked.then((tags) => tags.sort((a, b) => b.image_count - a.image_count)));
    asked.catch(() => known.delete(collection));
  }
  return known.get(collection);
}

/** A tag as a request names it. */
export const tagSpec = ({ path, facet }) => (facet ? { path, facet } : { path });

const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const typedPath = (text) => text.split(/[|›]/).map((part) => part.trim()).filter(Boolean).join("|");

/** Typing a known tag in full means that tag, in its facet. */
export async function typedTag(collection, text, facet) {
  const path = typedPath(text);
  const same = (await tagsInUse(collection)).filter((tag) => tag.path.toLowerCase() === path.toLowerCase());
  return tagSpec(!facet && same.length === 1 ? same[0] : { path, facet });
}

/**
 * Calls `onPick({ path, facet })` and empties itself. Enter takes the text as it was typed, unless an offer was chosen.
 * `more(text)` may add offers of its own: [{ label, pick }]. With `keep` the choice stays in the field, for a form.
 */
export function tagInput({ collection, label, onPick = () => {}, more = () => [], keep = false, facet, ...properties }) {
  let [offers, active] = [[], -1];
  const list = h("div.offers", { id: uniqueId(), role: "listbox", "aria-label": "Suggestions", hidden: true, tabindex: -1, onmousedown: (event) => event.preventDefault() });
  const input = h("input", {
    type: "text",
    role: "combobox",
    dir: "auto",
    autocomplete: "off",
    placeholder: label,
    "aria-label": label,
    "aria-controls": list.id,
    "aria-expanded": false,
    "aria-autocomplete": "list",
    ...properties,
    oninput: suggest,
    onclick: suggest,
    onblur: () => show([]),
    onkeydown,
  });

  async function suggest() {
    const text = input.value;
    const tags = (await tagsInUse(collection)).filter((tag) => !facet || tag.facet === facet);
    if (text !== input.value || document.activeElement !== input) return;
    const wanted = folded(typedPath(text));
    const offer = (tag) => ({
      label: [h("bdi", tagPath(tag)), tag.facet && h("span.muted", tag.facet), h("span.count", number(tag.image_count))],
      text: tag.path,
      pick: () => onPick(tagSpec(tag)),
    });
    show([...tags.filter((tag) => folded(tag.path).includes(wanted)).slice(0, OFFERED).map(offer), ...(wanted ? more(text.trim()) : [])]);
  }

  function show(offered, chosen = -1) {
    [offers, active] = [offered, chosen];
    const option = (offer, at) => h("div", { id: `${list.id}-${at}`, role: "option", "aria-selected": at === active, onclick: () => take(offer) }, offer.label);
    fill(list, offers.map(option)).hidden = !offers.length;
    input.setAttribute("aria-expanded", offers.length > 0);
    if (active < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", `${list.id}-${active}`);
    list.children[active]?.scrollIntoView({ block: "nearest" });
  }

  function take({ text = "", pick }) {
    input.value = keep ? text : "";
    show([]);
    return pick();
  }

  function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const path = typedPath(input.value);
    if (event.isComposing) return;
    if (step && !offers.length) suggest();
    else if (step) show(offers, (Math.max(active, step < 0 ? 0 : -1) + step + offers.length) % offers.length);
    else if (event.key === "Enter" && active >= 0) take(offers[active]);
    else if (event.key === "Enter" && path && !keep) take({ pick: () => typedTag(collection, path, facet).then(onPick) });
    else if (event.key === "Escape" && offers.length) show([]);
    else if (event.key === "Escape" && !input.closest("dialog")) input.blur();
    else return;
    event.preventDefault();
  }

  return h("div.tag-input", input, list);
}
