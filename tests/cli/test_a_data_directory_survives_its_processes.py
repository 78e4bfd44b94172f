import json
import signal
import stat
import subprocess
import sys
from functools import partial

import psutil
import pytest

from deeptag.client import Client, ImportResult
from deeptag.core.errors import Unauthorized
from tests.photos import random_vectors, save_photos, save_vectors
from tests.processes import DEEPTAG, environment, eventually, run, run_json, server


def test_the_first_start_makes_a_private_key_that_lasts(tmp_path):
    keys = []
    for _ in range(2):
        with server(tmp_path, api_key="") as running:
            keys.append((tmp_path / "admin.key").read_text().strip())
            assert running.url.startswith("http://127.0.0.1:")
            assert list(Client(running.url, keys[0]).collections()) == []
            with pytest.raises(Unauthorized):
                list(running.client().collections())
            assert "already being served" in run("serve", "--data", tmp_path, "--port", 0).stderr
        assert running.process.returncode == 0
    assert keys[0] == keys[1]
    assert stat.S_IMODE((tmp_path / "admin.key").stat().st_mode) == 0o600


def test_an_import_goes_on_after_its_server_is_killed(tmp_path):
    files = save_photos(tmp_path / "photos", 60)
    with server(tmp_path / "data", import_roots=tmp_path) as running, running.client() as client:
        client.create_collection("c", ["resnet50"])
        job = client.import_folders("c", [tmp_path / "photos"])
        assert eventually(lambda: client.job(job.id).done) < 60
        workers = psutil.Process(running.process.pid).children()
        running.process.kill()
    assert psutil.wait_procs(workers, timeout=30)[1] == [] or all(
        w.status() == psutil.STATUS_ZOMBIE for w in workers if w.is_running()
    )

    with server(tmp_path / "data", import_roots=tmp_path) as running, running.client() as client:
        assert client.result(job, ImportResult) == ImportResult(added=60, unchanged=0, failed=[])
        assert len(client.search("c", file=files[0], k=100).hits) == 60


def test_a_command_can_read_while_another_imports_and_ctrl_c_keeps_the_work(tmp_path):
    save_photos(tmp_path / "photos", 150)
    data = ("--data", tmp_path / "data")
    run_json("collections", "create", "c", "--model", "resnet50", *data)
    # A test run that was started in the background would pass on its indifference to Ctrl-C.
    attentive = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        [DEEPTAG, "add", "c", tmp_path / "photos", *data], env=environment(), preexec_fn=attentive
    ) as adding:
        eventually((tmp_path / "data" / "host.json").exists)
        seen = eventually(lambda: len(run_json("images", "c", *data)["items"]))
        adding.send_signal(signal.SIGINT)
    assert adding.returncode == 130
    rest = run_json("add", "c", tmp_path / "photos", *data)
    assert (rest["added"] + rest["unchanged"], seen <= rest["unchanged"] < 150) == (150, True)


def test_an_index_starts_from_its_snapshot_and_rebuilds_if_that_is_bad(tmp_path):
    vectors = random_vectors(2500)
    data = tmp_path / "data"

    def nearest():
        return [
            hit["id"]
            for hit in run_json("search", "c", "--id", 1, "--no-verify", "--data", data)["results"][0]["hits"]
        ]

    run_json("add", "c", save_vectors(tmp_path / "v.npz", vectors), "--model", "dinov2-small", "--data", data)
    before = nearest()
    (snapshot,) = data.glob("blobs/snapshots/*/*")
    run_json("image", "delete", "c", before[0], "--data", data)
    after = nearest()
    assert after[:9] == before[1:]
    assert list(data.glob("blobs/snapshots/*/*")) == [snapshot]

    snapshot.write_bytes(snapshot.read_bytes()[:4096].ljust(snapshot.stat().st_size, b"\0"))
    assert nearest() == after


def test_help_and_the_api_process_import_no_heavy_library():
    def imported(module):
        program = f"import sys, json, {module}; print(json.dumps(list(sys.modules)))"
        return set(json.loads(subprocess.check_output([sys.executable, "-c", program])))

    assert not imported("deeptag.cli.main") & {"numpy", "pydantic", "httpx"}
    assert not imported("deeptag.hosting") & {"sklearn", "torch", "onnxruntime", "pyvips", "cv2"}
