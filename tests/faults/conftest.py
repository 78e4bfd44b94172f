"""One deployment serves all these tests. Each leaves it running, and takes its collection away."""

import sys
import uuid
from contextlib import closing

import pytest

from tests.faults.deployments import MODEL, Cluster, Embedded
from tests.faults.traffic import patiently


def pytest_collection_modifyitems(config, items):
    if config.getoption("--mode") == "embedded":
        inapplicable = [item for item in items if "cluster_only" in item.fixturenames]
        config.hook.pytest_deselected(items=inapplicable)
        items[:] = [item for item in items if item not in inapplicable]


@pytest.fixture(scope="session")
def import_root(tmp_path_factory):
    return tmp_path_factory.mktemp("import-root")


@pytest.fixture(scope="session")
def shared_deployment(mode, tmp_path_factory, import_root):
    if sys.platform != "linux":
        pytest.skip("the fault tests use Linux namespaces")
    kind = Cluster if mode == "cluster" else Embedded
    with kind(tmp_path_factory.mktemp("faults"), import_root).running() as running:
        yield running


@pytest.fixture
def deployment(shared_deployment):
    shared_deployment.start_what_is_down()
    return shared_deployment


@pytest.fixture
def cluster_only():
    """A test that uses this is left out in embedded mode."""


@pytest.fixture
def client(deployment):
    with deployment.client() as connected:
        yield connected


@pytest.fixture
def collection(deployment, client):
    name = patiently(lambda: client.create_collection(f"c-{uuid.uuid4().hex[:8]}", [MODEL])).name
    yield name
    deployment.start_what_is_down()
    patiently(lambda: client.delete_collection(name))


@pytest.fixture
def stores(deployment, tmp_path):
    """An unused catalogue and blob store, for races that cannot be staged from outside."""
    database, blobs = deployment.open_unused_stores(tmp_path)
    with closing(database):
        yield database, blobs


@pytest.fixture
def folder(import_root):
    made = import_root / uuid.uuid4().hex[:8]
    made.mkdir()
    return made
