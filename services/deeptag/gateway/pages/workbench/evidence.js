// What a suggestion proposes, beside the images that are most like its own and their tags.

import { fill, h, named } from "../shared/dom.js";
import { percent, tagPath } from "../shared/format.js";
import { icon } from "../shared/icons.js";
import { load } from "../shared/states.js";
import { picture } from "./parts.js";

const SIMILAR = 6;
// While an arrow key is held, images pass too fast to be worth a search.
const SETTLE_MS = 120;

const quoted = (tag) => ["“", named(tagPath(tag)), "”"];
const isSame = (a, b) => a.path === b.path && a.facet === b.facet;

function proposal({ action, tag, instead }) {
  if (action === "add") return ["Add ", quoted(tag)];
  return instead ? ["Replace ", quoted(tag), " with ", quoted(instead)] : ["Remove ", quoted(tag)];
}

/** { element, show(item) } */
export function evidencePanel(page, actions) {
  const [mount, claim, similar] = [h("div"), h("div", { "aria-live": "polite" }), h("div")];
  const element = h("section.stack.evidence", { "aria-label": "The current suggestion" }, mount, claim, actions, h("h3", "Images most like it"), similar);
  let [shown, settling] = [];

  function neighbour(hit, { action, tag, instead }) {
    const proposed = action === "add" ? tag : instead;
    const supports = proposed && hit.tags.some((own) => isSame(own, proposed));
    const names = hit.tags.filter(({ facet }) => facet === tag.facet).map(({ name }) => name).join(", ") || "No such tag";
    return h(
      "a",
      { href: page.link(`images/${hit.id}`), title: `${hit.filename}: ${names}`, class: supports ? "good" : "muted" },
      h("span.mount", hit.sha256 && picture(page, hit, 256)),
      h("span.caption", supports && icon("check"), named(supports ? proposed.name : names)),
    );
  }

  async function neighbours({ id, suggestion }) {
    const { hits } = await page.api.post("search", { image_id: id, k: SIMILAR });
    return h("div.neighbours", hits.map((hit) => neighbour(hit, suggestion)));
  }

  function show(item) {
    element.hidden = !item;
    if (item === shown) return;
    shown = item;
    clearTimeout(settling);
    if (!item) return;
    const { suggestion } = item;
    const has = item.tags.length ? ["Tagged ", item.tags.map((tag, at) => [at > 0 && ", ", named(tagPath(tag))])] : "No tags yet";
    fill(mount, h("a.mount", { href: page.link(`images/${item.id}`), "aria-label": item.filename }, item.sha256 && picture(page, item, 1024)));
    fill(claim, h("h2", proposal(suggestion)), h("p.muted.small", has, ` · score ${percent(suggestion.score)}`, suggestion.by && [` · ${suggestion.status} by `, named(suggestion.by)]));
    load(similar, () => new Promise((resolve) => (settling = setTimeout(resolve, SETTLE_MS))).then(() => neighbours(item)));
  }

  return { element, show };
}
