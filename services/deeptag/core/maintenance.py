"""What verifying, reclaiming and restoring report."""

from deeptag.core.fields import Record
from deeptag.core.ingestion import Failure


class VerifyResult(Record):
    checked: int
    """Pictures, counting earlier versions."""
    damaged: list[Failure]
    """Something that DeepTag stores is missing, or is not as it was stored."""
    away: list[Failure]
    """Masters that were imported in place and are now out of reach, or changed. Their previews still serve."""


class Reclaimed(Record):
    deleted: int
    """Stored files that nothing had needed for the whole grace period."""
    waiting: int
    """Those that nothing needs, but whose grace period is still running."""


class Restored(Record):
    collections: int
    images: int
