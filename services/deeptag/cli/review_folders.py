"""Listing the files of an exported run."""

import os
from pathlib import Path
from typing import Any

from deeptag.core.reviews import MANIFEST_START
from deeptag.core.sources import printable


def listing(folder: Path, run_id: int) -> dict[str, Any]:
    """The paths and manifests of a `FolderReview`. `folder` is the run's export, or holds it."""
    beside_others = list(folder.glob(f"run-{run_id}-*/"))
    if len(beside_others) == 1 and not (folder / "manifest.csv").exists():
        (folder,) = beside_others
    files = {
        printable(Path(parent, name).relative_to(folder).as_posix()): Path(parent, name)
        for parent, _, names in os.walk(folder, onerror=_fail)
        for name in names
    }
    manifests = {name: _start(path) for name, path in files.items() if path.name == "manifest.csv"}
    return {"paths": list(files), "manifests": manifests}


def _start(path: Path) -> str:
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.read(MANIFEST_START)


def _fail(error: OSError) -> None:
    """A `rejected` folder that cannot be read must not pass for an empty one."""
    raise error
