"""What reviews add up to."""

from deeptag.core.clustering import Run
from deeptag.core.fields import Record
from deeptag.core.reviews import ClusterNotes, Pass, Reason
from deeptag.core.studies import Study
from deeptag.core.tags import TagCount


class Tally(Record):
    size: int
    reviewed: int
    """Accepted or rejected."""
    accepted: int
    rejected: int
    disputed: int
    """Passes disagree, and nobody has settled it. These count neither way."""
    unreviewed: int
    rejection_rate: float | None
    """Rejected over reviewed, from 0 to 1; null until an image is reviewed."""
    reasons: dict[Reason, int]


class ClusterReview(Tally, ClusterNotes):
    number: int


class Spread(Record):
    minimum: float
    maximum: float
    mean: float


class Agreement(Record):
    a: Pass
    b: Pass
    images: int
    """Those that both judged."""
    agreement: float
    kappa: float | None
    """Cohen's. Null if both gave every image one and the same answer, for which it is not defined."""


class ClusterConsistency(Record):
    number: int
    sampled: int
    labelled: int
    """By the coder who has got furthest."""
    label: str | None
    """The commonest."""
    consistency: float | None
    """The share of the sample that has its commonest label; the mean over coders who finished the sample."""


class Consistency(Record):
    clusters: list[ClusterConsistency]
    overall: Spread | None
    """Over the clusters, once each has a consistency."""
    agreements: list[Agreement]
    """Between coders."""


class RunReview(Tally):
    run: Run
    clusters: list[ClusterReview]
    cluster_rates: Spread | None
    """The rejection rates of the clusters that have one."""
    passes: list[Pass]
    agreements: list[Agreement]
    consistency: Consistency


class Difference(Record):
    """Between the mean consistencies of two runs."""

    a: int
    b: int
    difference: float
    """`a` less `b`, which is never negative."""
    p_value: float
    """Two-sided, and corrected by Holm's method for the number of pairs."""


class Comparison(Record):
    study: Study | None
    solutions: list[RunReview]
    fewest_rejections: int | None
    """The run with the lowest mean rejection rate, among those that are wholly reviewed."""
    chosen: int | None
    """The run with the highest mean consistency, among those with none below 0.5."""
    differences: list[Difference]


class ClusterTags(Record):
    number: int
    tags: list[TagCount]


class TagFrequencies(Record):
    tags: list[TagCount]
    """Over the whole run, commonest first."""
    clusters: list[ClusterTags]
