// The tags in use, and the thesauri that give them their terms.

import { heading } from "./shared/controls.js";
import { h } from "./shared/dom.js";
import { tagsPanel } from "./vocabulary/tags.js";
import { thesaurusPanel } from "./vocabulary/thesauri.js";

export const stylesheet = "vocabulary/vocabulary.css";

export default async function vocabularyPage(page) {
  page.title("Tags");
  const panels = await Promise.all([tagsPanel(page), thesaurusPanel(page)]);
  return h("div.vocabulary", heading("Tags"), h("div.panels", panels));
}
