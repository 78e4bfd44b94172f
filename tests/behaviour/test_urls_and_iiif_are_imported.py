import itertools
import json
import time

import pytest

from deeptag.client import Client, ImportResult, NewKey
from deeptag.core.errors import Forbidden, InvalidInput
from tests.image_services import ImageService
from tests.photos import photo
from tests.processes import KEY, eventually, run_json
from tests.sites import NOT_ALLOWED, Answer, Site, jpeg

CC_BY = "http://creativecommons.org/licenses/by/4.0/"


def causes(failures):
    return {failure.filename: failure.reason for failure in failures}


def test_urls_are_fetched_once_and_each_failure_is_named(client, collection, site, tmp_path):
    first, second = jpeg(photo()), jpeg(photo("flower"))
    described = {"url": site.serve("/b", second), "external_id": "007", "metadata": {"year": 1962}}
    with Site(NOT_ALLOWED) as inside:
        urls = [
            site.serve("/เจดีย์ 1.jpg", first),
            described,
            described,
            site.serve("/page.jpg", b"<html>Sign in</html>"),
            site.serve("/moved.jpg", Answer(status=302, headers={"Location": inside.serve("/a.jpg", first)})),
            site.serve("/huge.jpg", Answer(itertools.repeat(bytes(2**16)))),
            f"{site.url}/absent.jpg",
            "file:///local.jpg",
        ]
        result = client.result(client.import_urls(collection, urls, tags=["Web"]), ImportResult)
    assert (result.added, causes(result.skipped), inside.connections) == (2, {"b": "it is listed twice"}, 0)
    expected = {
        "page.jpg": "image",
        "moved.jpg": "loopback",
        "huge.jpg": "8.0 MiB",
        "absent.jpg": "404",
        "local.jpg": "http",
    }
    assert {
        name: expected[name] in reason for name, reason in causes(result.failed).items()
    } == dict.fromkeys(expected, True)
    stupa, flower = client.images(collection)
    assert (stupa.filename, stupa.source, stupa.tags[0].name) == ("เจดีย์ 1.jpg", urls[0], "Web")
    assert (flower.external_id, flower.metadata) == ("007", {"year": 1962})
    client.download_original(collection, stupa.id, tmp_path / "original")
    assert (tmp_path / "original").read_bytes() == first

    site.calls.clear()
    client.delete_image(collection, stupa.id)
    repeat = client.result(client.import_urls(collection, urls[:2]), ImportResult)
    assert (repeat.added, repeat.unchanged, len(repeat.skipped), site.calls) == (0, 1, 1, [])

    relocated = described | {"url": site.serve("/c", jpeg(photo("flower", 1)))}
    counts = [
        client.result(client.import_urls(collection, [relocated]), ImportResult).replaced for _ in range(2)
    ]
    assert (counts, site.paths()) == ([1, 0], ["/c"])
    assert client.result(client.import_urls(collection, urls[:1], again=True), ImportResult).added == 1


def test_a_stalled_fetch_is_cancelled_and_resumed(gateway, client, collection, site):
    url = site.serve("/a.jpg", lambda call: Answer(time.sleep(0.05) or b"." for _ in itertools.count()))
    with pytest.raises(Forbidden):
        Client(gateway.url, client.issue_key(NewKey(holder="Reader", role="read")).key).import_urls(
            collection, [url]
        )
    job = client.import_urls(collection, [url])
    eventually(lambda: site.calls)
    assert client.wait(client.cancel_job(job.id)).status == "cancelled"
    site.serve("/a.jpg", jpeg(photo()))
    assert client.result(client.resume_job(job.id), ImportResult).added == 1


