// The first page: every collection that the key may see.

import { addFiles } from "./shared/adding.js";
import { collectionApi, thumbnailUrl } from "./shared/api.js";
import { button, field, heading, select } from "./shared/controls.js";
import { dialog } from "./shared/dialogs.js";
import { fill, h } from "./shared/dom.js";
import { acceptDrops, chooser, dropZone } from "./shared/files.js";
import { counted } from "./shared/format.js";
import { icon } from "./shared/icons.js";
import { runningJobs } from "./shared/jobs.js";
import { go, link } from "./shared/links.js";
import { currentCaller } from "./shared/session.js";
import { empty } from "./shared/states.js";

export const stylesheet = "collections.css";

const COVER_PICTURES = 5;
const COVER_CHOICE = 300;

export default async function collectionsPage(page) {
  page.title("Collections");
  const collections = await page.root.all("collections");
  const mayCreate = page.can("curate") && currentCaller().collections === null;
  const add = (found) => addFiles(page, found, collections);
  if (page.can("curate")) acceptDrops(page, add);
  const images = collections.reduce((sum, { image_count }) => sum + image_count, 0);
  const about = collections.length > 0 && `${counted(images, "image")} in ${counted(collections.length, "collection")}`;
  const zone = mayCreate && dropZone(
    collections.length ? "Drop a folder here" : "Begin with a folder of photographs",
    collections.length ? "It becomes a new collection." : "Drop it anywhere on this page, and it becomes your first collection.",
    chooser("Choose a folder", add, { webkitdirectory: true, kind: collections.length ? "" : "primary" }),
  );
  const none = zone || empty("No collections yet", "This key can see none. Ask your administrator to add one, or for another key.");
  return h(
    "div.collections",
    heading("Collections", { about, actions: mayCreate && button("New collection", () => create(page), { symbol: "add" }) }),
    collections.length ? h("div.shelf", collections.map((collection) => card(page, collection)), zone) : none,
  );
}

function card(page, { name, image_count: count }) {
  const within = { api: collectionApi(name, page.signal), signal: page.signal };
  const cover = h("div.mosaic");
  const jobs = h("div");
  const element = h(
    "div.collection",
    h("a", { href: link(name) }, cover, h("h2", { dir: "auto" }, name), h("p.muted", count ? counted(count, "image") : "No images yet")),
    jobs,
  );
  const sighting = new IntersectionObserver(async ([{ isIntersecting }]) => {
    if (!isIntersecting) return;
    sighting.disconnect();
    fill(jobs, runningJobs(within, { onEnd: page.reload }));
    fill(cover, await coverOf(within.api, name));
  }, { rootMargin: "400px" });
  sighting.observe(element);
  return element;
}

/** Spread out, since neighbours are often shots of one thing. */
async function coverOf(api, name) {
  const pictured = (await api.get("images", { limit: COVER_CHOICE })).items.filter(({ sha256, restricted }) => sha256 && !restricted);
  const count = pictured.length < COVER_PICTURES ? Math.min(pictured.length, 1) : COVER_PICTURES;
  const picture = (_, at) => h("img", { alt: "", src: thumbnailUrl(name, pictured[Math.floor((at * pictured.length) / count)], at ? 256 : 512) });
  return count ? Array.from({ length: count }, picture) : h("span.absent", icon("image"));
}

async function create(page) {
  const models = await page.root.all("models");
  const body = [
    field("Name", h("input", { name: "name", required: true, maxlength: 128, dir: "auto", autocomplete: "off" })),
    field(
      "Backbone",
      select(models.map(({ name }) => name), { name: "model", value: models.find((model) => model.default)?.name }),
      "The network that tells which images are alike. Its first use downloads it, which can take a minute.",
    ),
  ];
  const submit = ({ name, model }) => page.root.post("collections", { name, models: [model] });
  const created = await dialog({ title: "New collection", body, action: "Create", submit });
  if (created) go(link(created.name, "add"));
}
