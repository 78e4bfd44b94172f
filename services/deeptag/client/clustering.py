from collections.abc import Iterator

from deeptag.client.calls import Calls, in_collection
from deeptag.client.connection import FilePath, route
from deeptag.core.clustering import ClusteringRequest, Member, Run, RunWithClusters
from deeptag.core.jobs import Job


class ClusteringCalls(Calls):
    def cluster(self, collection: str, request: ClusteringRequest) -> Job:
        return self._connection.call(Job, "POST", in_collection(collection, "clusterings"), request)

    def runs(self, collection: str) -> Iterator[Run]:
        return self._connection.pages(Run, in_collection(collection, "runs"))

    def run(self, run_id: int, members: int | None = None) -> RunWithClusters:
        return self._connection.call(RunWithClusters, "GET", route("runs", run_id), members=members)

    def members(self, run_id: int, cluster: int | None = None) -> Iterator[Member]:
        return self._connection.pages(Member, route("runs", run_id, "members"), cluster=cluster)

    def export_run_table(self, run_id: int, target: FilePath) -> None:
        self._connection.download(route("runs", run_id) + "/export.csv", target)

    def export_run_folders(self, run_id: int, target: FilePath, *, previews: bool = False) -> None:
        """Writes a ZIP archive."""
        self._connection.download(route("runs", run_id) + "/export.zip", target, previews=previews)
