"""Both modes behind one face: processes to kill by name, and a way to reach behind the API."""

import io
import shutil
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import psutil
import psycopg
from minio import Minio

from deeptag.client import Client
from deeptag.core.cluster_settings import load_cluster_settings
from deeptag.storage.blobs import FolderBlobStore
from deeptag.storage.database import SqliteDatabase
from deeptag.storage.postgres import PostgresDatabase, connection_string
from deeptag.storage.s3 import S3BlobStore
from deeptag.wiring.cluster import migrate
from stack.deployment import DEEPTAG, Service, Stack
from stack.process import Server, answers_ok
from tests.faults.disks import SmallDisks
from tests.processes import KEY

MODEL = "resnet50"
IMPORT_BUCKET = "archive"

_RUN_SQL = "import sqlite3, sys; sqlite3.connect(sys.argv[1], 30, isolation_level=None).execute(sys.argv[2])"


def at_once(actions):
    with ThreadPoolExecutor(16) as threads:
        return [outcome.result() for outcome in [threads.submit(action) for action in actions]]


class EmbeddedServer(Server):
    def __init__(self, folder, **settings):
        super().__init__(folder)
        self.url = f"http://{self.address}"
        self._settings = {"api_key": KEY, "workers": 1} | settings

    def variables(self):
        return {f"DEEPTAG_{name.upper()}": str(value) for name, value in self._settings.items()}

    def command(self):
        return [DEEPTAG, "serve", "--data", "data", "--port", str(self.port)]

    def is_ready(self):
        return answers_ok(f"{self.url}/readyz")

    def client(self):
        return Client(self.url, KEY, timeout=300)


class Deployment:
    """`parts` names each service and server; in embedded mode one process is all the services."""

    def client(self):
        return Client(self.url, KEY, timeout=300)

    def kill(self, name):
        at_once(server.kill for server in self.parts[name])

    def stop(self, name):
        at_once(server.stop for server in self.parts[name])

    def start(self, name):
        at_once(server.start for server in self.parts[name])

    def start_what_is_down(self):
        down = {server for servers in self.parts.values() for server in servers if server.pid is None}
        at_once(server.start for server in down)

    def workers(self, name):
        return [worker for server in self.parts[name] for worker in psutil.Process(server.pid).children()]

    def let_the_grace_period_pass(self):
        self.execute("DELETE FROM holds")
        self.execute("UPDATE condemned SET since = '2000-01-01 00:00:00.000000'")


class Embedded(Deployment):
    def __init__(self, folder, import_root):
        self._server = EmbeddedServer(folder, import_roots=import_root)
        self.url = self._server.url
        self.parts = dict.fromkeys(("gateway", "ingestion", "search", "clustering"), (self._server,))
        self.disks = SmallDisks([self._server])
        self._data = self.disks.data_of(self._server)

    @contextmanager
    def running(self):
        with closing(self.disks), self._server:
            yield self

    def renew(self):
        """As if it had never been used."""
        self._server.kill()
        for path in self._data.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        self._server.start()

    def open_unused_stores(self, folder):
        return SqliteDatabase(folder / "catalogue.sqlite"), FolderBlobStore(folder / "blobs", folder)

    def execute(self, statement):
        self._server.run([sys.executable, "-c", _RUN_SQL, "data/catalogue.sqlite", statement])

    def stored(self, kind):
        return {path.name for path in self._data.glob(f"blobs/{kind}/*/*")}

    def overwrite(self, kind, digest, data):
        (self._data / "blobs" / kind / digest[:2] / digest).write_bytes(data)

    def remove(self, kind, digest):
        (self._data / "blobs" / kind / digest[:2] / digest).unlink()


class Cluster(Deployment):
    def __init__(self, folder, import_root):
        settings = {
            "api_key": KEY,
            "workers": 1,
            "import_roots": import_root,
            "import_buckets": IMPORT_BUCKET,
            "s3_bucket": "deeptag",
        }
        self.stack = stack = Stack(folder, {"ingestion": 2, "classification": 0}, settings, [MODEL])
        self.url = stack.url
        servers = {"postgres": [stack.postgres], "minio": [stack.minio], "triton": [stack.triton]}
        self.parts = stack.services | servers
        self.disks = SmallDisks([stack.minio, *stack.services["gateway"], *stack.services["ingestion"]])
        self.s3 = Minio(
            stack.minio.address, access_key="deeptag", secret_key=stack.minio.secret_key, secure=False
        )

    @contextmanager
    def running(self):
        with closing(self.disks), self.stack:
            try:
                self.s3.make_bucket(IMPORT_BUCKET)
                yield self
            finally:
                self._kill_services()

    @property
    def bucket(self):
        return self.stack.environment["DEEPTAG_S3_BUCKET"]

    def unused_stores(self):
        """The settings of an empty database, and of a bucket that is yet to be made."""
        name = f"unused{uuid.uuid4().hex[:8]}"
        self.execute(f"CREATE DATABASE {name}")
        server = self.stack.environment["DEEPTAG_DATABASE_URL"].rpartition("/")[0]
        return {"DEEPTAG_DATABASE_URL": f"{server}/{name}", "DEEPTAG_S3_BUCKET": name}

    def open_unused_stores(self, folder):
        variables = self.stack.environment | self.unused_stores()
        settings = load_cluster_settings(
            "migrate", **{name.removeprefix("DEEPTAG_").lower(): value for name, value in variables.items()}
        )
        migrate(settings)
        keys = (settings.s3_access_key, self.stack.minio.secret_key)
        blobs = S3BlobStore(settings.s3_url, settings.s3_bucket, None, *keys, folder)
        return PostgresDatabase(connection_string(settings)), blobs

    def renew(self):
        self._kill_services()
        self.stack.environment.update(self.unused_stores())
        migration = Service(
            self.stack.postgres.folder.with_name("migrate"), "migrate", self.stack.environment
        )
        migration.run([DEEPTAG, "migrate"])
        self.start_what_is_down()

    def execute(self, statement):
        url = self.stack.environment["DEEPTAG_DATABASE_URL"]
        with psycopg.connect(url, password=self.stack.postgres.password, autocommit=True) as connection:
            connection.execute(statement)

    def stored(self, kind):
        return {
            found.object_name.partition("/")[2] for found in self.s3.list_objects(self.bucket, f"{kind}/")
        }

    def overwrite(self, kind, digest, data):
        self.s3.put_object(self.bucket, f"{kind}/{digest}", io.BytesIO(data), len(data))

    def remove(self, kind, digest):
        self.s3.remove_object(self.bucket, f"{kind}/{digest}")

    def _kill_services(self):
        for name in self.stack.services:
            self.kill(name)
