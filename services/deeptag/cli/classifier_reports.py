"""Evaluations as text."""

from collections.abc import Iterable, Iterator

from deeptag.cli.output import counted, table
from deeptag.cli.session import Session
from deeptag.core.classification import Prediction
from deeptag.core.classification_reports import (
    Classifier,
    ComparisonResult,
    Evaluation,
    Example,
    GroupResult,
    Measures,
    Report,
    Scores,
)

_MEASURES = ("precision", "recall", "specificity", "balanced_accuracy", "f1")
_WIDEST_MATRIX = 25
_LISTED = 10


def show(session: Session, classifier: Classifier) -> None:
    if classifier.accuracy is None:
        labels = ", ".join(one.label for one in classifier.classes)
        lines = [_title(classifier), f"Classes: {labels}", "Without examples, it has not been tested."]
        session.output.result({"classifier": classifier}, lines)
    else:
        report = session.client.classifier_report(classifier.id)
        session.output.result(report, _report(report))


def comparison(result: ComparisonResult) -> Iterator[str]:
    yield _method(result.arms[0])
    rows = (
        [
            arm.recipe,
            arm.model,
            arm.input,
            _ranged(arm, "accuracy"),
            _ranged(arm.macro, "f1"),
            f"{arm.seconds:.1f}",
        ]
        for arm in result.arms
    )
    yield from table(["recipe", "backbone", "input", "accuracy", "macro F1", "seconds"], rows, empty="")
    yield from result.arms[0].warnings


def example_lines(examples: Iterable[Example]) -> Iterable[str]:
    rows = (
        [
            one.image.id,
            one.image.filename,
            "; ".join(one.labels),
            "; ".join(one.predicted or ()),
            None if one.probability is None else f"{one.probability:.2f}",
        ]
        for one in examples
    )
    return table(["id", "filename", "labelled", "predicted", "probability"], rows, empty="No examples match.")


def group_lines(groups: Iterable[GroupResult]) -> Iterable[str]:
    rows = ([one.name, "; ".join(one.labels), one.examples, one.correct] for one in groups)
    return table(["group", "labelled", "examples", "right"], rows, empty="None.")


def said(predictions: Iterable[Prediction]) -> str:
    return ", ".join(f"{one.label} {one.probability:.2f}" for one in predictions)


def _report(report: Report) -> Iterator[str]:
    yield _title(report.classifier)
    yield _method(report)
    yield f"Accuracy {_ranged(report, 'accuracy')}, macro F1 {_ranged(report.macro, 'f1')}; 95% intervals."
    recalls = f"{report.recall_at_1:.3f}, {report.recall_at_2:.3f}, {report.recall_at_3:.3f}"
    yield f"Recall@1 to 3: {recalls}. Calibration error {report.calibration_error:.3f}."
    yield ""
    rows: list[list[object]] = [
        *([one.label, one.examples, one.groups, *_cells(one)] for one in report.classes),
        ["macro", None, None, *_cells(report.macro)],
        ["micro", report.examples, report.groups, *_cells(report.micro)],
    ]
    header = ["class", "examples", "groups", "precision", "recall", "specificity", "balanced", "F1"]
    yield from table(header, rows, empty="")
    if report.confusion and len(report.classes) <= _WIDEST_MATRIX:
        numbers = [str(number) for number in range(1, len(report.classes) + 1)]
        cells = (
            [n, one.label, *row]
            for n, one, row in zip(numbers, report.classes, report.confusion, strict=True)
        )
        yield from ("", *table(["", "labelled \\ predicted", *numbers], cells, empty=""))
    if failing := [group for group in report.worst_groups if group.examples > max(1, group.correct)]:
        yield from ("", "Groups with the most errors", *group_lines(failing[:_LISTED]))
    if report.likely_mislabelled:
        yield from ("", "Most likely mislabelled", *example_lines(report.likely_mislabelled[:_LISTED]))
    if report.warnings:
        yield from ("", *report.warnings)


def _title(one: Classifier) -> str:
    classes = f"{len(one.classes)} classes" + ", several an image" * one.multi_label
    return f"{one.name}, version {one.version}: {one.recipe} on {one.model}, {classes}"


def _method(evaluation: Evaluation) -> str:
    split = evaluation.split
    parts = "one held-out part" if len(split.test_sizes) == 1 else f"{len(split.test_sizes)} folds"
    together = (
        f"kept together: {', '.join(split.kept_together)}" if split.kept_together else "nothing kept together"
    )
    tested = f"{counted(evaluation.examples, 'example')} in {counted(evaluation.groups, 'group')}"
    return f"Tested on {tested} and {parts}; {together}."


def _cells(measures: Measures) -> list[str]:
    return [*(f"{getattr(measures, name):.3f}" for name in _MEASURES[:-1]), _ranged(measures, "f1")]


def _ranged(scores: Scores | Measures, name: str) -> str:
    low, high = scores.intervals[name]
    return f"{getattr(scores, name):.3f} ({low:.3f} to {high:.3f})"
