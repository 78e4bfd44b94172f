"""Many whole numbers as one value, which is several times quicker to fetch than a row for each."""

import numpy as np
import sqlalchemy as sa

from deeptag.core.arrays import Ids


def fetched(connection: sa.Connection, query: sa.Select[int]) -> Ids:
    """Ascending."""
    joined = sa.func.aggregate_strings(sa.cast(query.subquery().c[0], sa.Text), ",")
    return np.sort(np.fromstring(connection.scalar(sa.select(joined)) or "", np.int64, sep=","))
