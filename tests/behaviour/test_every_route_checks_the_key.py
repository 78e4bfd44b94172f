"""Walks the OpenAPI document, so that a new route is covered without anyone remembering to add it."""

import io
import json
import zipfile
from functools import partial

import httpx
import pytest

from deeptag.client import Box, ImageChange, NewKey, TagSpec, TrainingRequest
from deeptag.core.reviews import Verdicts
from deeptag.core.studies import StudyRequest
from tests.photos import photo, random_vectors, save_photo

ROLES = ["read", "curate", "admin"]
# Every other operation needs `read` if it is a GET, and `curate` if not.
READING_POSTS = {
    *("search", "search_by_upload", "check_for_duplicates", "embed_images"),
    *("classify_image", "classify_upload", "get_labelling_queue"),
}
CURATING_GETS = {"list_publications", "list_rescans"}
ADMINISTRATIVE = {
    *("delete_collection", "remove_model", "verify_collection"),
    *("add_webhook", "list_webhooks", "list_deliveries", "ping_webhook", "resume_webhook", "delete_webhook"),
}
WHOLE_SERVICE = {
    *("issue_key", "list_keys", "revoke_key", "list_audit_entries", "reclaim_space"),
    *(
        "download_catalogue",
        "download_blob",
        "restore_catalogue",
        "restore_blob",
        "import_model",
        "delete_model",
    ),
}
OF_NO_COLLECTION = {
    "list_collections",
    "list_models",
    "embed_images",
    "list_recipes",
    "list_all_classifiers",
    "get_caller",
}
TRAINING = {"labels": {"facet": "kind"}, "split": {"keep_together": []}}
STUDY = {"models": ["dinov2-small"], "k": 2, "elbow_max_k": 3}
THESAURUS = b"uri,label\nhttp://example.org/1,Stupa\n"


def role_needed(method, name):
    if name in ADMINISTRATIVE | WHOLE_SERVICE:
        return "admin"
    return "read" if (method == "get" and name not in CURATING_GETS) or name in READING_POSTS else "curate"


def may(role, method, name):
    return ROLES.index(role_needed(method, name)) <= ROLES.index(role)


@pytest.fixture
def made(client, collection, load, ids, folder, site, tmp_path):
    """One of everything. The first image, a photo that has a copy, is the one with a secret."""

    def result(job):
        return client.result(job, object)

    photo().reduce(2).save(tmp_path / "copy.jpg")
    first = client.upload(collection, save_photo(tmp_path / "secret.jpg"), tags=["Secret"])
    copy = client.upload(collection, tmp_path / "copy.jpg")
    load(random_vectors(10))
    for place, name in enumerate(("Even", "Odd")):
        client.retag(collection, {"ids": ids()[place::2]}, add=[TagSpec(path=name, facet="kind")])
    (tmp_path / "terms.csv").write_bytes(THESAURUS)
    jobs = [
        client.start_study(collection, StudyRequest(**STUDY)),
        client.train(collection, TrainingRequest(name="kinds", **TRAINING)),
        client.make_map(collection, filter={"ids": ids()[:3]}),
        client.sweep_duplicates(collection),
        client.load_vocabulary(collection, tmp_path / "terms.csv", "terms"),
    ]
    study, training, mapped, *_ = map(result, jobs)
    (run,) = client.study(study.study_id).runs
    result(client.apply_classifier(training.classifier.id))
    for cluster in (1, 2):
        client.record_verdicts(run.id, Verdicts(accept_rest_of=cluster))
    client.record_verdicts(run.id, Verdicts(reviewer="Other", reject=[first.id]))
    return {
        "name": collection,
        "image_id": first.id,
        "copy": copy.id,
        "digest": first.sha256,
        "change": next(client.tag_edits(collection, first.id)).change,
        "job_id": jobs[1].id,
        "run_id": run.id,
        "study_id": study.study_id,
        "map_id": mapped.map_id,
        "classifier_id": training.classifier.id,
        "region_id": client.add_region(collection, first.id, Box(0, 0, 9, 9), ["Secret box"]).id,
        "publication_id": client.publish(collection, "All", filter={}).id,
        "rescan_id": client.schedule_rescan(collection, [folder], 3600).id,
        "webhook_id": client.add_webhook(collection, f"{site.url}/hook", events=["duplicates.found"]).id,
        **{
            "vocabulary": "terms",
            "model": "resnet50",
            "key_id": "none",
            "kind": "originals",
            "form": "csv",
            "cluster": 1,
        },
    }


