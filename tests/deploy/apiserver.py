"""A real kube-apiserver on loopback. It has no controllers and no nodes, so no pod ever runs."""

import json
import secrets
import socket
import ssl
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

from tests.deploy.tools import run, tool
from tests.processes import eventually


@dataclass
class Cluster:
    api: httpx.Client
    kubeconfig: Path

    def create(self, path, document, **parameters):
        response = self.api.post(path, json=document, params=parameters)
        assert response.status_code == 201, response.text
        return response.json()

    def define(self, group, kind):
        """A stand-in for an operator's resource, which accepts any fields."""
        plural = f"{kind.lower()}s"
        schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        spec = {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        }
        self.create(
            "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
            {"metadata": {"name": f"{plural}.{group}"}, "spec": spec},
        )
        eventually(lambda: plural in self.api.get(f"/apis/{group}/v1").text, 30)


@contextmanager
def running_cluster(folder):
    store, peers, url = (
        f"{scheme}://127.0.0.1:{port}" for scheme, port in _free_ports("http", "http", "https")
    )
    token = secrets.token_hex()
    certificate, key = _certificate(folder)
    (folder / "tokens").write_text(f"{token},tester,1,system:masters\n")
    etcd = {
        "data-dir": folder / "etcd",
        "listen-client-urls": store,
        "advertise-client-urls": store,
        "listen-peer-urls": peers,
    }
    apiserver = {
        "etcd-servers": store,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "secure-port": httpx.URL(url).port,
        "tls-cert-file": certificate,
        "tls-private-key-file": key,
        "token-auth-file": folder / "tokens",
        "authorization-mode": "RBAC",
        "service-account-issuer": url,
        "service-account-key-file": key,
        "service-account-signing-key-file": key,
        "service-cluster-ip-range": "10.96.0.0/16",
        "endpoint-reconciler-type": "none",
    }
    trust = ssl.create_default_context(cafile=certificate)
    headers = {"Authorization": f"Bearer {token}"}
    with (
        _started("etcd", etcd, folder),
        _started("kube-apiserver", apiserver, folder) as process,
        httpx.Client(base_url=url, verify=trust, headers=headers, trust_env=False, timeout=60) as api,
    ):
        eventually(lambda: _is_ready(api, process, folder))
        yield Cluster(api, _kubeconfig(folder, url, certificate, token))


def _free_ports(*schemes):
    with ExitStack() as held:
        listeners = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in schemes]
        return [(scheme, each.getsockname()[1]) for scheme, each in zip(schemes, listeners, strict=True)]


def _certificate(folder):
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    request = ["-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=tests"]
    run(
        "openssl",
        "req",
        *request,
        "-addext",
        "subjectAltName=IP:127.0.0.1",
        "-keyout",
        key,
        "-out",
        certificate,
    )
    return certificate, key


@contextmanager
def _started(name, flags, folder):
    command = [tool(name), *(f"--{flag}={value}" for flag, value in flags.items())]
    with (
        (folder / f"{name}.log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


def _is_ready(api, process, folder):
    assert process.poll() is None, (folder / "kube-apiserver.log").read_text()
    with suppress(httpx.TransportError):
        return api.get("/readyz").is_success


def _kubeconfig(folder, url, certificate, token):
    config = {
        "clusters": [
            {"name": "tests", "cluster": {"server": url, "certificate-authority": str(certificate)}}
        ],
        "users": [{"name": "tests", "user": {"token": token}}],
        "contexts": [{"name": "tests", "context": {"cluster": "tests", "user": "tests"}}],
        "current-context": "tests",
    }
    path = folder / "kubeconfig"
    path.touch(0o600)
    path.write_text(json.dumps(config))
    return path
