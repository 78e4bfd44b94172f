import io

import numpy as np
import pytest
from PIL import Image

from deeptag.client import Box, Client, ClusteringResult, ImageChange, TagSpec
from deeptag.core.access import NewKey
from deeptag.core.clustering import Derivation
from deeptag.core.errors import InvalidInput, NotFound
from deeptag.core.maps import MapResult
from deeptag.core.studies import StudyRequest, StudyResult
from deeptag.core.tagging import TagAuditResult
from tests.photos import random_vectors, save_photo, save_photos

GROUPS = np.repeat(range(4), 25)
VECTORS = random_vectors(4, seed=1)[GROUPS] + random_vectors(100)


def test_a_study_embeds_only_its_selection_and_leaves_the_collections_backbones_alone(
    client, http, collection, folder, import_folder
):
    for subject in ("china", "flower"):
        save_photos(folder / "Chosen", 3, subject)
    save_photo(folder / "Other" / "other.jpg", number=9)
    import_folder(label_folders="set")
    with pytest.raises(InvalidInput, match="no-such"):
        client.start_study(collection, StudyRequest(models=["no-such"], k=2))
    with pytest.raises(InvalidInput, match="K = 10 is above the number of images selected, 7"):
        client.start_study(collection, StudyRequest())

    request = StudyRequest(
        models=["resnet50", "dinov2-small", "visual-words"], k=[2, 3], filter={"tags": ["Chosen"]}
    )
    job = client.wait(client.start_study(collection, request))
    study = client.study(client.result(job, StudyResult).study_id)
    assert (job.done, study.unavailable, list(client.studies(collection))) == (job.total, [], [study])
    assert [(run.model, run.k) for run in study.runs] == [
        (model, k) for model in request.models for k in (2, 3)
    ]
    assert [[point.k for point in elbow.points] for elbow in study.elbows] == [[1, 2, 3, 4, 5, 6]] * 3
    for run in study.runs[::2]:
        subjects = [
            {member.filename[:5] for member in found.members} for found in client.run(run.id).clusters
        ]
        assert sorted(map(sorted, subjects)) == [["china"], ["flowe"]]
    assert [model.name for model in client.collection(collection).models] == ["dinov2-small"]

    (merged,) = client.result(
        client.derive_run(study.runs[-1].id, Derivation(merge=[1, 2, 3])), ClusteringResult
    ).runs
    assert merged.inertia == pytest.approx(study.elbows[-1].points[0].inertia, rel=1e-3)
    collage = Image.open(
        io.BytesIO(http.get(f"/v1/runs/{study.runs[0].id}/collage.jpg?columns=4&size=50").content)
    )
    assert (
        collage.size,
        collage.convert("L").getpixel((230, 25)) > 250,
        collage.convert("L").getpixel((65, 25)) < 220,
    ) == ((252, 104), True, True)
    report = http.get(f"/v1/collections/{collection}/comparison/report.html", params={"study": study.id}).text
    assert (report.count("data:image/jpeg;base64,"), report.count("<svg")) == (15, 3)


def test_features_that_cannot_be_had_are_reported_and_the_others_go_on(client, collection, load):
    load(VECTORS)
    request = StudyRequest(models=["visual-words", "dinov2-small"], k=4, elbow_max_k=6)
    study = client.study(client.result(client.start_study(collection, request), StudyResult).study_id)
    assert ([one.model for one in study.unavailable], [run.sizes for run in study.runs]) == (
        ["visual-words"],
        [[25] * 4],
    )
    assert study.elbows[0].suggested_k == 4
    with pytest.raises(InvalidInput, match="visual-words: none of the images has a picture"):
        client.result(client.start_study(collection, StudyRequest(models=["visual-words"])), StudyResult)


def test_a_map_keeps_alike_images_together_and_drops_deleted_ones(client, collection, load, ids):
    load(VECTORS)
    map_id = client.result(client.make_map(collection), MapResult).map_id
    client.delete_image(collection, ids()[-1])
    points = client.map(map_id)
    places = np.array([points.x, points.y]).T
    nearest = np.linalg.norm(places[:, None] - places, axis=2).argsort(axis=1)[:, 1]
    assert (points.ids, GROUPS[nearest].tolist()) == (ids(), GROUPS[:-1].tolist())


