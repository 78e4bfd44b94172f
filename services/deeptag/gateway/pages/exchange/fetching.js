// Imports that the server fetches from the web.

import { Problem, multipart } from "../shared/api.js";
import { checkbox, chip, field, select } from "../shared/controls.js";
import { fill, h } from "../shared/dom.js";
import { acceptDrops, chooser } from "../shared/files.js";
import { number } from "../shared/format.js";
import { importForm } from "./outcomes.js";
import { lines, listed, moreOptions, submitRow, tagsField, text, whole } from "./parts.js";

const LICENCES = { cc0: "CC0", "public-domain": "Public domain", "cc-by": "CC BY", "cc-by-sa": "CC BY-SA", "free-art": "Free Art", gfdl: "GFDL", other: "Any other" };
const ON_REQUEST = ["gfdl", "other"];
const WIDTHS = [500, 960, 1280, 1920, 3840];

const againBox = () => checkbox("Also fetch images that are already stored, or were deleted", { name: "again" });
const usual = ({ tags, again }) => ({ tags: listed(tags, ";"), again: Boolean(again) });

export const fromUrls = (page) =>
  importForm(
    page,
    { kinds: ["url-import"], start: (values) => page.api.post("imports/urls", { ...usual(values), urls: listed(values.urls, "\n") }) },
    field("Addresses of pictures", lines("urls", "https://museum.example/images/0412.jpg", 7), "One on each line. Addresses inside your own network are refused unless the operator has allowed them."),
    tagsField(),
    againBox(),
    submitRow("Import"),
  );

export function fromIiif(page) {
  let file;
  const [address, chosen] = [text("url", { type: "url", required: true, placeholder: "https://museum.example/iiif/collection.json" }), h("span")];
  function take([found]) {
    file = found?.file;
    address.disabled = Boolean(file);
    fill(chosen, file && chip(file.name, { remove: () => take([]) }));
  }
  function start(values) {
    const options = { ...usual(values), size: Number(values.size), limit: Number(values.limit) };
    return file ? page.api.post("imports/iiif/upload", multipart({ ...options, file })) : page.api.post("imports/iiif", { ...options, url: values.url });
  }
  acceptDrops(page, take);
  return importForm(
    page,
    { kinds: ["iiif-import", "iiif-file-import"], start },
    field("Address of the manifest or collection", address, "Presentation 2 or 3."),
    h("div.row", chooser("Or choose a file", take, { symbol: "upload" }), chosen),
    h(
      "div.columns",
      field("Longer side, in pixels", whole("size", 2000, 64, 8000), "Or the nearest that a service offers."),
      field("Most images to take", whole("limit", 100000, 1)),
      tagsField(),
    ),
    againBox(),
    submitRow("Import"),
  );
}

export function fromCommons(page) {
  function start(values) {
    const licences = Object.keys(LICENCES).filter((licence) => licence in values);
    if (!licences.length) throw new Problem("choose at least one licence");
    return page.api.post("imports/commons", {
      ...usual(values),
      licences,
      category: values.category.trim(),
      contact: values.contact.trim() || null,
      depth: Number(values.depth),
      limit: Number(values.limit),
      width: Number(values.width) || null,
      exclude: listed(values.exclude, ";"),
      api: values.api || undefined,
    });
  }
  const licence = ([name, label]) => checkbox(label, { name, checked: !ON_REQUEST.includes(name) });
  return importForm(
    page,
    { kinds: ["commons-import"], start },
    h(
      "div.columns",
      field("Category", text("category", { required: true, placeholder: "Stupas in Thailand" }), "Its name, or the address of its page."),
      field("Your email address", text("contact", { autocomplete: "email" }), "Wikimedia requires one, unless the operator has set it."),
    ),
    h(
      "div.columns",
      field("Levels of subcategories", whole("depth", 3, 0, 20)),
      field("Size", select([["", "Originals"], ...WIDTHS.map((width) => [width, `${number(width)} pixels wide`])], { name: "width" })),
      field("Most files to take", whole("limit", 10000, 1)),
    ),
    h("fieldset", h("legend", "Licences to accept"), h("div.choices", Object.entries(LICENCES).map(licence))),
    moreOptions(
      h("div.columns", field("Subcategories to leave out", text("exclude"), "With semicolons between."), tagsField()),
      field("Another wiki’s API", text("api", { type: "url" }), "The address of its api.php, instead of Commons."),
      againBox(),
    ),
    submitRow("Import"),
  );
}
