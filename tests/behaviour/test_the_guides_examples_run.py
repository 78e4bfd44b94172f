import json
import os
import re
import subprocess
from pathlib import Path

from tests.photos import save_photo
from tests.processes import KEY

GUIDE = (Path(__file__).parents[2] / "docs" / "api.md").read_text()


def example(language):
    (code,) = re.findall(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL)
    return code


def test_the_curl_example_finds_what_it_uploaded(gateway, tmp_path):
    save_photo(tmp_path / "photo.jpg")
    variables = os.environ | {"KEY": KEY, "URL": gateway.url, "no_proxy": "*"}
    printed = subprocess.run(
        ["bash", "-ec", example("sh")],
        cwd=tmp_path,
        env=variables,
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    (hit,) = json.loads(printed[printed.index('{"model"') :])["hits"]
    assert (hit["external_id"], hit["metadata"], hit["tags"][0]["name"]) == (
        "1985.20.23",
        {"year": 1962},
        "Stupa",
    )


def test_the_python_example_searches_and_clusters(gateway, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(save_photo(tmp_path / "photo.jpg").parent)
    exec(example("python"), {"url": gateway.url, "key": KEY})
    hit, run = capsys.readouterr().out.splitlines()
    assert (hit.split()[0], run.split()[-1]) == ("photo.jpg", "[1]")
