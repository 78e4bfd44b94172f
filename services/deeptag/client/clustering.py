from collections.abc import Iterator

from deeptag.client.calls import Calls, FilterLike, in_collection
from deeptag.client.connection import FilePath, route
from deeptag.core.clustering import ClusteringRequest, Derivation, Member, Run, RunWithClusters
from deeptag.core.jobs import Job
from deeptag.core.maps import Map, MapPoints
from deeptag.core.spreadsheets import TableFormat


class ClusteringCalls(Calls):
    def cluster(self, collection: str, request: ClusteringRequest) -> Job:
        return self._connection.call(Job, "POST", in_collection(collection, "clusterings"), request)

    def runs(self, collection: str) -> Iterator[Run]:
        return self._connection.pages(Run, in_collection(collection, "runs"))

    def run(self, run_id: int, members: int | None = None) -> RunWithClusters:
        return self._connection.call(RunWithClusters, "GET", route("runs", run_id), members=members)

    def members(self, run_id: int, cluster: int | None = None) -> Iterator[Member]:
        return self._connection.pages(Member, route("runs", run_id, "members"), cluster=cluster)

    def export_run_table(self, run_id: int, target: FilePath, form: TableFormat = "csv") -> None:
        self._connection.download(route("runs", run_id) + f"/export.{form}", target)

    def export_run_folders(self, run_id: int, target: FilePath, *, previews: bool = False) -> None:
        """Writes a ZIP archive."""
        self._connection.download(route("runs", run_id) + "/export.zip", target, previews=previews)

    def derive_run(self, run_id: int, step: Derivation) -> Job:
        return self._connection.call(Job, "POST", route("runs", run_id, "derivations"), step)

    def make_map(self, collection: str, model: str | None = None, filter: FilterLike | None = None) -> Job:
        return self._connection.call(
            Job, "POST", in_collection(collection, "maps"), {"model": model, "filter": filter}
        )

    def maps(self, collection: str) -> Iterator[Map]:
        return self._connection.pages(Map, in_collection(collection, "maps"))

    def map(self, map_id: int, run_id: int | None = None) -> MapPoints:
        return self._connection.call(MapPoints, "GET", route("maps", map_id), run=run_id)

    def delete_map(self, map_id: int) -> None:
        self._connection.send("DELETE", route("maps", map_id))
