"""A run as a table, and as a ZIP archive with a folder for each cluster."""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from deeptag.core.archives import Entry, file_chunks, safe_name, zip_chunks
from deeptag.core.clustering import Member, Run
from deeptag.core.spreadsheets import Cell, Table, csv_chunks
from deeptag.imaging.formats import IMAGE_SUFFIXES, suffix_for
from deeptag.storage import masters
from deeptag.storage.blobs import BlobStore
from deeptag.storage.images import StoredPicture

_COLUMNS = ("run", "model", "k", "cluster", "rank", "distance", "id", "version", "filename", "external_id")
_STEM_BYTES = 180

Members = Sequence[tuple[Member, StoredPicture]]


def as_table(run: Run, members: Members) -> Table:
    return Table(_COLUMNS, (_row(run, member) for member, _ in members))


def as_zip(blobs: BlobStore, run: Run, members: Members, *, previews: bool) -> Iterator[bytes]:
    """Streamed as it is written. `manifest.csv` says whether each copy is the original or a preview."""
    return zip_chunks(_entries(blobs, run, members, previews))


def _entries(blobs: BlobStore, run: Run, members: Members, previews: bool) -> Iterator[Entry]:
    manifest: list[Sequence[Cell]] = []
    yield from ((f"{_folder(run, cluster)}/", ()) for cluster in range(1, run.k + 1))
    for member, picture in members:
        if picture.preview is None:
            manifest.append([*_row(run, member), None, "none"])
            continue
        with masters.best_file(blobs, picture, prefer_original=not previews) as (path, is_original):
            name = f"{_folder(run, member.cluster)}/{_file_name(member, picture, is_original)}"
            yield name, file_chunks(path)
        manifest.append([*_row(run, member), name, "original" if is_original else "preview"])
    yield "manifest.csv", csv_chunks((*_COLUMNS, "file", "copy"), manifest)


def _row(run: Run, member: Member) -> list[Cell]:
    place: list[Cell] = [run.id, run.model, run.k, member.cluster, member.rank, round(member.distance, 6)]
    return [*place, member.id, member.version, member.filename, member.external_id]


def _folder(run: Run, cluster: int) -> str:
    return f"cluster-{cluster:0{max(2, len(str(run.k)))}}"


def _file_name(member: Member, picture: StoredPicture, is_original: bool) -> str:
    name = PurePosixPath(safe_name(member.filename))
    named_like_an_image = name.suffix.lower() in IMAGE_SUFFIXES
    stem = (name.stem if named_like_an_image else name.name).encode()[:_STEM_BYTES].decode(errors="ignore")
    suffix = name.suffix if named_like_an_image else suffix_for(picture.media_type or "")
    return f"{stem}__{member.id}{suffix if is_original else '.jpg'}"
