"""What verdicts add up to. An image's outcome is its settlement, or else what all passes that judged it agree on."""

import sqlalchemy as sa

from deeptag.core.reviews import Pass
from deeptag.storage.tables import run_members
from deeptag.storage.tables.workbench import verdicts

SETTLEMENT = 0
"""The round in which disagreements are settled."""

_SETTLES = verdicts.c.round == SETTLEMENT
_ACCEPTED = sa.cast(verdicts.c.accepted, sa.Integer)
_SETTLED_AS = sa.func.max(sa.case((_SETTLES, _ACCEPTED)))

OUTCOME = sa.case(
    (sa.func.count() == 0, "unreviewed"),
    (sa.func.coalesce(_SETTLED_AS, sa.func.min(_ACCEPTED)) == 1, "accepted"),
    (sa.func.coalesce(_SETTLED_AS, sa.func.max(_ACCEPTED)) == 0, "rejected"),
    else_="disputed",
)
"""An aggregate of one image's verdicts, like `REASON`."""
REASON = sa.func.coalesce(sa.func.max(sa.case((_SETTLES, verdicts.c.reason))), sa.func.min(verdicts.c.reason))


def of_pass(run_id: int, by: Pass | None) -> sa.ColumnElement[bool]:
    """With None, of every pass."""
    of_run = verdicts.c.run_id == run_id
    if by is None:
        return of_run
    return of_run & (
        _SETTLES
        if by.round == SETTLEMENT
        else (verdicts.c.round == by.round) & (verdicts.c.reviewer == by.reviewer)
    )


def unjudged(run_id: int, by: Pass | None) -> sa.ColumnElement[bool]:
    """A condition on `run_members`. For NOT EXISTS, PostgreSQL may read a new run's verdicts anew for each member."""
    own = sa.select(verdicts.c.round).where(
        of_pass(run_id, by), verdicts.c.image_id == run_members.c.image_id
    )
    return own.correlate(run_members).limit(1).scalar_subquery().is_(None)


def of_member(fact: sa.ColumnElement[str], run_id: int, by: Pass | None = None) -> sa.ScalarSelect[str]:
    """`OUTCOME` or `REASON` as a column for a query on `run_members`."""
    own = sa.select(fact).where(of_pass(run_id, by), verdicts.c.image_id == run_members.c.image_id)
    return own.correlate(run_members).scalar_subquery()
