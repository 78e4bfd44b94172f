import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

from deeptag.core.errors import InvalidInput


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InvalidInput(f"{folder} is not an empty folder, and an export never writes over earlier work")


def unpack_into(folder: Path, download: Callable[[Path], None]) -> None:
    """`download` writes a ZIP archive to the path that it is given."""
    require_empty(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            download(Path(scratch, "export.zip"))
            with zipfile.ZipFile(Path(scratch, "export.zip")) as archive:
                archive.extractall(folder)
    except OSError as error:
        raise InvalidInput(f"{folder} cannot be written: {error.strerror}") from None
