"""The job that joins a spreadsheet's rows to images, and fetches those that it names by URL."""

from collections import defaultdict

from deeptag.core.errors import DeepTagError, InvalidInput, naming
from deeptag.core.images import ImageChange
from deeptag.core.ingestion import ImageDetails, ImportResult
from deeptag.core.sheet_imports import RowError, SheetImport, SheetResult
from deeptag.core.sheets import Sheet, open_sheet
from deeptag.core.sources import base_name
from deeptag.ingestion.remote.importer import RemoteImage, RemoteImporter
from deeptag.ingestion.sheets import mapping
from deeptag.ingestion.sheets.boxes import numbers_of
from deeptag.ingestion.sheets.entries import Entry, entry_of
from deeptag.ingestion.sheets.matching import Matcher, shared_folders, written_folders
from deeptag.ingestion.sheets.writing import SheetWriter
from deeptag.ingestion.tools import Tools
from deeptag.jobs.running import RunningJob
from deeptag.storage import image_edits
from deeptag.storage.images import StoredPicture

_Joined = dict[int, list[Entry]]
_Unfetched = dict[str, list[Entry]]
"""By URL."""


def import_sheet(tools: Tools, job: RunningJob, request: SheetImport) -> SheetResult:
    """The whole file is read first, so that one which is damaged further down changes nothing."""
    expected, options = (
        (*mapping.HEADINGS, *request.mapping),
        request.model_dump(include={"encoding", "worksheet"}),
    )
    with (
        tools.blobs.local_file("job-inputs", request.digest) as path,
        open_sheet(path, request.filename, expected, **options) as sheet,
    ):
        with naming(request.filename):
            roles = mapping.mapped(sheet.header, request.mapping)
        shown = {heading: list(map(str, own)) for heading, own in roles.items()}
        result = job.result_so_far = SheetResult(dry_run=request.dry_run, mapping=shown, rows=0)
        joined, unfetched = _join(job, sheet, roles, request, result)
    job.total = len(joined) + 2 * len(unfetched)
    if request.dry_run:
        result.fetched = len(unfetched)
    elif unfetched:
        _fetch(tools, job, unfetched, joined, result)
    job.total = job.done + len(joined)
    SheetWriter(job, result).write(joined)
    # A row that speaks of several images may have failed on each.
    errors = {error.row: error for error in result.errors}
    result.failed_rows -= len(result.errors) - len(errors)
    result.errors = [errors[row] for row in sorted(errors)]
    return result


def _join(
    job: RunningJob, sheet: Sheet, roles: mapping.Roles, request: SheetImport, result: SheetResult
) -> tuple[_Joined, _Unfetched]:
    keys = {role.kind for own in roles.values() for role in own}.intersection(mapping.KEYS)
    with job.view() as view:
        matcher = Matcher(view, by_object=keys == {"object"})
    joined: dict[StoredPicture, list[Entry]] = defaultdict(list)
    unfetched: _Unfetched = defaultdict(list)
    for row in sheet.rows:
        result.rows += 1
        job.advance(0)
        try:
            entry = entry_of(row, roles, request.separator)
            numbers_of(entry.single)
            pictures = matcher.find(entry)
            if entry.restricts and not job.scope.sees_restricted:
                raise InvalidInput("only a key that sees restricted images may restrict one")
            if not (pictures or request.fetch):
                raise InvalidInput("its image is not in the collection, and fetching is turned off")
        except InvalidInput as error:
            result.fail(row.number, error)
            continue
        for entries in [joined[picture] for picture in pictures] or [unfetched[entry.single["url"]]]:
            entries.append(entry)
    return {picture.image_id: _its_own(picture, rows, result) for picture, rows in joined.items()}, unfetched


def _its_own(picture: StoredPicture, rows: list[Entry], result: SheetResult) -> list[Entry]:
    """A folder that does not fit is overlooked, unless rows write the name in several: they mean different files."""
    written = {written_folders(entry.single) for entry in rows} - {()}
    if len(written) < 2:
        return rows
    fits = {folders: shared_folders(picture, folders) for folders in written}
    best = [folders for folders in written if fits[folders] == max(fits.values())]
    fitting = {(), *(folders for folders in written if fits[folders] == len(folders) or best == [folders])}
    for entry in rows:
        if written_folders(entry.single) not in fitting:
            result.fail(entry.row, f"no image is known to lie at '{entry.single['filename']}'")
    return [entry for entry in rows if written_folders(entry.single) in fitting]


def _fetch(
    tools: Tools, job: RunningJob, unfetched: _Unfetched, joined: _Joined, result: SheetResult
) -> None:
    def described(url: str) -> RemoteImage:
        said = unfetched[url][0].single
        filename = base_name(said["filename"]) if "filename" in said else None
        return RemoteImage(url, filename, ImageDetails(external_id=said.get("external_id")))

    def taken(image: RemoteImage, made: int | DeepTagError) -> None:
        if isinstance(made, int):
            # Now, since the other downloads may take hours, or never end.
            if any(entry.restricts for entry in unfetched[image.url]):
                with job.edit() as edit:
                    image_edits.update(edit, made, ImageChange(restricted=True))
            joined.setdefault(made, []).extend(unfetched[image.url])
            return
        for entry in unfetched[image.url]:
            result.fail(entry.row, f"{image.url}: {made}")

    tally = ImportResult(added=0, unchanged=0, failed=[])
    RemoteImporter(tools.settings, tools.intake).take(job, map(described, unfetched), tally, taken=taken)
    result.fetched = tally.added
    result.warnings = [
        RowError(row=unfetched[one.path][0].row, reason=one.reason)
        for one in tally.warnings
        if one.path in unfetched
    ]
