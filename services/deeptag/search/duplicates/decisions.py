"""What people decided. Decisions are only ever added, and the latest about two pictures stands."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from deeptag.core.duplicates import Decision, NewDecision, Signature, Verdict
from deeptag.core.errors import InvalidInput
from deeptag.storage import images, masters, tables
from deeptag.storage.catalogue import Edit, View, sibling
from deeptag.storage.statements import new_ids, now, upsert_all
from deeptag.storage.tables import decisions, preferences


@dataclass(frozen=True)
class StoredDecision:
    image_a: int
    image_b: int
    sha256_a: str
    sha256_b: str
    verdict: Verdict | None
    by: str
    at: datetime

    @property
    def standing(self) -> Decision | None:
        return self.verdict and Decision(verdict=self.verdict, by=self.by, at=self.at)


def decide(edit: Edit, request: NewDecision) -> Signature:
    other = sibling(edit, request.other)
    a, b = images.picture(edit, request.a), images.picture(other, request.b)
    if request.a == request.b:
        raise InvalidInput("a decision is about two different images")
    signature = Signature(by=edit.scope.signing(request.reviewer), at=now())
    row = {"id": new_ids(edit.connection, decisions)[0], "verdict": request.verdict, **vars(signature)}
    for side, view, picture in (("a", edit, a), ("b", other, b)):
        masters.preview_of(picture)
        row |= {
            f"collection_{side}": view.id,
            f"image_{side}": picture.image_id,
            f"sha256_{side}": picture.sha256,
        }
    edit.connection.execute(decisions.insert(), row)
    edit.touch()
    return signature


def prefer(edit: Edit, image_id: int, reviewer: str | None) -> Signature:
    signature = Signature(by=edit.scope.signing(reviewer), at=now())
    row = {"image_id": image_id, "version": images.picture(edit, image_id).version, **vars(signature)}
    upsert_all(edit.connection, preferences, [row])
    edit.touch()
    return signature


def withdraw_preference(edit: Edit, image_id: int) -> None:
    images.picture(edit, image_id)
    edit.connection.execute(preferences.delete().where(preferences.c.image_id == image_id))
    edit.touch()


def within(view: View, other: View, only: Collection[str] | None) -> list[StoredDecision]:
    """Oldest first; with `only`, those whose first picture is one of these."""
    sides = sa.tuple_(decisions.c.collection_a, decisions.c.collection_b)
    query = sa.select(*(decisions.c[name] for name in StoredDecision.__annotations__))
    query = query.where(sides.in_([(view.id, other.id), (other.id, view.id)])).order_by(decisions.c.id)
    query = query if only is None else query.where(decisions.c.sha256_a.in_(only))
    return [StoredDecision(*row) for row in view.connection.execute(query)]


def declared_apart(view: View, content: str) -> set[str]:
    """The other contents of which this one is, by the latest decision, not a duplicate."""
    about = (decisions.c.sha256_a == content) | (decisions.c.sha256_b == content)
    here = (decisions.c.collection_a == view.id) | (decisions.c.collection_b == view.id)
    rows = view.connection.execute(decisions.select().where(here, about).order_by(decisions.c.id))
    verdicts = {row.sha256_b if row.sha256_a == content else row.sha256_a: row.verdict for row in rows}
    return {other for other, verdict in verdicts.items() if verdict == "not_duplicate" and other != content}


def preferred(view: View, other: View) -> dict[int, tuple[datetime, str]]:
    """By image id: when it was chosen, and by whom."""
    current = sa.exists().where(
        tables.images.c.id == preferences.c.image_id,
        tables.images.c.version == preferences.c.version,
        view.visible | other.visible,
    )
    query = sa.select(preferences.c.image_id, preferences.c.at, preferences.c.by).where(current)
    return {image_id: (at, by) for image_id, at, by in view.connection.execute(query)}
