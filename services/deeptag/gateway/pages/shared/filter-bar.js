// The API's filter, as chips that can be added and removed. It lives in the address, as `filter`.

import { Problem } from "./api.js";
import { button, chip, field, select } from "./controls.js";
import { dialog } from "./dialogs.js";
import { fill, h, named, uniqueId } from "./dom.js";
import { counted, percent, tagPath } from "./format.js";
import { tagInput } from "./tag-input.js";

const BOUNDS = { gte: "≥", gt: ">", lte: "≤", lt: "<" };
const TAG_PREFIXES = { tags: "", any_tags: "Any of: ", without_tags: "Not: " };
const OTHER_PARTS = {
  filename: (name) => `File: ${name}`,
  name_contains: (text) => `Name has: ${text}`,
  external_id: (id) => `Identifier: ${id}`,
  objects: (objects) => `Object: ${objects.join(", ")}`,
  ids: (ids) => counted(ids.length, "chosen image"),
  predicted: ({ label, classifier, version, min_probability = 0.5 }) => `${classifier}${version ? ` v${version}` : ""} predicts ${label}, at least ${percent(min_probability)}`,
};

export const filterOf = (page) => page.json("filter") ?? {};

export function withTag(filter, tag, part = "tags") {
  const others = (filter[part] ?? []).filter((other) => JSON.stringify(other) !== JSON.stringify(tag));
  return { ...filter, [part]: [...others, tag] };
}

/** { element, filter, set(filter) }. Without `onChange`, a change shows the page anew; with `inAddress: false` it is a form's field. */
export function filterBar(page, { onChange, inAddress = true } = {}) {
  const chips = h("div.chips");
  const bar = { filter: inAddress ? filterOf(page) : {}, set };
  const input = tagInput({
    collection: page.collection,
    label: "Filter by tag or file name",
    onPick: async (tag) => set((await meansFileName(page, tag)) ? { ...bar.filter, name_contains: tag.path } : withTag(bar.filter, tag)),
    more: (text) => [{ label: h("span", "File name or identifier has “", named(text), "”"), pick: () => set({ ...bar.filter, name_contains: text }) }],
  });

  function set(filter) {
    bar.filter = filter;
    if (inAddress && !onChange) return page.go({ filter });
    if (inAddress) page.setQuery({ filter });
    draw();
    return onChange?.(filter);
  }

  function draw() {
    const parts = partsOf(bar.filter);
    const remove = ([label, rest]) => chip(label, { remove: () => set(rest) });
    fill(chips, parts.map(remove), parts.length > 1 && button("Clear", () => set({}), { kind: "quiet" }));
  }

  async function addCondition() {
    const filter = await conditionDialog(page, bar.filter);
    if (filter) set(filter);
  }

  draw();
  bar.element = h("div.filter-bar", input, button("More filters", addCondition, { symbol: "filter" }), chips);
  return bar;
}

/** What was typed is no image's tag, but is part of a file's name. */
async function meansFileName(page, tag) {
  const finds = async (filter) => (await page.api.get("images", { filter, limit: 1 })).items.length > 0;
  return !(await finds({ tags: [tag] })) && finds({ name_contains: tag.path });
}

/** Each condition in words, with the filter that is left without it. */
export function partsOf(filter) {
  const omit = (object, key) => Object.fromEntries(Object.entries(object).filter(([name]) => name !== key));
  const leaving = (part, rest) => (Object.keys(rest).length ? { ...filter, [part]: rest } : omit(filter, part));
  return Object.entries(filter).flatMap(([part, value]) => {
    if (value == null) return [];
    if (part in TAG_PREFIXES) return value.map((tag, at) => [TAG_PREFIXES[part] + tagPath(tag), leaving(part, value.toSpliced(at, 1))]);
    if (part === "metadata") return Object.entries(value).map(([key, wanted]) => [`${key} ${inWords(wanted)}`, leaving(part, omit(value, key))]);
    return [[OTHER_PARTS[part]?.(value) ?? `${part}: ${JSON.stringify(value)}`, omit(filter, part)]];
  });
}

function inWords(wanted) {
  if (wanted?.constructor !== Object) return `= ${[wanted].flat().join(" or ")}`;
  return Object.entries(wanted).filter(([, bound]) => bound != null).map(([name, bound]) => `${BOUNDS[name]} ${bound}`).join(" and ");
}

function conditionDialog(page, filter) {
  const text = (name, properties) => h("input", { name, dir: "auto", autocomplete: "off", ...properties });
  const tag = (name, label) => field(label, tagInput({ collection: page.collection, label, name, keep: true, placeholder: "" }));
  const keys = h("datalist", { id: uniqueId() });
  page.api.get("images", { limit: 200 }).then(({ items }) => fill(keys, [...new Set(items.flatMap(({ metadata }) => dottedKeys(metadata)))].map((key) => h("option", key))));
  const body = [
    h("div.columns", tag("without_tags", "Without the tag"), tag("any_tags", "With this or another such tag")),
    h(
      "div.columns",
      field("Metadata field", text("key", { list: keys.id })),
      field("Comparison", select([["is", "is"], ["gte", "is at least"], ["lte", "is at most"]], { name: "comparison" })),
      field("Value", text("value")),
    ),
    h("div.columns", field("File name or identifier has", text("name_contains")), field("Shows the object", text("object"))),
    predictionFields(page),
    keys,
  ];
  return dialog({ title: "More filters", body, action: "Apply", wide: true, submit: (values) => narrowed(filter, values) });
}

/** Shown once a classifier has classified the collection. */
function predictionFields(page) {
  const element = h("div.columns", { hidden: true });
  page.api.all("classifiers").then((classifiers) => {
    const applied = [...Map.groupBy(classifiers.filter((one) => one.applied), ({ name }) => name).values()];
    const options = applied.flatMap(([{ name, classes }]) => classes.map(({ label }) => [JSON.stringify({ classifier: name, label }), `${name}: ${label}`]));
    const least = h("input", { name: "least", type: "number", min: 1, max: 100, value: 50, required: true });
    fill(element, field("Predicted to be", select([["", "Anything"], ...options], { name: "predicted" })), field("With at least this probability (%)", least)).hidden = !options.length;
  });
  return element;
}

function narrowed(filter, { key, comparison, value, name_contains, object, predicted, least, ...tags }) {
  if (Boolean(key) !== Boolean(value)) throw new Problem("a metadata condition needs both a field and a value");
  for (const [part, path] of Object.entries(tags)) if (path.trim()) filter = withTag(filter, { path }, part);
  const earlier = filter.metadata?.[key];
  const wanted = comparison === "is" ? value : { ...(earlier?.constructor === Object && earlier), [comparison]: value };
  return {
    ...filter,
    ...(key && { metadata: { ...filter.metadata, [key]: wanted } }),
    ...(name_contains && { name_contains }),
    ...(object && { objects: [object] }),
    ...(predicted && { predicted: { ...JSON.parse(predicted), min_probability: least / 100 } }),
  };
}

const dottedKeys = (metadata, prefix = "") =>
  Object.entries(metadata).flatMap(([key, value]) => (value?.constructor === Object ? dottedKeys(value, `${prefix}${key}.`) : [prefix + key]));
