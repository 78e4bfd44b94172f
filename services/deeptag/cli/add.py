import socket
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import click

from deeptag.cli.following import follow
from deeptag.cli.options import precision_option
from deeptag.cli.output import counted
from deeptag.cli.sending import sent
from deeptag.cli.session import Session, with_session
from deeptag.core.collections import CollectionChange
from deeptag.core.errors import Conflict, InvalidInput, NotFound, TooLarge
from deeptag.core.fields import Precision
from deeptag.core.ingestion import (
    WAS_DELETED,
    BackfillResult,
    Failure,
    FolderImport,
    ImageDetails,
    ImportResult,
    OfferedFile,
    UploadedBatch,
)
from deeptag.core.keywords import Keywords
from deeptag.core.sources import BUCKET_SCHEME, FILE_SCHEME, printable
from deeptag.imaging.keywords.reading import sidecar_keywords
from deeptag.ingestion.folder_walk import FolderWalk, FoundFile, folder_tags

_NAMED = 5
_OFFERED_AT_ONCE = 2_000


@click.command()
@click.argument("collection")
@click.argument("locations", metavar="PATHS...", nargs=-1, required=True)
@click.option(
    "--model",
    "models",
    multiple=True,
    help="A backbone to embed with; repeat for several. Default: dinov2-small.",
)
@click.option("--label-folders", metavar="FACET", help="Tag each image with its folders, in this facet.")
@click.option("--tag", "tags", multiple=True, help="Give every image this tag.")
@click.option(
    "--copy", "copy_originals", is_flag=True, help="Keep a copy of each master in the data directory."
)
@precision_option
@with_session
def add(
    session: Session,
    collection: str,
    locations: tuple[str, ...],
    models: tuple[str, ...],
    label_folders: str | None,
    tags: tuple[str, ...],
    copy_originals: bool,
    precision: Precision | None,
) -> None:
    """Add images, folders or a .npz of vectors to COLLECTION, which is created if need be.

    Masters stay where they are and are never changed; with --url they are uploaded. Files that were added
    before are skipped and, unless uploaded, followed if they have moved. Keywords in files and sidecars become tags.
    A cluster can also import s3://BUCKET/PREFIX. Exits with 1 if any file failed.
    """
    if "" in locations:
        raise InvalidInput("a path is empty")
    prefixes = [location for location in locations if location.startswith(BUCKET_SCHEME)]
    paths = [Path(location) for location in locations if not location.startswith(BUCKET_SCHEME)]
    vector_files = [path for path in paths if _holds_vectors(path)]
    pictures = [path for path in paths if not _holds_vectors(path)]
    if vector_files and (len(models) > 1 or ((tags or label_folders) and not pictures)):
        raise InvalidInput(
            "a .npz holds the vectors of one --model, and takes neither --tag nor --label-folders"
        )
    if vector_files and not models:
        models = _model_of(session, collection, vector_files[0])
    missing = prepare_collection(session, collection, models, precision)
    result = ImportResult(added=0, unchanged=0, failed=[])
    for file in vector_files:
        result.include(_load_vectors(session, collection, file, next(iter(models), None)))
    for model in () if vector_files else missing:
        job = session.client.add_model(collection, model)
        result.failed += follow(session, job, BackfillResult, f"Embedding with {model}").failed
    options = {"label_folders": label_folders, "tags": tags, "copy_originals": copy_originals}
    if prefixes:
        result.include(import_folders(session, collection, FolderImport(paths=prefixes, **options)))
    if pictures:
        request = FolderImport(paths=[path.absolute().as_uri() for path in pictures], **options)
        result.include(
            import_folders(session, collection, request)
            if session.local
            else _upload(session, collection, pictures, request)
        )
    session.output.failures(result.failed)
    session.output.result(result, summary(result))


def prepare_collection(
    session: Session, name: str, models: Sequence[str], precision: Precision | None
) -> list[str]:
    """Create it if need be. Returns those of the backbones that it does not yet have."""
    try:
        collection = session.client.collection(name)
    except NotFound:
        session.output.note(
            f"Creating the collection '{name}', and downloading any model that is not yet here."
        )
        try:
            collection = session.client.create_collection(name, models or None, precision=precision)
        except Conflict:
            collection = session.client.collection(name)  # Another command was quicker.
    if precision not in (None, collection.precision):
        session.client.update_collection(name, CollectionChange(precision=precision))
    ready = {model.name for model in collection.models if model.ready}
    return [model for model in dict.fromkeys(models) if model not in ready]


def import_folders(session: Session, collection: str, request: FolderImport) -> ImportResult:
    job = session.client.import_folders(collection, **vars(request))
    return follow(session, job, ImportResult, "Importing")


