"""Which examples must stay in one fold."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np
import sqlalchemy as sa

from deeptag.classification.arrays import Targets
from deeptag.classification.examples import Examples
from deeptag.classification.splitting import Part, groups_by_class, parts_of
from deeptag.core.arrays import Ids
from deeptag.core.classification_reports import SplitMade
from deeptag.core.classification_requests import DataSplit
from deeptag.core.errors import InvalidInput
from deeptag.storage import duplicate_links, images, tables
from deeptag.storage.catalogue import View
from deeptag.storage.images import CURRENT

Values = dict[int, list[str]]
"""By image."""

_FEW_GROUPS = 10


@dataclass(frozen=True)
class Folds:
    targets: Targets
    parts: list[Part]
    group_names: list[str | None]
    made: SplitMade
    warnings: list[str]


def folds_of(view: View, examples: Examples, split: DataSplit) -> Folds:
    objects = _objects(view) if "objects" in split.keep_together else {}
    field = _field(view, examples, split.group_field)
    groups = _components(len(examples.crops), _bonds(view, examples, split, objects, field))
    targets = Targets(examples.truth, groups, examples.multi_label)
    parts = parts_of(split, targets, examples.labels, _given_folds(view, examples, split.fold_field))
    made = SplitMade(
        method="given" if split.fold_field else "holdout" if split.holdout else "folds",
        test_sizes=[len(part.test) for part in parts],
        kept_together=[*dict.fromkeys(split.keep_together), *filter(None, [split.group_field])],
        largest_group=int(np.bincount(groups).max()),
    )
    names = [
        min(field.get(crop.image_id) or objects.get(crop.image_id, []), default=None)
        for crop in examples.crops
    ]
    return Folds(targets, parts, names, made, list(_warnings(view, examples, split, targets, parts, field)))


def _bonds(
    view: View, examples: Examples, split: DataSplit, objects: Values, field: Values
) -> Iterator[tuple[Hashable, Hashable]]:
    """Each ties two things: an example by its row, an image, an object, a field's value or a file's content."""
    for row, crop in enumerate(examples.crops):
        if "image" in split.keep_together:
            yield row, ("image", crop.image_id)
        yield from ((row, ("object", name)) for name in objects.get(crop.image_id, ()))
        yield from ((row, ("field", value.strip().casefold())) for value in field.get(crop.image_id, ()))
    if "duplicates" in split.keep_together:
        query = (
            sa.select(tables.images.c.id, tables.pictures.c.sha256).select_from(CURRENT).where(view.visible)
        )
        contents = dict(view.connection.execute(query).all())
        for row, crop in enumerate(examples.crops):
            yield row, contents[crop.image_id] or row
        yield from duplicate_links.linked_contents(view)


def _components(examples: int, bonds: Iterator[tuple[Hashable, Hashable]]) -> Ids:
    from scipy import sparse

    numbers: dict[Hashable, int] = {row: row for row in range(examples)}
    pairs = [[numbers.setdefault(end, len(numbers)) for end in bond] for bond in bonds]
    ends = np.array(pairs, np.int64).reshape(-1, 2)
    graph = sparse.coo_array((np.ones(len(ends)), tuple(ends.T)), shape=(len(numbers), len(numbers)))
    _, components = sparse.csgraph.connected_components(graph, directed=False)
    return np.unique(components[:examples], return_inverse=True)[1]


def _objects(view: View) -> Values:
    return _by_image(view, sa.select(tables.image_objects.c.image_id, tables.image_objects.c.name))


def _field(view: View, examples: Examples, key: str | None) -> Values:
    if key is None:
        return {}
    stored = tables.metadata_values.c
    values = _by_image(
        view, sa.select(stored.image_id, stored.text).where(stored.key == key, stored.text != "")
    )
    values |= {image_id: [given[key]] for image_id, given in examples.fields.items() if key in given}
    if not any(crop.image_id in values for crop in examples.crops):
        raise InvalidInput(f"no labelled image has the metadata field '{key}'")
    return values


def _by_image(view: View, query: sa.Select[int, str]) -> Values:
    values = defaultdict(list)
    for image_id, value in view.connection.execute(query.join(tables.images).where(view.visible)):
        values[image_id].append(value)
    return dict(values)


def _given_folds(view: View, examples: Examples, key: str | None) -> list[str]:
    values = _field(view, examples, key)
    for crop in examples.crops if key else ():
        if (count := len(values.get(crop.image_id, ()))) != 1:
            filename = images.picture(view, crop.image_id).filename
            raise InvalidInput(
                f"{filename} has {count} values of '{key}', and an example belongs to one fold"
            )
    return [values[crop.image_id][0] for crop in examples.crops] if key else []


def _warnings(
    view: View, examples: Examples, split: DataSplit, targets: Targets, parts: list[Part], field: Values
) -> Iterator[str]:
    groups = targets.groups
    if leaked := sum(int(np.isin(groups[part.test], groups[part.training]).sum()) for part in parts):
        yield (
            f"The given folds put {leaked:,} tested examples in a group with examples that were learnt from, "
            "which raises the scores."
        )
    if "duplicates" not in split.keep_together:
        yield "Copies and other shots may lie in different folds, which raises the scores."
    else:
        bare = {
            picture.image_id for picture in images.current_pictures(view, tables.pictures.c.sha256.is_(None))
        }
        if count := sum(crop.image_id in bare for crop in examples.crops):
            yield f"{count:,} examples were loaded as vectors, so they could not be checked for duplicates."
    if split.group_field and (count := sum(crop.image_id not in field for crop in examples.crops)):
        yield f"{count:,} examples have no '{split.group_field}', so it ties them to no group."
    counts = groups_by_class(targets)
    if few := [label for label, count in zip(examples.labels, counts, strict=True) if count < _FEW_GROUPS]:
        more = f" and {len(few) - 8} more" * (len(few) > 8)
        yield f"Fewer than {_FEW_GROUPS} groups, so their scores say little: {', '.join(few[:8])}{more}."
