"""From a request to the labelled images or boxes that take part."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import sqlalchemy as sa

from deeptag.classification.arrays import Truth
from deeptag.classification.labels import Given, facets_in_use, given_labels, narrowest, short_labels
from deeptag.core.classification_reports import Class
from deeptag.core.classification_requests import CLASSES, Experiment, Labels
from deeptag.core.errors import Forbidden, InvalidInput, TooLarge
from deeptag.core.tags import TagSpec, folded_path
from deeptag.storage import filtering, regions, tables
from deeptag.storage.catalogue import View
from deeptag.storage.crop_vectors import Crop
from deeptag.storage.images import CURRENT

Labelled = dict[Crop, set[TagSpec]]

_MULTI_LABEL_FROM = 1 / 20


@dataclass(frozen=True)
class Examples:
    crops: list[Crop]
    classes: list[Class]
    truth: Truth
    multi_label: bool
    fields: dict[int, dict[str, str]]
    """By image: values that a table gave in place of its metadata."""
    left_out: list[str]

    @property
    def labels(self) -> list[str]:
        return [one.label for one in self.classes]


def learning_view(view: View, with_restricted: bool) -> View:
    """A classifier's classes and counts are shown to every reader, so restricted images are opted in."""
    if with_restricted and not view.scope.sees_restricted:
        raise Forbidden("with_restricted needs a key that sees restricted images")
    return replace(view, scope=view.scope.model_copy(update={"sees_restricted": with_restricted}))


def gathered(
    view: View,
    request: Experiment,
    usable: sa.ColumnElement[bool],
    at_hand: Callable[[Crop], bool] | None,
    *,
    boxes: bool,
) -> Examples:
    """`usable` is the condition on `images` and `pictures` for having what the recipes read."""
    given = given_labels(view, request.labels)
    selected = filtering.matching(view, request.filter)
    query = sa.select(tables.images.c.id, tables.images.c.version, usable).select_from(CURRENT)
    rows = view.connection.execute(query.where(selected).order_by(tables.images.c.id)).all()
    if boxes:
        found = {
            Crop(region.image_id, region.version, region.box): given.of_box(region.image_id, region.tags)
            for region in regions.current(view, selected)
        }
    else:
        found = {
            Crop(image_id, version): given.by_image.get(image_id, set()) for image_id, version, _ in rows
        }
    labelled = {crop: narrowest(classes) for crop, classes in found.items() if classes}
    if not labelled:
        raise InvalidInput(_nothing_labelled(view, request, boxes))
    present = set().union(*labelled.values())
    if absent := [term.path for term, spec in given.chosen.items() if spec not in present]:
        raise InvalidInput(f"too few examples to test on: '{absent[0]}' has 0 examples")
    lacking = {image_id for image_id, _, has_it in rows if not has_it}
    unreadable = {crop for crop in labelled if crop.image_id in lacking}
    _drop(labelled, given, unreadable, "no picture or vector to read")
    unwanted = _non_targets(labelled, request.labels.leave_out)
    non_targets = {crop for crop, own in labelled.items() if own & unwanted}
    _drop(labelled, given, non_targets, "a label that is no target")
    several = {crop for crop, classes in labelled.items() if len(classes) > 1}
    multi_label = request.labels.multi_label
    if multi_label is None:
        multi_label = len(several) > _MULTI_LABEL_FROM * len(labelled)
    if not multi_label:
        _drop(labelled, given, several, "several labels, where a classifier of one label each is trained")
    if at_hand:
        late = {crop for crop in labelled if not at_hand(crop)}
        _drop(labelled, given, late, "a picture, box or label that came after the job began")
    return _tabulated(labelled, given, multi_label)


def named_classes(source: Labels) -> list[Class]:
    given = Given(source)
    labels = short_labels({given.named(name) for name in source.names or ()})
    _check_count(list(labels.values()))
    return [Class(label=label, tag=spec, examples=0) for spec, label in labels.items()]


def _drop(labelled: Labelled, given: Given, crops: set[Crop], reason: str) -> None:
    for crop in crops:
        del labelled[crop]
    if crops:
        given.left_out.append(f"{len(crops):,} example{'s' * (len(crops) > 1)} with {reason}")


def _non_targets(labelled: Labelled, names: Sequence[str]) -> set[TagSpec]:
    classes = set().union(*labelled.values())
    unwanted: set[TagSpec] = set()
    for name in names:
        term = folded_path(name.strip())
        meant = {spec for spec in classes if term in folded_path(spec.path)}
        if not meant:
            known = ", ".join(list(short_labels(classes).values())[:30])
            raise InvalidInput(f"there is no label '{name}' to leave out; the labels are {known}")
        unwanted |= meant
    return unwanted


def _tabulated(labelled: Labelled, given: Given, multi_label: bool) -> Examples:
    sizes = Counter(spec for classes in labelled.values() for spec in classes)
    labels = short_labels(sizes)
    _check_count(list(labels.values()))
    places = {spec: place for place, spec in enumerate(labels)}
    truth = np.zeros((len(labelled), len(labels)), bool)
    for row, own in enumerate(labelled.values()):
        truth[row, [places[spec] for spec in own]] = True
    classes = [Class(label=label, tag=spec, examples=sizes[spec]) for spec, label in labels.items()]
    return Examples(list(labelled), classes, truth, multi_label, dict(given.fields), given.left_out)


def _check_count(labels: Sequence[str]) -> None:
    if len(labels) < 2:
        left = f"only '{labels[0]}' has examples" if labels else "no example is left"
        raise InvalidInput(f"a classifier needs two classes, and {left}")
    if len(labels) > CLASSES:
        raise TooLarge(f"a classifier has at most {CLASSES:,} classes, and there are {len(labels):,}")


def _nothing_labelled(view: View, request: Experiment, boxes: bool) -> str:
    source = request.labels
    what = ("box" if boxes else "image") + (" that matches the filter" if request.filter else "")
    said = f"no {what} in '{view.name}' has a label"
    if source.run:
        return f"{said} from a review of run {source.run}; label its clusters and accept their images first"
    if source.tags or source.folders or source.rows:
        return f"{said} from that source"
    facets = ", ".join(facets_in_use(view)) or "none; add images with --label-folders FACET, or tag them"
    return f"{said} in the facet '{source.facet}'. Facets in use: {facets}"
