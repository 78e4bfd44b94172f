"""A thesaurus as a table: a row for each concept, or for each concept and language."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from deeptag.core.errors import InvalidInput
from deeptag.core.sheets import Row, Sheet, column_key, open_sheet
from deeptag.core.vocabularies import NameKind, Thesaurus, folded_name, is_uri
from deeptag.ingestion.vocabularies.building import ThesaurusBuilder

_URI = ("uri", "concept uri", "concept", "url", "iri", "aat uri", "term uri", "term url")
_ID = ("id", "concept id", "identifier", "notation", "code", "subject id", "aat id", "term id")
_PARENT = tuple(f"{up} {what}" for what in ("uri", "id", "", "term", "label") for up in ("parent", "broader"))
_PARENT += ("parents", "bt", "skos:broader")
_LANGUAGE = ("language", "lang")
_PREFERRED = ("label", "preflabel", "preferredlabel", "preferredterm", "term", "name")
_ALTERNATIVE = (
    "altlabel",
    "altlabels",
    "alternativelabel",
    "alternativelabels",
    "synonym",
    "synonyms",
    "uf",
    "usedfor",
)
_LABELS: dict[str, NameKind] = {"hiddenlabel": "hidden"}
_LABELS.update(dict.fromkeys(_PREFERRED, "preferred"))
_LABELS.update(dict.fromkeys(_ALTERNATIVE, "alternative"))
# A number, and a thesaurus's broader, narrower, related and top terms and its scope note.
_NO_LANGUAGES = ("no", "nr", "bt", "nt", "rt", "tt", "sn")
_WITH_LANGUAGE = re.compile(r"[\s_@:.(\[-]+([a-z]{2,3}(?:-[a-z0-9]+)*)[)\]]?")


@dataclass(frozen=True)
class _LabelColumn:
    place: int
    kind: NameKind
    language: str | None


def read_table(path: Path, filename: str, encoding: str | None) -> Thesaurus:
    expected = (*_URI, *_ID, *_PARENT, *_LABELS)
    with open_sheet(path, filename, expected, encoding=encoding) as sheet:
        reader = _Reader(sheet, filename)
        for row in sheet.rows:
            reader.read(row)
    return reader.finished()


class _Reader:
    def __init__(self, sheet: Sheet, filename: str) -> None:
        self._builder = ThesaurusBuilder()
        self._filename = filename
        self._uri, self._id, self._parent, self._language = places = [
            sheet.place(*names) for names in (_URI, _ID, _PARENT, _LANGUAGE)
        ]
        others = {place: heading for place, heading in enumerate(sheet.header) if place not in places}
        self._labels = [column for column in map(_label_column, others, others.values()) if column]
        if not any(column.kind == "preferred" for column in self._labels):
            raise InvalidInput(
                f"{filename}: no column is named 'label' or like 'label@en'; it has: {', '.join(sheet.header)}"
            )
        if unread := [heading for place, heading in others.items() if not _label_column(place, heading)]:
            self._builder.warn(f"these columns were not read: {', '.join(unread)}")
        self._by_identifier: dict[str, str] = {}
        self._by_label: dict[str, set[str]] = defaultdict(set)
        self._links: list[tuple[int, str, str]] = []

    def read(self, row: Row) -> None:
        uri, own_id, parents, language = (
            "" if place is None else row.cells[place]
            for place in (self._uri, self._id, self._parent, self._language)
        )
        labels = [
            (column.kind, text, column.language or language or None)
            for column in self._labels
            for text in (
                [row.cells[column.place]] if column.kind == "preferred" else _listed(row.cells[column.place])
            )
            if text
        ]
        if row.fault or not (labels or uri):
            raise InvalidInput(f"{self._filename}: row {row.number}: {row.fault or 'it has no label'}")
        key = folded_name(uri or own_id or labels[0][1])
        for kind, text, spoken in labels:
            self._builder.name(key, kind, text, spoken)
            if kind == "preferred":
                self._by_label[folded_name(text)].add(key)
        self._builder.name(key, "uri", uri or (own_id if is_uri(own_id) else ""))
        self._by_identifier |= {folded_name(name): key for name in (uri, own_id) if name}
        self._links += [(row.number, key, parent) for parent in _listed(parents)]

    def finished(self) -> Thesaurus:
        for number, key, parent in self._links:
            self._builder.link(key, self._key_of(parent, number))
        return self._builder.finished()

    def _key_of(self, parent: str, number: int) -> str:
        name = folded_name(parent)
        if name in self._by_identifier:
            return self._by_identifier[name]
        if len(self._by_label[name]) > 1:
            raise InvalidInput(
                f"{self._filename}: row {number}: several concepts are called '{parent}'; give its URI"
            )
        if not self._by_label[name]:
            self._builder.warn(
                f"row {number}: the parent '{parent}' has no row, and was added as it is named"
            )
            self._builder.name(name, "uri" if is_uri(parent) else "preferred", parent)
            self._by_label[name].add(name)
        return next(iter(self._by_label[name]))


def _label_column(place: int, heading: str) -> _LabelColumn | None:
    name = re.sub(r"^skos[:_]| \(\d+\)$", "", heading.lower())
    if kind := _LABELS.get(column_key(name)):
        return _LabelColumn(place, kind, None)
    if re.fullmatch("[a-z]{2}", name) and name not in _NO_LANGUAGES:
        return _LabelColumn(place, "preferred", name)
    for start in range(len(name), 0, -1):
        spoken = _WITH_LANGUAGE.fullmatch(name, start)
        if spoken and (kind := _LABELS.get(column_key(name[:start]))):
            return _LabelColumn(place, kind, spoken[1])
    return None


def _listed(cell: str) -> list[str]:
    return [item.strip() for item in re.split(r"[;|\n]", cell) if item.strip()]
