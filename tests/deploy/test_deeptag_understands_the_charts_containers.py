from pathlib import Path

import pytest

from deeptag.backbones.registry import DEFAULT_BACKBONE
from deeptag.core.cluster_settings import SERVICES
from tests.deploy.parsers import understood

PROCESSES = ("gateway", *SERVICES)


def read(release, container):
    assert "command" not in container
    return understood(container["args"], release.environment(container))


def settings_of(release, component):
    return read(release, release.container(component)).settings


def mount_of(container, path):
    (mount,) = (each for each in container["volumeMounts"] if Path(path).is_relative_to(each["mountPath"]))
    return mount


@pytest.mark.parametrize("process", PROCESSES)
def test_a_service_listens_where_it_is_probed_and_can_write(release, process):
    container, settings = release.container(process), settings_of(release, process)
    assert container["args"] == ["service", process]
    assert settings.host == "0.0.0.0"
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    probes = [container[f"{kind}Probe"] for kind in ("startup", "liveness", "readiness")]
    if process == "gateway":
        assert ports == {"http": settings.port}
        assert [probe["httpGet"]["path"] for probe in probes] == ["/healthz", "/healthz", "/readyz"]
    else:
        assert ports == {"grpc": settings.port, "metrics": settings.metrics_port}
        expected = [{"port": settings.port, "service": name} for name in ("liveness", "liveness", "")]
        assert [probe["grpc"] for probe in probes] == expected
    assert not mount_of(container, settings.scratch).get("readOnly")


def test_the_bundled_servers_get_the_passwords_that_the_services_use(default):
    postgresql, minio = (default.environment(default.container(name)) for name in ("postgresql", "minio"))
    for process in (*PROCESSES, "migrate"):
        settings = settings_of(default, process)
        assert settings.database_url.startswith(f"postgresql://{postgresql['POSTGRES_USER']}@")
        assert settings.database_url.endswith(f"/{postgresql['POSTGRES_DB']}")
        assert settings.database_password.get_secret_value() == postgresql["POSTGRES_PASSWORD"]
        assert settings.s3_access_key == minio["MINIO_ROOT_USER"]
        assert settings.s3_secret_key.get_secret_value() == minio["MINIO_ROOT_PASSWORD"]


def test_all_share_one_token_and_only_the_gateway_has_the_key(release):
    settings = {process: settings_of(release, process) for process in PROCESSES}
    assert len({each.service_token for each in settings.values()}) == 1
    assert [process for process, each in settings.items() if each.api_key] == ["gateway"]


def test_a_sites_values_become_its_settings(site):
    for process in ("gateway", "migrate"):
        settings = settings_of(site, process)
        assert settings.database_url == "postgresql://museum@db.example.org:5432/images?sslmode=require"
        assert settings.database_password.get_secret_value() == "the site's own password"
        assert (settings.s3_bucket, settings.s3_region) == ("museum-images", "eu-west-1")
        assert settings.max_pixels == 500_000_000
    assert settings_of(site, "gateway").api_key.get_secret_value() == "the site's own admin"
    assert settings_of(site, "ingestion").max_upload_bytes == 5000 * 2**20
    assert settings_of(site, "ingestion").workers == 4


@pytest.mark.parametrize("process", ["gateway", "ingestion", "search", "classification"])
def test_import_folders_are_mounted_and_left_unchanged(site, process):
    settings = settings_of(site, process)
    assert settings.import_roots == [Path("/masters"), Path("/mnt/glass plates")]
    assert settings.import_buckets == ["scans", "donations"]
    assert all(mount_of(site.container(process), root)["readOnly"] for root in settings.import_roots)
    assert "fsGroup" not in site.pods[process]["spec"]["securityContext"]


def test_by_default_triton_needs_the_default_backbone_and_tries_the_rest(default):
    required, others = (read(default, each) for each in default.pods["triton"]["spec"]["initContainers"])
    assert (required.options["names"], others.options["names"]) == ((DEFAULT_BACKBONE,), ())
    triton = default.container("triton")
    for writer in (required, others):
        assert (writer.options["backend"], writer.options["gpu"]) == ("onnxruntime", False)
        assert f"--model-repository={writer.options['folder']}" in triton["args"]
        assert str(writer.settings.workers) == triton["resources"]["limits"]["cpu"]


def test_the_models_job_reads_a_sites_weights(site):
    (container,) = site.pods["models"]["spec"]["initContainers"]
    writer = read(site, container)
    assert writer.options["gpu"]
    assert writer.options["names"] == ("dinov2-small", "resnet50")
    assert mount_of(container, writer.settings.weights_dir)["name"] == "weights"
    for written in (writer.options["folder"], writer.settings.model_cache):
        assert not mount_of(container, written).get("readOnly")


def test_each_triton_polls_the_folder_that_its_follower_writes(release):
    triton, container = release.pods["triton"]["spec"]["containers"]
    follower = read(release, container)
    folder = follower.options["folder"]
    assert follower.options["follow"]
    assert follower.options["gpu"] == ("nvidia.com/gpu" in triton["resources"]["limits"])
    assert {f"--model-repository={folder}", "--model-control-mode=poll"} <= set(triton["args"])
    assert mount_of(container, folder)["name"] == mount_of(triton, folder)["name"]
    assert not any(mount_of(container, path).get("readOnly") for path in (folder, follower.settings.scratch))


def test_only_services_that_train_run_the_image_with_pytorch(default, site):
    def training(release):
        return {name for name in PROCESSES if release.container(name)["image"].endswith("-train")}

    assert (training(default), training(site)) == (set(), {"ingestion", "classification"})
    assert not mount_of(site.container("classification"), "/cache/huggingface").get("readOnly")
