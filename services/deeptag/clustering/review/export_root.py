"""Finding one run's export among the files that came back, which may wrap it or hold other runs' too."""

import itertools
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from deeptag.core.errors import InvalidInput
from deeptag.core.reviews import FolderReview

CLUSTER_FOLDER = re.compile(r"cluster[-_ ]?(\d{1,9})(\D.*)?", re.ASCII | re.IGNORECASE | re.DOTALL)
REJECTED_FOLDER = re.compile(r"[\W_]*reject(ed|s)?[\W_]*", re.IGNORECASE)

# The run is the first cell of each row, whatever separator a spreadsheet has saved the manifest with.
_FIRST_CELL = re.compile(r'[\r\n]"?(\d{1,15})"?[,;\t]', re.ASCII)

_Parts = tuple[str, ...]


def within_export(request: FolderReview, run_id: int) -> list[PurePosixPath]:
    """From the export's folder down, and without the files of other runs' exports."""
    paths = list(map(_parts, request.paths))
    exported = {
        _parts(path)[:-1]: int(cell[1])
        for path, start in request.manifests.items()
        if (cell := _FIRST_CELL.search(start))
    }
    root = _folder_of(run_id, exported) if exported else _wrapper(paths)
    depths = sorted({len(folder) for folder in exported}, reverse=True)

    def run_of(path: _Parts) -> int:
        return next((exported[path[:depth]] for depth in depths if path[:depth] in exported), run_id)

    return [
        PurePosixPath(*(path[len(root) :] if path[: len(root)] == root else path))
        for path in paths
        if run_of(path) == run_id
    ]


def _parts(path: str) -> _Parts:
    return PurePosixPath(path.replace("\\", "/")).parts


def _folder_of(run_id: int, exported: Mapping[_Parts, int]) -> _Parts:
    ours = [folder for folder, run in exported.items() if run == run_id]
    if not ours:
        others = ", ".join(map(str, sorted(set(exported.values()))))
        raise InvalidInput(
            f"manifest.csv says that these are the folders of run {others}, not of run {run_id}"
        )
    if len(ours) > 1:
        first, second = (PurePosixPath(*folder) for folder in ours[:2])
        raise InvalidInput(f"both '{first}' and '{second}' are exports of run {run_id}; choose one of them")
    return ours[0]


def _wrapper(paths: Sequence[_Parts]) -> _Parts:
    """With no manifest to go by: the folders that all files share, above those of the clusters."""
    shared = os.path.commonprefix([path[:-1] for path in paths])  # noqa: RUF071 (of parts, not of characters)
    deepest_kept = max(
        (len(path) for path in paths if not any(map(REJECTED_FOLDER.fullmatch, path))), default=0
    )
    above = itertools.takewhile(lambda folder: not CLUSTER_FOLDER.fullmatch(folder), shared)
    return tuple(above)[: max(0, deepest_kept - 2)]
