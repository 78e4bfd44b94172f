// Import & export: what connects a collection to the museum's other systems.

import { backbones } from "./exchange/backbones.js";
import { recentChanges } from "./exchange/changes.js";
import { downloads } from "./exchange/downloads.js";
import { fromCommons, fromIiif, fromUrls } from "./exchange/fetching.js";
import { fromServer, rescans } from "./exchange/folders.js";
import { reachesEverything } from "./exchange/parts.js";
import { publications } from "./exchange/publications.js";
import { spreadsheet } from "./exchange/spreadsheet.js";
import { webhooks } from "./exchange/webhooks.js";
import { Problem } from "./shared/api.js";
import { heading } from "./shared/controls.js";
import { h } from "./shared/dom.js";

export const stylesheet = "exchange/exchange.css";

const VIEWS = [
  { name: "spreadsheet", group: "Import", title: "Spreadsheet", role: "curate", show: spreadsheet, about: "Join the metadata, tags, objects and boxes of a catalogue’s rows to the images." },
  { name: "folder", group: "Import", title: "Server folder", role: "curate", wholeServer: true, show: fromServer, about: "Read masters where they lie, in a folder or a bucket. They are never changed." },
  { name: "urls", group: "Import", title: "Web addresses", role: "curate", show: fromUrls, about: "The server fetches each picture and keeps its original." },
  { name: "iiif", group: "Import", title: "IIIF manifest", role: "curate", show: fromIiif, about: "Fetch the pictures of a manifest or a collection, with their canvases, labels and rights." },
  { name: "commons", group: "Import", title: "Wikimedia Commons", role: "curate", show: fromCommons, about: "Fetch a category and those below it, with each file’s author, licence and page." },
  { name: "downloads", group: "Export", title: "Tables and keywords", role: "read", show: downloads, about: "Take every record and decision back to the catalogue, or to the masters." },
  { name: "publications", group: "Export", title: "IIIF publications", role: "curate", show: publications, about: "Links that any IIIF viewer opens. Whoever has one sees its pictures, without signing in." },
  { name: "changes", group: "Stay in step", title: "Recent changes", role: "read", show: recentChanges, about: "The latest work on this collection, and the images that it touched." },
  { name: "rescans", group: "Stay in step", title: "Rescans", role: "curate", show: rescans, about: "Take new, changed and moved files on a schedule. Nothing is deleted." },
  { name: "webhooks", group: "Stay in step", title: "Webhooks", role: "admin", show: webhooks, about: "Signed messages that tell another system of finished jobs and new duplicates." },
  { name: "backbones", group: "Collection", title: "Backbones", role: "read", show: backbones, about: "The networks that describe each image for search, clustering and classifiers." },
];

export default async function exchangePage(page) {
  const offered = VIEWS.filter(({ role, wholeServer }) => page.can(role) && (!wholeServer || reachesEverything()));
  const view = VIEWS.find(({ name }) => name === page.query.get("view")) ?? offered[0];
  if (!offered.includes(view)) throw new Problem(`this needs a key with the role '${view.role}'${view.wholeServer ? " for all collections" : ""}`, 403);
  page.title(view.title);
  const entry = (one) => h("li", h("a", { href: page.link("exchange", { view: one.name }), "aria-current": one === view ? "page" : null }, one.title));
  const groups = [...Map.groupBy(offered, ({ group }) => group)].map(([group, views]) => h("div", h("p.eyebrow", group), h("ul", views.map(entry))));
  return h(
    "div.exchange.with-aside",
    h("nav", { "aria-label": "Import and export" }, groups),
    h("div.stack.loose", heading(view.title, { about: view.about }), await view.show(page)),
  );
}
