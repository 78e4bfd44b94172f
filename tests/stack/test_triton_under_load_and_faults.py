import os
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import numpy as np
import psutil
import pytest
from safetensors.numpy import load_file, save_file

from deeptag.backbones.registry import BACKBONES
from deeptag.backbones.triton import contract
from deeptag.backbones.triton.embedder import TritonEmbedder
from deeptag.backbones.triton.repository import write_model
from deeptag.backbones.weights import hub_weights
from deeptag.core.errors import InvalidInput, Unavailable, WeightsUnavailable
from deeptag.core.settings import load_settings
from stack.process import free_port
from stack.servers import Triton
from tests.processes import eventually

MODEL = "resnet50"
PICTURE = np.random.default_rng(0).integers(0, 256, (1, 224, 224, 3), np.uint8)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    triton = Triton(tmp_path_factory.mktemp("triton"), [MODEL], {"workers": 1})
    yield triton
    triton.kill()


@pytest.fixture
def triton(server):
    server.start()
    return server


@pytest.fixture
def second(tmp_path):
    triton = Triton(tmp_path / "triton", [MODEL], {"workers": 1})
    triton.start()
    yield triton
    triton.kill()


def ready(address, urgent=False, precision="auto"):
    embedder = TritonEmbedder(address, urgent, precision)
    embedder.embed(MODEL, PICTURE)
    return embedder


def metric(triton, name):
    text = httpx.get(f"http://127.0.0.1:{triton.metrics_port}/metrics", trust_env=False).text
    return sum(
        map(int, re.findall(rf'^nv_inference_{name}{{model="{MODEL}",.*}} (\d+)$', text, re.MULTILINE))
    )


@contextmanager
def paused(processes):
    for process in processes:
        os.kill(process.pid, signal.SIGSTOP)
    try:
        yield
    finally:
        for process in processes:
            os.kill(process.pid, signal.SIGCONT)


def model_instances(triton):
    return psutil.Process(triton.pid).children()


def test_an_urgent_call_overtakes_queued_bulk_calls(triton):
    urgent, finished = ready(triton.address, urgent=True), []

    def call(embedder):
        embedder.embed(MODEL, PICTURE)
        finished.append(embedder)

    with ThreadPoolExecutor(17) as threads, paused(model_instances(triton)):
        for _ in range(16):
            threads.submit(call, TritonEmbedder(triton.address, False, "auto"))
        eventually(lambda: metric(triton, "pending_request_count") >= 15, 10)
        before = metric(triton, "pending_request_count")
        threads.submit(call, urgent)
        eventually(lambda: metric(triton, "pending_request_count") > before, 10)
    assert len(finished) == 17
    assert finished.index(urgent) <= 5


def test_a_full_queue_refuses_at_once_and_leaves_room_for_searches(monkeypatch, tmp_path):
    monkeypatch.setattr("deeptag.backbones.triton.config._QUEUE_LENGTH", 2)
    small = Triton(tmp_path, [MODEL], {"workers": 1})
    small.start()
    with ThreadPoolExecutor(12) as threads:
        with paused(model_instances(small)):
            embedders = (TritonEmbedder(small.address, False, "auto") for _ in range(10))
            calls = [threads.submit(embedder.embed, MODEL, PICTURE) for embedder in embedders]
            refused = eventually(lambda: [call for call in calls if call.done()], 3)[0].exception()
            search = threads.submit(ready, small.address, urgent=True)
            time.sleep(0.5)
        search.result()
    small.kill()
    assert isinstance(refused, Unavailable)
    assert "queue size" in str(refused)


def test_a_call_to_a_stuck_triton_ends_at_its_deadline(triton, monkeypatch):
    embedder = ready(triton.address, urgent=True)
    monkeypatch.setitem(contract.QUEUE_SECONDS, contract.URGENT, 0)
    monkeypatch.setattr("deeptag.backbones.triton.embedder._RUNNING_SECONDS", 0.5)
    with paused([psutil.Process(triton.pid)]), pytest.raises(Unavailable, match="Deadline"):
        embedder.embed(MODEL, PICTURE)


def test_a_backbone_that_is_not_served_names_the_remedy(triton):
    with pytest.raises(WeightsUnavailable, match="triton-repository DIR --model vgg19"):
        TritonEmbedder(triton.address, False, "auto").prepare("vgg19")


def test_bad_input_is_not_blamed_on_triton(triton):
    embedder = ready(triton.address)
    with pytest.raises(InvalidInput, match="no backbone named"):
        embedder.prepare("alexnet")
    with pytest.raises(InvalidInput, match="224 x 224"):
        embedder.embed(MODEL, PICTURE[:, :100])


def test_a_proxy_in_the_environment_is_not_used(triton, monkeypatch):
    monkeypatch.setenv("grpc_proxy", f"http://127.0.0.1:{free_port()}")
    for name in ("no_grpc_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    assert ready(triton.address).prepare(MODEL).dimension == 2048


def test_calls_fail_quickly_while_triton_stops_and_work_as_soon_as_it_is_back(triton):
    embedder, refusals = ready(triton.address), []
    expected = embedder.embed(MODEL, PICTURE)
    with ThreadPoolExecutor(1) as thread:
        stopping = thread.submit(triton.stop)
        while not stopping.done():
            started = time.monotonic()
            try:
                embedder.embed(MODEL, PICTURE)
            except Unavailable:
                refusals.append(time.monotonic() - started)
    assert max(refusals) < 3
    with pytest.raises(Unavailable):
        TritonEmbedder(triton.address, True, "auto").prepare(MODEL)
    triton.start()
    np.testing.assert_array_equal(embedder.embed(MODEL, PICTURE), expected)


def test_replicas_share_the_calls_and_stand_in_for_each_other(triton, second):
    embedder = ready(f"ipv4:{triton.address},{second.address}")
    before = [metric(replica, "count") for replica in (triton, second)]
    embedder.embed(MODEL, PICTURE.repeat(8, axis=0))
    eventually(lambda: metric(triton, "count") + metric(second, "count") >= sum(before) + 8, 5)
    assert min(metric(triton, "count") - before[0], metric(second, "count") - before[1]) >= 3
    second.kill()
    assert embedder.embed(MODEL, PICTURE.repeat(4, axis=0)).shape == (4, 2048)


def test_new_weights_reach_a_live_triton_but_never_an_embedder_of_the_old_revision(second, tmp_path):
    embedder = ready(second.address, precision="float32")
    old, expected = embedder.prepare(MODEL), embedder.embed(MODEL, PICTURE)
    weights = load_file(hub_weights(BACKBONES[MODEL]).path)
    save_file(weights | {"conv1.weight": -weights["conv1.weight"]}, tmp_path / f"{MODEL}.safetensors")
    settings = load_settings(
        weights_dir=tmp_path, model_cache=tmp_path / "cache", precision="float32", workers=1
    )
    new = write_model(second.repository, MODEL, settings, "python")[1].info
    assert new.revision != old.revision

    with pytest.raises(WeightsUnavailable, match=f"no longer serves revision {old.revision}"):
        eventually(lambda: not np.array_equal(embedder.embed(MODEL, PICTURE), expected), 30)
    assert embedder.prepare(MODEL) == old
    eventually(lambda: TritonEmbedder(second.address, False, "float32").prepare(MODEL) == new, 10)
    assert not np.allclose(ready(second.address, precision="float32").embed(MODEL, PICTURE), expected)
