"""`python -m tests.releases.record NAME` keeps a small data directory of this release, with what the API says of it."""

import hashlib
import io
import json
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np
from PIL import Image

from tests.processes import KEY, server

HERE = Path(__file__).parent
COLLECTION = "/v1/collections/เจดีย์"
TERMS = b"uri,label\nhttp://example.org/1,Stupa\n"


def connect(url):
    return httpx.Client(
        base_url=url, headers={"Authorization": f"Bearer {KEY}"}, timeout=300, trust_env=False
    )


def answer(http, path):
    response = http.get(path).raise_for_status()
    is_json = response.headers["content-type"] == "application/json"
    return response.json() if is_json else hashlib.sha256(response.content).hexdigest()


def picture(number):
    blocks = np.random.default_rng(number).integers(256, size=(6, 8, 3), dtype=np.uint8)
    Image.fromarray(blocks).resize((64, 48), Image.Resampling.NEAREST).save(file := io.BytesIO(), "PNG")
    return {"file": (f"{number}.png", file.getvalue())}


def fill(http):
    """Yields the paths that read back what it stored."""

    def send(path, body=None, method="POST", **more):
        made = http.request(method, path, json=body, **more).raise_for_status().json()
        while made.get("status") in ("queued", "running"):
            time.sleep(0.1)
            made = answer(http, f"/v1/jobs/{made['id']}")
        assert made.get("status", "succeeded") == "succeeded", made
        return made

    send("/v1/collections", {"name": COLLECTION.rpartition("/")[2]})
    for number in (*range(8), 0):
        tags = json.dumps([{"path": f"Stupa|{'ระฆัง' if number % 2 else 'Prang'}", "facet": "type"}])
        fields = {"tags": tags, "objects": f"1985.{number}", "metadata": json.dumps({"year": 1950 + number})}
        send(f"{COLLECTION}/images", files=picture(number), data=fields)
    for number in (8, 9):
        send(f"{COLLECTION}/images", files=picture(number), data={"external_id": "ark:/1/x y"})
    send(f"{COLLECTION}/images/3", {"restricted": True, "add_tags": ["Sacred"]}, "PATCH")
    send(f"{COLLECTION}/clusterings", {"k": 2})
    send(f"{COLLECTION}/duplicates/sweeps", {})
    send(f"{COLLECTION}/duplicates/decisions", {"a": 1, "b": 9, "verdict": "same"})
    send("/v1/keys", {"holder": "Website", "role": "read"})
    yield from ("/v1/keys", "/v1/runs/1", COLLECTION)
    for rest in (
        "images",
        "tags",
        "duplicates",
        "images/3/tag-edits",
        "images/1/vector",
        "images/10/original?version=1",
    ):
        yield f"{COLLECTION}/{rest}"

    send(f"{COLLECTION}/studies", {"models": ["dinov2-small"], "k": 3, "elbow_max_k": 4})
    send("/v1/runs/1/clusters/1", {"name": "Bells", "elements": {"view": "full"}}, "PATCH")
    send("/v1/runs/1/review/verdicts", {"reviewer": "Curator", "reject": [2], "accept_rest_of": 1})
    send("/v1/runs/1/sample/labels", {"labels": {"1": "wide"}})
    send(
        f"{COLLECTION}/images/1/regions",
        {"box": {"x": 1, "y": 2, "width": 30, "height": 20}, "tags": ["Niche"]},
    )
    send(f"{COLLECTION}/maps", {})
    send(f"{COLLECTION}/classifiers", {"name": "type", "labels": {"facet": "type"}})
    send("/v1/classifiers/1/predictions", {})
    send(f"{COLLECTION}/vocabularies", files={"file": ("terms.csv", TERMS)})
    yield from (f"/v1/{rest}" for rest in ("studies/1", "runs/1/review", "runs/1/sample", "maps/1"))
    yield from (f"/v1/classifiers/1{rest}" for rest in ("", "/report", "/examples", "/predictions"))
    yield from (f"{COLLECTION}/{rest}" for rest in ("images/1/regions", "vocabularies", "suggestions"))


def record(name):
    with tempfile.TemporaryDirectory() as data:
        with server(data) as running, connect(running.url) as http:
            answers = {path: answer(http, path) for path in list(fill(http))}
        Path(data, "answers.json").write_text(json.dumps(answers))
        with tarfile.open(HERE / f"{name}.tar.xz", "w:xz") as archive:
            for part in (
                *Path(data).glob("catalogue.sqlite*"),
                Path(data, "blobs"),
                Path(data, "answers.json"),
            ):
                archive.add(part, part.name)


if __name__ == "__main__":
    record(sys.argv[1])
