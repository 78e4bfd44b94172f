import itertools
import json
from urllib.parse import urlsplit

import yaml

from deeptag.core.cluster_settings import SERVICES
from tests.deploy.releases import selects
from tests.deploy.tools import DEPLOY

PROMETHEUS = ({"kubernetes.io/metadata.name": "monitoring"}, {"app.kubernetes.io/name": "prometheus"})
STRANGER = ({"kubernetes.io/metadata.name": "elsewhere"}, {"app.kubernetes.io/name": "blog"})
INGRESS = ({"kubernetes.io/metadata.name": "ingress"}, {})


def ports(release, component):
    return {port["name"]: port["containerPort"] for port in release.container(component).get("ports", [])}


def reachable(release, namespace_labels, pod_labels):
    """Each (component, port) that the policies open to a pod. Namespace labels of None mean the release's own."""
    policies = [policy["spec"] for policy in release.objects("NetworkPolicy").values()]

    def matches(peer):
        if "namespaceSelector" in peer:
            in_namespace = selects(peer["namespaceSelector"], namespace_labels or {})
        else:
            in_namespace = namespace_labels is None
        return in_namespace and selects(peer.get("podSelector", {}), pod_labels)

    opened = set()
    for component, pod in release.pods.items():
        applying = [each for each in policies if selects(each["podSelector"], pod["metadata"]["labels"])]
        assert applying, f"{component} is open to all"
        for rule in itertools.chain.from_iterable(each.get("ingress", []) for each in applying):
            if not rule.get("from") or any(map(matches, rule["from"])):
                opened |= {(component, port["port"]) for port in rule["ports"]}
    return opened


def called_by(release, component):
    """Follows each address in the environment through its Service to a container's port."""
    services = {each["metadata"]["name"]: each["spec"] for each in release.objects("Service").values()}
    called = set()
    containers = release.pods[component]["spec"]["containers"]
    for name, value in (item for each in containers for item in release.environment(each).items()):
        if not name.endswith(("_ADDRESS", "_URL")) or ".example.org" in value:
            continue
        address = urlsplit(value if "//" in value else f"//{value}")
        service = services[address.hostname]
        selector = {"matchLabels": service["selector"]}
        (callee,) = (
            each for each, pod in release.pods.items() if selects(selector, pod["metadata"]["labels"])
        )
        (target,) = (port["targetPort"] for port in service["ports"] if port["port"] == address.port)
        if name.endswith("_ADDRESS"):
            assert name == f"DEEPTAG_{callee.upper()}_ADDRESS"
            assert service["clusterIP"] == "None"
        called.add((callee, ports(release, callee)[target]))
    return called


def test_a_pod_reaches_what_it_is_told_to_call_and_nothing_else(release):
    for component, pod in release.pods.items():
        opened = reachable(release, None, pod["metadata"]["labels"]) - {("gateway", 8000)}
        assert opened == called_by(release, component), component


def test_only_the_services_that_embed_reach_triton(release):
    callers = {name for name in release.pods if "triton" in dict(called_by(release, name))}
    assert callers == {"ingestion", "search", "classification"}


def test_strangers_reach_the_gateway_at_most(default, site):
    assert reachable(default, *STRANGER) == reachable(site, *INGRESS) == {("gateway", 8000)}
    assert reachable(site, *STRANGER) == set()


def test_prometheus_reaches_just_the_ports_that_the_monitor_names(site):
    monitor = site.objects("ServiceMonitor")["monitoring"]
    assert monitor["metadata"]["labels"]["release"] == "monitoring"
    names = {endpoint["port"] for endpoint in monitor["spec"]["endpoints"]}
    scraped = {
        (component, ports(site, component)[port["targetPort"]])
        for component, service in site.objects("Service").items()
        for port in service["spec"]["ports"]
        if port["name"] in names and selects(monitor["spec"]["selector"], service["metadata"]["labels"])
    }
    assert set(dict(scraped)) == {"gateway", *SERVICES, "triton"}
    assert reachable(site, *PROMETHEUS) == scraped


def test_the_rules_and_the_dashboard_arrive_whole(site):
    rules = site.objects("PrometheusRule")["monitoring"]["spec"]
    assert rules == yaml.safe_load((DEPLOY / "prometheus/alerts.yaml").read_text())
    dashboard = site.objects("ConfigMap")["monitoring"]["data"]["deeptag.json"]
    assert json.loads(dashboard) == json.loads((DEPLOY / "grafana/deeptag.json").read_text())


def test_the_ingress_has_tls_and_room_for_the_largest_upload(site):
    ingress = site.objects("Ingress")["gateway"]
    (rule,), (tls,) = ingress["spec"]["rules"], ingress["spec"]["tls"]
    assert tls["hosts"] == [rule["host"]] == ["images.example.org"]
    gateway = site.objects("Service")["gateway"]["metadata"]["name"]
    assert rule["http"]["paths"][0]["backend"]["service"] == {"name": gateway, "port": {"name": "http"}}
    annotations = ingress["metadata"]["annotations"]
    body_mib = int(annotations["nginx.ingress.kubernetes.io/proxy-body-size"].removesuffix("m"))
    assert body_mib * 2**20 > int(site.environment(site.container("gateway"))["DEEPTAG_MAX_UPLOAD_BYTES"])
    assert annotations["cert-manager.io/cluster-issuer"] == "site"
