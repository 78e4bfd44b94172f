import json
import os
import re
import subprocess
from pathlib import Path
from zipfile import ZipFile

import httpx

from tests.photos import photo, save_photo
from tests.processes import KEY, eventually
from tests.sites import jpeg

DOCS = Path(__file__).parents[2] / "docs"


def examples(language, guide="api.md"):
    return "".join(re.findall(rf"```{language}\n(.*?)```", (DOCS / guide).read_text(), re.DOTALL))


def run_in_bash(code, gateway, folder, **variables):
    variables = os.environ | {"KEY": KEY, "URL": gateway.url, "no_proxy": "*"} | variables
    command = ["bash", "-eo", "pipefail", "-c", code]
    finished = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, timeout=300)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def test_the_curl_example_finds_what_it_uploaded(gateway, tmp_path):
    save_photo(tmp_path / "photo.jpg")
    printed = run_in_bash(examples("sh"), gateway, tmp_path)
    assert printed.count('{"items":[{"id":') == 2
    (hit,) = json.loads(printed[printed.index('{"model"') :])["hits"]
    assert (hit["external_id"], hit["metadata"], hit["tags"][0]["name"]) == (
        "1985.20.23",
        {"year": 1962},
        "Stupa",
    )


def test_the_python_example_searches_and_clusters(gateway, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(save_photo(tmp_path / "photo.jpg").parent)
    exec(examples("python"), {"url": gateway.url, "key": KEY})
    hit, run = capsys.readouterr().out.splitlines()
    assert (hit.split()[0], run.split()[-1]) == ("photo.jpg", "[1]")


def test_the_integration_guide_runs_from_top_to_bottom(gateway, site, tmp_path, capsys):
    pictures = [
        site.serve(path, jpeg(photo(subject)))
        for path, subject in (("/stupa.jpg", "china"), ("/lotus.jpg", "flower"))
    ]
    canvases = [{"@id": f"{url}#canvas", "images": [{"resource": {"@id": url}}]} for url in pictures]
    manifest = site.serve("/manifest.json", {"@type": "sc:Manifest", "sequences": [{"canvases": canvases}]})
    *printed, link = run_in_bash(
        examples("sh", "integration.md"), gateway, tmp_path, MANIFEST=manifest
    ).split()
    assert printed == ["museum", "succeeded", "succeeded"]
    assert "0042.1" in (tmp_path / "images.csv").read_text()
    with ZipFile(tmp_path / "sidecars.zip") as sidecars:
        assert b"Architecture|Stupa" in sidecars.read("stupa.jpg.xmp")
    assert len(httpx.get(link, trust_env=False).json()["items"]) == 1

    names = {"url": gateway.url, "key": KEY, "receiver": site.serve("/hook", b"")}
    exec(examples("python", "integration.md"), names)
    (ping,) = eventually(lambda: [call for call in site.calls if call.path == "/hook"])
    names["on_post"](ping.body, dict(ping.headers))
    names["admin"].delete_webhook("museum", names["hook"].id)
    assert capsys.readouterr().out.splitlines() == [
        "['lotus.jpg', 'stupa.jpg']",
        "['lotus.jpg']",
        "ping museum",
    ]
