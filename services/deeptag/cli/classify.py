import base64
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from deeptag.cli.classifier_reports import said
from deeptag.cli.classifiers import with_classifier
from deeptag.cli.options import box_option
from deeptag.cli.sending import query_files, sent
from deeptag.cli.session import Session
from deeptag.client.files import replacing
from deeptag.core.classification import Classified
from deeptag.core.classification_reports import Classifier
from deeptag.core.errors import InvalidInput
from deeptag.core.ingestion import Failure
from deeptag.core.sources import printable
from deeptag.ingestion.folder_walk import FoundFile

_UNSURE = {"unlike_any_class": "unsure, unlike any class; ", "close_call": "unsure; ", None: ""}


class _Item(Classified):
    filename: str
    heat_map_file: str | None = None


@click.command()
@with_classifier
@click.argument("paths", metavar="PATH...", nargs=-1, type=click.Path(path_type=Path, readable=False))
@click.option("--id", "image_ids", type=int, multiple=True, help="Classify a stored image instead of a file.")
@click.option("-k", default=3, show_default=True, help="Classes to show for each picture.")
@box_option
@click.option("--nearest", default=0, metavar="N", help="Show the N most similar labelled examples.")
@click.option(
    "--heat-maps",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write a heat map of each.",
)
def classify(
    session: Session,
    classifier: Classifier,
    paths: tuple[Path, ...],
    image_ids: tuple[int, ...],
    heat_maps: Path | None,
    **options: Any,
) -> None:
    """Classify each PATH (files or folders) with the classifier NAME."""
    if not paths and not image_ids:
        raise InvalidInput(
            "give a picture to classify, or --id; `deeptag classifiers apply` does a whole collection"
        )
    client, options = session.client, options | {"heat_map": heat_maps is not None}
    failed: list[Failure] = []
    files = query_files(paths, failed)

    def send(batch: Sequence[FoundFile]) -> Classified:
        return client.classify(classifier.id, file=batch[0].path, **options)

    items = []
    for image_id in image_ids:
        answer = client.classify(classifier.id, image_id=image_id, **options)
        items.append(_item(client.image(classifier.collection, image_id).filename, answer, heat_maps))
    for (file,), answer in sent(session.output, "Classifying", files, send, failed):
        items.append(_item(printable(file.path.name), answer, heat_maps))
    session.output.failures(failed)
    session.output.result({"items": items, "failed": failed}, _lines(items))


def _item(filename: str, answer: Classified, folder: Path | None) -> _Item:
    item = _Item(**vars(answer), filename=filename)
    if folder and answer.heat_map:
        folder.mkdir(parents=True, exist_ok=True)
        stem = Path(filename).stem[:50]
        names = (folder / f"{stem}.heat{number or ''}.jpg" for number in itertools.count())
        target = next(name for name in names if not name.exists())
        with replacing(target) as file:
            file.write(base64.b64decode(answer.heat_map.picture))
        item.heat_map_file = printable(target)
    return item


def _lines(items: list[_Item]) -> Iterator[str]:
    for item in items:
        yield f"{item.filename}: {_UNSURE[item.unsure_because]}{said(item.predictions)}"
        for near in item.nearest:
            yield f"  like {near.image.filename} ({near.image.id}), {'; '.join(near.labels)}: {near.score:.3f}"
        if item.heat_map_file:
            yield f"  heat map: {item.heat_map_file}"
