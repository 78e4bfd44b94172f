"""A report as a table."""

from dataclasses import astuple

from deeptag.core.duplicates import DuplicateImage, Pair
from deeptag.core.spreadsheets import Cell, Table
from deeptag.search.duplicates.report import Report

_SIDE = (
    "collection",
    "id",
    "filename",
    "external_id",
    "group",
    "suggested_master",
    "preferred",
    "x",
    "y",
    "width",
    "height",
)
_COLUMNS = (
    *("relation", "score", "mirrored", "rotation", "scale", "decision", "decided_by", "decided_at"),
    *(f"{side}_{name}" for side in "ab" for name in _SIDE),
)


def as_table(report: Report) -> Table:
    groups = {
        member.id: (number, group)
        for number, group in enumerate(report.groups, 1)
        for member in group.members
    }

    def side(image: DuplicateImage) -> list[Cell]:
        number, group = groups.get(image.id, (None, None))
        roles = (
            [_yes(image.id == group.suggested_master), _yes(image.id == group.preferred)]
            if group
            else [None, None]
        )
        return [image.collection, image.id, image.filename, image.external_id, number, *roles]

    def row(pair: Pair) -> list[Cell]:
        made = pair.decision
        decision = [made.verdict, made.by, made.at.isoformat(timespec="seconds")] if made else [None] * 3
        found: list[Cell] = [pair.relation, pair.score, _yes(pair.mirrored), pair.rotation, pair.scale]
        return [*found, *decision, *side(pair.a), *astuple(pair.box_a), *side(pair.b), *astuple(pair.box_b)]

    return Table(_COLUMNS, map(row, report.pairs))


def _yes(fact: bool) -> str:
    return "yes" if fact else "no"
