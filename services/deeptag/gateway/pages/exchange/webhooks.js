import { Problem } from "../shared/api.js";
import { button, checkbox, field } from "../shared/controls.js";
import { copyable } from "../shared/copying.js";
import { dialog } from "../shared/dialogs.js";
import { fill, h } from "../shared/dom.js";
import { moment, number, sentence } from "../shared/format.js";
import { longTable } from "../shared/long-table.js";
import { currentCaller } from "../shared/session.js";
import { empty } from "../shared/states.js";
import { standingCard, text } from "./parts.js";

const EVENTS = { "job.finished": "Finished jobs", "duplicates.found": "New duplicates" };
const MESSAGES = { "job.finished": "Finished job", "duplicates.found": "New duplicates", ping: "Ping" };
const STATUSES = { pending: ["span.warn", "Waiting"], delivered: ["span.good", "Delivered"], failed: ["span.bad", "Failed"], withdrawn: ["span.muted", "Withdrawn"] };
const SOON_MS = 15_000;

export async function webhooks(page) {
  const all = await page.api.all("webhooks");
  const add = button("Add a webhook", () => addWebhook(page), { kind: all.length ? "" : "primary", symbol: "add" });
  if (!all.length) return empty("No webhooks yet", "Give the address at which another system listens.", add);
  return h("div.stack", await Promise.all(all.map((hook) => webhookCard(page, hook))), h("div.row", add));
}

async function addWebhook(page) {
  const body = [
    field("Address", text("url", { type: "url", required: true, placeholder: "https://museum.example/hooks/deeptag" })),
    h("fieldset", h("legend", "Tell it of"), h("div.choices", Object.entries(EVENTS).map(([name, label]) => checkbox(label, { name, checked: true })))),
    currentCaller().sees_restricted && checkbox("Include duplicates among restricted images", { name: "restricted" }),
  ];
  function submit(values) {
    const events = Object.keys(EVENTS).filter((event) => event in values);
    if (!events.length) throw new Problem("choose at least one kind of message");
    return page.api.post("webhooks", { url: values.url, events, include_restricted: Boolean(values.restricted) });
  }
  const issued = await dialog({ title: "Add a webhook", body, submit, action: "Add" });
  if (!issued) return;
  const advice = h("p", "It is shown only this once. The receiver checks each message’s signature with it, as Standard Webhooks describes.");
  await dialog({ title: "Copy the secret now", body: [advice, copyable("Secret", issued.secret)], wide: true });
  page.reload();
}

async function webhookCard(page, hook) {
  const [path, log] = [`webhooks/${hook.id}`, h("div")];
  let next;
  async function refresh() {
    const { items } = await page.api.get(`${path}/deliveries`);
    fill(log, items.length ? longTable(`Messages to ${hook.url}`, ["Message", "Time", "Outcome", "Attempts"], items.map(deliveryRow), 5) : h("p.hint", "No message yet. Send a ping to try the receiver."));
    clearTimeout(next);
    const due = ({ status, next_attempt_at }) => status === "pending" && new Date(next_attempt_at) - Date.now() < SOON_MS;
    if (!hook.paused && items.some(due)) next = setTimeout(() => page.signal.aborted || refresh(), 1000);
  }
  await refresh();
  const details = {
    title: hook.url,
    summary: [hook.events.map((event) => EVENTS[event]).join(", "), hook.include_restricted && ", with restricted images"],
    actions: button("Send a ping", () => page.api.post(`${path}/pings`).then(refresh)),
    ending: ["Delete", "Delete this webhook?", "Messages that are still waiting are dropped, and its secret cannot be used again."],
  };
  return standingCard(page, path, hook, details, log);
}

function deliveryRow({ event, happened_at, status, error, attempts, next_attempt_at }) {
  const retry = status === "pending" && next_attempt_at && ` Next try: ${moment(next_attempt_at)}.`;
  const outcome = [h(...STATUSES[status]), error && status !== "delivered" && h("p.hint", sentence(error), retry)];
  return [MESSAGES[event] ?? event, moment(happened_at), outcome, number(attempts)];
}