@pytest.fixture
def library(site):
    """Collections of both versions, one paged, that contain each other; and a manifest of each version."""
    tiled = ImageService(site, "tiled", photo(), level=0, tiles={"width": 128, "scaleFactors": [1, 2]})
    scaling = ImageService(site, "scaling", photo("flower"), version=2)
    xray = {
        "id": site.serve("/x-ray.jpg", jpeg(photo(number=9))),
        "type": "Image",
        "label": {"en": ["X-ray"]},
    }
    choice = {
        "type": "Choice",
        "items": [{"id": f"{site.url}/no", "type": "Image", "service": [tiled.reference()]}, xray],
    }

    def canvas(name, body, **more):
        page = {
            "type": "AnnotationPage",
            "items": [{"type": "Annotation", "motivation": "painting", "body": body}],
        }
        return {"id": f"{site.url}/canvas/{name}", "type": "Canvas", "items": [page], **more}

    third = {
        "id": f"{site.url}/3.json",
        "type": "Manifest",
        "label": {"th": ["วัด"], "en": ["Temple"]},
        "rights": CC_BY,
        "requiredStatement": {
            "label": {"en": ["By"]},
            "value": {"en": ["<span>The <b>Museum</b> &amp; friends</span>"]},
        },
        "metadata": [{"label": {"en": ["Date"]}, "value": {"none": ["1962"]}}],
        "items": [
            canvas("front", choice, label={"none": ["Front"]}),
            canvas("tape", {"id": f"{site.url}/tape.mp3", "type": "Sound"}),
        ],
    }
    resource = {"@id": f"{site.url}/no", "@type": "dctypes:Image", "service": scaling.reference()}
    page = {
        "@id": f"{site.url}/canvas/1",
        "label": [{"@value": "f. 1r", "@language": "en"}],
        "license": "http://rightsstatements.org/vocab/InC/1.0/",
        "images": [{"motivation": "sc:painting", "resource": resource}],
    }
    second = {
        "@type": "sc:Manifest",
        "license": CC_BY,
        "attribution": "Library",
        "sequences": [{"canvases": [page]}] * 2,
    }
    top, paged = f"{site.url}/top.json", {"@type": "sc:Collection"}
    last = site.serve(
        "/p2",
        paged
        | {"manifests": [site.serve("/2.json", second), f"{site.url}/lost.json"], "next": f"{site.url}/p1"},
    )
    first = site.serve("/p1", paged | {"collections": [{"@id": top, **paged}], "next": last})
    members = [site.serve("/3.json", third), site.serve("/paged.json", paged | {"first": first}), third["id"]]
    site.serve("/top.json", {"id": top, "type": "Collection", "items": [{"id": url} for url in members]})
    return top, third, [tiled, scaling]


def test_a_iiif_collection_is_imported_with_canvases_labels_and_rights(client, collection, site, library):
    top, _, services = library
    result = client.result(client.import_iiif(collection, top, size=200), ImportResult)
    assert (result.added, list(causes(result.failed)), list(causes(result.skipped))) == (
        3,
        ["lost.json"],
        ["tape"],
    )
    assert [service.refused for service in services] == [[], []]
    assert len(site.paths()) == len(set(site.paths()))
    front, xray, folio = client.images(collection)
    assert [(image.filename, image.width) for image in (front, xray, folio)] == [
        ("tiled.jpg", 220),
        ("x-ray.jpg", 440),
        ("scaling.jpg", 200),
    ]
    assert front.metadata == {
        "canvas": f"{site.url}/canvas/front",
        "label": "Front",
        "rights": CC_BY,
        "attribution": "The Museum & friends",
        "manifest": f"{site.url}/3.json",
        "manifest_label": "Temple",
        "iiif": {"Date": "1962"},
    }
    assert xray.metadata == front.metadata | {"image_label": "X-ray"}
    assert [folio.metadata[key] for key in ("label", "rights", "attribution")] == [
        "f. 1r",
        "http://rightsstatements.org/vocab/InC/1.0/",
        "Library",
    ]

    site.calls.clear()
    repeat = client.result(client.import_iiif(collection, top, limit=2), ImportResult)
    assert (repeat.added, repeat.unchanged) == (0, 2)
    assert "limit of 2" in repeat.skipped[0].reason
    assert [path for path in site.paths() if path.endswith((".jpg", "info.json"))] == []


def test_the_command_sends_a_manifest_file(gateway, client, collection, library, tmp_path):
    (file := tmp_path / "manifest.json").write_text(json.dumps(library[1]), "utf-8-sig")
    answer = run_json("fetch", "iiif", collection, file, "--tag", "Loan", "--url", gateway.url, api_key=KEY)
    assert answer["added"] == len(list(client.images(collection, {"tags": ["Loan"]}))) == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [("<html>", "not JSON"), ("[" * 10**5, "not JSON"), ('{"type": "Canvas"}', "neither")],
    ids=["html", "deep", "canvas"],
)
def test_what_is_no_manifest_is_named(client, collection, tmp_path, content, cause):
    (file := tmp_path / "odd.json").write_text(content)
    with pytest.raises(InvalidInput, match=rf"odd\.json: it is {cause}"):
        client.result(client.import_iiif_file(collection, file), ImportResult)
