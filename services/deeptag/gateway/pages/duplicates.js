// Pairs that a sweep found, one at a time, to be decided from the keyboard.

import { comparison, evidenceInWords } from "./pair.js";
import { collectionApi, thumbnailUrl } from "./shared/api.js";
import { button, heading, iconButton, segmented, select } from "./shared/controls.js";
import { fill, h, named } from "./shared/dom.js";
import { bytes, counted, moment, number } from "./shared/format.js";
import { icon } from "./shared/icons.js";
import { runningJobs } from "./shared/jobs.js";
import { link } from "./shared/links.js";
import { publishButton, theseImages } from "./shared/publishing.js";
import { empty } from "./shared/states.js";
import { toast } from "./shared/toasts.js";

export const stylesheet = "duplicates.css";

const RELATIONS = { identical: "Identical files", copy: "Copies of one photograph", another_shot: "Two shots of one subject" };
const VERDICTS = { undecided: "To decide", same: "The same", not_duplicate: "Not duplicates" };
const VIEWS = [["side", "Side by side"], ["slider", "Slider"], ["blink", "Blink"]];
const IN_STRIP = 11;

const verdictOf = (pair) => pair.decision?.verdict ?? "undecided";
const nameOf = (pair) => `${pair.a.id}-${pair.b.id}`;

export default async function duplicatesPage(page) {
  const { other, relation, decision = "undecided", pair: addressed } = Object.fromEntries(page.query);
  const [all, groups, collections, { items: jobs }] = await Promise.all([
    page.api.all("duplicates", { other, decision: "any" }),
    page.api.all("duplicates/groups", { other }),
    page.root.all("collections"),
    page.api.get("jobs", { limit: 200 }),
  ]);
  const sweeps = jobs.filter(({ kind }) => kind === "duplicate-sweep");
  const sweeping = sweeps.some(({ finished_at }) => !finished_at);
  const ofRelation = all.filter((pair) => !relation || pair.relation === relation);
  // A link leads to its pair even after someone has decided it.
  const pairs = ofRelation.filter((pair) => verdictOf(pair) === decision || nameOf(pair) === addressed);
  const sweep = () => page.api.post("duplicates/sweeps", { other }).then(page.reload);
  const sweepButton = (kind) => page.can("curate") && !sweeping && button("Look for duplicates", sweep, { kind, symbol: "search" });
  const verdicts = h("div");
  const narrow = (changes) => page.go({ ...changes, pair: null });
  const tally = () => {
    const option = ([verdict, label]) => [verdict, [label, " ", h("span.count", number(ofRelation.filter((pair) => verdictOf(pair) === verdict).length))]];
    fill(verdicts, segmented("Decision", Object.entries(VERDICTS).map(option), decision, (chosen) => narrow({ decision: chosen })));
  };
  tally();
  const choose = (name, label, options) => select(options, { "aria-label": label, value: page.query.get(name) ?? "", onchange: ({ target }) => narrow({ [name]: target.value }) });
  const others = collections.filter(({ name }) => name !== page.collection).map(({ name }) => [name, `Against ${name}`]);
  const actions = [
    all.length > 0 && [verdicts, choose("relation", "Kind of pair", [["", "All kinds"], ...Object.entries(RELATIONS)])],
    others.length > 0 && choose("other", "Compare with", [["", "Within this collection"], ...others]),
    all.length > 0 && [sweepButton(), h("a.button.quiet", { href: page.api.url("duplicates/export.csv", { other }), download: true }, icon("download"), "CSV")],
  ];
  const wasSwept = !other && sweeps.some(({ status }) => status === "succeeded");
  return h(
    "div.duplicates",
    heading("Duplicates", { actions }),
    runningJobs(page, { kinds: ["duplicate-sweep"], onEnd: page.reload }),
    pairs.length ? review(page, pairs, groups, tally) : nothing({ found: all.length, sweeping, wasSwept, action: sweepButton("primary") }),
  );
}

function nothing({ found, sweeping, wasSwept, action }) {
  if (sweeping) return empty("Comparing the images", "The pairs appear here when that is done. You can leave this page meanwhile.");
  if (found) return empty("No pair is left here", "Choose another decision or kind above to see the others.");
  const next = action ? "Look again after adding images." : "A curator can look again.";
  if (wasSwept) return empty("No duplicates were found", next, action);
  const what = "DeepTag finds identical files, edited copies and other shots of one subject. Nothing is deleted.";
  return empty("No pairs yet", action ? what : `${what} A curator can start it.`, action);
}

