// What runs, clusters, passes and verdicts are called.

import { named } from "../shared/dom.js";
import { partsOf } from "../shared/filter-bar.js";
import { percent } from "../shared/format.js";

export const REASONS = { depiction: "A depiction", wrong_tag: "Wrong tag", poor_photo: "Poor photo", does_not_fit: "Does not fit" };
export const OUTCOMES = { unreviewed: "Not reviewed", accepted: "Accepted", rejected: "Rejected", disputed: "Disputed" };
export const UNKNOWN = "–";

export const runName = (run) => `${run.model}, K = ${run.k}`;

export const derivation = (run) => `From run ${run.parent_id}: ${run.derivation}`;

export const studyName = (study) => study.request.name ?? `Study ${study.id}`;

export const clusterName = (cluster) => cluster.name ?? `Cluster ${cluster.number}`;

export const numberedName = (cluster) => (cluster.name ? `${cluster.number}. ${cluster.name}` : clusterName(cluster));

export const passName = ({ reviewer, round }) => [named(reviewer), `, pass ${round}`];

export const selectionName = (filter) => partsOf(filter ?? {}).map(([label]) => label).join(", ") || "The whole collection";

export const rate = (share) => (share == null ? UNKNOWN : percent(share, 1));
