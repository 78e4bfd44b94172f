import functools
from pathlib import Path
from typing import Any

import click

from deeptag.cli import classifier_reports as reports
from deeptag.cli.following import follow
from deeptag.cli.options import force_option, new_file, with_filter
from deeptag.cli.output import counted, table
from deeptag.cli.session import Command, Session, with_session
from deeptag.core.classification import ApplyRequest, QueueRequest
from deeptag.core.classification_reports import ApplyResult, Classifier
from deeptag.core.errors import InvalidInput
from deeptag.core.filters import Filter
from deeptag.core.sources import printable

_out_option = click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write a .csv or .jsonl instead.",
)


def with_classifier(command: Command) -> Command:
    """Passes a `Session` and the classifier that the argument NAME means."""

    @click.argument("name")
    @with_session
    @click.option("--collection", help="Where several have a classifier of that name.")
    @click.option("--version", type=int, help="Default: the latest.")
    @functools.wraps(command)
    def run(session: Session, name: str, collection: str | None, version: int | None, **options: Any) -> None:
        command(session, session.client.classifier_named(name, collection, version), **options)

    return run


@click.group()
def classifiers() -> None:
    """List, show, apply or delete classifiers."""


@classifiers.command("list")
@click.argument("collection", required=False)
@with_session
def list_classifiers(session: Session, collection: str | None) -> None:
    """List every version, or those of COLLECTION."""
    items = list(session.client.classifiers(collection))
    rows = (
        [
            *(one.collection, one.name, one.version, one.recipe, len(one.classes)),
            *(None if score is None else f"{score:.3f}" for score in (one.accuracy, one.macro_f1)),
            "follows new images" if one.follows_arrivals else "applied" if one.applied else "",
        ]
        for one in items
    )
    header = ["collection", "name", "version", "recipe", "classes", "accuracy", "macro F1", ""]
    session.output.listing(items, table(header, rows, empty="No classifiers yet."))


@classifiers.command()
@with_classifier
def show(session: Session, classifier: Classifier) -> None:
    """Show the evaluation report of NAME."""
    reports.show(session, classifier)


@classifiers.command()
@with_classifier
@click.option("--label", help="Only those with this label.")
@click.option("--predicted", help="Only those for which this was predicted.")
@click.option("--mislabelled", is_flag=True, help="Only those whose label is likely wrong.")
@_out_option
@force_option
def examples(session: Session, classifier: Classifier, out: Path | None, force: bool, **wanted: Any) -> None:
    """List the examples of NAME with their held-out predictions, the most doubtful first."""
    if out and any(wanted.values()):
        raise InvalidInput("--out writes every example, so it takes no --label, --predicted or --mislabelled")
    if out:
        session.client.export_examples(classifier.id, new_file(out, force, ".csv", ".jsonl"))
        _written(session, out)
    else:
        items = list(session.client.examples(classifier.id, **wanted))
        session.output.listing(items, reports.example_lines(items))


@classifiers.command()
@with_classifier
def groups(session: Session, classifier: Classifier) -> None:
    """List the result for each group that NAME was tested on."""
    items = list(session.client.group_results(classifier.id))
    session.output.listing(items, reports.group_lines(items))


@classifiers.command()
@with_classifier
def curves(session: Session, classifier: Classifier) -> None:
    """Show the learning curves of NAME."""
    found = session.client.learning_curves(classifier.job_id)
    names = list(
        dict.fromkeys(name for curve in found.curves for point in curve.points for name in point.values)
    )
    rows = (
        [curve.part, *(f"{point.values[name]:.4g}" if name in point.values else None for name in names)]
        for curve in found.curves
        for point in curve.points
    )
    session.output.result(found, table(["part", *names], rows, empty="It has no curves."))


@classifiers.command()
@with_classifier
@click.option("--min-probability", default=0.5, show_default=True, help="Of a suggestion.")
@click.option(
    "--suggest/--no-suggest", default=True, show_default=True, help="Queue predicted tags for review."
)
@click.option("--follow", "follows", is_flag=True, help="From now on, do the same for each new image.")
@with_filter
def apply(
    session: Session, classifier: Classifier, wanted: Filter | None, follows: bool, **options: Any
) -> None:
    """Classify the collection of NAME, and suggest tags for the images that lack them."""
    job = session.client.apply_classifier(
        classifier.id, ApplyRequest(filter=wanted, follow=follows, **options)
    )
    result = follow(session, job, ApplyResult, "Classifying")
    if result.without_vector:
        session.output.note(
            f"Left out: {counted(result.without_vector, 'image')} with no picture or vector to read."
        )
    said = f"Classified {counted(result.classified, 'image')}, {result.unsure:,} of them unsure"
    session.output.result(result, [f"{said}; {counted(result.suggested, 'suggestion')} to review."])


@classifiers.command()
@with_classifier
def unfollow(session: Session, classifier: Classifier) -> None:
    """Stop NAME from classifying new images."""
    session.client.stop_following(classifier.id)
    session.output.result({"name": classifier.name}, [f"{classifier.name} no longer classifies new images."])


@classifiers.command()
@with_classifier
@click.option("--label", help="Only images that are predicted to be this.")
@click.option("--min-probability", type=float, help="Default with --label: 0.5.")
@_out_option
@force_option
def predictions(
    session: Session, classifier: Classifier, out: Path | None, force: bool, **wanted: Any
) -> None:
    """List what NAME predicted when it was applied."""
    if out:
        session.client.export_predictions(classifier.id, new_file(out, force, ".csv", ".jsonl"), **wanted)
        _written(session, out)
    else:
        items = list(session.client.predictions(classifier.id, **wanted))
        rows = (
            [one.id, one.filename, reports.said(one.predictions[:3]), "unsure" * one.unsure] for one in items
        )
        session.output.listing(
            items, table(["id", "filename", "predicted", ""], rows, empty="No images match.")
        )


@classifiers.command()
@click.argument("collection")
@click.option("--facet", help="An image with a tag in this facet is labelled.")
@click.option("--classifier", "name", metavar="NAME", help="Put this classifier's closest calls first.")
@click.option("-n", "limit", default=20, show_default=True, help="How many.")
@with_session
@with_filter
def queue(session: Session, collection: str, name: str | None, wanted: Filter | None, **options: Any) -> None:
    """List the images of COLLECTION that are most worth labelling next."""
    classifier_id = session.client.classifier_named(name, collection).id if name else None
    found = session.client.labelling_queue(
        collection, QueueRequest(classifier_id=classifier_id, filter=wanted, **options)
    )
    rows = ([one.id, one.filename, reports.said(one.predictions[:3])] for one in found.items)
    session.output.result(
        found, table(["id", "filename", "predicted"], rows, empty="No image is left to label.")
    )


@classifiers.command()
@with_session
def recipes(session: Session) -> None:
    """List the ways to train. With --json, their settings too."""
    items = list(session.client.recipes())
    session.output.listing(items, table(["recipe", ""], ([one.name, one.summary] for one in items), empty=""))


@classifiers.command()
@with_classifier
def delete(session: Session, classifier: Classifier) -> None:
    """Delete one version of NAME, with its report and predictions."""
    session.client.delete_classifier(classifier.id)
    done = {"name": classifier.name, "version": classifier.version}
    session.output.result(done, [f"Deleted version {classifier.version} of {classifier.name}."])


def _written(session: Session, target: Path) -> None:
    session.output.result({"target": printable(target)}, [f"Wrote {printable(target)}."])
