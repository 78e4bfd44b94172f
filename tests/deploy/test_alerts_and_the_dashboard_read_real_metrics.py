import json
import re
from pathlib import Path

import yaml
from prometheus_client import REGISTRY

import deeptag.core.metrics  # noqa: F401
from tests.deploy.tools import DEPLOY, run

SUFFIXES = {"counter": ["_total"], "gauge": [""], "histogram": ["_bucket", "_count", "_sum"]}


def dashboard_queries():
    panels = json.loads((DEPLOY / "grafana/deeptag.json").read_text())["panels"]
    return [
        target["expr"].replace("$__rate_interval", "5m") for panel in panels for target in panel["targets"]
    ]


def test_prometheus_accepts_its_configuration_and_rules():
    assert "rules found" in run("promtool", "check", "config", DEPLOY / "prometheus/prometheus.yml")


def test_alerts_fire_when_things_go_wrong_and_only_then():
    assert "SUCCESS" in run("promtool", "test", "rules", Path(__file__).with_name("alert-cases.yaml"))


def test_the_dashboards_queries_parse(tmp_path):
    rules = [{"record": f"panel{index}", "expr": query} for index, query in enumerate(dashboard_queries())]
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump({"groups": [{"name": "panels", "rules": rules}]}))
    assert f"{len(rules)} rules found" in run("promtool", "check", "rules", tmp_path / "rules.yaml")


def test_every_deeptag_metric_that_is_queried_exists():
    text = (DEPLOY / "prometheus/alerts.yaml").read_text() + " ".join(dashboard_queries())
    queried = set(re.findall(r"\bdeeptag_\w+", text))
    exported = {each.name + suffix for each in REGISTRY.collect() for suffix in SUFFIXES.get(each.type, [])}
    assert queried
    assert queried <= exported
