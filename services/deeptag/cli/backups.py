import itertools
import shutil
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar, get_args

import click

from deeptag.cli.following import follow
from deeptag.cli.output import counted
from deeptag.cli.session import Session, with_existing_data, with_session
from deeptag.core.errors import Conflict, InvalidInput, MissingBytes, NotFound
from deeptag.core.maintenance import VerifyResult
from deeptag.core.sources import DATA_MARKER, printable
from deeptag.storage.backups import CATALOGUE_FILE, blobs_named_in, continues
from deeptag.storage.blobs import FolderBlobStore, Kind, file_digest, sync_folder
from deeptag.storage.statements import batches

Result = TypeVar("Result")
Blob = tuple[Kind, str]

_BACKUP_MARKER = "deeptag-backup.txt"
_SEAL_PREFIX = "catalogue.sha256."
_ABOUT = "A DeepTag backup. Restore it with `deeptag restore THIS-FOLDER --data DIR` (or --url URL).\n"


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@with_existing_data
def backup(session: Session, folder: Path) -> None:
    """Copy the catalogue and every stored file into FOLDER, while the service goes on.

    Into an earlier backup, only what is new or has decayed there is copied. Masters that were imported in
    place are not included.
    """
    is_backup = (folder / _BACKUP_MARKER).exists() and not (folder / DATA_MARKER).exists()
    if folder.exists() and any(folder.iterdir()) and not is_backup:
        raise InvalidInput(f"{folder} is neither empty nor an earlier backup that has been left as it was")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / _BACKUP_MARKER).write_text(_ABOUT)
    with tempfile.TemporaryDirectory(dir=folder) as name:
        scratch = Path(name)
        store = FolderBlobStore(folder / "blobs", scratch)
        sound = _sound_blobs(session, store)
        catalogue, earlier = scratch / CATALOGUE_FILE, folder / CATALOGUE_FILE
        session.client.download_catalogue(catalogue)
        named = blobs_named_in(catalogue)
        if earlier.exists() and _seal(folder, earlier).exists() and not continues(catalogue, earlier):
            raise Conflict(
                f"{folder} holds a backup of another deployment, or of a later state of this one; "
                "restore it, or back up into a new folder"
            )

        def fetch(blob: Blob) -> str | None:
            copy = scratch / "-".join(blob)
            try:
                session.client.download_blob(*blob, copy)
            except NotFound:
                return f"{'/'.join(blob)} is missing"
            whole = file_digest(copy) == blob[1]
            if whole:
                store.put_file(blob[0], copy, blob[1])
            copy.unlink()
            return None if whole else f"{'/'.join(blob)} does not match its checksum"

        wanted = [blob for blob in named if blob not in sound]
        if faults := [fault for fault in _each(session, "Backing up", fetch, wanted) if fault]:
            raise MissingBytes(
                f"{counted(len(faults), 'stored file')} cannot be copied ({faults[0]}); `deeptag verify` "
                "names the images. Upload them again or delete them; until then any earlier backup here stands."
            )
        # Last, so that the catalogue in a backup never names a file that the backup lacks.
        _install(catalogue, folder)
    document = {"folder": printable(folder), "files": len(named), "copied": len(wanted)}
    session.output.result(
        document, [f"Backed up the catalogue and {counted(len(named), 'file')} ({len(wanted):,} new)."]
    )


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@with_session
def restore(session: Session, folder: Path) -> None:
    """Restore the backup in FOLDER into a data directory or a cluster that has never been used."""
    if not (folder / _BACKUP_MARKER).exists() or not (folder / CATALOGUE_FILE).exists():
        raise InvalidInput(f"{folder} is not a finished backup")
    with tempfile.TemporaryDirectory() as scratch:
        # Opening a catalogue may migrate it, and the backup itself stays as it is.
        catalogue = Path(shutil.copy(folder / CATALOGUE_FILE, scratch))
        catalogue.chmod(0o600)
        if not _seal(folder, catalogue).exists():
            raise InvalidInput(f"{folder / CATALOGUE_FILE} does not match its checksum")
        store = FolderBlobStore(folder / "blobs", Path(scratch))

        def send(blob: Blob) -> None:
            if not store.has(*blob):
                raise InvalidInput(f"{folder} lacks the file {'/'.join(blob)}")
            with store.local_file(*blob) as path:
                session.client.restore_blob(*blob, path)

        _each(session, "Restoring", send, blobs_named_in(catalogue))
        restored = session.client.restore_catalogue(catalogue)
    if live := [f"{key.id} ({key.holder})" for key in list(session.client.keys()) if key.revoked_at is None]:
        session.output.note(f"These keys work, even if they were revoked after the backup: {', '.join(live)}")
    session.output.result(
        restored,
        [f"Restored {counted(restored.collections, 'collection')} with {counted(restored.images, 'image')}."],
    )


@click.command()
@click.argument("collections", nargs=-1)
@with_existing_data
def verify(session: Session, collections: tuple[str, ...]) -> None:
    """Read back all that is stored for COLLECTIONS, by default every one. Exits with 1 if any of it is damaged."""
    total = VerifyResult(checked=0, damaged=[], away=[])
    for name in collections or [collection.name for collection in session.client.collections()]:
        result = follow(session, session.client.verify(name), VerifyResult, f"Verifying {name}", "pictures")
        for fault in (*result.damaged, *result.away):
            fault.path = f"{name}/{fault.filename}"
        total = VerifyResult(**{field: value + getattr(result, field) for field, value in total})
    session.output.failures(total.damaged)
    lines = [f"{fault.path}: {fault.reason}" for fault in total.away]
    faults = f"{len(total.damaged):,} damaged, {counted(len(total.away), 'master')} away or changed"
    lines.append(f"Checked {counted(total.checked, 'picture')}: {faults}.")
    session.output.result(total, lines)


@click.command()
@with_session
def reclaim(session: Session) -> None:
    """Delete stored files that nothing has needed for the grace period (DEEPTAG_RECLAIM_AFTER_HOURS, a week).

    The period runs from when a file is first found to be unneeded. A server does this by itself.
    """
    result = session.client.reclaim()
    session.output.result(
        result, [f"Deleted {counted(result.deleted, 'file')}; {result.waiting:,} more are waiting."]
    )


def _sound_blobs(session: Session, store: FolderBlobStore) -> set[Blob]:
    def is_sound(blob: Blob) -> bool:
        with store.local_file(*blob) as path:
            return file_digest(path) == blob[1]

    present = [(kind, digest) for kind in get_args(Kind) for digest in store.digests(kind)]
    return set(itertools.compress(present, _each(session, "Checking the earlier backup", is_sound, present)))


def _seal(folder: Path, catalogue: Path) -> Path:
    """The checksum is an empty file's name, so that the old and the new can both stand while one replaces the other."""
    return folder / f"{_SEAL_PREFIX}{file_digest(catalogue)}"


def _install(catalogue: Path, folder: Path) -> None:
    seal = _seal(folder, catalogue)
    seal.touch()
    sync_folder(folder)
    catalogue.replace(folder / CATALOGUE_FILE)
    sync_folder(folder)
    for earlier in set(folder.glob(f"{_SEAL_PREFIX}*")) - {seal}:
        earlier.unlink()


def _each(
    session: Session, action: str, transfer: Callable[[Blob], Result], blobs: Sequence[Blob]
) -> list[Result]:
    results = []
    with session.output.progress(action, "files", len(blobs)) as bar, ThreadPoolExecutor(4) as threads:
        for batch in batches(blobs, 64):
            results += list(threads.map(transfer, batch))
            bar.update(len(batch))
    return results
