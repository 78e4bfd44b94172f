// Following long work.

import { Problem, api, apiAt } from "./api.js";
import { button } from "./controls.js";
import { h } from "./dom.js";
import { number, sentence } from "./format.js";
import { can } from "./session.js";

const NAMES = {
  import: "Importing",
  "load-vectors": "Loading vectors",
  backfill: "Embedding",
  clustering: "Clustering",
  "duplicate-sweep": "Looking for duplicates",
  "tag-audit": "Checking the tags",
  map: "Drawing the map",
  study: "Running the study",
  verify: "Checking stored files",
};
const LONGEST_PAUSE_MS = 1000;

export const isUnfinished = (job) => ["queued", "running"].includes(job.status);

/** Resolves with the job's result. Throws a Problem if it failed or was cancelled. */
export async function follow(job, { signal, onProgress = () => {} } = {}) {
  for (let pause = 100; isUnfinished(job); pause = Math.min(1.3 * pause, LONGEST_PAUSE_MS)) {
    onProgress(job);
    await new Promise((resolve) => setTimeout(resolve, pause));
    // A job outlives a restart of its server, so one lost answer is no failure.
    job = await apiAt("v1", signal).get(`jobs/${job.id}`).catch((error) => {
      if (![0, 429, 502, 503, 504].includes(error.status)) throw error;
      return { ...job, error: { detail: "waiting for the server" } };
    });
  }
  if (job.status === "succeeded") return job.result;
  throw new Problem(job.error?.detail ?? "the job was cancelled", 409, job.error?.kind ?? "cancelled");
}

/** A labelled bar: { element, update(done, total, note) }. Without a total it only shows activity. */
export function progressBar(label, cancel) {
  const bar = h("progress", { "aria-label": label });
  const status = h("span.muted");
  const element = h("div.progress", h("strong", label), status, cancel && button("Cancel", cancel, { kind: "quiet" }), bar);
  function update(done, total, note) {
    if (total) Object.assign(bar, { max: total, value: done });
    status.textContent = note ?? (total ? `${number(done)} of ${number(total)}` : "");
  }
  return { element, update };
}

/** Shows a job in `place` until it ends, and then settles as `follow` does. */
export async function showJob(place, job, { label, signal } = {}) {
  const cancel = can("curate") && (() => api.post(`jobs/${job.id}/cancel`));
  const { element, update } = progressBar(label ?? NAMES[job.kind] ?? sentence(`working on the ${job.kind}`).slice(0, -1), cancel);
  const onProgress = (now) => update(now.done, now.total, now.error?.detail ?? (now.status === "queued" ? "Waiting for its turn" : null));
  place.append(element);
  try {
    return await follow(job, { signal, onProgress });
  } finally {
    element.remove();
  }
}

/** The collection's unfinished jobs, each with its bar. `onEnd` hears of each that ends, however it ends. */
export function runningJobs(page, { kinds, onEnd = () => {} } = {}) {
  const place = h("div.stack.jobs");
  const shown = new Set();
  const wanted = (job) => isUnfinished(job) && !shown.has(job.id) && (kinds?.includes(job.kind) ?? true);
  const look = () => page.api.get("jobs", { limit: 20 }).then(({ items }) => items.filter(wanted).forEach(show));
  function show(job) {
    shown.add(job.id);
    showJob(place, job, page).finally(() => {
      if (page.signal.aborted) return;
      onEnd(job);
      // One job often leads to the next.
      setTimeout(look, LONGEST_PAUSE_MS);
    });
  }
  look();
  return place;
}
