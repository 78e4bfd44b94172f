// Search by a picture from the user's machine, a stored image, a box within either, or words.

import { multipart } from "./shared/api.js";
import { acceptPictures, broughtPicture } from "./shared/brought.js";
import { button, checkbox, field, heading, select } from "./shared/controls.js";
import { fill, h } from "./shared/dom.js";
import { chooser, dropZone } from "./shared/files.js";
import { filterBar } from "./shared/filter-bar.js";
import { number } from "./shared/format.js";
import { photoGrid } from "./shared/grid.js";
import { icon } from "./shared/icons.js";
import { isUnfinished, runningJobs } from "./shared/jobs.js";
import { go } from "./shared/links.js";
import { publishButton, theseImages } from "./shared/publishing.js";
import { empty, load } from "./shared/states.js";
import { selectionBar } from "./shared/tagging.js";
import { photoViewer, storedPicture } from "./shared/viewer.js";

export const stylesheet = "search.css";

const HITS = { first: 60, most: 1000 };

export default async function searchPage(page) {
  const start = (query) => {
    const address = page.link("search", { filter: page.json("filter"), ...query });
    return address === location.hash ? page.reload() : go(address);
  };
  const take = acceptPictures(page, (picture) => start({ picture }));
  const [subject, collection] = await Promise.all([subjectOf(page), page.api.get("")]);
  if (!subject) return invitation(page, wordsForm(page, start), take);

  const offer = subject.isText && (await textSearchOffer(page, collection));
  if (offer) return h("div.search-page", heading(subject.title), runningJobs(page, { kinds: ["backfill"], onEnd: page.reload }), offer);

  const results = h("div");
  const toPublish = () => {
    const chosen = grid.items.filter((hit) => grid.selected.has(hit));
    const shown = theseImages(grid.items, `The ${number(grid.items.length)} results shown`);
    return { title: subject.title, choices: chosen.length ? [theseImages(chosen, `The ${number(chosen.length)} selected`), shown] : [shown] };
  };
  const selection = selectionBar(page, () => grid, { actions: publishButton(page, toPublish) });
  const grid = photoGrid(page, {
    label: "Results",
    size: innerWidth < 600 ? 140 : 200,
    selectable: page.can("curate"),
    onSelect: selection.update,
    badge: (hit) => hit.verified > 0 && [icon("check"), "Pixels match"],
    caption: (hit) => [h("span.score", { title: "Similarity, up to 1" }, number(hit.score, 2)), " ", h("bdi", hit.filename)],
    empty: empty("Nothing was found", "Loosen the filter, or add images to the collection."),
  });
  let latest;
  async function hits(k) {
    const asked = (latest = subject.search({ k, ...optionsOf(page) }));
    const { hits: items } = await asked;
    if (asked === latest) grid.show({ items });
    const more = button("Show more", async () => fill(results, await hits(Math.min(4 * k, HITS.most))));
    return [grid.element, items.length === k && k < HITS.most && h("div.row.more", more)];
  }
  const search = () => load(results, () => hits(HITS.first), "Searching…");
  const change = (changes) => {
    page.setQuery(changes);
    search();
  };
  const bar = filterBar(page, { onChange: search });
  search();
  return h(
    "div.search-page",
    heading(subject.title, { actions: [publishButton(page, toPublish), h("a.button", { href: page.link("search") }, "New search")] }),
    h(
      "div.with-aside",
      h("aside.stack", { "aria-label": "What to search for" }, subject.isText ? wordsForm(page, start) : queryPicture(page, subject, change), settings(page, subject, collection, change)),
      h("div", h("div.toolbar", bar.element), results),
    ),
    selection.element,
  );
}

async function subjectOf(page) {
  const { image: id, text, picture } = Object.fromEntries(page.query);
  if (text) return { title: `Like “${text}”`, isText: true, search: (options) => page.api.post("search", { ...options, text }) };
  if (id) {
    const image = await page.api.get(`images/${Number(id)}`);
    const search = (options) => page.api.post("search", { ...options, image_id: image.id });
    return { title: "Similar images", name: h("a", { href: page.link(`images/${image.id}`) }, image.filename), picture: storedPicture(page.collection, image), search };
  }
  const brought = broughtPicture(picture);
  if (!brought) return null;
  const { file } = brought;
  return { title: "Similar images", name: file.name, picture: brought, search: (options) => page.api.post("search/upload", multipart({ ...options, file })) };
}

