"""The whole of cluster mode: the three servers, the schema, and each service's replicas."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self

import grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from deeptag.backbones.registry import DEFAULT_BACKBONE
from deeptag.core.cluster_settings import SERVICES
from stack.process import HOST, Command, Server, StackError, answers_ok, free_port
from stack.servers import Minio, Postgres, Triton, lasting_secret

DEEPTAG = Path(sys.executable).with_name("deeptag")
_PREFIX = "DEEPTAG_"


class Service(Server):
    """One replica of `deeptag service NAME`."""

    def __init__(self, folder: Path, name: str, shared: Mapping[str, str]) -> None:
        super().__init__(folder)
        self.name = name
        self.metrics_port = free_port()
        self._shared = shared

    def variables(self) -> Mapping[str, str]:
        return {
            **self._shared,
            "DEEPTAG_HOST": HOST,
            "DEEPTAG_PORT": str(self.port),
            "DEEPTAG_METRICS_PORT": str(self.metrics_port),
            "DEEPTAG_DATA": str(self.folder / "data"),
        }

    def command(self) -> Command:
        return [DEEPTAG, "service", self.name]

    def is_ready(self) -> bool:
        if self.name == "gateway":
            return answers_ok(f"http://{self.address}/readyz")
        # A channel of its own for each try, or the next would wait out this one's backoff.
        options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
        with grpc.insecure_channel(self.address, options) as channel:
            try:
                answer = HealthStub(channel).Check(HealthCheckRequest(), timeout=2)
            except grpc.RpcError:
                return False
        return bool(answer.status == HealthCheckResponse.SERVING)


class ModelFollower(Service):
    """Brings imported and trained models from the catalogue to Triton."""

    def __init__(self, folder: Path, repository: Path, shared: Mapping[str, str]) -> None:
        super().__init__(folder, "own-models", shared)
        self._repository = repository

    def command(self) -> Command:
        return [DEEPTAG, "triton-repository", self._repository, "--follow", "--backend=python"]

    def is_ready(self) -> bool:
        return True


class Stack:
    """`settings` are named as fields (`workers`) or as variables (`DEEPTAG_WORKERS`)."""

    def __init__(
        self,
        folder: Path,
        replicas: Mapping[str, int] | None = None,
        settings: Mapping[str, object] | None = None,
        models: Sequence[str] = (DEFAULT_BACKBONE,),
    ) -> None:
        counts = dict.fromkeys(("gateway", *SERVICES), 1)
        if unknown := set(replicas or ()) - set(counts):
            raise StackError(f"There is no service named {', '.join(sorted(unknown))}.")
        fields = {name.removeprefix(_PREFIX).lower(): str(value) for name, value in (settings or {}).items()}
        self.postgres = Postgres(folder / "postgres")
        self.minio = Minio(folder / "minio")
        self.triton = Triton(folder / "triton", models, _about_models(fields))
        self._servers = (self.postgres, self.minio, self.triton)

        self.environment: dict[str, str] = {}
        self.services = {
            name: [Service(folder / f"{name}-{index}", name, self.environment) for index in range(count)]
            for name, count in (counts | dict(replicas or {})).items()
        }
        for server in self._servers:
            self.environment |= server.environment
        generated = {name: lasting_secret(folder / name) for name in ("api_key", "service_token")}
        addresses = {
            f"{name}_address": _target(self.services[name]) for name in SERVICES if self.services[name]
        }
        self.environment |= {
            _PREFIX + name.upper(): value for name, value in (generated | addresses | fields).items()
        }
        self._migration = Service(folder / "migrate", "migrate", self.environment)
        self._follower = ModelFollower(folder / "own-models", self.triton.repository, self.environment)

    @property
    def url(self) -> str:
        return f"http://{self.services['gateway'][0].address}"

    @property
    def key(self) -> str:
        return self.environment["DEEPTAG_API_KEY"]

    def __enter__(self) -> Self:
        try:
            _at_once(server.start for server in self._servers)
            self._migration.run([DEEPTAG, "migrate"])
            _at_once(replica.start for replica in self._replicas())
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        try:
            _at_once(replica.stop for replica in self._replicas())
        finally:
            _at_once(server.stop for server in self._servers)

    def _replicas(self) -> list[Service]:
        return [self._follower, *(replica for replicas in self.services.values() for replica in replicas)]


def _about_models(fields: Mapping[str, str]) -> dict[str, str]:
    return {
        name: fields[name]
        for name in ("model_cache", "weights_dir", "precision", "workers")
        if name in fields
    }


def _target(replicas: Sequence[Service]) -> str:
    return "ipv4:" + ",".join(replica.address for replica in replicas)


def _at_once(actions: Iterable[Callable[[], None]]) -> None:
    with ThreadPoolExecutor(32) as threads:
        for outcome in [threads.submit(action) for action in actions]:
            outcome.result()
