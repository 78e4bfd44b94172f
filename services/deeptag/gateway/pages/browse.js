// A collection's images, filtered.

import { bookmark, matchingIds } from "./sequence.js";
import { addFiles } from "./shared/adding.js";
import { button, heading, segmented } from "./shared/controls.js";
import { fill, h } from "./shared/dom.js";
import { acceptDrops } from "./shared/files.js";
import { filterBar, partsOf } from "./shared/filter-bar.js";
import { counted, number } from "./shared/format.js";
import { photoGrid } from "./shared/grid.js";
import { icon } from "./shared/icons.js";
import { isUnfinished, runningJobs } from "./shared/jobs.js";
import { publishButton, theseImages } from "./shared/publishing.js";
import { empty } from "./shared/states.js";
import { tagsInUse } from "./shared/tag-input.js";
import { selectionBar } from "./shared/tagging.js";
import { tagIndex } from "./tag-index.js";

export const stylesheet = "browse.css";

const SIZES = { small: 120, medium: 200, large: 340 };
const WHILE_IMPORTING_MS = 2000;

const sideOf = (size) => SIZES[size] * (innerWidth < 600 ? 0.6 : 1);

export default async function browsePage(page) {
  const bar = filterBar(page);
  const { filter } = bar;
  const isFiltered = Object.keys(filter).length > 0;
  const matching = async () => (await matchingIds(page, filter, { fresh: true })).map((id) => ({ id }));
  let [items, collection, { items: jobs }] = await Promise.all([matching(), page.api.get(""), page.api.get("jobs", { limit: 20 }), tagsInUse(page.collection)]);
  const importing = isImporting(jobs);
  const size = page.query.get("size") in SIZES ? page.query.get("size") : "medium";
  const [count, failures] = [h("span"), h("span", failuresOf(page, jobs))];
  const aside = h("aside", { "aria-label": "Tags" });
  const publishing = () => publishButton(page, () => toPublish(page, filter, grid));
  const selection = selectionBar(page, () => grid, { onChange: refresh, actions: publishing() });
  const grid = photoGrid(page, {
    label: "Images",
    items,
    size: sideOf(size),
    autofocus: true,
    selectable: page.can("curate"),
    href: ({ id }) => page.link(`images/${id}`, { filter }),
    onMove: ({ id }) => (bookmark.id = id),
    onSelect: selection.update,
    empty: isFiltered ? nothingMatches(bar) : noImagesYet(page, importing),
  });
  grid.position = Math.max(0, items.findIndex(({ id }) => id === bookmark.id));

  /** Items that still match stay as they are, and so stay selected. */
  async function refresh() {
    const had = new Map(grid.items.map((item) => [item.id, item]));
    grid.items = (await matching()).map((item) => had.get(item.id) ?? item);
    grid.select(grid.items.filter((item) => grid.selected.has(item)));
    grid.refresh();
    await describe();
  }

  async function describe() {
    const shown = grid.items.length;
    fill(count, isFiltered ? `${number(shown)} of ${counted(Math.max(shown, collection.image_count), "image")}` : counted(shown, "image"));
    const tags = await tagsInUse(page.collection);
    fill(aside, tagIndex(tags, filter, (changed) => page.withQuery({ filter: changed }))).hidden = !tags.length;
  }

  async function followImport() {
    let latest = jobs;
    while (isImporting(latest)) {
      await new Promise((resolve) => setTimeout(resolve, WHILE_IMPORTING_MS));
      [collection, { items: latest }] = await Promise.all([page.api.get(""), page.api.get("jobs", { limit: 20 })]);
      await refresh();
    }
    if (grid.items.length) fill(failures, failuresOf(page, latest));
    else page.reload();
  }

  function resize(chosen) {
    page.setQuery({ size: chosen === "medium" ? null : chosen });
    grid.resize(sideOf(chosen));
  }

  await describe();
  if (page.can("curate")) acceptDrops(page, (found) => addFiles(page, found));
  page.keys({ "/": ["Filter", () => bar.element.querySelector("input").focus()] });
  if (importing) followImport();
  const sizes = segmented("Size of the images", [["small", "Small"], ["medium", "Medium"], ["large", "Large"]], size, resize);
  return h(
    "div.browse",
    heading(page.collection, {
      about: [count, failures],
      actions: page.can("curate") && [items.length > 0 && publishing(), h("a.button", { href: page.link("add") }, icon("upload"), "Add images")],
    }),
    runningJobs(page),
    h("div.with-aside", aside, h("div", h("div.toolbar", { hidden: !collection.image_count && !importing }, bar.element, sizes), grid.element)),
    selection.element,
  );
}

function toPublish(page, filter, { items, selected }) {
  const conditions = partsOf(filter).map(([words]) => words).join(", ");
  const chosen = items.filter((item) => selected.has(item));
  const all = [`${conditions ? "All that match" : "The whole collection"}: ${counted(items.length, "image")}`, { filter }];
  return { title: conditions || page.collection, choices: chosen.length ? [theseImages(chosen, `The ${number(chosen.length)} selected`), all] : [all] };
}

const isImporting = (jobs) => jobs.some((job) => /(^|-)import$/.test(job.kind) && isUnfinished(job));

function failuresOf(page, jobs) {
  const failed = jobs.find(({ kind }) => kind === "import")?.result?.failed.length;
  return failed > 0 && page.can("curate") && [" · ", h("a", { href: page.link("add") }, `${counted(failed, "file")} failed in the latest import`)];
}

const nothingMatches = (bar) =>
  empty("No image matches", "Remove a condition above, or start again.", button("Clear the filter", () => bar.set({})));

function noImagesYet(page, importing) {
  if (importing) return empty("The first images are on their way", "They appear here as they are read.");
  if (!page.can("curate")) return empty("No images yet", "A curator can add some.");
  return empty("No images yet", "Drop photographs or a whole folder anywhere on this page.", h("a.button.primary", { href: page.link("add") }, "Add the first images"));
}
