"""Reading a `.npz` of precomputed vectors, without holding them in memory."""

import math
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deeptag.core import limits
from deeptag.core.arrays import Vectors
from deeptag.core.errors import InvalidInput, TooLarge, explained_error
from deeptag.core.sources import base_name

_TEXT_ARRAY_BYTES = 2 * 2**30
_WIDEST_VECTOR = 16_384


@dataclass(frozen=True)
class VectorFile:
    filenames: list[str]
    vectors: NDArray[Any]
    model: str | None
    revision: str | None
    precision: str | None

    def rows(self, chosen: list[int] | slice) -> Vectors:
        with np.errstate(over="ignore"):
            return np.asarray(self.vectors[chosen], np.float32)


@contextmanager
def open_vector_file(path: Path, scratch: Path) -> Iterator[VectorFile]:
    with tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as folder:
        try:
            with zipfile.ZipFile(path) as archive:
                opened = _read(archive, Path(folder) / "vectors.npy")
        except (zipfile.BadZipFile, zlib.error, ValueError, EOFError) as error:
            raise InvalidInput(f"it is not a readable .npz file ({error})") from None
        except OSError as error:
            if explained_error(error):
                raise
            raise InvalidInput(f"it cannot be read: {error.strerror}") from None
        yield opened


def _read(archive: zipfile.ZipFile, unpacked: Path) -> VectorFile:
    present = [name.removesuffix(".npy") for name in archive.namelist()]
    if not {"filenames.npy", "vectors.npy"} <= set(archive.namelist()):
        raise InvalidInput(f"it needs the arrays 'filenames' and 'vectors', and has {present}")
    shape, dtype = _header(archive, "vectors")
    if len(shape) != 2 or dtype.kind not in "fiu":
        raise InvalidInput(
            f"'vectors' must be a table of numbers with a row an image, not {dtype} of shape {shape}"
        )
    if shape[0] > limits.VECTOR_FILE_ROWS or shape[1] > _WIDEST_VECTOR:
        raise TooLarge(
            f"a file holds at most {limits.VECTOR_FILE_ROWS:,} vectors of {_WIDEST_VECTOR:,} numbers"
        )
    filenames = list(map(base_name, _texts(archive, "filenames")))
    if len(filenames) != shape[0]:
        raise InvalidInput(f"it has {len(filenames)} filenames but {shape[0]} vectors")
    with archive.open("vectors.npy") as packed, unpacked.open("wb") as file:
        shutil.copyfileobj(packed, file, 2**20)
    notes = {
        name: "".join(_texts(archive, name)) if name in present else None
        for name in ("model", "revision", "precision")
    }
    return VectorFile(filenames, np.load(unpacked, mmap_mode="r"), **notes)


def _header(archive: zipfile.ZipFile, name: str) -> tuple[tuple[int, ...], np.dtype[Any]]:
    with archive.open(f"{name}.npy") as file:
        first_version = np.lib.format.read_magic(file) == (1, 0)
        read = np.lib.format.read_array_header_1_0 if first_version else np.lib.format.read_array_header_2_0
        shape, _, dtype = read(file)
        stored_bytes = archive.getinfo(f"{name}.npy").file_size - file.tell()
    if not dtype.hasobject and stored_bytes != math.prod(shape) * dtype.itemsize:
        raise InvalidInput(f"the size of '{name}' does not fit its shape {shape}")
    return shape, dtype


def _texts(archive: zipfile.ZipFile, name: str) -> list[str]:
    shape, dtype = _header(archive, name)
    if dtype.kind not in "US":
        # Object arrays are pickles, and reading a pickle runs its code.
        raise InvalidInput(f"'{name}' must be text, not {dtype}; save it as np.array({name}, dtype=str)")
    if math.prod(shape) > limits.VECTOR_FILE_ROWS or math.prod(shape) * dtype.itemsize > _TEXT_ARRAY_BYTES:
        raise TooLarge(f"'{name}' has more than {limits.VECTOR_FILE_ROWS:,} entries or 2 GiB")
    with archive.open(f"{name}.npy") as file:
        texts = np.lib.format.read_array(file).ravel().tolist()
    return [text.decode(errors="replace") if isinstance(text, bytes) else text for text in texts]
