// An image's tags, predictions and record, beside its picture.

import { chance, classifierLink } from "./classifying/parts.js";
import { matchingIds } from "./sequence.js";
import { Problem } from "./shared/api.js";
import { button, checkbox, chip, facts, field } from "./shared/controls.js";
import { confirm, dialog } from "./shared/dialogs.js";
import { fill, h, named } from "./shared/dom.js";
import { bytes, moment, number, tagPath } from "./shared/format.js";
import { decoded } from "./shared/links.js";
import { currentCaller } from "./shared/session.js";
import { load } from "./shared/states.js";
import { tagInput, tagSpec } from "./shared/tag-input.js";
import { retag } from "./shared/tagging.js";
import { toast } from "./shared/toasts.js";

export function tagsPanel(page, image) {
  const mayEdit = page.can("curate");
  const [chips, history] = [h("div.chips"), h("div")];
  const refresh = async () => draw((await page.api.get(`images/${image.id}`)).tags);
  const edit = (change) => retag(page, { ids: [image.id] }, change, refresh);
  const showHistory = () => details.open && load(history, () => historyOf(page, image));
  const details = h("details.small", { ontoggle: showHistory }, h("summary.muted", "History"), history);
  const input = mayEdit && tagInput({ collection: page.collection, label: "Add a tag", onPick: (tag) => edit({ add: tag }) });
  const tagChip = (tag) =>
    chip([tag.facet && h("span.muted", named(tag.facet), ": "), named(tagPath(tag))], {
      removeLabel: `Remove ${tagPath(tag)}`,
      href: page.link("images", { filter: { tags: [tagSpec(tag)] } }),
      title: `Given by ${tag.given_by}`,
      remove: mayEdit && (() => edit({ remove: tagSpec(tag) })),
    });
  function draw(tags) {
    fill(chips, tags.length ? tags.map(tagChip) : h("p.hint", "None yet."));
    showHistory();
  }
  draw(image.tags);
  if (mayEdit) page.keys({ t: ["Add a tag", () => input.firstChild.focus()] });
  return h("section", h("h2.eyebrow", "Tags"), chips, input, details);
}

async function historyOf(page, image) {
  const edits = await page.api.all(`images/${image.id}/tag-edits`);
  const entry = ({ added, tag, by, at }) =>
    h("li", added ? "Added " : "Removed ", h("strong", named(tagPath(tag))), h("br"), h("span.muted", named(by), `, ${moment(at)}`));
  return edits.length ? h("ol.history", edits.reverse().map(entry)) : h("p.hint", "No tag has been added or removed.");
}

/** A stored vector answers at once. A trained network would have to read the picture, so it waits to be asked. */
export function predictionsPanel(page, image, classifiers) {
  function answer(classifier) {
    const link = h("a", { href: classifierLink(page, classifier, { view: "try", image: image.id }) }, "Classify");
    const show = ({ predictions: [best], unsure }) => fill(link, unsure ? "Unsure" : [named(best.label), `, ${chance(best.probability)}`]);
    // If this fails, the link leads to the reason.
    if (["linear", "names"].includes(classifier.recipe)) page.root.post(`classifiers/${classifier.id}/classify`, { image_id: image.id, k: 1 }).then(show, () => {});
    return [classifier.name, link];
  }
  return h("section", h("h2.eyebrow", "Predictions"), facts(classifiers.map(answer)));
}

