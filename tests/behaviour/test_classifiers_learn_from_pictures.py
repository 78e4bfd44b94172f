import uuid

import numpy as np
import pytest
from PIL import Image

from deeptag.client import BackfillResult, Box, ComparisonRequest, ComparisonResult, ImportResult
from deeptag.core.errors import Conflict, UnreadableImage
from tests.classes import report, trained
from tests.photos import photo, save_photo
from tests.processes import KEY, run, run_json

SUBJECTS = ("china", "flower")
SIDE = 128
LEFT, RIGHT = Box(0, 0, SIDE, SIDE), Box(SIDE, 0, SIDE, SIDE)
ANY_FOLD = {"keep_together": ["image"]}


@pytest.fixture(scope="module")
def photos(gateway):
    """A folder for each subject. Its photos are crops of one photograph, and so copies of each other."""
    root = gateway.import_root / uuid.uuid4().hex[:8]
    for subject in SUBJECTS:
        for number in range(3):
            save_photo(root / subject / f"{number}.jpg", subject, 60 * number)
    return root


@pytest.fixture(scope="module")
def album(client, photos):
    name = client.create_collection(photos.name).name
    client.result(client.import_folders(name, [photos], label_folders="type"), ImportResult)
    return name


def side_by_side(path, left, right, number=0):
    halves = [photo(subject, 40 * number).resize((SIDE, SIDE)) for subject in (left, right)]
    Image.fromarray(np.hstack(halves)).save(path)
    return path


def test_the_commands_keep_copies_in_one_fold_unless_told_otherwise(gateway, album, photos, tmp_path):
    where = {"url": gateway.url, "api_key": KEY}
    refused = run("train", album, album, "--facet", "type", **where)
    assert "'china' has 3 examples in 1 group" in refused.stderr

    table = tmp_path / "labels.csv"
    table.write_text("File;Class\n" + "".join(f"{s}/{n}.jpg;{s}\n" for s in SUBJECTS for n in range(3)))
    assert run_json("train", album, album, "--csv", table, "--random", **where)["confusion"] == [
        [3, 0],
        [0, 3],
    ]

    (tmp_path / "broken.jpg").write_text("no picture")
    files = [save_photo(tmp_path / "new.jpg", "flower", 90), tmp_path / "broken.jpg"]
    answer = run_json("classify", album, *files, status=1, **where)
    (item,) = answer["items"]
    assert (item["filename"], [one["label"] for one in item["predictions"]]) == (
        "new.jpg",
        ["flower", "china"],
    )
    assert [failure["filename"] for failure in answer["failed"]] == ["broken.jpg"]


def test_uploaded_files_are_labelled_by_the_folders_that_they_came_from(client, collection, photos):
    files = sorted(photos.glob("*/*.jpg"))
    sources = [file.relative_to(photos).as_posix() for file in files]
    client.upload_batch(collection, files, [{"source": source} for source in sources])
    rows = [{"filename": source, "label": source.partition("/")[0]} for source in sources]

    for labels in ({"folders": True}, {"rows": rows}):
        classes = trained(client, collection, labels=labels, split=ANY_FOLD).classifier.classes
        assert {one.label: one.examples for one in classes} == dict.fromkeys(SUBJECTS, 3)


def test_a_box_is_classified_alone_and_the_heat_map_lies_on_the_subject(client, album, tmp_path):
    classifier = trained(client, album, labels={"folders": True}, split=ANY_FOLD).classifier
    both = side_by_side(tmp_path / "both.png", *SUBJECTS)
    halves = [
        client.classify(classifier.id, file=both, box=box).predictions[0].label for box in (LEFT, RIGHT)
    ]
    assert halves == list(SUBJECTS)

    heat = client.classify(classifier.id, file=both, heat_map=True).heat_map
    by_half = [half.mean() for half in np.hsplit(np.array(heat.cells), 2)]
    assert SUBJECTS[np.argmax(by_half)] == heat.label
    assert max(by_half) > 2 * min(by_half)

    (tmp_path / "empty.jpg").touch()
    with pytest.raises(UnreadableImage, match=r"empty\.jpg"):
        client.classify(classifier.id, file=tmp_path / "empty.jpg")


def test_boxes_beat_whole_images_that_show_both_classes(client, collection, tmp_path):
    for number in range(3):
        image = client.upload(collection, side_by_side(tmp_path / f"{number}.png", *SUBJECTS, number))
        for box, subject in zip((LEFT, RIGHT), SUBJECTS, strict=True):
            client.add_region(collection, image.id, box, [{"path": subject, "facet": "type"}])
    request = ComparisonRequest(labels={"facet": "type"}, inputs=["whole", "boxes"], split=ANY_FOLD)
    whole, boxes = client.result(client.compare(collection, request), ComparisonResult).arms
    assert (whole.accuracy, boxes.accuracy, boxes.examples, boxes.groups) == (0.5, 1, 6, 3)

    classifier = trained(client, collection, input="boxes", split=ANY_FOLD).classifier
    (nearest,) = client.classify(classifier.id, image_id=image.id, box=RIGHT, nearest=1).nearest
    assert (nearest.box, nearest.labels) == (RIGHT, ["flower"])
    assert nearest.image.id != image.id


def test_names_alone_classify(client, collection, photos):
    client.result(client.add_model(collection, "siglip2-base"), BackfillResult)
    classifier = trained(client, collection, labels={"names": ["flower", "pagoda"]}).classifier
    said = [client.classify(classifier.id, file=photos / subject / "0.jpg") for subject in SUBJECTS]
    assert [(one.predictions[0].label, one.unsure) for one in said] == [("pagoda", False), ("flower", False)]
    assert classifier.accuracy is None


def test_a_network_is_trained_and_then_served_like_any_backbone(client, album, photos):
    settings = {"epochs": 12, "size": 32, "learning_rate": 0.01, "augmentation": "none", "validation": 0}
    settings |= {"weight_average": 0, "dense": [], "dropout": []}
    split = ANY_FOLD | {"holdout": 0.3}
    found = report(client, album, name="network", recipe="alexnet-scratch", settings=settings, split=split)
    classifier = found.classifier
    assert [len(curve.points) for curve in client.learning_curves(classifier.job_id).curves] == [12, 12]
    for subject in SUBJECTS:
        answer = client.classify(classifier.id, file=photos / subject / "1.jpg", nearest=1)
        assert (answer.predictions[0].label, answer.nearest[0].labels) == (subject, [subject])

    with pytest.raises(Conflict, match="a classifier"):
        client.delete_model(classifier.model)
    client.delete_classifier(classifier.id)
    assert classifier.model not in [model.name for model in client.models()]
