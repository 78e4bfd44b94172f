// Decisions show at once and are sent behind, in order. One that cannot be sent waits here, and says so.

import { api } from "../shared/api.js";
import { button } from "../shared/controls.js";
import { fill, h } from "../shared/dom.js";
import { counted } from "../shared/format.js";
import { icon } from "../shared/icons.js";
import { currentCaller } from "../shared/session.js";

const LONGEST_PAUSE_MS = 5000;
const [waiting, refused] = [h("p", { hidden: true }), h("p", { hidden: true })];
const notices = h("div.outbox", { role: "alert" }, waiting, refused);
let last = Promise.resolve();
let [unsent, lost] = [0, 0];

addEventListener("beforeunload", (event) => unsent && event.preventDefault());

/** Resolves when everything that was sent before has been answered. Reads wait for it, or they would show the past. */
export const allSent = () => last;

/** Posts a body, or a promise of one, to a route under /v1. Resolves with the answer, or with null if the server refused. */
export function send(path, body) {
  unsent++;
  if (!waiting.hidden) tellWaiting();
  last = last.then(async () => persist(path, await body)).finally(() => {
    unsent--;
    waiting.hidden = true;
  });
  return last;
}

async function persist(path, body) {
  for (let pause = 500; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    try {
      if (currentCaller()) return await api.post(path, body);
    } catch (error) {
      if (![0, 401, 408, 429, 502, 503, 504].includes(error.status)) return tellRefused(error);
    }
    tellWaiting();
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

function tell(notice, ...content) {
  if (!notices.isConnected) document.body.append(notices);
  fill(notice, icon("warning"), content).hidden = false;
}

function tellWaiting() {
  const advice = currentCaller() ? "Keep this tab open: DeepTag tries until the server answers." : "Sign in again in this tab.";
  tell(waiting, h("span", h("strong", `${counted(unsent, "decision")} not saved yet. `), advice));
}

function tellRefused(error) {
  const dismiss = () => ([lost, refused.hidden] = [0, true]);
  tell(refused, h("span", h("strong", `${counted(++lost, "decision")} could not be saved. `), error.message), button("Dismiss", dismiss));
  return null;
}
