// "Publish as IIIF", for any page that shows some images.

import { button, checkbox, field, select } from "./controls.js";
import { copyable } from "./copying.js";
import { dialog } from "./dialogs.js";
import { h } from "./dom.js";
import { counted } from "./format.js";

const RIGHTS = [
  ["", "Not stated"],
  ["http://creativecommons.org/publicdomain/zero/1.0/", "CC0"],
  ["http://creativecommons.org/publicdomain/mark/1.0/", "Public domain"],
  ["http://creativecommons.org/licenses/by/4.0/", "CC BY 4.0"],
  ["http://creativecommons.org/licenses/by-sa/4.0/", "CC BY-SA 4.0"],
  ["http://creativecommons.org/licenses/by-nc/4.0/", "CC BY-NC 4.0"],
  ["http://creativecommons.org/licenses/by-nc-nd/4.0/", "CC BY-NC-ND 4.0"],
  ["http://rightsstatements.org/vocab/InC/1.0/", "In copyright"],
  ["http://rightsstatements.org/vocab/CNE/1.0/", "Copyright not evaluated"],
];

/**
 * Nothing for a key that may not publish. At the click, `subject()` gives or resolves to { title, choices }.
 * A choice is its words and the API's selection: ["These 12 images", { image_ids }].
 */
export const publishButton = (page, subject, kind = "quiet") =>
  page.can("curate") && button("Publish as IIIF", async () => publish(page, await subject()), { kind });

/** The choice of some items of a grid, in their order. */
export const theseImages = (items, words = counted(items.length, "image")) => [words, { image_ids: items.map(({ id }) => id) }];

async function publish(page, { title, choices }) {
  const text = (name, properties) => h("input", { name, dir: "auto", ...properties });
  const body = [
    h("p.notice", "Anyone who has the link sees these pictures with their tags and boxes, without signing in. Restricted images are left out, and you can withdraw the link at any time."),
    h(
      "div.columns",
      field("Title", text("title", { required: true, value: title, autofocus: true })),
      field("Images", select(choices.map(([words], at) => [at, words]), { name: "choice" })),
    ),
    h(
      "div.columns",
      field("Attribution", text("attribution"), "Viewers show it with every picture."),
      field("Rights", select(RIGHTS, { name: "rights" }), "For images that state none of their own."),
    ),
    field("Metadata to show", text("metadata", { placeholder: "year; province" }), "Field names, with semicolons between. Labels, rights and credits are always shown."),
    checkbox("Serve JPEG and PNG originals, with whatever is embedded in them, such as a location", { name: "originals" }),
  ];
  const submit = ({ choice, title, attribution, rights, metadata, originals }) =>
    page.api.post("publications", {
      ...choices[choice][1],
      title,
      attribution: attribution.trim() || null,
      rights: rights || null,
      metadata: metadata.split(";").map((key) => key.trim()).filter(Boolean),
      originals: Boolean(originals),
    });
  const made = await dialog({ title: "Publish as IIIF", body, submit, action: "Publish", wide: true });
  if (made && !page.signal.aborted) await showLink(page, made);
}

const showLink = (page, { url, image_count }) =>
  dialog({
    title: `Published: ${counted(image_count, "image")}`,
    wide: true,
    body: [
      h("p", "Paste this link into a IIIF viewer, such as Mirador or the Universal Viewer."),
      copyable("Link to the manifest", url),
      h("p.hint", "It is kept under ", h("a", { href: page.link("exchange", { view: "publications" }) }, "IIIF publications"), ", where it can be withdrawn."),
    ],
  });
