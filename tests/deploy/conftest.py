from pathlib import Path

import pytest

from tests.deploy.apiserver import running_cluster
from tests.deploy.releases import CHART, Release
from tests.deploy.tools import DEPLOY


@pytest.fixture(scope="package")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        for kind in ("ServiceMonitor", "PrometheusRule"):
            cluster.define("monitoring.coreos.com", kind)
        yield cluster


@pytest.fixture(scope="package")
def default(cluster):
    return Release(cluster).apply()


@pytest.fixture(scope="package")
def site(cluster):
    """GPUs, its own servers and secrets, and the longest name that Helm allows."""
    release = Release(cluster, "a" * 53)
    keys = ("admin", "service-token", "password", "s3-access-key", "s3-secret-key")
    secret = {"metadata": {"name": "site"}, "stringData": {key: f"the site's own {key}" for key in keys}}
    cluster.create(release.path("Secret"), secret)
    return release.apply(
        f"--values={CHART / 'values-gpu.yaml'}",
        f"--values={Path(__file__).with_name('site-values.yaml')}",
        f"--set-file=monitoring.alertRules={DEPLOY / 'prometheus/alerts.yaml'}",
        f"--set-file=monitoring.dashboard={DEPLOY / 'grafana/deeptag.json'}",
    )


@pytest.fixture(params=["default", "site"])
def release(request):
    return request.getfixturevalue(request.param)
