import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import grpc
import pytest
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from deeptag.core.cluster_settings import SERVICES
from tests.deploy.parsers import understood
from tests.deploy.tools import DEPLOY, attempt, run

EVERYTHING = ("gpu", "imports", "monitoring", "train")


@pytest.fixture(scope="module")
def env_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deploy")
    subprocess.run([shutil.copy(DEPLOY / "make-env", folder)], check=True, capture_output=True)
    return folder / ".env"


def services(env_file, *overlays):
    files = [
        f"--file={DEPLOY / name}.yaml" for name in ("compose", *(f"compose.{each}" for each in overlays))
    ]
    arguments = [f"--env-file={env_file}", *files, "config", "--format=json"]
    return json.loads(run("docker-compose", *arguments, env={"IMPORT_FOLDER": "/srv/photos"}))["services"]


@pytest.fixture(scope="module", params=[(), EVERYTHING], ids=["cpu", "everything"])
def stack(request, env_file):
    return services(env_file, *request.param)


def read(service):
    return understood(service["command"], service["environment"])


def test_passwords_are_private_distinct_and_written_once(env_file):
    written = env_file.read_text()
    passwords = [line.partition("=")[2] for line in written.splitlines()]
    assert len(set(passwords)) == len(passwords)
    assert {len(password) for password in passwords} == {40}
    assert env_file.stat().st_mode & 0o077 == 0
    subprocess.run([env_file.with_name("make-env")], check=True, capture_output=True)
    assert env_file.read_text() == written


def test_there_are_no_default_passwords():
    refused = attempt(
        "docker-compose", f"--env-file={os.devnull}", "-f", DEPLOY / "compose.yaml", "config", env={}
    )
    assert refused.returncode != 0
    assert "run deploy/make-env first" in refused.stderr


@pytest.mark.parametrize("process", ["gateway", *SERVICES, "migrate"])
def test_a_process_can_reach_each_address_that_it_is_given(stack, process):
    assert stack[process]["command"][-1] == process
    settings = read(stack[process]).settings
    addresses = [value for name, value in settings if value and name.endswith(("_address", "_url"))]
    for address in (urlsplit(each if "//" in each else f"//{each}") for each in addresses):
        assert stack[process]["networks"].keys() & stack[address.hostname]["networks"].keys()
        if address.hostname in SERVICES:
            assert address.port == read(stack[address.hostname]).settings.port
    postgresql, minio = stack["postgresql"]["environment"], stack["minio"]["environment"]
    assert settings.database_password.get_secret_value() == postgresql["POSTGRES_PASSWORD"]
    assert settings.s3_secret_key.get_secret_value() == minio["MINIO_ROOT_PASSWORD"]


def test_nothing_listens_beyond_loopback_and_triton_is_apart(stack):
    published = {name: port["host_ip"] for name, each in stack.items() for port in each.get("ports", [])}
    assert published.keys() - {"grafana"} == {"gateway"}
    assert set(published.values()) == {"127.0.0.1"}
    near = {
        name for name, each in stack.items() if each["networks"].keys() & stack["triton"]["networks"].keys()
    }
    assert near - {"prometheus"} == {"triton", "ingestion", "search", "classification"}


def test_triton_reads_the_repository_written_for_its_hardware(stack):
    options = read(stack["models"]).options
    assert f"--model-repository={options['folder']}" in stack["triton"]["command"]
    follower = read(stack["own-models"]).options
    assert follower == options | {"follow": True}
    with_gpus = {name for name, each in stack.items() if "deploy" in each}
    assert with_gpus == ({"triton", "search"} if options["gpu"] else set())
    assert stack["search"]["image"].endswith("-gpu") == options["gpu"]


def test_the_services_that_need_pytorch_get_it_and_can_download_weights(env_file):
    stack = services(env_file, "train")
    training = {name for name, each in stack.items() if each["image"].endswith("-train")}
    assert training == {"ingestion", "classification"}
    assert all({"outside", "inference"} <= stack[name]["networks"].keys() for name in training)


def test_the_import_folder_is_read_only_wherever_it_is_read(env_file):
    stack = services(env_file, "imports")
    for process in ("gateway", "ingestion", "search", "classification"):
        (volume,) = stack[process]["volumes"]
        assert volume["read_only"]
        assert read(stack[process]).settings.import_roots == [Path(volume["target"])]


def test_a_services_health_check_passes_only_while_it_serves(env_file):
    _, _, *arguments = services(env_file)["search"]["healthcheck"]["test"]
    server, status = grpc.server(ThreadPoolExecutor(1)), health.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(status, server)
    environment = {"DEEPTAG_PORT": str(server.add_insecure_port("127.0.0.1:0"))}
    server.start()
    try:
        assert subprocess.call([sys.executable, *arguments], env=environment) == 0
        status.set("", health_pb2.HealthCheckResponse.NOT_SERVING)
        assert subprocess.call([sys.executable, *arguments], env=environment) == 1
    finally:
        server.stop(None)
