"""PostgreSQL, MinIO and Triton, as `stack/install` leaves them."""

import os
import secrets
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from deeptag.backbones.registry import DEFAULT_BACKBONE
from deeptag.backbones.triton.repository import write_model
from deeptag.core.settings import load_settings
from stack.process import DIES_WITH_PARENT, HOST, Command, Server, StackError, answers_ok, free_port

_USER = "deeptag"


def tool(path: str) -> Path:
    found = Path(os.environ.get("DEEPTAG_TOOLS") or Path.home() / ".cache/deeptag/tools").resolve() / path
    if not found.exists():
        raise StackError(f"{found} is missing. Run stack/install.")
    return found


def lasting_secret(path: Path) -> str:
    """Generated once, so that a folder can be started again."""
    if not path.exists():
        path.touch(0o600)
        path.write_text(secrets.token_hex(16))
    return path.read_text()


class Postgres(Server):
    stop_signal = signal.SIGINT  # SIGTERM would wait for every client to leave.

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.password = lasting_secret(self.folder / "password")
        self._data = self.folder / "data"
        if os.geteuid() == 0:
            # PostgreSQL refuses root. In a user namespace it has another id and still owns root's folders.
            self.launcher = ("unshare", "--map-user=1000", "--map-group=1000", *DIES_WITH_PARENT)

    @property
    def environment(self) -> dict[str, str]:
        return {
            "DEEPTAG_DATABASE_URL": f"postgresql://{_USER}@{self.address}/postgres",
            "DEEPTAG_DATABASE_PASSWORD": self.password,
        }

    def set_up(self) -> None:
        if not self._data.exists():
            # The collation is a language's, as in PostgreSQL's own image, where order is not bytewise.
            locale = ("--encoding=UTF8", "--locale=C.UTF-8", "--locale-provider=icu", "--icu-locale=en-US")
            account = (f"--username={_USER}", "--pwfile=password", "--auth=scram-sha-256")
            self.run([tool("programs/bin/initdb"), "--no-sync", *locale, *account, self._data])

    def command(self) -> Command:
        return [
            tool("programs/bin/postgres"),
            *("-D", self._data),
            f"--listen_addresses={HOST}",
            f"--port={self.port}",
            "--unix_socket_directories=",
            "--dynamic_shared_memory_type=mmap",  # Nothing stays in /dev/shm after a kill.
        ]

    def is_ready(self) -> bool:
        target = (f"--host={HOST}", f"--port={self.port}", f"--username={_USER}", "--dbname=postgres")
        return subprocess.run([tool("programs/bin/pg_isready"), "--quiet", *target]).returncode == 0


class Minio(Server):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.secret_key = lasting_secret(self.folder / "password")

    @property
    def environment(self) -> dict[str, str]:
        return {
            "DEEPTAG_S3_URL": f"http://{self.address}",
            "DEEPTAG_S3_ACCESS_KEY": _USER,
            "DEEPTAG_S3_SECRET_KEY": self.secret_key,
        }

    def variables(self) -> Mapping[str, str]:
        switched_off = dict.fromkeys(("MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"), "off")
        return switched_off | {"MINIO_ROOT_USER": _USER, "MINIO_ROOT_PASSWORD": self.secret_key}

    def command(self) -> Command:
        return [
            tool("programs/bin/minio"),
            "server",
            f"--address={self.address}",
            "--certs-dir=certs",
            "data",
        ]

    def is_ready(self) -> bool:
        return answers_ok(f"http://{self.address}/minio/health/cluster")


class Triton(Server):
    """Serves `models`, and whatever is written to `repository` later, on the Python backend."""

    def __init__(
        self,
        folder: Path,
        models: Sequence[str] = (DEFAULT_BACKBONE,),
        settings: Mapping[str, object] | None = None,
    ) -> None:
        super().__init__(folder)
        self.repository = self.folder / "models"
        self.http_port = free_port()
        self.metrics_port = free_port()
        self._unwritten = list(models)
        self._settings = load_settings(**settings or {})
        self._shared_memory = f"deeptag-triton-{self.port}-"

    @property
    def environment(self) -> dict[str, str]:
        return {"DEEPTAG_TRITON_ADDRESS": self.address}

    def set_up(self) -> None:
        tool("triton/server")
        self.repository.mkdir(exist_ok=True)
        while self._unwritten:
            write_model(self.repository, self._unwritten[-1], self._settings, "python")
            self._unwritten.pop()

    def variables(self) -> Mapping[str, str]:
        return {
            "PATH": f"{tool('triton/bin')}{os.pathsep}{os.environ['PATH']}",
            "LD_LIBRARY_PATH": str(tool("triton/libpython")),
            "PYTHONPATH": "",
            "PYTHONDONTWRITEBYTECODE": "1",  # Triton would take a new __pycache__ for a changed model.
        }

    def command(self) -> Command:
        ports = {"grpc": self.port, "http": self.http_port, "metrics": self.metrics_port}
        return [
            tool("triton/server/bin/tritonserver"),
            f"--backend-directory={tool('triton/server/backends')}",
            f"--backend-config=python,shm-region-prefix-name={self._shared_memory}",
            f"--model-repository={self.repository}",
            "--model-control-mode=poll",
            "--repository-poll-secs=1",
            "--exit-on-error=false",
            "--strict-readiness=false",
            "--exit-timeout-secs=5",
            *(f"--{kind}-address={HOST}" for kind in ports),
            *(f"--{kind}-port={port}" for kind, port in ports.items()),
        ]

    def is_ready(self) -> bool:
        return answers_ok(f"http://{HOST}:{self.http_port}/v2/health/ready")

    def kill(self) -> None:
        super().kill()
        for region in Path("/dev/shm").glob(f"{self._shared_memory}*"):
            region.unlink(missing_ok=True)
