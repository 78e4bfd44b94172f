import signal
import socket
import subprocess
import sys

import pytest
from click.testing import CliRunner

from deeptag.cli.main import deeptag
from tests.photos import save_photos
from tests.processes import DEEPTAG, environment, run, run_json, server


@pytest.fixture
def said(monkeypatch):
    """What a command prints. It runs in this process, which saves its start."""
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    return lambda *arguments: CliRunner().invoke(deeptag, list(map(str, arguments))).output


def test_a_mistyped_command_gets_a_suggestion(said):
    assert "Did you mean 'search'?" in said("serach")


@pytest.mark.parametrize("url", ["localhost:8000", "127.0.0.1:8000", "http:/localhost"])
def test_a_url_that_lacks_its_scheme_is_told_apart_from_a_server_that_is_down(said, monkeypatch, url):
    monkeypatch.setenv("DEEPTAG_API_KEY", "unused")
    assert "give http:// or https://" in said("collections", "list", "--url", url)


def test_a_missing_extra_is_named(said, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "tritonclient", None)
    assert "pip install 'deeptag[cluster]'" in said("triton-repository", tmp_path)


@pytest.mark.parametrize("command", [["verify"], ["backup", "copy"]])
def test_an_unmounted_drive_is_neither_verified_nor_backed_up(said, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    assert said(*command, "--data", tmp_path).startswith(f"Error: {tmp_path} holds no DeepTag data")
    assert list(tmp_path.iterdir()) == []


def test_a_start_that_fails_does_not_use_up_the_first_link(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot listen" in run("serve", "--data", tmp_path, "--port", taken.getsockname()[1]).stderr
    assert not (tmp_path / "admin.key").exists()


def test_a_second_folder_goes_to_the_running_server_and_slips_there_are_explained(said, tmp_path):
    save_photos(tmp_path / "stupas", 2)
    data = ("--data", tmp_path / "data")
    with server(tmp_path / "data") as running:
        explored = run_json("explore", tmp_path / "stupas", "-k", 1, *data)
        assert (explored["url"], explored["imported"]["added"]) == (running.url, 2)
        assert ", restricted)" in said("image", "update", "stupas", 1, "--restricted", *data)
        assert said("images", "Stupas", *data).endswith(f"'Stupas'; {data[1]} has stupas\n")

        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen([DEEPTAG, "images", "stupas", *data], env=environment(), **pipes) as listing:
            listing.stdout.close()
            assert listing.stderr.read() == b""
