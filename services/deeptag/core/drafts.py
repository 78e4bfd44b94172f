"""Files that appear, or change, only once they are whole and on the disk."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO


@contextmanager
def drafted(target: Path, *, private: bool = False, scratch: Path | None = None) -> Iterator[BinaryIO]:
    """The draft lies beside the target, or in `scratch`, which must be on the same file system."""
    draft = (scratch or target.parent) / f".deeptag-{secrets.token_hex(8)}.part"
    try:
        with open(draft, "xb", opener=partial(os.open, mode=0o600 if private else 0o666)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()
