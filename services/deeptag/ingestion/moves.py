"""Telling a file that was moved or renamed from a new one: the same bytes, and gone from where they were."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence

from deeptag.core.errors import UnreadableImage
from deeptag.ingestion.departures import Departures
from deeptag.ingestion.import_sources import ImportSources, SourceFile, name_of
from deeptag.jobs.running import RunningJob
from deeptag.storage import placements
from deeptag.storage.blobs import file_digest
from deeptag.storage.placements import Destination, Placement

Moves = dict[Placement, SourceFile]

# Among files with the same bytes, each image takes the one whose path is most like its own.
_LIKENESS: tuple[Callable[[str], Hashable], ...] = (
    lambda source: tuple(source.split("/")[-2:]),
    lambda source: source.rpartition("/")[2],
    lambda source: source.rpartition("/")[0],
    lambda source: None,
)


def follow_moves(
    job: RunningJob,
    sources: ImportSources,
    files: Sequence[SourceFile],
    known: Mapping[str, Placement],
    departures: Departures,
) -> Moves:
    """Gives each image whose file has moved its new source. `known` holds the images at the files' places."""
    arrived = [file for file in files if file.source not in known or known[file.source].stamp != file.stamp]
    if not arrived:
        return {}
    _follow_deleted(job, sources, [file for file in arrived if file.source not in known])
    found = {file.source: file for file in files}
    with job.view() as view:
        alike = placements.of_size(view, {file.size for file in arrived})
    left = [
        place
        for place in alike.values()
        if (
            found[place.source].stamp != place.stamp
            if place.source in found
            else sources.is_gone(place.source)
        )
    ]
    digests = _digests(job, sources, arrived, left)
    # A file that was only touched still holds its own image.
    stayed = {place.source for place in left if digests.get(place.source) == place.sha256}
    moves = _paired(
        [place for place in left if place.source not in stayed],
        [file for file in arrived if file.source in digests and file.source not in stayed],
        digests,
        lambda place, file: place.source in found or departures.may_have_gone(place, file),
    )
    _drop_unsure(moves, known, found)
    if moves:
        with job.edit() as edit:
            ends = {
                place: Destination(to.source, to.stamp, name_of(to.source)) for place, to in moves.items()
            }
            placements.move(edit, ends)
    return moves


def _digests(
    job: RunningJob, sources: ImportSources, arrived: list[SourceFile], left: list[Placement]
) -> dict[str, str]:
    """Only of files that are as large as one that has left another place."""
    places: dict[int, set[str]] = defaultdict(set)
    for place in left:
        places[place.byte_size].add(place.source)
    sizes = {file.size for file in arrived if len(places[file.size]) > (file.source in places[file.size])}
    digests = {}
    for file in (file for file in arrived if file.size in sizes):
        try:
            with sources.opened(job.scope, file.source, file.stamp) as path:
                digests[file.source] = file_digest(path)
        except (UnreadableImage, OSError):
            continue  # The import meets the same fault, and reports it.
        job.advance(0)
    return digests


def _paired(
    left: list[Placement],
    arrived: list[SourceFile],
    digests: Mapping[str, str],
    is_possible: Callable[[Placement, SourceFile], bool],
) -> Moves:
    moves: Moves = {}
    for likeness in _LIKENESS:
        free: dict[Hashable, deque[SourceFile]] = defaultdict(deque)
        for file in arrived:
            free[digests[file.source], likeness(file.source)].append(file)
        for place in sorted(left):
            files = free.get((place.sha256, likeness(place.source)))
            if files and is_possible(place, files[0]):
                moves[place] = files.popleft()
        left, arrived = (
            [place for place in left if place not in moves],
            [f for same in free.values() for f in same],
        )
    return moves


def _drop_unsure(moves: Moves, known: Mapping[str, Placement], found: Mapping[str, SourceFile]) -> None:
    """A renumbered series moves as a whole. But no image loses its place to another unless it moves on itself,
    and a master that was edited after being copied aside is a new version, not a move."""
    heading_for = {file.source: place for place, file in moves.items()}
    doubted = list(moves)
    while doubted:
        if (file := moves.get(place := doubted.pop())) is None:
            continue
        incumbent = known.get(file.source)
        was_edited = place.source in found and heading_for.get(place.source) not in moves
        if incumbent not in moves if incumbent else was_edited:
            del moves[place]
            doubted += filter(None, (incumbent, heading_for.get(place.source)))


def _follow_deleted(job: RunningJob, sources: ImportSources, new: Iterable[SourceFile]) -> None:
    """The bytes of a deleted image are forgotten, so its file is known by its name, size and time."""
    by_look = {(file.source.rpartition("/")[2], file.stamp): file.source for file in new}
    with job.view() as view:
        deleted = list(placements.deleted_with(view, {stamp for _, stamp in by_look}))
    moved = {
        now: stamp
        for source, stamp in deleted
        if (now := by_look.get((source.rpartition("/")[2], stamp), source)) != source
        and sources.is_gone(source)
    }
    if moved:
        with job.edit() as edit:
            placements.remember_deleted(edit, moved)
