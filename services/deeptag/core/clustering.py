"""What the clustering service is asked, and what it answers."""

from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from deeptag.core import limits
from deeptag.core.fields import Id, Record, Request, Seed, Text
from deeptag.core.filters import Filter
from deeptag.core.images import ImageRef

K = Annotated[int, Field(ge=1, le=limits.CLUSTERS)]


def _listed(k: Any) -> Any:
    return [k] if isinstance(k, int) else k


Ks = Annotated[
    list[K], Field(max_length=limits.K_VALUES), BeforeValidator(_listed, json_schema_input_type=K | list[K])
]
ElbowMaxK = Annotated[int, Field(ge=3, le=100)]


class RunSettings(Record):
    filter: Filter | None = None
    seed: Seed = 0
    normalise: bool = False
    """Scale each vector to length 1 first, so that distance follows the cosine."""
    pca: int | None = Field(default=None, ge=1)
    """Cluster in this many principal components of the selection."""


class ClusteringRequest(RunSettings, Request):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"k": [3, 4, 10], "filter": {"tags": ["Stupa"]}}]}
    )

    k: Ks = []
    """One run is made for each K and backbone. If omitted, the elbow curve's suggestion is used."""
    models: list[Text] = Field(default=[], max_length=32)
    """The collection's first backbone if omitted."""
    elbow: bool = False
    """Compute the elbow curve even though `k` is given."""
    elbow_max_k: ElbowMaxK = 20


class Run(Record):
    id: int
    collection: str
    model: str
    revision: str
    k: int
    inertia: float
    """The cost J: the sum of squared distances to the centres, after any normalisation and PCA."""
    sizes: list[int]
    """Members of each cluster when the run was made. Clusters are numbered from 1, largest first."""
    silhouette: float | None = None
    """From -1 to 1, on a sample of at most 2,000 images; null for one cluster."""
    settings: RunSettings
    study_id: int | None = None
    parent_id: int | None = None
    """The run that this one was derived from. Clusters then keep their numbers, whatever their size."""
    derivation: str | None = Field(default=None, examples=["merged clusters 2, 5"])
    created_at: datetime


class Split(Request):
    cluster: K
    into: int = Field(default=2, ge=2, le=limits.CLUSTERS)


class Move(Request):
    image_ids: list[Id] = Field(min_length=1, max_length=limits.SELECTED_IMAGES)
    to: K | None = None
    """A new cluster if omitted."""


class Derivation(Request):
    """Give one."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"merge": [2, 5]}]})

    split: Split | None = None
    merge: list[K] | None = Field(default=None, min_length=2, max_length=limits.CLUSTERS)
    move: Move | None = None

    @model_validator(mode="after")
    def _one_step(self) -> Self:
        if sum(step is not None for step in (self.split, self.merge, self.move)) != 1:
            raise ValueError("give exactly one of split, merge and move")
        if self.merge and len(set(self.merge)) < 2:
            raise ValueError("a merge needs two different clusters")
        return self


class Member(ImageRef):
    version: int
    """The picture that was clustered."""
    cluster: int
    rank: int
    """1 for the member nearest its centre."""
    distance: float


class Cluster(Record):
    number: int
    size: int
    """Its members that still exist."""
    members: list[Member]


class RunWithClusters(Run):
    clusters: list[Cluster]


class ElbowPoint(Record):
    k: int
    inertia: float


class Elbow(Record):
    model: str
    points: list[ElbowPoint]
    suggested_k: int


class ClusteringResult(Record):
    runs: list[Run]
    elbows: list[Elbow]
    without_vector: dict[str, int] = {}
    """By backbone: selected images that were left out, because only their vectors from another were loaded."""
