"""Reviews as tables."""

from collections.abc import Iterator
from typing import get_args

from deeptag.core.clustering import Run
from deeptag.core.review_reports import Comparison
from deeptag.core.reviews import Reason
from deeptag.core.spreadsheets import Cell, Table
from deeptag.storage import cluster_notes, outcomes
from deeptag.storage.catalogue import View

_OF_IMAGE = ("run", "cluster", "cluster_name", "id", "version", "filename", "external_id", "outcome")
_OF_VERDICT = ("reviewer", "round", "verdict", "reason", "key_holder", "at")
_COUNTS = ("size", "reviewed", "accepted", "rejected", "disputed", "unreviewed", "rejection_rate")


def of_verdicts(view: View, run: Run) -> Table:
    """A row for each verdict, and one for each member that has none. Round 0 is a settlement."""
    names = {cluster: notes.name for cluster, notes in cluster_notes.of_run(view, run.id).items()}
    rows: list[list[Cell]] = []
    for row in outcomes.every_judgement(view, run.id):
        image_id, filename, external_id, cluster, _, version, _, outcome, *judged = row
        rows.append([run.id, cluster, names.get(cluster), image_id, version, filename, external_id, outcome])
        reviewer, number, accepted, reason, by, at = judged
        verdict, at = at and ("accepted" if accepted else "rejected"), at and at.isoformat(timespec="seconds")
        rows[-1] += [reviewer, number, verdict, reason, by, at]
    return Table((*_OF_IMAGE, *_OF_VERDICT), rows)


def of_clusters(comparison: Comparison) -> Table:
    every = [cluster for solution in comparison.solutions for cluster in solution.clusters]
    elements = list(dict.fromkeys(name for cluster in every for name in cluster.elements))

    def rows() -> Iterator[list[Cell]]:
        for solution in comparison.solutions:
            run, rates = solution.run, solution.cluster_rates
            for cluster, sample in zip(solution.clusters, solution.consistency.clusters, strict=True):
                yield [
                    *(
                        run.id,
                        run.model,
                        run.k,
                        run.silhouette,
                        cluster.number,
                        cluster.name,
                        cluster.description,
                    ),
                    *(getattr(cluster, count) for count in _COUNTS),
                    *(cluster.reasons.get(reason, 0) for reason in get_args(Reason)),
                    *((rates.minimum, rates.maximum, rates.mean) if rates else (None, None, None)),
                    *(sample.consistency, sample.label),
                    *(cluster.elements.get(name) for name in elements),
                ]

    header = [
        "run",
        "model",
        "k",
        "silhouette",
        "cluster",
        "name",
        "description",
        *_COUNTS,
        *get_args(Reason),
    ]
    header += ["run_minimum_rate", "run_maximum_rate", "run_mean_rate", "consistency", "sample_label"]
    return Table([*header, *(f"element:{name}" for name in elements)], rows())
