"""Adding up the review of a run, and comparing runs."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence

from deeptag.clustering.review import statistics
from deeptag.core.clustering import Run
from deeptag.core.errors import InvalidInput
from deeptag.core.review_reports import (
    ClusterReview,
    ClusterTags,
    Comparison,
    Consistency,
    RunReview,
    TagFrequencies,
    Tally,
)
from deeptag.core.reviews import ClusterNotes, Outcome, Pass, Reason
from deeptag.core.tags import TagCount
from deeptag.storage import cluster_notes, outcomes, run_tags, runs, samples, studies, tables, tags, tallies
from deeptag.storage.catalogue import View
from deeptag.storage.statements import among

_MOST_RUNS_COMPARED = 2000
_MOST_PASSES_PAIRED = 20


def of_run(view: View, run: Run, by: Pass | None = None) -> RunReview:
    """Given a pass, only its own verdicts count."""
    sizes, notes = runs.sizes_now(view, run), cluster_notes.of_run(view, run.id)
    counts: dict[int, list[tuple[Outcome, Reason | None, int]]] = {
        number: [] for number in range(1, run.k + 1)
    }
    judged = tallies.of_visible(view, run.id)
    for number, outcome, reason, count in outcomes.counts(judged, by):
        counts[number].append((outcome, reason, count))
    clusters = [
        ClusterReview(
            number=number,
            **vars(notes.get(number, ClusterNotes())),
            **vars(_tally(sizes.get(number, 0), own)),
        )
        for number, own in counts.items()
    ]
    passes = outcomes.passes(judged)
    pairs = outcomes.paired_counts(judged, passes[:_MOST_PASSES_PAIRED] if by is None else [])
    agreements = (statistics.agreement(a, b, answers) for (a, b), answers in pairs.items())
    return RunReview(
        **vars(_tally(sum(sizes.values()), itertools.chain(*counts.values()))),
        run=run,
        clusters=clusters,
        cluster_rates=statistics.spread(cluster.rejection_rate for cluster in clusters),
        passes=passes,
        agreements=[found for found in agreements if found],
        consistency=consistency(view, run.id),
    )


def consistency(view: View, run_id: int) -> Consistency:
    drawn = {number: [member.id for member in each] for number, each in samples.drawn(view, run_id).items()}
    return statistics.consistency(drawn, samples.labels(view, run_id))


def compare(view: View, study_id: int | None, run_ids: Sequence[int]) -> Comparison:
    if study_id is None and not run_ids:
        raise InvalidInput("name a study, or one or more runs")
    if len(run_ids) > _MOST_RUNS_COMPARED:
        raise InvalidInput(f"at most {_MOST_RUNS_COMPARED} runs can be compared")
    study = None if study_id is None else studies.get(view, study_id)
    compared = {
        run.id: run
        for run in (*(study.runs if study else ()), *(runs.get(view, run_id) for run_id in run_ids))
    }
    solutions = [of_run(view, run) for run in compared.values()]
    finished = {
        one.run.id: one.cluster_rates.mean
        for one in solutions
        if one.cluster_rates and one.reviewed == one.size
    }
    consistencies = {one.run.id: one.consistency for one in solutions}
    return Comparison(
        study=study,
        solutions=solutions,
        fewest_rejections=min(finished, key=finished.__getitem__, default=None),
        chosen=statistics.chosen(consistencies),
        differences=statistics.differences(consistencies),
    )


def tag_frequencies(view: View, run: Run, most: int) -> TagFrequencies:
    counts = [Counter[int]() for _ in range(run.k + 1)]
    for (tag_id, cluster), count in sorted(run_tags.uses(view, run).items()):
        counts[0][tag_id] += count
        counts[cluster][tag_id] = count
    lists = [own.most_common(most) for own in counts]
    shown = among(tables.tags.c.id, {tag_id for own in lists for tag_id, _ in own})
    fields = {
        row.id: tags.fields_of(row) for row in view.connection.execute(tables.tags.select().where(shown))
    }
    overall, *of_each = ([TagCount(**fields[tag], image_count=uses) for tag, uses in own] for own in lists)
    return TagFrequencies(
        tags=overall, clusters=[ClusterTags(number=number, tags=own) for number, own in enumerate(of_each, 1)]
    )


def _tally(size: int, counts: Iterable[tuple[Outcome, Reason | None, int]]) -> Tally:
    totals, reasons = Counter[Outcome](), Counter[Reason]()
    for outcome, reason, count in counts:
        totals[outcome] += count
        if outcome == "rejected" and reason:
            reasons[reason] += count
    reviewed = totals["accepted"] + totals["rejected"]
    return Tally(
        size=size,
        reviewed=reviewed,
        accepted=totals["accepted"],
        rejected=totals["rejected"],
        disputed=totals["disputed"],
        unreviewed=size - totals.total(),
        rejection_rate=totals["rejected"] / reviewed if reviewed else None,
        reasons=dict(sorted(reasons.items())),
    )
