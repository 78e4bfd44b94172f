"""What a classifier learns from, and how it is evaluated."""

from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, JsonValue, model_validator

from deeptag.core.collections import CollectionName
from deeptag.core.fields import Id, Label, LongText, Request, Seed, Text
from deeptag.core.filters import Filter
from deeptag.core.models import ModelName
from deeptag.core.tags import TagInput

CLASSES = 1_000
LABEL_ROWS = 200_000
FOLDS = 20
ARMS = 32

LINEAR, NAMES = "linear", "names"
PLAIN_RECIPES = {
    LINEAR: "A tuned and calibrated head on the collection's stored vectors",
    NAMES: "The labels' names alone, through a backbone that embeds text",
}
"""Those that need no PyTorch."""

Input = Literal["whole", "boxes"]
Bond = Literal["image", "objects", "duplicates"]
Overrides = Annotated[dict[Text, JsonValue], Field(max_length=100)]


class LabelRow(Request):
    """One label of one image, which is found by the first of its keys that fits."""

    image_id: Id | None = None
    external_id: Text | None = None
    filename: LongText | None = None
    """With some of its folders, where several images share the name."""
    label: Label
    fields: dict[Label, Label] = Field(default={}, max_length=2)
    """Stand in for the image's metadata in `group_field` and `fold_field`."""

    @model_validator(mode="after")
    def _has_a_key(self) -> Self:
        if not (self.image_id or self.external_id or self.filename):
            raise ValueError("a row needs image_id, external_id or filename")
        return self


class Labels(Request):
    """Give one of `facet`, `tags`, `run`, `folders`, `rows` and `names`."""

    facet: Label | None = None
    """Each tag of this facet is a class. Beside another source: the facet that suggestions are made in."""
    tags: list[TagInput] | None = Field(default=None, min_length=2, max_length=CLASSES)
    """Each is a class, together with its narrower terms."""
    run: Id | None = None
    """The images that reviewers accepted in this run's clusters, under the labels that they gave."""
    folders: bool = False
    """The folder that each image was imported from is its class."""
    rows: list[LabelRow] | None = Field(default=None, min_length=1, max_length=LABEL_ROWS)
    names: list[Label] | None = Field(default=None, min_length=2, max_length=CLASSES)
    """No examples at all. Needs a backbone that embeds text."""
    depth: int | None = Field(default=None, ge=1, le=100)
    """Cut each tag's path to this many terms, to train on the broader ones."""
    leave_out: list[Label] = Field(default=[], max_length=CLASSES)
    """Labels that are no targets, such as `other`. Their examples take no part."""
    multi_label: bool | None = None
    """Whether an image may be in several classes. If omitted: when more than 1 in 20 examples is."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        given = sum(map(bool, (self.tags, self.run, self.folders, self.rows, self.names)))
        if given > 1 or not (given or self.facet):
            raise ValueError("take the labels from one of: facet, tags, run, folders, rows, names")
        return self


class DataSplit(Request):
    """Stratified folds, unless `holdout` or `fold_field` is given."""

    folds: int | None = Field(default=None, ge=2, le=FOLDS)
    """If omitted 5, or as few as 3 where a class has fewer groups."""
    holdout: float | None = Field(default=None, ge=0.05, le=0.5)
    """Test once, on this share of the examples."""
    fold_field: Label | None = None
    """A metadata key that names each image's fold. With `train` and `test` as values, only `test` is tested."""
    keep_together: list[Bond] = Field(default=["image", "objects", "duplicates"], max_length=3)
    """One fold gets all the boxes of an image, the images of an object, and copies and other shots."""
    group_field: Label | None = None
    """A metadata key. Images that share a value stay in one fold too."""
    seed: Seed = 0

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if sum(way is not None for way in (self.folds, self.holdout, self.fold_field)) > 1:
            raise ValueError("give at most one of folds, holdout and fold_field")
        return self


class Experiment(Request):
    labels: Labels
    filter: Filter | None = None
    """Learn only from the images that match."""
    with_restricted: bool = False
    """Learn from restricted images too. Only keys that see those can then see the classifier."""
    split: DataSplit = DataSplit()
    settings: Overrides = {}
    """Changes to a PyTorch recipe, such as `{"epochs": 5}`."""


class TrainingRequest(Experiment):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"name": "stupa-type", "labels": {"facet": "type"}}]}
    )

    name: CollectionName
    """Training under a name again makes its next version."""
    recipe: Text = LINEAR
    """`linear`, `names`, or a PyTorch recipe from `GET /v1/recipes`."""
    model: Text | None = None
    """For `linear` and `names`: one of the collection's backbones. If omitted, the first that suits."""
    input: Input = "whole"
    """With `boxes`, each box is an example, labelled by its own tags or else by those of its image."""

    @model_validator(mode="after")
    def _names_bring_their_recipe(self) -> Self:
        if self.labels.names and "recipe" not in self.model_fields_set:
            self.recipe = NAMES
        return self


class ComparisonRequest(Experiment):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"labels": {"facet": "pose"}, "inputs": ["whole", "boxes"]}]}
    )

    recipes: list[Text] = Field(default=[LINEAR], min_length=1, max_length=ARMS)
    models: list[Text] = Field(default=[], max_length=ARMS)
    """`linear` is tried on each."""
    inputs: list[Input] = Field(default=["whole"], min_length=1, max_length=2)
    """With both, the examples are the boxes, and `whole` sees the whole image of each."""


class DeepClusterRequest(Request):
    model_config = ConfigDict(json_schema_extra={"examples": [{"name": "stupa-deepcluster"}]})

    name: ModelName
    """Of the new backbone."""
    filter: Filter | None = None
    settings: Overrides = {}
    seed: Seed = 0
