from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from deeptag.core.drafts import drafted
from deeptag.core.errors import InvalidInput
from deeptag.core.sources import printable


@contextmanager
def replacing(target: str | Path) -> Iterator[BinaryIO]:
    """The target appears, or changes, only once it is whole."""
    try:
        with drafted(Path(target)) as file:
            yield file
    except OSError as error:
        raise InvalidInput(f"{printable(target)} cannot be written: {error.strerror}") from None
