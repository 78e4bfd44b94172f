"""Fingerprints, matches and the marks of what has been swept, as the catalogue holds them."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from deeptag.core.duplicates import METHOD
from deeptag.search.duplicates.findings import Finding
from deeptag.storage import images, reclaiming
from deeptag.storage.blobs import BlobStore
from deeptag.storage.catalogue import Edit, View
from deeptag.storage.duplicate_links import swept_against
from deeptag.storage.images import CURRENT, StoredPicture
from deeptag.storage.statements import batches, upsert_all
from deeptag.storage.tables import fingerprints, matches, pictures, swept
from deeptag.storage.tables import images as image_table

Match = tuple[str, str, Finding]
"""The SHA-256 of two pictures, and what was found from the first to the second."""

HAS_PICTURE = pictures.c.sha256.is_not(None)
_ITS_FINGERPRINT = (fingerprints.c.sha256 == pictures.c.sha256) & (fingerprints.c.method == METHOD)


@dataclass(frozen=True)
class StoredFingerprint:
    blob: str
    words: bytes
    pixel_digest: str | None = None


def fingerprints_of(view: View, digests: Iterable[str]) -> dict[str, StoredFingerprint]:
    query = fingerprints.select().where(fingerprints.c.method == METHOD)
    rows = (
        row
        for batch in batches(digests)
        for row in view.connection.execute(query.where(fingerprints.c.sha256.in_(batch)))
    )
    return {row.sha256: StoredFingerprint(row.blob, row.words, row.pixel_digest) for row in rows}


def add_fingerprints(edit: Edit, blobs: BlobStore, made: Mapping[str, StoredFingerprint]) -> None:
    reclaiming.spare(
        edit.connection, blobs, "fingerprints", {fingerprint.blob for fingerprint in made.values()}
    )
    rows = [{"sha256": sha256, "method": METHOD, **vars(made[sha256])} for sha256 in sorted(made)]
    upsert_all(edit.connection, fingerprints, rows)


def without_fingerprint(view: View) -> list[StoredPicture]:
    return images.current_pictures(view, HAS_PICTURE, ~sa.exists().where(_ITS_FINGERPRINT))


def words_by_content(view: View, image_ids: Sequence[int] | None = None) -> dict[str, bytes]:
    """Of restricted images too, since one index serves every caller."""
    query = sa.select(fingerprints.c.sha256, fingerprints.c.words).select_from(
        CURRENT.join(fingerprints, _ITS_FINGERPRINT)
    )
    query = query.where(image_table.c.collection_id == view.id).order_by(image_table.c.id)
    queries = (
        [query]
        if image_ids is None
        else [query.where(image_table.c.id.in_(batch)) for batch in batches(image_ids)]
    )
    return {sha256: words for part in queries for sha256, words in view.connection.execute(part)}


def first_of_each_content(view: View, digests: Iterable[str] | None = None) -> dict[str, int]:
    """The lowest image id for each SHA-256: the image that stands for its identical files."""
    query = sa.select(pictures.c.sha256, sa.func.min(image_table.c.id)).select_from(CURRENT)
    query = query.where(view.visible, HAS_PICTURE).group_by(pictures.c.sha256)
    queries = (
        [query]
        if digests is None
        else [query.where(pictures.c.sha256.in_(batch)) for batch in batches(digests)]
    )
    return {sha256: image_id for part in queries for sha256, image_id in view.connection.execute(part)}


def unswept(view: View, against: View) -> list[StoredPicture]:
    waiting = images.current_pictures(view, HAS_PICTURE, ~swept_against(against.id))
    return sorted(waiting, key=lambda picture: picture.image_id)


def mark_swept(edit: Edit, against_id: int, done: Sequence[StoredPicture]) -> None:
    existing = images.pictures_by_id(edit, (picture.image_id for picture in done))
    rows = [
        {"image_id": picture.image_id, "against_id": against_id, "version": picture.version, "method": METHOD}
        for picture in done
        if picture.image_id in existing
    ]
    upsert_all(edit.connection, swept, rows)
    edit.note("fingerprinted", existing)


def add_matches(edit: Edit, found: Iterable[Match]) -> None:
    ordered = {
        (a, b) if a < b else (b, a): finding if a < b else finding.swapped() for a, b, finding in found
    }
    rows = [
        {"sha256_a": a, "sha256_b": b, "method": METHOD, "finding": vars(ordered[a, b])}
        for a, b in sorted(ordered)
    ]
    upsert_all(edit.connection, matches, rows)
    edit.touch()


def not_yet_matched(view: View, content: str, found: Mapping[str, Finding]) -> dict[str, Finding]:
    involved = (matches.c.sha256_a == content) | (matches.c.sha256_b == content)
    query = sa.select(matches.c.sha256_a, matches.c.sha256_b).where(involved, matches.c.method == METHOD)
    known = {digest for row in view.connection.execute(query) for digest in row}
    return {other: finding for other, finding in found.items() if other not in known}


def repeated_contents(view: View, other: View, only: Collection[str] | None) -> set[str]:
    """The SHA-256 of every file that the two collections hold more than once between them."""
    repeated = sa.select(pictures.c.sha256).group_by(pictures.c.sha256).having(sa.func.count() > 1)
    # The index alone finds what the whole catalogue repeats, which is little.
    suspects = pictures.c.sha256.in_(repeated.where(HAS_PICTURE).correlate(None) if only is None else only)
    held = repeated.select_from(CURRENT).where(_visible(view, other), suspects)
    return set(view.connection.scalars(held))


def matches_among(view: View, other: View, only: Collection[str] | None) -> Iterator[Match]:
    """Every match whose first picture is in one of the collections."""
    held = (
        sa.select(1)
        .select_from(CURRENT)
        .where(_visible(view, other), pictures.c.sha256 == matches.c.sha256_a)
    )
    query = sa.select(matches.c.sha256_a, matches.c.sha256_b, matches.c.finding)
    query = query.where(matches.c.method == METHOD, held.exists())
    for a, b, finding in view.connection.execute(
        query if only is None else query.where(matches.c.sha256_a.in_(only))
    ):
        yield a, b, Finding(**finding)


def match_count(view: View) -> int:
    """In the whole catalogue."""
    return view.connection.execute(sa.select(sa.func.count()).select_from(matches)).scalar_one()


def _visible(view: View, other: View) -> sa.ColumnElement[bool]:
    return view.visible if view.id == other.id else view.visible | other.visible
