// Exports. Each is a plain link, so that the browser streams it to disk.

import { select } from "../shared/controls.js";
import { fill, h } from "../shared/dom.js";
import { filterBar } from "../shared/filter-bar.js";
import { counted, moment } from "../shared/format.js";
import { icon } from "../shared/icons.js";
import { load } from "../shared/states.js";
import { runName } from "../workbench/words.js";
import { section } from "./parts.js";

const FORMS = { csv: "CSV", jsonl: "JSON Lines" };

const download = (what, label, href) => h("a.button", { href, download: true, "aria-label": `${what}: ${label}` }, icon("download"), label);
const tables = (what, address) => Object.entries(FORMS).map(([form, label]) => download(what, label, address(`export.${form}`)));
const entry = (what, about, ...controls) => h("li", h("div", h("strong", what), h("p.muted.small", about)), h("div.row", controls));

/** An entry whose links depend on a choice. Without options it says where they come from. */
function choosing(what, about, label, options, links, advice) {
  if (!options.length) return entry(what, about, advice);
  const place = h("span.row", links(options[0][0]));
  return entry(what, about, select(options, { "aria-label": `${what}: ${label}`, onchange: ({ target }) => fill(place, links(target.value)) }), place);
}

export async function downloads(page) {
  const [runs, classifiers] = await Promise.all([page.api.all("runs"), page.api.all("classifiers")]);
  const selected = h("div.stack");
  const show = (filter) => load(selected, () => ofImages(page, filter));
  const bar = filterBar(page, { onChange: show });
  await show(bar.filter);
  return [section("Of the images", h("div.row", bar.element), selected), section("Of the whole collection", ofResults(page, runs, classifiers))];
}

async function ofImages(page, filter) {
  const { count } = await page.api.get("image-count", { filter });
  if (!count) return h("p.notice", Object.keys(filter).length ? "No image matches. Remove a condition above." : "There is nothing to export until the collection has images.");
  const table = (what, path, about) => entry(what, about, tables(what, (file) => page.api.url(`${path}/${file}`, { filter })));
  const archive = (what, query) => download(what, "ZIP", page.api.url("keywords/export.zip", { filter, ...query }));
  const names = [["a.xmp", "For Adobe: a.xmp"], ["a.tif.xmp", "For digiKam: a.tif.xmp"]];
  return [
    h("p.muted", counted(count, "image")),
    h(
      "ul.entries",
      table("Images", "images", "A row for each, with its tags, objects and metadata."),
      table("Tags", "tags", "A row for each tag on an image, and who gave it."),
      table("Boxes", "boxes", "A row for each box, in pixels of the upright picture."),
      choosing("Keywords as sidecars", "XMP files to lay beside the masters.", "names", names, (chosen) => archive("Keywords as sidecars", { names: chosen })),
      entry("Keywords in copies", "Full-size copies of the masters, with the tags inside them.", archive("Keywords in copies", { copies: true })),
    ),
  ];
}

function ofResults(page, runs, classifiers) {
  const newestFirst = (all, name) => all.toSorted((a, b) => b.id - a.id).map((one) => [one.id, name(one)]);
  const from = (path, words) => h("a.muted.small", { href: page.link(path) }, words);
  const runChoices = newestFirst(runs, (run) => `${runName(run)} · ${moment(run.created_at)}`);
  const ofRun = (what, about, path) =>
    choosing(what, about, "run", runChoices, (id) => tables(what, (file) => page.root.url(`runs/${id}/${path}${file}`)), from("clusters", "No clustering yet"));
  return h(
    "ul.entries",
    entry("Duplicates", "A row for each pair, with its evidence and decision.", tables("Duplicates", (file) => page.api.url(`duplicates/${file}`))),
    ofRun("Clusters", "A row for each member.", ""),
    ofRun("Reviews", "A row for each verdict.", "review/"),
    choosing(
      "Predictions",
      "A row for each image and class.",
      "classifier",
      newestFirst(classifiers, ({ name, version }) => `${name}, version ${version}`),
      (id) => tables("Predictions", (file) => page.root.url(`classifiers/${id}/predictions/${file}`)),
      from("classifiers", "No classifier yet"),
    ),
  );
}
