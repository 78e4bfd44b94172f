"""Many whole numbers as one value, which is several times quicker to fetch than a row for each."""

import numpy as np
import sqlalchemy as sa

from deeptag.core.arrays import Ids


def gathered(number: sa.ColumnElement[int]) -> sa.ColumnElement[str]:
    """An aggregate, in no particular order."""
    return sa.func.aggregate_strings(sa.cast(number, sa.Text), ",")


def numbers_in(text: str | None) -> Ids:
    return np.fromstring(text or "", np.int64, sep=",")
