import functools
import shlex
from pathlib import Path
from typing import Any

import click

from deeptag.cli import classifier_reports as reports
from deeptag.cli.following import follow
from deeptag.cli.options import key_values, seed_option, with_filter
from deeptag.cli.output import counted
from deeptag.cli.session import Command, Session, with_session
from deeptag.core.classification_reports import ComparisonResult, DeepClusterResult, TrainingResult
from deeptag.core.classification_requests import (
    ComparisonRequest,
    DataSplit,
    DeepClusterRequest,
    Labels,
    TrainingRequest,
)
from deeptag.core.classification_tables import read_label_table
from deeptag.core.errors import InvalidInput
from deeptag.core.filters import Filter

_INPUT = click.Choice(["whole", "boxes"])
_set_option = click.option(
    "--set", "settings", multiple=True, metavar="KEY=VALUE", help="Change a PyTorch recipe, as in epochs=5."
)
_EXPERIMENT = (
    click.option("--facet", help="Each tag of this facet is a class."),
    click.option("--class", "tags", multiple=True, metavar="TAG", help="Or these tags are; repeat for each."),
    click.option("--run", type=int, metavar="RUN", help="Or the reviewed clusters of this run are."),
    click.option("--folders", is_flag=True, help="Or the folders that the images were imported from are."),
    click.option(
        "--csv",
        "table",
        type=click.Path(dir_okay=False, path_type=Path),
        help="Or this CSV or XLSX has the labels.",
    ),
    click.option("--label-column", metavar="HEADING", help="The table's column of labels. Default: label."),
    click.option("--encoding", help="The table's, such as windows-1252. Default: UTF-8."),
    click.option("--depth", type=int, metavar="N", help="Cut each tag's path to N terms."),
    click.option(
        "--leave-out", multiple=True, metavar="LABEL", help="A label that is no target; repeat for several."
    ),
    click.option("--multi-label/--single-label", default=None, help="Default: as the examples are labelled."),
    click.option("--with-restricted", is_flag=True, help="Learn from restricted images too."),
    click.option("--folds", type=int, metavar="N", help="Default: 5, or as few as 3 for a small class."),
    click.option("--holdout", type=float, metavar="SHARE", help="Test once on this share, such as 0.2."),
    click.option("--fold-field", metavar="KEY", help="Metadata or a column that names each image's fold."),
    click.option("--group-field", metavar="KEY", help="Images that share a value of it stay in one fold."),
    click.option("--skip-duplicates-check", is_flag=True, help="Let copies and other shots cross folds."),
    click.option("--random", is_flag=True, help="Let objects and the boxes of one image cross folds too."),
    seed_option,
    _set_option,
)


def _with_experiment(command: Command) -> Command:
    """Passes the fields that training and comparing share as `experiment`."""

    @functools.wraps(command)
    def run(
        *arguments: Any,
        wanted: Filter | None,
        with_restricted: bool,
        settings: tuple[str, ...],
        **options: Any,
    ) -> None:
        split = _split(options)
        experiment = {
            "labels": _labels(options, split),
            "split": split,
            "filter": wanted,
            "with_restricted": with_restricted,
            "settings": dict(key_values(settings, "--set")),
        }
        command(*arguments, experiment=experiment, **options)

    return functools.reduce(lambda inner, option: option(inner), reversed(_EXPERIMENT), with_filter(run))


def _split(options: dict[str, Any]) -> DataSplit:
    random, unchecked = options.pop("random"), options.pop("skip_duplicates_check")
    split = DataSplit(**{name: options.pop(name) for name in DataSplit.model_fields if name in options})
    if random or unchecked:
        split.keep_together = [] if random else ["image", "objects"]
    return split


def _labels(options: dict[str, Any], split: DataSplit) -> Labels:
    table, column, encoding = (options.pop(name) for name in ("table", "label_column", "encoding"))
    given = {
        name: value for name in Labels.model_fields if (value := options.pop(name, None)) not in (None, ())
    }
    if table:
        fields = [field for field in (split.group_field, split.fold_field) if field]
        given["rows"] = read_label_table(table, column, fields, encoding)
    if not any(given.get(source) for source in ("facet", "tags", "run", "folders", "rows", "names")):
        raise InvalidInput("say where the labels come from: --facet, --class, --run, --folders or --csv")
    return Labels(**given)


@click.command()
@click.argument("collection")
@click.argument("name")
@click.option("--recipe", help="One of `deeptag classifiers recipes`. Default: linear.")
@click.option("--model", help="One of the collection's backbones. Default: its first.")
@click.option("--input", type=_INPUT, help="Learn from whole images or from their boxes. Default: whole.")
@click.option(
    "--name", "names", multiple=True, metavar="LABEL", help="Classify by names alone; repeat for each."
)
@with_session
@_with_experiment
def train(session: Session, collection: str, experiment: dict[str, Any], **options: Any) -> None:
    """Train the next version of the classifier NAME on COLLECTION, and show how it did on held-out images.

    Copies and other shots stay in one fold, so a collection that was never searched for duplicates is searched first.
    """
    request = TrainingRequest(
        **experiment, **{key: value for key, value in options.items() if value is not None}
    )
    result = follow(session, session.client.train(collection, request), TrainingResult, "Training", "steps")
    _note_left_out(session, result.left_out)
    reports.show(session, result.classifier)


@click.command()
@click.argument("collection")
@click.option("--recipe", "recipes", multiple=True, help="Repeat for several. Default: linear.")
@click.option(
    "--model", "models", multiple=True, help="A backbone for the linear recipe; repeat for several."
)
@click.option(
    "--input", "inputs", type=_INPUT, multiple=True, help="Give both to set whole images against boxes."
)
@with_session
@_with_experiment
def compare(session: Session, collection: str, experiment: dict[str, Any], **arms: Any) -> None:
    """Evaluate recipes, backbones, and whole images against boxes, on the same folds of COLLECTION."""
    request = ComparisonRequest(**experiment, **{key: values for key, values in arms.items() if values})
    result = follow(
        session, session.client.compare(collection, request), ComparisonResult, "Comparing", "steps"
    )
    _note_left_out(session, result.left_out)
    session.output.result(result, reports.comparison(result))


@click.command()
@click.argument("collection")
@click.argument("name")
@seed_option
@_set_option
@with_session
@with_filter
def deepcluster(
    session: Session, collection: str, name: str, seed: int, settings: tuple[str, ...], wanted: Filter | None
) -> None:
    """Learn the backbone NAME from the pictures of COLLECTION, without labels."""
    request = DeepClusterRequest(
        name=name, seed=seed, filter=wanted, settings=dict(key_values(settings, "--set"))
    )
    result = follow(
        session, session.client.deepcluster(collection, request), DeepClusterResult, "Training", "steps"
    )
    lines = [
        f"Learnt the backbone {result.backbone} from {counted(result.images, 'image')}.",
        f"To cluster with it: {shlex.join(['deeptag', 'models', 'add', collection, result.backbone])}",
    ]
    session.output.result(result, lines)


def _note_left_out(session: Session, notes: list[str]) -> None:
    for note in notes:
        session.output.note(f"Left out: {note}.")
