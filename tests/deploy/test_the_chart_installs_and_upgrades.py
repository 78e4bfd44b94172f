import pytest

from deeptag.core.cluster_settings import SERVICES
from tests.deploy.releases import CHART, Release, selects
from tests.deploy.tools import run

DEPLOYMENTS = {"gateway", *SERVICES, "triton"}


def test_the_chart_passes_lint():
    assert "0 chart(s) failed" in run("helm", "lint", "--strict", CHART)


def test_no_values_give_the_whole_stack_on_cpu(default):
    assert set(default.pods) == DEPLOYMENTS | {"postgresql", "minio", "migrate"}
    assert not any("nvidia.com/gpu" in each["resources"]["limits"] for each in default.containers())


def test_own_servers_and_secrets_replace_the_bundled_ones(site):
    assert set(site.pods) == DEPLOYMENTS | {"migrate", "models"}
    assert site.objects("Secret") == {}


def test_every_pod_is_admitted_under_the_restricted_standard(release):
    for component, pod in release.pods.items():
        # No RuntimeClass exists here.
        spec = {name: value for name, value in pod["spec"].items() if name != "runtimeClassName"}
        path = f"/api/v1/namespaces/{release.namespace}/pods"
        release.cluster.create(path, {"metadata": {"name": component}, "spec": spec}, dryRun="All")
        assert spec["enableServiceLinks"] is spec["automountServiceAccountToken"] is False
    for container in release.containers():
        assert container["securityContext"]["readOnlyRootFilesystem"]
        assert {"cpu", "memory"} <= set(container["resources"]["requests"])


def test_gpus_go_to_triton_search_and_training_alone(site):
    with_gpus = {
        each["name"] for each in site.containers() if "nvidia.com/gpu" in each["resources"]["limits"]
    }
    assert with_gpus == {"triton", "search", "classification"}
    assert site.container("search")["image"] == site.container("gateway")["image"] + "-gpu"
    assert "--gpu" in site.pods["models"]["spec"]["initContainers"][0]["args"]
    for component in with_gpus:
        assert site.objects("Deployment")[component]["spec"]["strategy"]["rollingUpdate"]["maxSurge"] == 0
        assert site.pods[component]["spec"]["tolerations"][0]["key"] == "nvidia.com/gpu"


def test_triton_waits_for_the_folder_that_the_models_job_writes(site):
    folder = site.pods["models"]["spec"]["initContainers"][0]["args"][1]
    _, marker = site.container("models")["command"]
    assert marker.startswith(folder)
    assert marker in site.pods["triton"]["spec"]["initContainers"][0]["command"][-1]
    assert f"--model-repository={folder}" in site.container("triton")["args"]


def test_an_autoscaled_deployment_leaves_its_replicas_to_the_autoscaler(site):
    deployments, scalers = site.objects("Deployment"), site.objects("HorizontalPodAutoscaler")
    assert set(scalers) == {"gateway", "ingestion", "triton"}
    for component, scaler in scalers.items():
        assert scaler["spec"]["scaleTargetRef"]["name"] == deployments[component]["metadata"]["name"]
    assert site.helm("get manifest").count("\n  replicas:") == len(DEPLOYMENTS) - len(scalers)


def test_each_deployment_has_a_disruption_budget(release):
    budgets = release.objects("PodDisruptionBudget")
    assert set(budgets) == DEPLOYMENTS
    for component, budget in budgets.items():
        selector = budget["spec"]["selector"]
        covered = [name for name, pod in release.pods.items() if selects(selector, pod["metadata"]["labels"])]
        assert covered == [component]


def test_passwords_survive_upgrade_rollback_and_reinstall(cluster, default):
    release = Release(cluster).apply(models={"sharedClaim": "models"})
    passwords = release.objects("Secret")["secrets"]["data"]
    others = default.objects("Secret")["secrets"]["data"]
    assert len({*passwords.values(), *others.values()}) == 10
    pods, jobs = release.pods, _job_names(release)

    release.apply(models={"sharedClaim": "models"})
    assert all(release.pods[name] == pods[name] for name in DEPLOYMENTS), (
        "nothing changed, so nothing restarts"
    )
    assert _job_names(release)["migrate"] != jobs["migrate"]
    assert _job_names(release)["models"] == jobs["models"]

    release.apply(models={"sharedClaim": "models"}, image={"tag": "next"})
    assert release.container("migrate")["image"] == release.container("gateway")["image"] == "deeptag:next"
    assert _job_names(release)["models"] != jobs["models"]
    assert release.objects("Secret")["secrets"]["data"] == passwords

    release.helm("rollback", "1")
    assert release.pods["gateway"] == pods["gateway"]
    release.helm("uninstall")
    assert release.pods == {}
    assert release.apply().objects("Secret")["secrets"]["data"] == passwords


def test_a_second_rendering_cannot_overwrite_the_passwords(default):
    (secret,) = default.rendered("Secret")
    response = default.cluster.api.put(f"{default.path('Secret')}/{secret['metadata']['name']}", json=secret)
    assert response.status_code == 422
    assert "immutable" in response.text


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        ("gateway.replica=3", "replica"),
        ("search.replicas=many", "/search/replicas"),
        ("ingestion.resources.limits.cpu=null", "cpu"),
        ("postgresql.url=postgresql://me:password@db/images", "/postgresql/url"),
        ("postgresql.url=postgresql://me@db/images", "secrets.databasePassword.name"),
        ("s3.url=https://s3.example.org", "secrets.s3AccessKey.name"),
        ("s3.url=s3.example.org", "/s3/url"),
        ("imports.folders[0].path=/data/masters,imports.folders[0].claim=masters", "/imports/folders/0/path"),
    ],
)
def test_bad_values_are_refused_with_their_name(cluster, value, reason):
    assert reason in Release(cluster).refusal("--set", value)


def _job_names(release):
    return {component: job["metadata"]["name"] for component, job in release.objects("Job").items()}
