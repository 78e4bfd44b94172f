// Tags that a machine doubts or suggests, to be accepted or dismissed.

import { button, field, heading, segmented, select } from "./shared/controls.js";
import { dialog } from "./shared/dialogs.js";
import { fill, h, named } from "./shared/dom.js";
import { counted, number } from "./shared/format.js";
import { photoGrid } from "./shared/grid.js";
import { runningJobs, showJob } from "./shared/jobs.js";
import { go } from "./shared/links.js";
import { empty } from "./shared/states.js";
import { tagsInUse } from "./shared/tag-input.js";
import { toast } from "./shared/toasts.js";
import { evidencePanel } from "./workbench/evidence.js";
import { allSent, send } from "./workbench/outbox.js";

export const stylesheet = ["workbench/workbench.css", "workbench/queues.css"];

const AUDITED = [{ source: "neighbours", action: "remove" }, { source: "neighbours", action: "add" }];
const STATUSES = { open: "Waiting", accepted: "Accepted", dismissed: "Dismissed" };
const DONE = { accept: "Accepted", dismiss: "Dismissed", reopen: "Put back" };

const isSame = (a, b) => a.source === b.source && a.action === b.action;

function queueName({ source, action }) {
  if (source === "neighbours") return action === "add" ? "Missing tags" : "Doubtful tags";
  return [action === "add" ? "Suggested by " : "Doubted by ", named(source)];
}

export default async function queuesPage(page) {
  page.title("Tag queues");
  await allSent();
  const waiting = await page.api.all("suggestions/queues");
  const asked = Object.fromEntries(page.query);
  const addressed = asked.source && { source: asked.source, action: asked.action === "remove" ? "remove" : "add" };
  const queues = [...AUDITED, ...waiting, ...(addressed ? [addressed] : [])]
    .filter((one, at, all) => all.findIndex((other) => isSame(one, other)) === at)
    .map((one) => ({ ...one, open: waiting.find((other) => isSame(one, other))?.open ?? 0, count: h("span.count") }));
  const queue = queues.find((one) => (addressed ? isSame(one, addressed) : one.open)) ?? queues[0];
  const status = asked.status in STATUSES ? asked.status : "open";
  const tab = (one) =>
    h("a", { href: page.withQuery({ source: one.source, action: one.action }), "aria-current": one === queue ? "page" : null }, queueName(one), " ", fill(one.count, number(one.open)));
  const jobs = h("div.stack.jobs");
  const auditButton = (kind) => page.can("curate") && button("Check the tags", () => audit(page, jobs), { kind, symbol: "search" });
  const about = "Tags that similar images speak against, and tags that an image seems to lack. Nothing changes until you accept it.";
  const advice = page.can("curate") ? "Check the tags to compare each image's tags with those of the images most like it." : "A curator can have the tags checked.";
  const nothing = status === "open" ? empty("Nothing waits in this queue", advice) : empty(`Nothing has been ${status} here`, "Choose “Waiting” to see what is left.");
  page.setQuery({ source: queue.source, action: queue.action });
  return h(
    "div.workbench.queues",
    heading("Tag queues", { about, actions: auditButton(waiting.length ? "" : "primary") }),
    runningJobs(page, { kinds: ["tag-audit"], onEnd: page.reload }),
    jobs,
    h("div.row.apart.choices", h("nav.tabs", { "aria-label": "Queues" }, queues.map(tab)), segmented("Status", Object.entries(STATUSES), status, (chosen) => page.go({ status: chosen }))),
    await suggestions(page, queue, status, nothing),
  );
}

async function audit(page, place) {
  const facets = [...new Set((await tagsInUse(page.collection)).map(({ facet }) => facet).filter(Boolean))];
  const start = ({ facet }) => page.api.post("tag-audits", { facet: facet || null });
  const ask = () => dialog({ title: "Check the tags", body: field("Facet", select([["", "Every facet"], ...facets], { name: "facet" })), submit: start, action: "Check" });
  const job = await (facets.length > 1 ? ask() : start({}));
  if (!job) return;
  const { doubtful, missing } = await showJob(place, job, page);
  toast(`Found ${counted(doubtful, "doubtful tag")} and ${counted(missing, "missing tag")}.`);
  go(page.link("queues"));
}

const captionOf = ({ suggestion: { action, tag, instead } }) =>
  action === "add" ? ["+ ", named(tag.name)] : [h("s", named(tag.name)), instead && [" → ", h("strong", named(instead.name))]];

async function suggestions(page, queue, status, nothing) {
  const decisions = `collections/${encodeURIComponent(page.collection)}/suggestions/decisions`;
  async function fetchPage(cursor) {
    await allSent();
    const { items, next_cursor } = await page.api.get("suggestions", { source: queue.source, action: queue.action, status, cursor, limit: 200 });
    return { items: items.map(({ image, ...suggestion }) => ({ ...image, suggestion })), next_cursor };
  }
  const choices = { open: [["accept", "Accept", "A"], ["dismiss", "Dismiss", "D"]], dismissed: [["reopen", "Put back", "B"]], accepted: [] };
  const offered = page.can("curate") ? choices[status] : [];
  const selected = h("strong.small", { "aria-live": "polite" });
  const buttons = offered.map(([decision, label, key], at) => button(label, (event) => decide(decision, event), { kind: at ? "" : "primary", key }));
  const panel = evidencePanel(page, offered.length > 0 && h("div.row", buttons, selected));
  const first = await fetchPage();
  const grid = photoGrid(page, {
    label: "Suggestions",
    pages: async (cursor) => (cursor ? fetchPage(cursor) : first),
    size: 160,
    autofocus: true,
    selectable: offered.length > 0,
    caption: captionOf,
    empty: nothing,
    onOpen: () => {},
    onMove: panel.show,
    onLoad: () => panel.show(grid.current),
    onSelect: ({ size }) => fill(selected, size > 0 && `${number(size)} selected`),
  });
  grid.list.classList.add("with-cursor");
  page.keys({ Enter: ["Show the evidence"], ...Object.fromEntries(offered.map(([decision, label, key]) => [key.toLowerCase(), [label, (event) => decide(decision, event)]])) });

  function settle(position, opened) {
    fill(queue.count, number((queue.open += opened)));
    grid.moveTo(position);
    panel.show(grid.current);
    grid.focus();
  }

  async function decide(decision, event) {
    const items = grid.targets;
    // A key that is held down must not decide on images that nobody has seen.
    if (event.repeat || !items.length) return;
    const [ids, taken] = [items.map(({ suggestion }) => suggestion.id), new Set(items)];
    const position = grid.items.findIndex((item) => taken.has(item));
    const opened = decision === "reopen" ? ids.length : -ids.length;
    const answer = send(decisions, { [decision]: ids });
    async function undo() {
      const { change } = (await answer) ?? {};
      if (change) await page.api.post(`tag-edits/${change}/undo`);
      if (!(await send(decisions, { [decision === "reopen" ? "dismiss" : "reopen"]: ids }))) return page.reload();
      grid.items = grid.items.toSpliced(position, 0, ...items);
      grid.refresh();
      return settle(position, -opened);
    }
    grid.remove(items);
    settle(position, opened);
    toast(`${DONE[decision]} ${counted(ids.length, "suggestion")}.`, { undo });
    if (!(await answer)) page.reload();
    // The grid fetches further pages only while it holds something.
    else if (!grid.items.length && first.next_cursor) grid.show({ pages: fetchPage });
  }

  return h("div.deciding", grid.element, panel.element);
}
