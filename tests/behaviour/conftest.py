"""These tests know the product only by its URL, so the same suite can run against any deployment."""

import uuid
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest

from deeptag.client import Client, ImportResult
from stack.deployment import Stack
from tests.photos import save_vectors
from tests.processes import KEY, server
from tests.sites import ALLOWED, Site

LIMITS = {"max_upload_bytes": "8MiB", "max_pixels": 20_000_000}


@dataclass
class Gateway:
    url: str
    import_root: Path


@pytest.fixture(scope="session")
def gateway(mode, tmp_path_factory):
    data, root = tmp_path_factory.mktemp("data"), tmp_path_factory.mktemp("import-root")
    settings = {"api_key": KEY, "import_roots": root, "fetch_allowed_hosts": ALLOWED, **LIMITS}
    # Two of each, so that every test also shows that replicas agree.
    replicas = {"ingestion": 2, "search": 2, "clustering": 2}
    deployment = (
        Stack(data, replicas, settings, ("dinov2-small", "resnet50", "siglip2-base"))
        if mode == "cluster"
        else server(data, **settings)
    )
    with deployment as running:
        yield Gateway(running.url, root)


@pytest.fixture(scope="session")
def client(gateway):
    with Client(gateway.url, KEY) as connected:
        yield connected


@pytest.fixture(scope="session")
def http(gateway):
    headers = {"Authorization": f"Bearer {KEY}"}
    with httpx.Client(base_url=gateway.url, headers=headers, timeout=120, trust_env=False) as connected:
        yield connected


@pytest.fixture
def collection(client):
    return client.create_collection(f"เจดีย์ {uuid.uuid4().hex[:8]}").name


@pytest.fixture
def folder(gateway):
    """An empty folder that the server may import from."""
    made = gateway.import_root / uuid.uuid4().hex[:8]
    made.mkdir()
    return made


@pytest.fixture
def import_folder(client, collection, folder):
    return lambda **options: client.result(
        client.import_folders(collection, [folder], **options), ImportResult
    )


@pytest.fixture
def load(client, collection, tmp_path):
    def load_vectors(vectors, filenames=None, model=None, **more):
        file = save_vectors(tmp_path / "vectors.npz", vectors, filenames, **more)
        return client.result(client.load_vectors(collection, file, model), ImportResult)

    return load_vectors


@pytest.fixture
def ids(client, collection):
    return lambda wanted=None: [image.id for image in client.images(collection, wanted)]


@pytest.fixture
def site():
    with Site() as running:
        yield running
