import re

import numpy as np
import pytest
from playwright.sync_api import expect

from deeptag.client import NewKey
from tests.classes import KINDS, around, tag, trained
from tests.photos import save_photo, save_photos


@pytest.fixture
def labels(client, collection):
    return lambda: {
        image.filename: [(one.facet, one.path) for one in image.tags]
        for image in client.images(collection)
        if image.tags
    }


def button(page, name):
    return page.get_by_role("button", name=name, exact=isinstance(name, str))


def test_labels_and_boxes_are_given_by_keyboard_and_outlast_a_lost_connection(
    app, client, collection, folder, import_folder, labels
):
    save_photos(folder, 3)
    import_folder()
    page = app.open(collection, "label")
    shown, press = page.locator(".filename"), page.keyboard.press
    first = shown.inner_text()
    press("t")
    page.keyboard.type("Tower\n")
    expect(page.get_by_text("1 of 3 labelled")).to_be_visible()

    second = shown.inner_text()
    press("b")
    press("Enter")
    press("1")
    expect(page.locator(".box:visible")).to_have_text("Tower")
    app.check_accessibility()

    app.expect_refusals(503)
    page.route("**/tag-edits", lambda route: route.fulfill(status=503))
    press("1")
    expect(page.get_by_text("1 decision not saved yet")).to_be_visible()
    page.unroute("**/tag-edits")
    expect(page.get_by_text("not saved yet")).to_be_hidden()
    assert labels() == {first: [("type", "Tower")], second: [("type", "Tower")]}

    with page.expect_response("**/tag-edits"):
        press("Control+z")
    expect(shown).to_have_text(second)
    assert list(labels()) == [first]
    (boxed,) = client.images(collection, {"filename": second})
    assert [one.path for box in client.regions(collection, boxed.id) for one in box.tags] == ["Tower"]

    press("ArrowLeft")
    press("t")
    with page.expect_response("**/tag-edits"):
        page.keyboard.type("Roof\n")
    assert labels() == {first: [("type", "Roof")]}


@pytest.fixture
def mostly_labelled(client, collection, load, ids):
    """The first is a bell that is tagged prang, and the last three have no tag."""
    load(around(np.arange(33) % 3))
    for number, kind in enumerate(KINDS):
        tag(client, collection, ids()[number or 3 : 30 : 3], f"Stupa|{kind}")
    tag(client, collection, ids()[:1], "Stupa|prang")


@pytest.mark.usefixtures("mostly_labelled")
def test_a_classifier_is_trained_shows_a_wrong_label_and_classifies_the_rest(
    app, collection, labels, tmp_path
):
    page = app.open(collection, "classifiers")
    button(page, "Train a classifier").click()
    page.get_by_label("Name", exact=True).fill("stupas")
    app.check_accessibility()
    button(page, "Train").click()

    expect(page.locator(".key-figure").first).to_contain_text("96.7%")
    button(page, "1 labelled prang, predicted bell").focus()
    for key in ("ArrowUp", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".example")).to_have_count(9)
    app.check_accessibility()

    page.get_by_role("link", name="Likely mislabelled").click()
    button(page, "Change to bell").click()
    expect(page.get_by_text("Now bell")).to_be_visible()
    assert labels()["v0.jpg"] == [("type", "Stupa|bell")]

    page.get_by_role("link", name="Try it").click()
    expect(page.get_by_text("Drop or paste a picture")).to_be_visible()
    page.locator("input[type=file]").set_input_files(save_photo(tmp_path / "tower.jpg"))
    expect(page.get_by_text("It is unlike any of the classes.")).to_be_visible()
    app.check_accessibility()

    page.get_by_role("link", name="Predictions").click()
    button(page, "Classify the collection").click()
    button(page, "Classify").click()
    expect(page.get_by_role("link", name="3 suggestions to decide")).to_be_visible()
    app.check_accessibility()
    page.get_by_label("Predicted", exact=True).select_option("lotus")
    page.get_by_role("link", name="Open in Images").click()
    expect(page.get_by_text("stupas v1 predicts lotus, at least 50%")).to_be_visible()
    expect(page.get_by_text("11 of 33 images")).to_be_visible()

    app.open(collection, "label")
    name = page.locator(".filename").inner_text()
    with page.expect_response("**/tag-edits"):
        page.keyboard.press("Enter")
    assert labels()[name] == [("type", f"Stupa|{KINDS[int(name[1:3]) % 3]}")]


@pytest.mark.usefixtures("mostly_labelled")
def test_a_key_that_only_reads_is_offered_no_edit(visit, client, collection):
    classifier = trained(client, collection).classifier
    reader = visit(client.issue_key(NewKey(holder="Volunteer", role="read")).key)
    # The card's cover asks for pictures, and these images are bare vectors.
    reader.expect_refusals(404)
    edits = button(reader.page, re.compile("Train|Compare|Delete|Change|Classify"))
    for path, view, words in [
        ("classifiers", "", "96.7% accuracy"),
        (f"classifiers/{classifier.id}", "doubts", "Labelled prang"),
        (f"classifiers/{classifier.id}", "predictions", "A curator can have it classified"),
        ("label", "", "Your key can only read"),
    ]:
        expect(reader.open(collection, path, view=view).get_by_text(words)).to_be_visible()
        expect(edits).to_have_count(0)
        if path == "classifiers" or view == "doubts":
            reader.check_accessibility()


def test_a_classifier_learns_from_an_uploaded_table(app, client, collection, load, tmp_path):
    load(around(np.arange(30) % 3))
    rows = "".join(f"v{number}.jpg;{KINDS[number % 3]}é;{number // 6}\n" for number in range(30))
    (tmp_path / "labels.csv").write_text(f"File Name;Kind;Site\n{rows}", "windows-1252")
    app.expect_refusals(422)
    page = app.open(collection, "classifiers")
    button(page, "Train a classifier").click()
    page.get_by_label("Name", exact=True).fill("stupas")
    page.get_by_label("Labels from").select_option("A spreadsheet")
    page.get_by_label("Table", exact=True).set_input_files(tmp_path / "labels.csv")
    page.get_by_label("Encoding").select_option("windows-1252")
    button(page, "Train").click()
    expect(page.get_by_role("alert")).to_contain_text(
        "labels.csv: there is no column 'label'", ignore_case=True
    )

    page.get_by_label("Column of labels").fill("kind")
    page.get_by_text("How it is tested").click()
    page.get_by_label("Group by").fill("site")
    button(page, "Train").click()
    expect(page.get_by_text("from 30 examples in 5 groups")).to_be_visible()
    (classifier,) = client.classifiers(collection)
    assert {one.label for one in classifier.classes} == {f"{kind}é" for kind in KINDS}
    button(page, "Train again").click()
    expect(page.get_by_label("Labels from")).to_have_value("rows")
