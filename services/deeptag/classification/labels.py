"""Each source of labels, as the classes of the images and of their boxes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote

import sqlalchemy as sa

from deeptag.classification.label_rows import images_of_rows
from deeptag.core.classification_reports import Class
from deeptag.core.classification_requests import Labels
from deeptag.core.errors import InvalidInput
from deeptag.core.fields import Item
from deeptag.core.sources import BUCKET_SCHEME, UPLOAD_SCHEME, printable
from deeptag.core.tags import SEPARATOR, Tag, TagSpec, as_term, folded_facet, folded_path, terms_of
from deeptag.storage import reviews, tables
from deeptag.storage.catalogue import View
from deeptag.storage.statements import among
from deeptag.storage.tables.workbench import region_tags, regions


@dataclass
class Given:
    """A class is a tag. Two spellings of one are the same class."""

    source: Labels
    by_image: dict[int, set[TagSpec]] = field(default_factory=lambda: defaultdict(set))
    fields: dict[int, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    left_out: list[str] = field(default_factory=list)
    chosen: dict[TagSpec, TagSpec] = field(default_factory=dict)
    """The class of each of the chosen tags."""
    _spellings: dict[tuple[str, str], TagSpec] = field(default_factory=dict)

    def named(self, path: str, facet: str | None = None) -> TagSpec:
        facet = facet or self.source.facet
        key = (path.casefold(), folded_facet(facet))
        if key not in self._spellings:
            if not (terms := terms_of(path)):
                raise InvalidInput(f"the label '{path}' is blank")
            spec = TagSpec(path=SEPARATOR.join(terms[: self.source.depth]), facet=facet)
            self._spellings[key] = self._spellings.setdefault((spec.path.casefold(), key[1]), spec)
        return self._spellings[key]

    def of_tag(self, path: str, facet: str | None) -> set[TagSpec]:
        """The classes that a tag puts its image or box in."""
        if self.source.tags:
            return {spec for term, spec in self.chosen.items() if _covers(term, path, facet)}
        in_facet = self.source.facet and folded_facet(self.source.facet) == folded_facet(facet)
        return {self.named(path, facet)} if in_facet else set()

    def of_box(self, image_id: int, own: Sequence[Tag]) -> set[TagSpec]:
        if not own:
            return self.by_image.get(image_id, set())
        return {spec for tag in own for spec in self.of_tag(tag.path, tag.facet)}


def given_labels(view: View, source: Labels) -> Given:
    given = Given(source)
    if source.rows:
        found, given.left_out = images_of_rows(view, source.rows)
        for image_id, row in found:
            given.by_image[image_id].add(given.named(row.label))
            given.fields[image_id] |= row.fields
    elif source.run:
        for label, image_ids in reviews.accepted_by_cluster(view, source.run).items():
            for image_id in image_ids:
                given.by_image[image_id].add(given.named(label))
    elif source.folders:
        sources = sa.select(tables.images.c.id, tables.images.c.source).where(view.visible)
        for image_id, uri in view.connection.execute(sources):
            if folder := _folder_of(uri or ""):
                given.by_image[image_id].add(given.named(folder))
    else:
        used = _tags_in_use(view) if source.tags else []
        given.chosen = {term: given.named(*_in_full(term, used)) for term in source.tags or ()}
        given.by_image = _by_tag(view, given.of_tag)
    return given


def narrowest(classes: set[TagSpec]) -> set[TagSpec]:
    """An image that is tagged `Stupa` and `Stupa|Bell-shaped` is in one class."""
    if len(classes) < 2:
        return classes
    paths = {spec: folded_path(spec.path) for spec in classes}
    return {
        spec
        for spec, path in paths.items()
        if not any(other != path and other.startswith(path) for other in paths.values())
    }


def short_labels(classes: Iterable[TagSpec]) -> dict[TagSpec, str]:
    """The last term of each path, or as much more as tells it from the others. In order of label."""
    spellings = {
        spec: (spec.path.rpartition(SEPARATOR)[2], spec.path, f"{spec.path} ({spec.facet})")
        for spec in classes
    }
    uses = Counter((length, text.casefold()) for own in spellings.values() for length, text in enumerate(own))
    labels = {
        spec: next(text for length, text in enumerate(own) if uses[length, text.casefold()] == 1)
        for spec, own in spellings.items()
    }
    return dict(sorted(labels.items(), key=lambda item: item[1].casefold()))


def classes_given(
    view: View, classes: Sequence[Class], *conditions: sa.ColumnElement[bool]
) -> dict[int, set[int]]:
    """For the images that are tagged with some of a classifier's classes, or narrower: the numbers of those."""
    return _by_tag(
        view,
        lambda path, facet: {place for place, one in enumerate(classes) if _covers(one.tag, path, facet)},
        *conditions,
    )


def _covers(term: TagSpec, path: str, facet: str | None) -> bool:
    in_facet = term.facet is None or folded_facet(term.facet) == folded_facet(facet)
    return in_facet and folded_path(term.path) in folded_path(path)


def _by_tag(
    view: View, meaning: Callable[[str, str | None], set[Item]], *conditions: sa.ColumnElement[bool]
) -> dict[int, set[Item]]:
    defined = view.connection.execute(tables.tags.select().where(tables.tags.c.collection_id == view.id))
    meanings = {row.id: found for row in defined.all() if (found := meaning(row.path, row.facet))}
    links = sa.select(tables.image_tags.c.image_id, tables.image_tags.c.tag_id).join(tables.images)
    # The sum keeps SQLite from looking up every class for every image.
    links = links.where(view.visible, among(tables.image_tags.c.tag_id + 0, meanings), *conditions)
    by_image: dict[int, set[Item]] = defaultdict(set)
    for image_id, tag_id in view.connection.execute(links):
        by_image[image_id] |= meanings[tag_id]
    return by_image


def facets_in_use(view: View) -> list[str]:
    return sorted({facet for _, facet in _tags_in_use(view) if facet})


def _tags_in_use(view: View) -> list[tuple[str, str | None]]:
    """The path and facet of each tag on an image or a box."""
    on_images = sa.select(tables.image_tags.c.tag_id).join(tables.images).where(view.visible)
    on_boxes = sa.select(region_tags.c.tag_id).select_from(region_tags.join(regions).join(tables.images))
    used = tables.tags.c.id.in_(on_images) | tables.tags.c.id.in_(on_boxes.where(view.visible))
    return [
        (path, facet)
        for path, facet in view.connection.execute(
            sa.select(tables.tags.c.path, tables.tags.c.facet).where(used)
        )
    ]


def _in_full(term: TagSpec, used: Sequence[tuple[str, str | None]]) -> tuple[str, str | None]:
    """`bell` as the collection's own `Stupa|Bell`, so that suggestions make no second tag; unless it has two."""
    meant = set()
    for path, facet in used:
        if _covers(term, path, facet):
            broader = folded_path(path).partition(folded_path(term.path))[0].count(SEPARATOR)
            meant.add(
                (SEPARATOR.join(path.split(SEPARATOR)[: broader + term.path.count(SEPARATOR) + 1]), facet)
            )
    return meant.pop() if len(meant) == 1 else (term.path, term.facet)


def _folder_of(uri: str) -> str:
    folder = "".join(uri.removeprefix(UPLOAD_SCHEME).split("/")[-2:-1])
    name = folder if uri.startswith(BUCKET_SCHEME) else unquote(folder)
    return as_term(printable(name)).strip()
