// The tags in use as a tree for each facet.

import { button, iconButton, segmented } from "../shared/controls.js";
import { fill, h } from "../shared/dom.js";
import { counted, number, tagPath } from "../shared/format.js";
import { empty, load } from "../shared/states.js";
import { tagSpec, tagsInUse } from "../shared/tag-input.js";
import { askAndRename } from "./renaming.js";
import { branch, level, searchField } from "./tree.js";

const AT_ONCE = 40;
const OPEN_UP_TO = 60;
const alphabet = new Intl.Collator(undefined, { numeric: true });
const ORDERS = { uses: (a, b) => b.uses - a.uses, name: (a, b) => alphabet.compare(a.path, b.path) };

const unaccented = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

/** Every term of every path, also those that no image has by itself. `uses` includes the narrower ones'. */
function termsOf(tags) {
  const terms = new Map();
  for (const { path, facet, image_count } of tags) {
    let parent = null;
    for (const name of path.split("|")) {
      const own = parent ? `${parent.path}|${name}` : name;
      const key = JSON.stringify([facet, own]).toLowerCase();
      if (!terms.has(key)) {
        terms.set(key, { key, name, path: own, facet, parent, uses: 0, children: [] });
        parent?.children.push(terms.get(key));
      }
      parent = terms.get(key);
      parent.uses += image_count;
    }
  }
  return [...terms.values()];
}

export async function tagsPanel(page) {
  const [chosen, opened] = [new Map(), new Map()];
  const [total, trees, bar] = [h("span.count"), h("div.stack.loose"), h("div.action-bar", { hidden: true })];
  let terms;

  async function refresh() {
    const tags = await tagsInUse(page.collection);
    terms = termsOf(tags);
    fill(total, counted(tags.length, "tag"));
    return unchoose();
  }

  function unchoose() {
    chosen.clear();
    drawBar();
    return draw();
  }

  function drawBar() {
    const merge = () => askAndRename(page, [...chosen.values()], refresh);
    fill(bar, h("strong", `${number(chosen.size)} selected`), button(chosen.size > 1 ? "Merge" : "Rename", merge, { kind: "primary" }), iconButton("close", "Clear the selection", unchoose)).hidden = !chosen.size;
  }

  const draw = () => load(trees, facets);

  function facets() {
    const wanted = unaccented(page.query.get("q") ?? "");
    const shown = terms.filter((term) => (wanted ? unaccented(term.name).includes(wanted) : !term.parent));
    if (!shown.length) return terms.length ? empty("No tag has that in its name", "Try a shorter part of it.") : noTagsYet(page);
    const groups = [...Map.groupBy(shown, ({ facet }) => facet?.toLowerCase() ?? "")].sort(([a], [b]) => alphabet.compare(a, b));
    return Promise.all(groups.map(async ([, some]) => {
      const most = some.reduce((most, { uses }) => Math.max(most, uses), 0);
      return h("div", h("div.facet", h("h3", { dir: "auto" }, some[0].facet ?? "No facet"), h("span.count", "Uses")), await list(some, most, true));
    }));
  }

  function list(some, most, inFull) {
    const sorted = some.toSorted(ORDERS[page.query.get("order")] ?? ORDERS.uses);
    const pages = (from = 0) => ({ items: sorted.slice(from, from + AT_ONCE), next_cursor: from + AT_ONCE < sorted.length && from + AT_ONCE });
    return level(pages, (term) =>
      branch(term.name, row(term, most, inFull), {
        children: term.children.length > 0 && (() => list(term.children, most, false)),
        open: opened.get(term.key) ?? (terms.length <= OPEN_UP_TO && !page.query.has("q")),
        onToggle: (on) => opened.set(term.key, on),
      }),
    );
  }

  function row(term, most, inFull) {
    const choose = ({ target }) => {
      if (target.checked) chosen.set(term.key, term);
      else chosen.delete(term.key);
      drawBar();
    };
    const broader = inFull && term.parent && h("span.muted", `${tagPath(term.parent)} › `);
    return [
      page.can("curate") && h("input", { type: "checkbox", checked: chosen.has(term.key), "aria-label": `Select ${tagPath(term)}`, onchange: choose }),
      h("span.name", h("a", { href: page.link("images", { filter: { tags: [tagSpec(term)] } }), dir: "auto" }, broader, term.name)),
      page.can("curate") && iconButton("edit", `Rename ${tagPath(term)}`, () => askAndRename(page, [term], refresh), { class: "quiet square rename" }),
      h("span.frequency", { style: { "--share": term.uses / most } }),
      h("span.count", number(term.uses)),
    ];
  }

  const change = (changes) => {
    page.setQuery(changes);
    draw();
  };
  await refresh();
  const search = searchField("Find a tag", page.query.get("q"), (q) => change({ q }));
  const order = segmented("Order", [["uses", "Most used"], ["name", "A to Z"]], page.query.get("order") ?? "uses", (order) => change({ order }));
  page.keys({ "/": ["Find a tag", () => search.focus()] });
  return h("section.stack", h("div.row", h("h2", "In use"), total), terms.length > 0 && h("div.row.finding", search, order), trees, bar);
}

function noTagsYet(page) {
  if (!page.can("curate")) return empty("No tags yet", "A curator can give the images some.");
  const advice = "Select images and press T, or join the catalogue’s subjects to them from a spreadsheet.";
  return empty("No tags yet", advice, h("a.button.primary", { href: page.link("images") }, "Tag images"), h("a.button", { href: page.link("exchange") }, "Import a spreadsheet"));
}
