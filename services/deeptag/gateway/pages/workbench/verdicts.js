// One pass's verdicts on a run. They change here at once, with their tallies, and go to the server behind.

import { allSent, send } from "./outbox.js";

const PAGE = 500;

export class Verdicts {
  // One object for each member, so that an undo reaches it under any order or filter.
  #members = new Map();
  #undoable = [];
  #sweeps = 0;

  /** Without a `pass` it shows the outcome of all passes together. */
  constructor(page, review, pass, onChange) {
    Object.assign(this, { page, review, pass, onChange });
    this.path = `runs/${review.run.id}/review`;
  }

  get canUndo() {
    return this.#undoable.length > 0;
  }

  async members(query) {
    const sweeps = this.#sweeps;
    await allSent();
    const { items, next_cursor } = await this.page.root.get(`${this.path}/members`, { ...this.pass, ...query, limit: PAGE });
    if (sweeps !== this.#sweeps) return this.members(query);
    for (const member of items) if (!this.#members.has(member.id)) this.#members.set(member.id, member);
    return { items: items.map(({ id }) => this.#members.get(id)), next_cursor };
  }

  give(members, outcome, reason = null) {
    const before = Map.groupBy(members, (member) => `${member.outcome} ${member.reason}`);
    const restores = [...before.values()].map((alike) => [alike, alike[0].outcome, alike[0].reason]);
    const undo = () => restores.forEach((restore) => this.#record(...restore));
    this.#undoable.push({ undo, cluster: members[0].cluster, members });
    this.#record(members, outcome, reason);
  }

  /** The server names the rest, since not all of a large cluster is loaded. */
  acceptRest(cluster) {
    const loaded = [...this.#members.values()].filter((member) => member.cluster === cluster.number && member.outcome === "unreviewed");
    const count = cluster.unreviewed;
    const swept = new Set(loaded.map(({ id }) => id));
    const answered = this.#send({ accept_rest_of: cluster.number }).then((answer) => answer?.accepted.forEach((id) => swept.add(id)));
    const shift = (members, outcome, accepted) => {
      for (const member of members) member.outcome = outcome;
      Object.assign(cluster, { accepted: cluster.accepted + accepted, unreviewed: cluster.unreviewed - accepted });
      this.#sweeps++;
      this.onChange();
    };
    const undo = () => {
      // It takes its place in the outbox now, ahead of any later verdict, although the ids may still be awaited.
      this.#send(answered.then(() => ({ clear: [...swept] })));
      shift([...this.#members.values()].filter(({ id }) => swept.has(id)), "unreviewed", -count);
    };
    this.#undoable.push({ undo, cluster: cluster.number, members: loaded });
    shift(loaded, "accepted", count);
  }

  /** Returns the step that was taken back: { cluster, members }. */
  undo() {
    const step = this.#undoable.pop();
    step?.undo();
    return step;
  }

  #record(members, outcome, reason) {
    for (const member of members) {
      const tally = this.review.clusters[member.cluster - 1];
      tally[member.outcome]--;
      tally[outcome]++;
      Object.assign(member, { outcome, reason });
    }
    const list = { accepted: "accept", rejected: "reject", unreviewed: "clear" }[outcome];
    this.#send({ [list]: members.map(({ id }) => id), ...(reason && { reason }) });
    this.onChange();
  }

  async #send(verdicts) {
    const signed = Promise.resolve(verdicts).then((given) => ({ ...this.pass, ...given }));
    const answer = await send(`${this.path}/verdicts`, signed);
    // After a refusal the page must show what the server has, not what was meant.
    if (!answer) this.page.reload();
    return answer;
  }
}
