import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from deeptag.core.errors import InvalidInput
from deeptag.core.sources import printable


@contextmanager
def replacing(target: str | Path) -> Iterator[BinaryIO]:
    """The target appears, or changes, only once it is whole."""
    draft = Path(target).with_name(f".deeptag-{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InvalidInput(f"{printable(target)} cannot be written: {error.strerror}") from None
    finally:
        with suppress(OSError):
            draft.unlink()
