from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from deeptag.cli.following import follow
from deeptag.cli.options import new_file, parse_ks, seed_option, with_filter
from deeptag.cli.output import counted, table
from deeptag.cli.review_output import comparison_lines, decimal, out_options, write_reports
from deeptag.cli.session import Session, with_session
from deeptag.core.filters import Filter
from deeptag.core.studies import PAPER_BACKBONES, Study, StudyRequest, StudyResult


class _RunByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        own = not args or args[0] in (*self.commands, *ctx.help_option_names)
        return super().parse_args(ctx, args if own else ["run", *args])


@click.group(cls=_RunByDefault)
def study() -> None:
    """Compare backbones and values of K on a selection. `deeptag study COLLECTION` is short for `study run`."""


@study.command("run")
@click.argument("collection")
@click.option("--name", help="A title for its report.")
@click.option(
    "--model",
    "models",
    multiple=True,
    help=f"Any backbone, or visual-words; repeat for several. Default: {', '.join(PAPER_BACKBONES)}.",
)
@click.option(
    "-k", multiple=True, callback=parse_ks, metavar="K[,K...]", help="Numbers of clusters. Default: 3,4,10."
)
@seed_option
@click.option("--normalise", is_flag=True, help="Scale each vector to length 1 first.")
@click.option(
    "--pca", type=int, metavar="N", help="Cluster in N principal components. Default: 200 for a dense layer."
)
@click.option("--elbow-max-k", type=int, metavar="K", help="Where the elbow curves end. Default: 20.")
@with_session
@with_filter
def run_study(session: Session, collection: str, wanted: Filter | None, **options: Any) -> None:
    """Cluster a selection of COLLECTION with each backbone and K."""
    given = {name: value for name, value in options.items() if value not in (None, (), [])}
    job = session.client.start_study(collection, StudyRequest(filter=wanted, **given))
    result = follow(session, job, StudyResult, "Studying", "steps")
    for model, count in result.left_out.items():
        session.output.note(f"Left out: {counted(count, 'image')} with no picture for {model}.")
    made = session.client.study(result.study_id)
    session.output.result(made, _lines(made))


@study.command("list")
@click.argument("collection")
@with_session
def list_studies(session: Session, collection: str) -> None:
    """List the studies of COLLECTION."""
    items = list(session.client.studies(collection))
    rows = (
        [
            one.id,
            one.request.name,
            ", ".join(one.request.models),
            ",".join(map(str, one.request.k)),
            f"{one.created_at:%Y-%m-%d}",
        ]
        for one in items
    )
    session.output.listing(
        items, table(["study", "name", "models", "K", "made"], rows, empty="No studies yet.")
    )


@study.command("show")
@click.argument("study_id", metavar="STUDY", type=int)
@with_session
def show_study(session: Session, study_id: int) -> None:
    """Show a study's runs, with their silhouettes and cluster sizes."""
    found = session.client.study(study_id)
    session.output.result(found, _lines(found))


@study.command("report")
@click.argument("study_id", metavar="STUDY", type=int)
@click.option(
    "--run", "run_ids", multiple=True, type=int, help="Compare this run too, such as a derived one."
)
@out_options
@with_session
def report_study(
    session: Session,
    study_id: int,
    run_ids: tuple[int, ...],
    out: tuple[Path, ...],
    random: bool,
    force: bool,
) -> None:
    """Compare a study's runs by their reviews: rejections, consistency, and the solution to choose."""
    targets = [new_file(path, force, ".html", ".csv", ".jsonl") for path in out]
    collection = session.client.study(study_id).collection
    write_reports(session, collection, targets, random, study_id, run_ids)
    comparison = session.client.comparison(collection, study=study_id, runs=run_ids)
    session.output.result(comparison, comparison_lines(comparison))


def _lines(found: Study) -> Iterator[str]:
    yield f"Study {found.id}{f': {found.request.name}' if found.request.name else ''}"
    elbows = {elbow.model: elbow.suggested_k for elbow in found.elbows}
    rows = (
        [
            run.id,
            run.model,
            run.k,
            elbows.get(run.model),
            decimal(run.silhouette),
            " ".join(map(str, run.sizes)),
        ]
        for run in found.runs
    )
    yield from table(["run", "model", "K", "elbow at", "silhouette", "cluster sizes"], rows, empty="")
    yield from (f"Not run: {one.model}: {one.reason}" for one in found.unavailable)