const optionsOf = (page) => ({
  model: page.query.get("model"),
  filter: page.json("filter"),
  box: page.json("box"),
  verify: page.query.has("verify"),
  one_per_object: page.query.has("one_per_object"),
});

function queryPicture(page, { picture, name }, change) {
  const caption = h("p.small", { dir: "auto" }, name);
  if (!picture.width) return h("div.notice", caption, h("p.hint", "This picture cannot be shown here, so the whole of it is searched for."));
  const advice = h("div");
  const viewer = photoViewer(page, { ...picture, keepDrawing: true, onBox: (box) => choose(box) });
  function show(box) {
    viewer.showBoxes(box ? [{ box, active: true }] : []);
    fill(advice, box ? button("Search for the whole picture", () => choose(null)) : h("p.hint", "Drag a box to search for one detail."));
  }
  function choose(box) {
    show(box);
    change({ box });
  }
  show(page.json("box"));
  return [h("div.query", viewer.element), caption, advice];
}

function settings(page, subject, collection, change) {
  const models = collection.models.filter(({ ready }) => ready).map(({ name }) => name);
  const toggle = (name, label) => checkbox(label, { checked: page.query.has(name), onchange: ({ target }) => change({ [name]: target.checked ? 1 : null }) });
  const backbone = select([["", "Default"], ...models], { value: page.query.get("model") ?? "", onchange: ({ target }) => change({ model: target.value }) });
  return h(
    "div.settings",
    !subject.isText && toggle("verify", "Put images whose pixels match first"),
    toggle("one_per_object", "Show each object once"),
    models.length > 1 && field("Backbone", backbone),
  );
}

/** Nothing, if the collection can be searched by words. */
async function textSearchOffer(page, collection) {
  const able = (await page.root.all("models")).filter(({ embeds_text }) => embeds_text).map(({ name }) => name);
  const own = collection.models.filter(({ name }) => able.includes(name));
  if (!able.length || own.some(({ ready }) => ready)) return null;
  const add = () => page.api.post("models", { model: own[0]?.name ?? able[0] }).then(page.reload);
  const cost = `It needs the backbone ${able[0]}, which is a large download and then reads every image once.`;
  const { items: jobs } = await page.api.get("jobs", { limit: 20 });
  if (jobs.some((job) => job.kind === "backfill" && isUnfinished(job))) return empty("The images are being read", "This search runs when that is done.");
  const action = page.can("curate") && button("Add search by words", add, { kind: "primary" });
  return empty("This collection cannot be searched by words yet", action ? cost : `${cost} A curator can add it here.`, action);
}

function wordsForm(page, start) {
  const input = h("input", { type: "search", dir: "auto", required: true, maxlength: 512, value: page.query.get("text"), "aria-label": "Describe the image", placeholder: "Describe it: a bell-shaped stupa at dusk" });
  const onsubmit = (event) => {
    event.preventDefault();
    start({ text: input.value.trim() });
  };
  return h("form.words", { role: "search", onsubmit }, input, h("button", icon("search"), "Search"));
}

function invitation(page, words, take) {
  const missing = page.query.get("picture");
  return h(
    "div.search-page.narrow.stack",
    heading("Search", { about: "Find the images that look most like a picture, a detail of one, or a description." }),
    missing && h("p.notice", "This search began from “", h("bdi", missing), "”, which a link cannot carry. Choose that picture again."),
    dropZone("Drop or paste a picture", "It is compared with the collection, and not stored.", chooser("Choose a picture", take, { kind: "primary" })),
    words,
    h("p.hint", "To begin from one of the collection’s own, ", h("a", { href: page.link("images") }, "open an image"), " and choose Find similar."),
  );
}
