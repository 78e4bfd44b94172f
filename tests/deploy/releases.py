"""A release of the chart, read back from the API server as a kubelet would read it."""

import base64
import json
import math
import secrets
from functools import cached_property

import yaml

from tests.deploy.tools import ROOT, attempt, run

CHART = ROOT / "helm/deeptag"
COMPONENT = "app.kubernetes.io/component"
_GROUPS = {
    "api/v1": ("Service", "Secret", "ConfigMap"),
    "apis/apps/v1": ("Deployment", "StatefulSet"),
    "apis/batch/v1": ("Job",),
    "apis/autoscaling/v2": ("HorizontalPodAutoscaler",),
    "apis/policy/v1": ("PodDisruptionBudget",),
    "apis/networking.k8s.io/v1": ("Ingress", "NetworkPolicy"),
    "apis/monitoring.coreos.com/v1": ("ServiceMonitor", "PrometheusRule"),
}
_PLURALS = {"Ingress": "ingresses", "NetworkPolicy": "networkpolicies"}


class Release:
    """In a namespace of its own, which admits only pods that meet the restricted Pod Security Standard."""

    def __init__(self, cluster, name="deeptag"):
        self.cluster, self.name, self.namespace = cluster, name, f"tests-{secrets.token_hex(4)}"
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        cluster.create("/api/v1/namespaces", {"metadata": {"name": self.namespace, "labels": labels}})

    def helm(self, verb, *arguments, runner=run, **options):
        self.__dict__.pop("pods", None)
        target = ["--kubeconfig", self.cluster.kubeconfig, "--namespace", self.namespace]
        return runner("helm", *verb.split(), self.name, *arguments, *target, **options)

    def apply(self, *arguments, **values):
        self.helm("upgrade", CHART, "--install", *arguments, "--values", "-", input=json.dumps(values))
        return self

    def refusal(self, *arguments):
        finished = self.helm("upgrade", CHART, "--install", *arguments, runner=attempt)
        assert finished.returncode != 0
        return finished.stderr

    def rendered(self, kind):
        """As `helm template` gives them, without a look at the cluster."""
        documents = yaml.safe_load_all(self.helm("template", CHART))
        return [document for document in documents if document and document["kind"] == kind]

    def path(self, kind):
        group = next(group for group, kinds in _GROUPS.items() if kind in kinds)
        return f"/{group}/namespaces/{self.namespace}/{_PLURALS.get(kind, f'{kind.lower()}s')}"

    def objects(self, kind):
        """By component."""
        found = self.cluster.api.get(self.path(kind), params={"labelSelector": COMPONENT}).raise_for_status()
        items = found.json()["items"]
        by_component = {item["metadata"]["labels"][COMPONENT]: item for item in items}
        assert len(by_component) == len(items)
        return by_component

    @cached_property
    def pods(self):
        owners = self.objects("Deployment") | self.objects("StatefulSet") | self.objects("Job")
        pods = {component: owner["spec"]["template"] for component, owner in owners.items()}
        for component, owner in owners.items():
            for claim in owner["spec"].get("volumeClaimTemplates", []):
                name = claim["metadata"]["name"]
                pods[component]["spec"]["volumes"].append(
                    {"name": name, "persistentVolumeClaim": {"claimName": name}}
                )
        return pods

    def container(self, component):
        """The one that the pod is there for."""
        return self.pods[component]["spec"]["containers"][0]

    def containers(self):
        for pod in self.pods.values():
            yield from pod["spec"].get("initContainers", []) + pod["spec"]["containers"]

    def environment(self, container):
        return {variable["name"]: self._value(variable, container) for variable in container.get("env", [])}

    def _value(self, variable, container):
        match variable.get("valueFrom"):
            case None:
                return variable.get("value", "")
            case {"secretKeyRef": {"name": name, "key": key}}:
                secret = self.cluster.api.get(f"{self.path('Secret')}/{name}").raise_for_status().json()
                return base64.b64decode(secret["data"][key]).decode()
            case {"resourceFieldRef": {"resource": "limits.cpu"}}:
                cpus = container["resources"]["limits"]["cpu"]
                return str(math.ceil(int(cpus[:-1]) / 1000)) if cpus.endswith("m") else cpus
        raise AssertionError(f"{variable} has a source that the tests cannot read")


def selects(selector, labels):
    assert set(selector) <= {"matchLabels"}
    return selector.get("matchLabels", {}).items() <= labels.items()
