// The tags beside the grid, by facet, each a link that adds it to the filter or takes it out.

import { button } from "./shared/controls.js";
import { fill, h } from "./shared/dom.js";
import { number, tagPath } from "./shared/format.js";
import { tagSpec } from "./shared/tag-input.js";

const FIRST_SHOWN = 12;
const MOST_SHOWN = 300;

export function tagIndex(tags, filter, linkTo) {
  const entry = (tag) => {
    const broader = tag.path.slice(0, -tag.name.length);
    const others = (filter.tags ?? []).filter(({ path, facet = null }) => path !== tag.path || facet !== tag.facet);
    const isChosen = others.length < (filter.tags?.length ?? 0);
    const tags = isChosen ? others : [...others, tagSpec(tag)];
    return h(
      "li",
      h(
        "a",
        { href: linkTo({ ...filter, tags: tags.length ? tags : undefined }), title: tagPath(tag), "aria-current": isChosen || null },
        h("bdi", broader && h("span.muted", tagPath(broader)), tag.name),
        h("span.count", number(tag.image_count)),
      ),
    );
  };
  const facets = [...Map.groupBy(tags, ({ facet }) => facet ?? "")].sort(([a], [b]) => a.localeCompare(b));
  return h(
    "details.tag-index",
    { open: innerWidth > 800 },
    h("summary", "Tags"),
    facets.map(([facet, within]) => h("section", h("h2.eyebrow", { dir: "auto" }, facet || "Tags"), list(within, entry))),
  );
}

function list(tags, entry) {
  const element = h("ul", tags.slice(0, FIRST_SHOWN).map(entry));
  const showMore = () => {
    fill(element, tags.slice(0, MOST_SHOWN).map(entry), tags.length > MOST_SHOWN && h("li.hint", "Type in the filter to find the others."));
    element.children[FIRST_SHOWN].firstChild.focus();
  };
  if (tags.length > FIRST_SHOWN) element.append(h("li", button(`${number(tags.length - FIRST_SHOWN)} more`, showMore, { kind: "quiet" })));
  return element;
}
