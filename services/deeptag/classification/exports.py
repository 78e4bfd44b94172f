"""A classifier's examples and predictions as tables."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple

from deeptag.core.classification import PredictedImage
from deeptag.core.classification_reports import Example
from deeptag.core.spreadsheets import Cell, Table

_IMAGE = ("id", "filename", "external_id")


def example_table(examples: Iterable[Example]) -> Table:
    header = (
        *_IMAGE,
        "x",
        "y",
        "width",
        "height",
        "label",
        "group",
        "fold",
        "predicted",
        "probability",
        "doubt",
    )

    def row(one: Example) -> Sequence[Cell]:
        box = astuple(one.box) if one.box else (None,) * 4
        predicted = None if one.predicted is None else "; ".join(one.predicted)
        outcome = (one.group, one.fold, predicted, _rounded(one.probability), _rounded(one.doubt))
        return (
            one.image.id,
            one.image.filename,
            one.image.external_id,
            *box,
            "; ".join(one.labels),
            *outcome,
        )

    return Table(header, map(row, examples))


def prediction_table(predicted: Iterable[PredictedImage]) -> Table:
    def rows() -> Iterator[Sequence[Cell]]:
        for image in predicted:
            for rank, one in enumerate(image.predictions, 1):
                said = (rank, one.label, _rounded(one.probability), image.unsure_because)
                yield (image.id, image.filename, image.external_id, *said)

    return Table((*_IMAGE, "rank", "label", "probability", "unsure_because"), rows())


def _rounded(number: float | None) -> float | None:
    return number and round(number, 4)
