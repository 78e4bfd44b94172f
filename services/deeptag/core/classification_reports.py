"""Classifiers, and how well they did on examples that they had not seen."""

from datetime import datetime
from typing import Any

from deeptag.core.box import Box
from deeptag.core.classification_requests import Input
from deeptag.core.fields import Record
from deeptag.core.images import ImageRef
from deeptag.core.tags import TagSpec

Intervals = dict[str, tuple[float, float]]


class Measures(Record):
    precision: float
    recall: float
    specificity: float
    balanced_accuracy: float
    f1: float
    intervals: Intervals
    """The 95% interval of each measure, by its name."""


class ClassMeasures(Measures):
    label: str
    examples: int
    """Those that were tested, like `groups`."""
    groups: int


class Scores(Record):
    """Of the predictions for each test part, pooled."""

    examples: int
    groups: int
    accuracy: float
    """With several labels an image, all of them must be right."""
    recall_at_1: float
    recall_at_2: float
    recall_at_3: float
    intervals: Intervals
    macro: Measures
    micro: Measures
    classes: list[ClassMeasures]
    confusion: list[list[int]] | None
    """A row for each given label and a column for each predicted, in the order of `classes`. Single-label only."""
    log_loss: float
    calibration_error: float
    """The mean gap between the probability stated and the share that was right."""


class SplitMade(Record):
    method: str
    """`folds`, `holdout` or `given`."""
    test_sizes: list[int]
    kept_together: list[str]
    largest_group: int


class Evaluation(Scores):
    split: SplitMade
    seconds: float
    warnings: list[str]


class Class(Record):
    label: str
    tag: TagSpec
    """What is suggested for an image of this class."""
    examples: int


class Classifier(Record):
    """One version. It is fitted to all its examples, and never changes."""

    id: int
    collection: str
    name: str
    version: int
    recipe: str
    input: Input
    model: str
    """The backbone whose vectors it reads."""
    revision: str
    multi_label: bool
    classes: list[Class]
    accuracy: float | None
    """Null without examples, like `macro_f1`."""
    macro_f1: float | None
    restricted: bool
    training: dict[str, Any]
    """The request that made it, without its filter and the rows of a table."""
    job_id: int
    applied: bool
    """It has classified the collection, so its predictions can be listed and filtered by."""
    follows_arrivals: bool
    created_at: datetime


class Example(Record):
    """A labelled image or box, and what was predicted for it while it was held out."""

    image: ImageRef
    box: Box | None
    labels: list[str]
    group: int
    fold: int | None
    """From 1. Null, like the rest, for an example that was never tested."""
    predicted: list[str] | None
    probability: float | None
    """Of the likeliest class."""
    doubt: float | None
    """From -1 to 1: how far a prediction that contradicts the labels leads them."""


class GroupResult(Record):
    number: int
    name: str
    """Its value of the group field, its object, or else the filename of one of its images."""
    labels: list[str]
    examples: int
    correct: int


class Report(Evaluation):
    classifier: Classifier
    worst_groups: list[GroupResult]
    """The first page of the results per group."""
    likely_mislabelled: list[Example]
    """The first page of them."""


class TrainingResult(Record):
    classifier: Classifier
    left_out: list[str]
    """What took no part, and why."""


class Arm(Evaluation):
    recipe: str
    model: str | None
    input: Input


class ComparisonResult(Record):
    arms: list[Arm]
    left_out: list[str]


class ApplyResult(Record):
    classified: int
    unsure: int
    suggested: int
    """New suggestions."""
    without_vector: int = 0


class DeepClusterResult(Record):
    backbone: str
    images: int


class AvailableRecipe(Record):
    name: str
    summary: str
    settings: dict[str, Any]
    """Empty for those that need no PyTorch."""


class CurvePoint(Record):
    step: int
    values: dict[str, float]


class Curve(Record):
    arm: str
    """The recipe and its input."""
    part: str
    """Such as `fold 2`, or `final` for the fit to all examples."""
    axis: str
    """What a step is: `epoch`, or `candidate` in the tuning of a linear head."""
    points: list[CurvePoint]


class Curves(Record):
    curves: list[Curve]
