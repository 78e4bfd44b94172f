// An import while it runs, and what came of it.

import { Problem } from "../shared/api.js";
import { button, form } from "../shared/controls.js";
import { fill, h } from "../shared/dom.js";
import { counted, moment, sentence } from "../shared/format.js";
import { isUnfinished, showJob } from "../shared/jobs.js";
import { longTable } from "../shared/long-table.js";
import { figures, section } from "./parts.js";

/** Shows a job in `place`, and resolves with its record once it has ended in any way. */
export async function ended(page, place, job, label) {
  if (!isUnfinished(job)) return job;
  await showJob(place, job, { label, signal: page.signal }).catch((error) => {
    if (!(error instanceof Problem)) throw error;
  });
  return page.root.get(`jobs/${job.id}`);
}

/** Newest first. */
export const jobsOf = async (page, kinds) => (await page.api.get("jobs", { limit: 100 })).items.filter(({ kind }) => kinds.includes(kind));

/** A form whose `start` gives a job, and under it the imports of these kinds that run, or else the latest. */
export async function importForm(page, { kinds, start }, ...fields) {
  const outcomes = h("div.stack.loose", { "aria-live": "polite" });
  async function watch(job) {
    const place = h("div.stack");
    for (const old of outcomes.querySelectorAll(":scope > :has(> section)")) old.remove();
    outcomes.prepend(place);
    const again = (done) => page.root.post(`jobs/${done.id}/resume`).then(watch);
    const done = await ended(page, place, job, "Importing");
    fill(place, outcome(page, done, () => again(done)));
  }
  const jobs = await jobsOf(page, kinds);
  for (const job of jobs.some(isUnfinished) ? jobs.filter(isUnfinished) : jobs.slice(0, 1)) watch(job);
  const submit = async (values) => {
    const reveal = () => outcomes.firstChild.scrollIntoView({ block: "nearest" });
    watch(await start(values)).then(reveal);
    reveal();
  };
  return [h("div.card", form({ submit }, ...fields)), outcomes];
}

function outcome(page, { status, error, result, created_at }, resume) {
  const stopped = status !== "succeeded";
  return section(
    `Import of ${moment(created_at)}`,
    stopped && h("p.notice.trouble", { dir: "auto" }, error ? sentence(error.detail) : "It was cancelled. What was added is kept."),
    result && (!stopped || result.added + result.failed.length > 0) && counts(page, result),
    h("div.row", result?.added > 0 && h("a.button", { href: page.link("images") }, "See the collection"), stopped && button(error ? "Try again" : "Go on", resume)),
    result && leftOut(result),
  );
}

const counts = (page, { added, unchanged, moved, failed, flagged }) => [
  figures([[added, "added"], [unchanged, "already there"], moved > 0 && [moved, "of those moved"], [failed.length, "failed", true]]),
  flagged > 0 && h("p", h("a", { href: page.link("duplicates") }, `${counted(flagged, "image")} may duplicate what was there.`)),
];

export function leftOut({ failed, skipped, missing, warnings }) {
  const files = (label, all) => longTable(label, ["File", "Reason"], all.map(({ path, filename, reason }) => [path ?? filename, sentence(reason ?? "its image stays")]));
  const folded = (all, what) => all.length > 0 && h("details", h("summary", `${counted(all.length, "file")} ${what}`), files(`Files ${what}`, all));
  return [
    failed.length > 0 && [files("Failed files", failed), h("p.hint", "Once these are mended, the next import takes them. What is stored is not read twice.")],
    folded(skipped, "passed over"),
    folded(missing, "no longer there"),
    folded(warnings, "with keywords that could not be read"),
  ];
}
