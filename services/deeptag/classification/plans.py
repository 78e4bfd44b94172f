"""What an experiment will try, checked before it starts."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from deeptag.classification.crops import Reader
from deeptag.classification.examples import Examples, gathered, learning_view
from deeptag.classification.training.interface import require_train_extra
from deeptag.core.classification_requests import (
    ARMS,
    LINEAR,
    NAMES,
    ComparisonRequest,
    DeepClusterRequest,
    Experiment,
    Input,
    TrainingRequest,
)
from deeptag.core.errors import InvalidInput, TooLarge
from deeptag.core.recipe_settings import Recipe
from deeptag.core.recipes import RECIPES, recipe_named
from deeptag.storage import filtering, images, models, spaces, tables, vectors
from deeptag.storage.catalogue import View
from deeptag.storage.crop_vectors import Crop
from deeptag.storage.spaces import Space

HAS_PICTURE = tables.pictures.c.preview.is_not(None)
_FEWEST_TO_CLUSTER = 8


@dataclass(frozen=True)
class Plan:
    recipe: str
    input: Input
    reads: Space | Recipe
    """The collection's vectors, or pixels for a network."""

    @property
    def model(self) -> str | None:
        return self.reads.model if isinstance(self.reads, Space) else None

    @property
    def reader(self) -> Reader | None:
        return Reader(self.reads.model, self.reads.revision) if isinstance(self.reads, Space) else None

    def shown(self, crops: Iterable[Crop]) -> list[Crop]:
        """Where boxes are compared with whole pictures, each box's picture stands in for it."""
        return [crop if self.input == "boxes" or crop.box is None else Crop(*crop[:2]) for crop in crops]

    @property
    def title(self) -> str:
        return ", ".join(filter(None, (self.recipe, self.model, self.input)))

    @property
    def usable(self) -> sa.ColumnElement[bool]:
        if isinstance(self.reads, Space) and self.input == "whole":
            return ~vectors.lacking(self.reads.id)
        return HAS_PICTURE


def plans_of(view: View, request: TrainingRequest | ComparisonRequest) -> list[Plan]:
    recipes: Sequence[str]
    models: Sequence[str | None]
    if isinstance(request, TrainingRequest):
        recipes, models, inputs = [request.recipe], [request.model], [request.input]
    else:
        recipes, models, inputs = request.recipes, request.models or [None], request.inputs
    _check(request, recipes, models)
    plans = {}
    for recipe, model, shown in itertools.product(recipes, models, inputs):
        model = None if recipe == NAMES and len(models) > 1 else model
        plan = Plan(recipe, shown, _read_by(view, request, recipe, model))
        plans[plan.title] = plan
        if len(plans) > ARMS:
            raise TooLarge(f"a comparison has at most {ARMS} combinations of recipe, backbone and input")
    return list(plans.values())


def examples_for(
    view: View, request: Experiment, plans: Sequence[Plan], at_hand: Callable[[Crop], bool] | None = None
) -> Examples:
    """Those that every plan can use."""
    boxes = any(plan.input == "boxes" for plan in plans)
    usable = sa.and_(*(plan.usable for plan in plans))
    return gathered(learning_view(view, request.with_restricted), request, usable, at_hand, boxes=boxes)


def _check(request: Experiment, recipes: Sequence[str], models: Sequence[str | None]) -> None:
    for recipe in recipes:
        if recipe not in (known := [LINEAR, NAMES, *RECIPES]):
            raise InvalidInput(f"there is no recipe '{recipe[:100]}'; choose from {', '.join(known)}")
    if request.labels.names and not (isinstance(request, TrainingRequest) and request.recipe == NAMES):
        raise InvalidInput(
            "names alone give no examples to learn from or test on; only the recipe 'names' takes them"
        )
    if request.settings and RECIPES.keys().isdisjoint(recipes):
        raise InvalidInput(f"'{recipes[0]}' has no settings; only the PyTorch recipes do")
    if any(models) and RECIPES.keys() >= set(recipes):
        raise InvalidInput(f"'{recipes[0]}' brings its own network, so it takes no model")


def _read_by(view: View, request: Experiment, recipe: str, model: str | None) -> Space | Recipe:
    if recipe == LINEAR:
        return spaces.ready_space(view, model)
    if recipe == NAMES:
        return spaces.text_space(view, model)
    require_train_extra()
    return recipe_named(recipe, request.settings)


def unlabelled_crops(view: View, request: DeepClusterRequest) -> list[Crop]:
    """Never restricted images, since the backbone is for all who use the collection."""
    models.require_free(view.connection, request.name)
    view = learning_view(view, False)
    pictures = images.current_pictures(view, filtering.matching(view, request.filter), HAS_PICTURE)
    if len(pictures) < _FEWEST_TO_CLUSTER:
        raise InvalidInput(
            f"DeepCluster needs at least {_FEWEST_TO_CLUSTER} pictures, and {len(pictures)} are selected"
        )
    return sorted(Crop(picture.image_id, picture.version) for picture in pictures)