@pytest.fixture
def walk(gateway, http, client, made, folder, site, tmp_path):
    """Sends a well-formed request to each operation that `wanted` picks, those that delete last."""
    image, box = made["image_id"], {"box": {"x": 0, "y": 0, "width": 5, "height": 5}}
    bodies = {
        "create_collection": {"name": f"{made['name']} new"},
        "add_model": {"model": "dinov2-small"},
        "find_known_sources": {"files": []},
        "decide_duplicate": {"a": image, "b": made["copy"], "verdict": "same"},
        "issue_key": {"holder": "More", "role": "admin"},
        "cluster": {"k": 1},
        "start_study": STUDY,
        "derive_run": {"merge": [1, 2]},
        "make_map": {"filter": {"ids": [image]}},
        "set_review_scheme": {"elements": []},
        "tag_cluster": {"tag": "Stupa"},
        "record_folders": {"paths": [f"rejected/a__{image}.jpg"]},
        "label_sample": {"labels": {}},
        "retag_images": {"filter": {}, "add": ["Stupa"]},
        "rename_tags": {"tags": ["Stupa"], "to": "Chedi"},
        "train_classifier": {"name": "more", **TRAINING},
        "compare_recipes": TRAINING,
        "run_deepcluster": {"name": "deep", "settings": {"no such setting": 1}},
        "publish": {"title": "All", "filter": {}},
        "import_urls": {"urls": [f"{site.url}/a.jpg"]},
        "import_commons": {"category": "Stupas", "contact": "it@museum.example", "api": f"{site.url}/api"},
        **{name: {"url": f"{site.url}/a"} for name in ("import_iiif", "add_webhook")},
        **{name: {"paths": [str(folder)]} for name in ("import_folders", "schedule_rescan")},
        **{name: {"image_id": image} for name in ("search", "classify_image")},
        **dict.fromkeys(("add_region", "replace_region"), box),
    }
    picture = ("a.jpg", (tmp_path / "copy.jpg").read_bytes())
    files = {
        "import_sheet": ("a.csv", b"filename,year\ncopy.jpg,1962\n"),
        "read_labels": ("labels.csv", b"filename,label\ncopy.jpg,Stupa\n"),
        "load_vocabulary": ("more.csv", THESAURUS),
        "import_iiif_file": ("a.json", json.dumps({"type": "Manifest", "items": []})),
    }
    operations = [
        (method, path, operation["operationId"], operation.get("requestBody", {}).get("content", {}))
        for path, item in http.get("/openapi.json").json()["paths"].items()
        for method, operation in item.items()
        if path.startswith("/v1")
    ]

    def send(walker, method, path, name, kinds):
        content = {"json": bodies.get(name, {})} if "application/json" in kinds else {}
        if "multipart/form-data" in kinds:
            content = {
                "files": {"file": files.get(name, picture)},
                "data": {"name": "own"} if name == "import_model" else {},
            }
        query = {"study": made["study_id"]} if "/comparison" in path and method == "get" else {}
        return walker.request(method, path.format(**made), params=query, **content)

    def answers(rights, wanted):
        headers = {"Authorization": f"Bearer {client.issue_key(NewKey(holder='Walker', **rights)).key}"}
        in_order = sorted(operations, key=lambda one: (one[0] == "delete", -len(one[1])))
        with httpx.Client(base_url=gateway.url, headers=headers, timeout=60, trust_env=False) as walker:
            return {one[2]: send(walker, *one) for one in in_order if wanted(one[0], one[2])}

    return answers


def statuses(answers):
    return {name: answer.status_code for name, answer in answers.items()}


def naming_the_secret(answers):
    def text(answer):
        if answer.headers["content-type"] != "application/zip":
            return answer.content
        archive = zipfile.ZipFile(io.BytesIO(answer.content))
        return b" ".join(name.encode() + archive.read(name) for name in archive.namelist())

    return {name for name, answer in answers.items() if b"secret" in text(answer).lower()}


def test_no_route_lets_a_key_past_its_collections_its_role_or_a_restriction(client, collection, made, walk):
    own = client.create_collection(f"{collection} own").name
    found = statuses(
        walk({"role": "admin", "collections": [own]}, lambda method, name: name not in OF_NO_COLLECTION)
    )
    assert len(found) > 120
    assert found == {name: 403 if name in WHOLE_SERVICE | {"create_collection"} else 404 for name in found}

    for role in ("read", "curate"):
        refused = statuses(walk({"role": role}, lambda method, name, role=role: not may(role, method, name)))
        assert len(refused) >= len(ADMINISTRATIVE | WHOLE_SERVICE)
        assert refused == dict.fromkeys(refused, 403)

    def read(method, name):
        return may("read", method, name) and name not in OF_NO_COLLECTION

    client.update_image(collection, made["image_id"], ImageChange(restricted=True))
    assert naming_the_secret(walk({"role": "read"}, read)) == set()
    client.update_image(collection, made["image_id"], ImageChange(restricted=False))
    assert len(naming_the_secret(walk({"role": "read"}, read))) > 20

    # These two are refused for want of a text backbone and of valid settings, which spares their cost.
    unmet = {
        "read": {"suggest_names": 422},
        "curate": {"suggest_names": 422, "run_deepcluster": 422, "resume_job": 409},
    }
    for role, expected in unmet.items():
        allowed = statuses(walk({"role": role}, partial(may, role)))
        assert {name: status for name, status in allowed.items() if status >= 300} == expected
