// Loading thesauri, and finding their concepts.

import { multipart } from "../shared/api.js";
import { button, field, iconButton, select } from "../shared/controls.js";
import { confirm, dialog } from "../shared/dialogs.js";
import { fill, h, named } from "../shared/dom.js";
import { encodingField } from "../shared/encodings.js";
import { acceptDrops, chooser, dropZone } from "../shared/files.js";
import { counted, moment, sentence } from "../shared/format.js";
import { runningJobs, showJob } from "../shared/jobs.js";
import { empty, load } from "../shared/states.js";
import { branch, level, searchField } from "./tree.js";

const WHAT_FOR = "With one, a filter by a term includes its narrower terms, in any of its languages.";
const OTHER_LABELS = 6;
const languageNames = new Intl.DisplayNames(["en"], { type: "language" });

function languageName(code) {
  try {
    return languageNames.of(code);
  } catch {
    return code;
  }
}

export async function thesaurusPanel(page) {
  const [place, notes] = [h("div.stack"), h("div.stack", { "aria-live": "polite" })];
  const take = async ([found]) => {
    const result = found?.file && (await askAndLoad(page, found.file));
    if (!result) return;
    fill(notes, result.warnings?.map((warning) => h("p.notice", { dir: "auto" }, sentence(warning))));
    await refresh();
  };
  async function refresh() {
    const all = await page.api.all("vocabularies");
    if (!all.length) return fill(place, page.can("curate") ? dropZone("Drop a thesaurus here", `SKOS, CSV or XLSX. ${WHAT_FOR}`, chooser("Choose a file", take)) : empty("No thesaurus", `${WHAT_FOR} A curator can load one.`));
    const another = page.can("curate") && h("div.row", chooser("Load another", take, { kind: "quiet", symbol: "upload" }));
    return fill(place, await concepts(page, all), h("h3", "Loaded"), h("ul.loaded", all.map((one) => loaded(page, one, refresh))), another);
  }
  if (page.can("curate")) acceptDrops(page, take);
  await refresh();
  return h("section.stack", h("h2", "Thesaurus"), runningJobs(page, { kinds: ["load-vocabulary"], onEnd: refresh }), notes, place);
}

function askAndLoad(page, file) {
  const progress = h("div.stack");
  const body = [
    field("Name", h("input", { name: "vocabulary", dir: "auto", required: true, value: file.name.replace(/\.[^.]*$/, "") }), "It replaces a thesaurus of the same name."),
    /\.(csv|tsv|txt)$/i.test(file.name) && encodingField(),
    progress,
  ];
  const submit = async (values) => showJob(progress, await page.api.post("vocabularies", multipart({ ...values, file })), { label: "Loading", signal: page.signal });
  return dialog({ title: `Load ${file.name}`, body, submit, action: "Load" });
}

function loaded(page, { name, concepts, languages, loaded_at }, onChange) {
  const remove = async () =>
    (await confirm(`Delete ${name}?`, "The images keep their tags. Filters no longer include its narrower terms.", "Delete")) &&
    page.api.delete(`vocabularies/${encodeURIComponent(name)}`).then(onChange);
  const about = [counted(concepts, "concept"), languages.length > 4 ? counted(languages.length, "language") : languages.map(languageName).join(", "), moment(loaded_at)];
  return h("li.row.apart", h("div", h("strong", named(name)), h("p.muted.small", about.filter(Boolean).join(" · "))), page.can("curate") && iconButton("trash", `Delete ${name}`, remove));
}

async function concepts(page, vocabularies) {
  const found = h("div");
  const list = (query) =>
    level(
      (cursor) => page.api.get("concepts", { ...query, language: page.query.get("language"), cursor }),
      (concept) => branch(concept.label, conceptRow(page, concept, query.q), { children: concept.narrower_count > 0 && (() => list({ broader: concept.uri ?? concept.label })) }),
    );
  const look = async () => {
    const tree = await list({ q: page.query.get("concept") });
    return tree.firstChild ? tree : h("p.notice", "No concept has that in a label. Try a shorter part of it, or its URI.");
  };
  const change = (changes) => {
    page.setQuery(changes);
    return load(found, look);
  };
  const codes = [...new Set(vocabularies.flatMap(({ languages }) => languages))];
  const language = codes.length > 1 && select(codes.map((code) => [code, languageName(code)]), { "aria-label": "Language", onchange: ({ target }) => change({ language: target.value }) });
  const shown = page.query.get("language") ?? "en";
  if (language && codes.includes(shown)) language.value = shown;
  await change({});
  return [h("div.row.finding", searchField("Find a concept, in any language", page.query.get("concept"), (concept) => change({ concept })), language), found];
}

function conceptRow(page, { label, labels, broader, tag, uri }, searched) {
  const others = [...new Set(labels.map(({ text }) => text))].filter((text) => text !== label).slice(0, OTHER_LABELS);
  const listed = (texts) => texts.map((text, at) => [at > 0 && " · ", named(text)]);
  return h(
    "div.name",
    h("a", { href: page.link("images", { filter: { tags: [tag] } }), title: uri, dir: "auto" }, label),
    searched && broader.length > 0 && h("span.muted.small", " in ", listed(broader.map(({ label }) => label))),
    others.length > 0 && h("p.muted.small", listed(others)),
  );
}
