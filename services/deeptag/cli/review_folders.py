"""Listing the files of an exported run."""

import os
import re
from pathlib import Path

from deeptag.core.errors import InvalidInput
from deeptag.core.sources import printable

# The run is the first cell of each row, whatever separator a spreadsheet has saved the manifest with.
_FIRST_CELL = re.compile(rb'[\r\n]"?(\d{1,15})"?[,;\t]')


def paths_in(folder: Path, run_id: int) -> list[str]:
    """`folder` is the run's export, or holds it among those of other runs."""
    if not (folder / "manifest.csv").exists():
        folder = next(folder.glob(f"run-{run_id}-*/"), folder)
    _check_manifest(folder / "manifest.csv", run_id)
    return [
        printable(Path(parent, name).relative_to(folder).as_posix())
        for parent, _, names in os.walk(folder, onerror=_fail)
        for name in names
    ]


def _check_manifest(path: Path, run_id: int) -> None:
    if path.is_file():
        with path.open("rb") as file:
            exported = _FIRST_CELL.search(file.read(2**16))
        if exported and int(exported[1]) != run_id:
            raise InvalidInput(
                f"{printable(path)}: these are the folders of run {int(exported[1])}, not of run {run_id}"
            )


def _fail(error: OSError) -> None:
    """A `rejected` folder that cannot be read must not pass for an empty one."""
    raise error
