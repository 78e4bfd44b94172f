"""Reviews as text for the terminal, and as files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from deeptag.cli.options import force_option
from deeptag.cli.output import table
from deeptag.cli.session import Command, Session
from deeptag.client.reviews import Shown
from deeptag.core.review_reports import Agreement, Comparison, RunReview
from deeptag.core.reviews import Pass
from deeptag.core.sources import printable
from deeptag.core.spreadsheets import table_format

random_option = click.option(
    "--random", is_flag=True, help="Show random members instead of the central ones."
)


def out_options(command: Command) -> Command:
    out = click.option(
        "--out",
        multiple=True,
        type=click.Path(dir_okay=False, path_type=Path),
        help="Also write a self-contained report (.html), or a row for each cluster (.csv, .jsonl).",
    )
    return out(random_option(force_option(command)))


def shown(random: bool) -> Shown:
    return "random" if random else "central"


def write_reports(
    session: Session,
    collection: str,
    targets: Sequence[Path],
    random: bool,
    study: int | None,
    runs: Sequence[int],
) -> None:
    for target in targets:
        if target.suffix.lower() == ".html":
            session.client.export_report(collection, target, shown(random), study=study, runs=runs)
        else:
            session.client.export_comparison(collection, target, table_format(target), study=study, runs=runs)
        session.output.note(f"Wrote {printable(target)}.")


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def decimal(number: float | None) -> str:
    return "-" if number is None else f"{number:.2f}"


def pass_name(one: Pass) -> str:
    return one.reviewer if one.round == 1 else f"{one.reviewer} (pass {one.round})"


def review_lines(review: RunReview) -> Iterator[str]:
    run = review.run
    yield f"Run {run.id}: {run.model}, K = {run.k}"
    rows = (
        [
            one.number,
            one.name,
            one.size,
            one.reviewed,
            one.rejected,
            percent(one.rejection_rate),
            decimal(sample.consistency),
        ]
        for one, sample in zip(review.clusters, review.consistency.clusters, strict=True)
    )
    yield from table(
        ["cluster", "name", "images", "reviewed", "rejected", "rate", "consistency"], rows, empty=""
    )
    rate = percent(review.rejection_rate)
    yield f"{review.reviewed:,} of {review.size:,} reviewed, {review.rejected:,} rejected ({rate})."
    if rates := review.cluster_rates:
        yield f"By cluster: least {percent(rates.minimum)}, most {percent(rates.maximum)}, mean {percent(rates.mean)}."
    if review.reasons:
        yield f"Reasons: {', '.join(f'{reason} {count}' for reason, count in review.reasons.items())}."
    yield from (_agreement("on verdicts", pair) for pair in review.agreements)
    yield from (_agreement("on labels", pair) for pair in review.consistency.agreements)
    if review.disputed:
        yield f"{review.disputed:,} disputed, which count neither way: see `deeptag review disagreements {run.id}`."


def comparison_lines(comparison: Comparison) -> Iterator[str]:
    def row(one: RunReview) -> list[object]:
        rates, consistency = one.cluster_rates, one.consistency.overall
        return [
            *(one.run.id, one.run.model, one.run.k, f"{one.reviewed}/{one.size}"),
            *map(percent, (rates.minimum, rates.maximum, rates.mean) if rates else [None] * 3),
            *map(decimal, (consistency.minimum, consistency.mean) if consistency else [None] * 2),
        ]

    header = [
        "run",
        "model",
        "K",
        "reviewed",
        "rejected: least",
        "most",
        "mean",
        "consistency: least",
        "mean",
    ]
    yield from table(header, map(row, comparison.solutions), empty="")
    if comparison.fewest_rejections:
        yield f"Fewest rejections among the runs that are wholly reviewed: run {comparison.fewest_rejections}."
    if comparison.chosen:
        yield f"Most consistent, with no cluster below 0.5: run {comparison.chosen}."
    for pair in comparison.differences:
        yield f"Consistency of run {pair.a} over run {pair.b}: +{pair.difference:.2f}, p = {pair.p_value:.3g}"


def _agreement(about: str, pair: Agreement) -> str:
    return (
        f"{pass_name(pair.a)} and {pass_name(pair.b)} {about}: {percent(pair.agreement)} of {pair.images:,} agree, "
        f"kappa {decimal(pair.kappa)}."
    )