export function recordPanel(page, image, filter) {
  const element = h("section");
  const change = async (fields) => draw(await page.api.patch(`images/${image.id}`, fields));
  const leave = async () => {
    await matchingIds(page, filter, { fresh: true });
    page.back(page.link("images", { filter }));
  };

  async function restrict({ target }) {
    const restricted = target.checked;
    target.checked = !restricted;
    // Such a key could not take it back.
    const losesIt = !currentCaller().sees_restricted;
    if (losesIt && !(await confirm("Restrict this image?", "Your own key will no longer see it.", "Restrict"))) return;
    await page.api.patch(`images/${image.id}`, { restricted });
    target.checked = restricted;
    if (losesIt) await leave();
  }

  async function remove() {
    const consequence = "Its tags, boxes and any uploaded file go with it, and this cannot be undone. A file imported from a folder stays there.";
    if (!(await confirm(`Delete ${image.filename}?`, consequence, "Delete"))) return;
    await page.api.delete(`images/${image.id}`);
    toast(["Deleted ", named(image.filename), "."]);
    await leave();
  }

  function draw(now) {
    const edit = button("Edit", () => editMetadata(now.metadata, change), { kind: "quiet", symbol: "edit", "aria-label": "Edit the metadata" });
    fill(
      element,
      h("div.row.apart", h("h2.eyebrow", "Record"), page.can("curate") && edit),
      facts([...metadataRows(page, now.metadata), ...fileRows(page, now)]),
      page.can("curate")
        ? h("div.row.apart", checkbox("Restricted", { checked: now.restricted, onchange: restrict }), button("Delete", remove, { kind: "quiet", symbol: "trash" }))
        : now.restricted && h("p.notice", "Restricted: only some keys can see this image."),
    );
  }
  draw(image);
  return element;
}

/** Each value leads to the other images that have it. */
function metadataRows(page, metadata, prefix = "") {
  return Object.entries(metadata).flatMap(([name, value]) => {
    const key = prefix + name;
    if (value?.constructor === Object) return metadataRows(page, value, `${key}.`);
    const shown = (one) => {
      if (typeof one === "object") return JSON.stringify(one);
      return String(one).length > 80 || one === "" ? one : h("a", { href: page.link("images", { filter: { metadata: { [key]: one } } }) }, String(one));
    };
    return [[key, [value].flat().map((one, at) => [at > 0 && ", ", shown(one)])]];
  });
}

function fileRows(page, { objects, width, height, byte_size, media_type, version, created_at, source }) {
  const objectLink = (name, at) => [at > 0 && ", ", h("a", { href: page.link("images", { filter: { objects: [name] } }) }, name)];
  return [
    objects.length && ["Shows", objects.map(objectLink)],
    width && ["Pixels", `${number(width)} × ${number(height)}`],
    byte_size && ["File", `${media_type.split(/[/-]/).at(-1).toUpperCase()}, ${bytes(byte_size)}`],
    version > 1 && ["Version", version],
    ["Added", moment(created_at)],
    source && ["Source", h("span.muted", readable(source))],
  ];
}

const readable = (source) =>
  source.startsWith("file:") ? decoded(source).replace("file://", "") : source.replace(/^upload:browser\/[^/]*\//, "");

/** Only what was changed is sent, so an untouched number stays a number. Lists and groups are edited as JSON. */
function editMetadata(metadata, change) {
  const written = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  const inputs = Object.entries(metadata).map(([key, value]) => {
    const input = h(written(value).includes("\n") ? "textarea" : "input", { value: written(value), dir: "auto" });
    return { key, input, shown: input.value, isText: typeof value === "string" };
  });
  const parsed = ({ key, input: { value }, isText, shown }) => {
    if (value === "" || isText) return value || null;
    try {
      return JSON.parse(value);
    } catch {
      if (/^[[{]/.test(shown)) throw new Problem(`the field "${key}" holds a list or a group, and must stay valid JSON`);
      return value;
    }
  };
  const submit = ({ key, value }) => {
    if (Boolean(key.trim()) !== Boolean(value)) throw new Problem("a new field needs both a name and a value");
    const changed = inputs.filter(({ input, shown }) => input.value !== shown).map((one) => [one.key, parsed(one)]);
    return change({ metadata: Object.fromEntries([...changed, ...(value ? [[key.trim(), value]] : [])]) });
  };
  const body = [
    inputs.map(({ key, input }) => field(key, input)),
    inputs.length > 0 && h("p.hint", "Empty a field to remove it."),
    h("div.columns", field("New field", h("input", { name: "key", dir: "auto" })), field("Its value", h("input", { name: "value", dir: "auto" }))),
  ];
  return dialog({ title: "Metadata", body, submit });
}