def summary(result: ImportResult) -> Iterator[str]:
    replaced = f" ({result.replaced:,} as new versions)" if result.replaced else ""
    added = counted(result.added, "image") + replaced
    moved = f" ({result.moved:,} moved or renamed)" if result.moved else ""
    yield f"Added {added}; {result.unchanged:,} unchanged{moved}; {len(result.failed):,} failed."
    if not (result.added or result.unchanged or result.failed):
        yield "No images were found there."
    if result.flagged:
        yield f"{counted(result.flagged, 'image')} flagged as duplicates; `deeptag duplicates` lists them."
    yield from _first(
        [f"Warning: {warning.path}: {warning.reason}" for warning in result.warnings], "Warned of"
    )
    yield from _first(
        [f"Missing: {file.path} (image {file.id} is kept)" for file in result.missing], "Missing"
    )
    yield from _first([f"Skipped {skipped.path}: {skipped.reason}" for skipped in result.skipped], "Skipped")


def _first(lines: list[str], verb: str) -> Iterator[str]:
    yield from lines[:_NAMED]
    if len(lines) > _NAMED:
        yield f"{verb} {len(lines) - _NAMED:,} more; --json lists them all."


def _holds_vectors(path: Path) -> bool:
    return path.suffix.lower() == ".npz" and path.is_file()


def _model_of(session: Session, collection: str, file: Path) -> tuple[str, ...]:
    """A new collection must start with the backbone that made the vectors, or it could not search them."""
    with suppress(NotFound):
        session.client.collection(collection)
        return ()
    import numpy as np

    with (
        suppress(OSError, ValueError, KeyError, BadZipFile),
        ZipFile(file) as archive,
        archive.open("model.npy") as note,
    ):
        return (str(np.lib.format.read_array(note)),)
    raise InvalidInput(f"{file} does not say which backbone made its vectors; name it with --model")


def _load_vectors(session: Session, collection: str, file: Path, model: str | None) -> ImportResult:
    try:
        location = file.absolute().as_uri() if session.local else file
        job = session.client.load_vectors(collection, location, model, on_server=session.local)
        return follow(session, job, ImportResult, "Loading", "vectors")
    except (InvalidInput, TooLarge) as error:
        return ImportResult(added=0, unchanged=0, failed=[Failure.of(file, error)])


def _sidecar_keywords(file: FoundFile) -> Keywords | None:
    return (
        sidecar_keywords((path, printable(path.name)) for path, _ in file.sidecars) if file.sidecars else None
    )


def _upload(session: Session, collection: str, paths: Sequence[Path], request: FolderImport) -> ImportResult:
    result = ImportResult(added=0, unchanged=0, failed=[])
    files = list(FolderWalk().images(paths, result.failed, result.skipped))
    host = socket.gethostname()

    def offered(file: FoundFile) -> OfferedFile:
        source = file.path.as_uri().replace(FILE_SCHEME, f"//{host}", 1)
        return OfferedFile(
            source=source,
            stamp=file.stamp,
            tags=request.tags + folder_tags(file.folders, request.label_folders),
            keywords=_sidecar_keywords(file),
        )

    changed: list[FoundFile] = []
    for start in range(0, len(files), _OFFERED_AT_ONCE):
        described = {file: offered(file) for file in files[start : start + _OFFERED_AT_ONCE]}
        known = session.client.known_sources(collection, list(described.values()))
        deleted = set(known.deleted)
        for file, given in described.items():
            if given.source in known.unchanged:
                result.unchanged += 1
                faults = given.keywords.faults if given.keywords else ()
                result.warnings += [Failure.at(file.path, fault) for fault in faults]
            elif given.source in deleted and not file.named:
                result.skipped.append(Failure.at(file.path, WAS_DELETED))
            else:
                changed.append(file)

    def send(batch: Sequence[FoundFile]) -> UploadedBatch:
        details = [ImageDetails(**vars(offered(file))) for file in batch]
        return session.client.upload_batch(collection, [file.path for file in batch], details)

    for batch, answer in sent(session.output, "Uploading", changed, send, result.failed, batch_size=16):
        refused = {failure.position for failure in answer.failed}
        stored = (file for position, file in enumerate(batch) if position not in refused)
        for file, image in zip(stored, answer.items, strict=True):
            result.count(image.outcome, flagged=bool(image.duplicates))
            result.warnings += [Failure.at(file.path, warning) for warning in image.warnings]
        result.failed += [
            Failure.at(batch[failure.position].path, failure.reason) for failure in answer.failed
        ]
    return result
