"""The images that recent filters keep, so that a search need not list them again."""

from dataclasses import dataclass

import numpy as np
import sqlalchemy as sa

from deeptag.core.arrays import Ids
from deeptag.core.filters import Filter
from deeptag.storage import filtering, images, tables
from deeptag.storage.catalogue import View
from deeptag.storage.memory import Memory
from deeptag.storage.prepared import Prepared
from deeptag.storage.statements import among, json_list

_FILTERS_KEPT = 64
_BYTES_KEPT = 32 * 2**20
_IMAGES_WORTH_CHECKING = 5000

_TAG_URIS = Prepared(
    sa.select(sa.cast(json_list(tables.tags.c.id, tables.tags.c.uri), sa.Text).label("uris")).where(
        tables.tags.c.collection_id == sa.bindparam("collection"), tables.tags.c.uri.is_not(None)
    )
)

_Key = tuple[int, bool, str, int]


@dataclass(frozen=True)
class Matching:
    image_ids: Ids
    change: int
    """The collection's, when these were the matches."""


class Matches:
    def __init__(self) -> None:
        self._kept = Memory[Matching](_BYTES_KEPT)

    def known(self, view: View, wanted: Filter) -> Matching | None:
        """If they can be had without listing them all. They may be those of a later change than the view's."""
        kept = self._kept.get(key := _key(view, wanted))
        if kept is None or kept.change >= view.last_change:
            return kept
        if (changed := _arrived_or_left(view, kept.change)) is None:
            return None
        condition = among(tables.images.c.id, changed) & filtering.matching(view, wanted, few=True)
        others = kept.image_ids[~np.isin(kept.image_ids, changed)]
        return self._keep(key, np.concatenate([others, images.ids_where(view, condition)]), view)

    def listed(self, view: View, wanted: Filter) -> Matching:
        image_ids = images.ids_where(view, filtering.matching(view, wanted))
        # Predictions are stored without a change number, so nothing would tell that these are stale.
        if wanted.predicted is not None:
            return Matching(image_ids, view.last_change)
        return self._keep(_key(view, wanted), image_ids, view)

    def _keep(self, key: _Key, image_ids: Ids, view: View) -> Matching:
        image_ids.flags.writeable = False
        size = max(len(key[2]) + image_ids.nbytes, _BYTES_KEPT // _FILTERS_KEPT)
        return self._kept.put(key, Matching(image_ids, view.last_change), size)


def _key(view: View, wanted: Filter) -> _Key:
    # Giving a tag a URI changes what a term selects, and takes no change number.
    by_tags = wanted.tags or wanted.any_tags or wanted.without_tags
    uris = _TAG_URIS.rows(view.connection, collection=view.id)[0]["uris"] if by_tags else None
    return view.id, view.scope.sees_restricted, wanted.model_dump_json(), hash(uris)


def _arrived_or_left(view: View, since: int) -> list[int] | None:
    """The images changed since then, if they are few and every change added or deleted some.

    Any other change, such as a new thesaurus, may alter what a filter keeps without naming an image.
    """
    changes = tables.changes.c
    query = sa.select(changes.number, changes.image_id, changes.kind).where(
        changes.collection_id == view.id, changes.number > since
    )
    rows = view.connection.execute(query.limit(_IMAGES_WORTH_CHECKING)).all()
    plain = {number for number, _, kind in rows if kind in ("embedded", "deleted", "fingerprinted")}
    if len(rows) == _IMAGES_WORTH_CHECKING or len(plain) < view.last_change - since:
        return None
    return sorted({image_id for _, image_id, _ in rows})
