// Images on which passes disagree, each with the last word to be given.

import { button, select } from "../shared/controls.js";
import { fill, h } from "../shared/dom.js";
import { counted } from "../shared/format.js";
import { toast } from "../shared/toasts.js";
import { currentPass } from "./pass.js";
import { picture, section } from "./parts.js";
import { REASONS, numberedName, passName } from "./words.js";

const SHOWN = 24;

/** { element, show() }. `onSettled` hears of each settlement and of its undoing. */
export function disagreements(page, { run, clusters }, onSettled) {
  const cards = h("div.disputes", { tabindex: -1 });
  const element = h("div");
  const record = (verdict) => page.root.post(`runs/${run.id}/review/verdicts`, { reviewer: currentPass(run.id).reviewer, settle: true, ...verdict });

  async function settle(member, verdict, at) {
    await record(verdict);
    toast(verdict.accept ? "Settled as accepted." : "Settled as rejected.", { undo: () => record({ clear: [member.id] }).then(onSettled) });
    await onSettled();
    ((cards.children[at] ?? cards.lastChild)?.querySelector("button") ?? cards).focus({ preventScroll: true });
  }

  function card(member, at) {
    const said = (one) => h("li", h("span.muted", passName(one), ": "), one.accepted ? h("span.good", "Accepted") : h("span.bad", REASONS[one.reason]));
    const reason = select(Object.entries(REASONS), { "aria-label": "Reason", value: member.judgements.find(({ accepted }) => !accepted)?.reason });
    const choices = [
      button("Accept", () => settle(member, { accept: [member.id] }, at)),
      button("Reject", () => settle(member, { reject: [member.id], reason: reason.value }, at)),
      reason,
    ];
    return h(
      "div.stack",
      { role: "group", "aria-label": member.filename },
      h("a.mount", { href: page.link(`images/${member.id}`) }, picture(page, member, 512, member.filename)),
      h("div.small", h("strong", { dir: "auto" }, numberedName(clusters[member.cluster - 1])), h("ul", member.judgements.map(said))),
      page.can("curate") && h("div.row", choices),
    );
  }

  async function show({ disputed, agreements }) {
    const { items } = await page.root.get(`runs/${run.id}/review/disagreements`, { limit: SHOWN });
    const more = disputed > items.length ? ` These are the first ${items.length}.` : "";
    const about = disputed ? `${counted(disputed, "image")} to settle. Until then they count as neither accepted nor rejected.${more}` : "None is left to settle.";
    fill(cards, items.map(card));
    fill(element, section("Disagreements", about, cards)).hidden = !agreements.length && !disputed;
  }

  return { element, show };
}