def test_neighbours_flag_wrong_tags_and_suggest_missing_ones(client, collection, load, ids):
    def audit():
        client.result(client.audit_tags(collection), TagAuditResult)
        return {
            (one.image.id, one.action, one.tag.name, one.instead and one.instead.name): one.id
            for one in client.suggestions(collection)
        }

    load(VECTORS)
    every = ids()
    # The last group has no tags, and looks like none that has. Who gave an image has nothing to do with its looks.
    labels = {
        place: ["Altar", "Apse", "Dome"][group]
        for place, group in enumerate(GROUPS[:75])
        if place not in (3, 30)
    }
    labels[60] = "Altar"
    for name in set(labels.values()):
        chosen = [every[place] for place, label in labels.items() if label == name]
        client.retag(collection, {"ids": chosen}, add=[TagSpec(path=f"Element|{name}", facet="type")])
    for donor in range(5):
        client.retag(collection, {"ids": every[donor::5]}, add=[TagSpec(path=f"Donor {donor}", facet="gift")])

    found = audit()
    wrong, altar, apse = (
        (every[60], "remove", "Altar", "Dome"),
        (every[3], "add", "Altar", None),
        (every[30], "add", "Apse", None),
    )
    assert set(found) == {wrong, altar, apse}
    assert ids({"tags": ["Apse"], "ids": [every[30]]}) == []
    done = client.decide_suggestions(collection, accept=[found[wrong], found[altar]], dismiss=[found[apse]])
    assert (ids({"tags": ["Altar"]}), ids({"tags": ["Dome"]}), audit()) == (every[:25], every[50:75], {})
    assert client.undo_tag_edits(collection, done.change).undone == 3

    client.decide_suggestions(collection, reopen=[found[apse]])
    assert [queue.open for queue in client.queues(collection)] == [1]
    client.update_image(
        collection, every[30], ImageChange(add_tags=[TagSpec(path="element|apse", facet="Type")])
    )
    assert list(client.suggestions(collection)) == []


def test_the_only_tag_of_a_facet_is_not_suggested_for_other_groups(client, collection, load, ids):
    # As in a collection of one subject, where even the groups are near each other.
    load(VECTORS + 8 * random_vectors(1, seed=2))
    every = ids()
    client.retag(collection, {"ids": every[2:25]}, add=["Altar"])
    client.result(client.audit_tags(collection), TagAuditResult)
    assert sorted(one.image.id for one in client.suggestions(collection)) == every[:2]


def test_a_tag_that_only_restricted_images_hold_is_not_suggested_to_others(
    gateway, client, collection, load, ids
):
    student = Client(gateway.url, client.issue_key(NewKey(holder="Student", role="curate")).key)
    load(VECTORS[17:33])
    every = ids()
    client.retag(collection, {"ids": every[1:8]}, add=["Secret site"])
    client.retag(collection, {"ids": every[9:]}, add=["Apse"])
    for image_id in (*every[1:8], every[9]):
        client.update_image(collection, image_id, ImageChange(restricted=True))
    client.result(client.audit_tags(collection), TagAuditResult)

    found = {one.tag.name: one.id for one in client.suggestions(collection)}
    assert found.keys() == {"Secret site", "Apse"}
    assert [one.tag.name for one in student.suggestions(collection)] == ["Apse"]
    assert [queue.open for queue in student.queues(collection)] == [1]
    with pytest.raises(NotFound):
        student.decide_suggestions(collection, accept=[found["Secret site"]])


def test_boxes_stay_with_the_picture_that_they_were_drawn_on(client, collection, tmp_path):
    image = client.upload(collection, save_photo(tmp_path / "a.jpg"), external_id="1")
    first = client.add_region(collection, image.id, Box(10, 20, 100, 50), ["Niche"])
    again = client.add_region(collection, image.id, Box(10, 20, 100, 50), ["Stucco"])
    assert (again.id, [tag.name for tag in again.tags]) == (first.id, ["Niche", "Stucco"])
    with pytest.raises(InvalidInput, match="440 x 400"):
        client.replace_region(collection, image.id, first.id, Box(400, 0, 41, 10))
    moved = client.replace_region(collection, image.id, first.id, Box(400, 0, 40, 10), ["Roof"])
    client.upload(collection, save_photo(tmp_path / "a.jpg", "flower"), external_id="1")
    assert (list(client.regions(collection, image.id)), list(client.regions(collection, image.id, 1))) == (
        [],
        [moved],
    )
    client.delete_region(collection, image.id, first.id)
    assert list(client.regions(collection, image.id, 1)) == []