function review(page, pairs, groups, tally) {
  const mayDecide = page.can("curate");
  const other = page.query.get("other");
  const groupOf = new Map(groups.flatMap((group) => group.members.map(({ id }) => [id, group])));
  let at = Math.max(0, pairs.findIndex((pair) => nameOf(pair) === page.query.get("pair")));
  let view = page.query.get("view") ?? "side";
  const [finding, views, pictures, sides, status, strip] = [h("div", { "aria-live": "polite" }), h("div"), h("div.pictures"), h("div.sides"), h("div.row.small"), h("div.strip")];

  function show(position) {
    at = Math.max(0, Math.min(position, pairs.length - 1));
    const pair = pairs[at];
    const first = Math.max(0, Math.min(at - (IN_STRIP >> 1), pairs.length - IN_STRIP));
    page.setQuery({ pair: nameOf(pair) });
    fill(finding, h("h2", RELATIONS[pair.relation]), h("p.muted.small", `Pair ${number(at + 1)} of ${number(pairs.length)} · ${evidenceInWords(pair)}`));
    fill(pictures, comparison(pair, view));
    fill(sides, side(pair.a), side(pair.b));
    fill(status, pair.decision && decided(pair.decision));
    fill(strip, pairs.slice(first, first + IN_STRIP).map((one, offset) => frame(one, first + offset)));
  }

  function setView(chosen) {
    view = chosen;
    page.setQuery({ view });
    show(at);
  }

  const drawViews = () => fill(views, segmented("View", VIEWS, view, setView));
  const nextView = () => {
    setView(VIEWS[(VIEWS.findIndex(([name]) => name === view) + 1) % VIEWS.length][0]);
    drawViews();
  };

  async function record(pair, verdict) {
    const signature = await page.api.post("duplicates/decisions", { a: pair.a.id, b: pair.b.id, other, verdict });
    pair.decision = verdict && { ...signature, verdict };
    tally();
  }

  let deciding = false;
  const decide = (verdict) => async (event) => {
    // A key that is held down must not decide pairs that nobody has seen.
    if (deciding || event.repeat) return;
    const [position, pair] = [at, pairs[at]];
    const before = pair.decision?.verdict ?? null;
    deciding = true;
    await record(pair, verdict).finally(() => (deciding = false));
    const isLast = verdict && pairs.every(({ decision }) => decision) && position === pairs.length - 1;
    toast([verdict ? `${VERDICTS[verdict]}.` : "The decision is withdrawn.", isLast && ` All ${counted(pairs.length, "pair")} here are decided.`], { undo: () => record(pair, before).then(() => show(position)) });
    show(verdict && at === position ? at + 1 : at);
  };

  const decided = ({ verdict, by, at: when }) => [
    h("span", h("strong", VERDICTS[verdict]), h("span.muted", " · ", named(by), `, ${moment(when)}`)),
    mayDecide && button("Withdraw", decide(null), { kind: "quiet" }),
  ];

  function side(image) {
    const group = groupOf.get(image.id);
    const prefer = async () => {
      await collectionApi(image.collection).put(`duplicates/preferred/${image.id}`, {});
      group.preferred = image.id;
      show(at);
    };
    const size = `${number(image.width)} × ${number(image.height)}, ${bytes(image.byte_size)}`;
    return h(
      "div.row.small",
      h("a", { href: link(image.collection, `images/${image.id}`), dir: "auto" }, image.filename),
      h("span.muted", other && [named(image.collection), ", "], size),
      group?.preferred === image.id ? h("span.badge", icon("check"), "Preferred copy") : [
        group?.suggested_master === image.id && h("span.badge", "Suggested master"),
        group && mayDecide && button("Prefer", prefer, { kind: "quiet", "aria-label": `Prefer ${image.filename}` }),
      ],
    );
  }

  const frame = (pair, position) =>
    h(
      "button",
      { class: verdictOf(pair), tabindex: -1, onclick: () => show(position), "aria-label": `Pair ${position + 1}: ${VERDICTS[verdictOf(pair)]}`, "aria-current": position === at || null },
      [pair.a, pair.b].map((image) => h("img", { src: thumbnailUrl(image.collection, image, 128), alt: "" })),
      pair.decision && icon(pair.decision.verdict === "same" ? "check" : "close"),
    );

  function toPublish() {
    const { a, b } = pairs[at];
    const members = groupOf.get(a.id) === groupOf.get(b.id) ? (groupOf.get(a.id)?.members ?? []) : [];
    const group = members.length > 2 ? [theseImages(members, `Their group: ${counted(members.length, "image")}`)] : [];
    return { title: `Versions of ${a.filename}`, choices: [...group, theseImages([a, b], "This pair")] };
  }

  const [previous, next] = [() => show(at - 1), () => show(at + 1)];
  page.keys({ ArrowLeft: ["Previous pair", previous], ArrowRight: ["Next pair", next], v: ["Change the view", nextView] });
  if (mayDecide) page.keys({ s: ["They are the same", decide("same")], n: ["They are not duplicates", decide("not_duplicate")], w: ["Withdraw the decision", decide(null)] });
  drawViews();
  show(at);
  const decisions = mayDecide && h("div.row", button("Not duplicates", decide("not_duplicate"), { key: "N" }), button("The same", decide("same"), { kind: "primary", key: "S" }));
  return h(
    "div.review",
    h("div.row.apart", finding, h("div.row.verdicts", status, !other && publishButton(page, toPublish), views, decisions)),
    pictures,
    sides,
    h("div.film", iconButton("previous", "Previous pair", previous), strip, iconButton("next", "Next pair", next)),
  );
}
