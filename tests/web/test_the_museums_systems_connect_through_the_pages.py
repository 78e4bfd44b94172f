import csv
import io

import pytest
from playwright.sync_api import expect

from deeptag.client import ImageChange, NewKey
from tests.commons import Commons, File
from tests.photos import photo, random_vectors
from tests.sites import Site, jpeg

THESAURUS = (
    "uri,label@en,label@th,parent\nurn:example:1,buildings,อาคาร,\nurn:example:2,stupas,เจดีย์,urn:example:1\n"
)


@pytest.fixture
def site():
    with Site() as running:
        yield running


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)


def choose(page, name, text):
    page.locator("[type=file]").set_input_files({"name": name, "mimeType": "", "buffer": text.encode()})


def paths_of(client, collection):
    return [[tag.path for tag in image.tags] for image in client.images(collection)]


def test_a_sheet_is_checked_remapped_imported_exported_and_undone(app, client, collection, load):
    load(random_vectors(2), ["a.jpg", "b.jpg"])
    page = app.open(collection, "exchange")
    choose(page, "objects.csv", "Scan,Medium\na.jpg,bronze\nb.jpg,stone\nlost.jpg,wood\n")
    page.get_by_label("Column", exact=True).fill("Scan")
    press(page, "Check again")
    expect(page.get_by_role("row").filter(has_text="lost.jpg")).to_contain_text("4")
    page.get_by_label("Role of Medium").select_option("tags")
    page.get_by_label("Facet for Medium").fill("material")
    app.check_accessibility()
    press(page, "Check again")
    expect(page.get_by_text("2 new tags")).to_be_visible()
    assert paths_of(client, collection) == [[], []]
    press(page, "Import 2 rows")
    expect(page.get_by_role("button", name="Undo its tags")).to_be_visible()

    app.open(collection, "exchange", view="downloads", filter='{"tags": ["stone"]}')
    with page.expect_download() as download:
        page.get_by_role("link", name="Tags: CSV").click()
    rows = csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig")))
    assert [(row["filename"], row["tag"], row["facet"]) for row in rows] == [("b.jpg", "stone", "material")]
    app.check_accessibility()

    follow(page, "Spreadsheet")
    press(page, "Undo its tags")
    expect(page.get_by_text("2 tags taken back")).to_be_visible()
    assert paths_of(client, collection) == [[], []]


def test_pictures_come_from_the_web_and_a_webhook_hears_of_it(app, client, collection, site):
    page = app.open(collection, "exchange", view="webhooks")
    press(page, "Add a webhook")
    page.get_by_label("Address").fill(site.serve("/hook", b""))
    press(page, "Add")
    assert page.get_by_role("textbox", name="Secret").input_value().startswith("whsec_")
    press(page, "Close")
    press(page, "Send a ping")

    follow(page, "Web addresses")
    page.get_by_label("Addresses").fill(f"{site.serve('/a.jpg', jpeg(photo()))}\n\n{site.url}/lost.jpg")
    press(page, "Import")
    expect(page.get_by_role("row").filter(has_text="lost.jpg")).to_contain_text("404")

    commons = Commons(site, {"Stupas": ["File:B.jpg"]}, {"B.jpg": File(jpeg(photo("flower")))})
    # Without that field the server would ask the real Commons.
    page.route(
        "**/imports/commons",
        lambda sent: (
            sent.continue_() if sent.request.post_data_json.get("api") == commons.api else sent.abort()
        ),
    )
    follow(page, "Wikimedia Commons")
    page.get_by_text("More options").click()
    for label, value in (
        ("Another wiki", commons.api),
        ("Category", "Stupas"),
        ("email", "it@museum.example"),
    ):
        page.get_by_label(label).first.fill(value)
    press(page, "Import")
    expect(page.get_by_text("1 added")).to_be_visible()
    app.check_accessibility()
    assert [image.filename for image in client.images(collection)] == ["a.jpg", "B.jpg"]

    follow(page, "Webhooks")
    expect(page.get_by_role("row").filter(has_text="Ping")).to_contain_text("Delivered")


def test_a_rescanned_master_is_zoomed_published_and_withdrawn(app, http, collection, folder, ids):
    photo().resize((2200, 2000)).save(folder / "master.tif")
    page = app.open(collection, "exchange", view="rescans")
    press(page, "Schedule a rescan")
    page.get_by_label("Folders or buckets").fill(str(folder))
    press(page, "Schedule")
    expect(page.get_by_text("1 added")).to_be_visible()

    app.open(collection, f"images/{ids()[0]}")
    expect(page.locator(".plane > img")).to_have_js_property("naturalWidth", 2048)
    page.locator(".stage").dblclick()
    expect(page.locator(".plane > img")).to_have_js_property("naturalWidth", 2200)

    app.open(collection)
    press(page, "Publish as IIIF")
    press(page, "Publish")
    link = page.get_by_label("Link to the manifest").input_value()
    assert len(http.get(link).json()["items"]) == 1
    follow(page, "IIIF publications")
    press(page, "Withdraw")
    press(page, "Withdraw")
    expect(page.get_by_text("Nothing is published")).to_be_visible()
    assert http.get(link).status_code == 404


def test_tags_are_merged_and_browsed_by_concept_and_a_reader_only_looks(
    app, visit, client, collection, load, ids
):
    load(random_vectors(3))
    for image_id, tag in zip(ids(), ["Chedi|Bell", "stupas", "Secret"], strict=True):
        client.update_image(collection, image_id, ImageChange(tags=[tag], restricted=tag == "Secret"))
    page = app.open(collection, "vocabulary")
    for name in ("Chedi", "stupas"):
        page.get_by_label(f"Select {name}", exact=True).check()
    press(page, "Merge")
    page.get_by_label("New name").fill("stupas")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Select stupas › Bell")).to_be_visible()
    press(page, "Undo")
    expect(page.get_by_label("Select Chedi › Bell")).to_be_visible()

    choose(page, "types.csv", THESAURUS)
    press(page, "Load")
    press(page, "Narrower than buildings")
    expect(page.get_by_text("เจดีย์", exact=True)).to_be_visible()
    app.check_accessibility()
    page.get_by_label("Find a concept").fill("อาค")
    expect(page.get_by_text("เจดีย์", exact=True)).to_be_hidden()
    page.get_by_role("link", name="buildings").click()
    expect(page.get_by_text("1 of 3 images")).to_be_visible()

    key = client.issue_key(NewKey(holder="Reader", role="read")).key
    reader = visit(key)
    page = reader.open(collection, "exchange", view="changes")
    expect(page.get_by_role("navigation", name="Import and export").get_by_role("link")).to_have_text(
        ["Tables and keywords", "Recent changes", "Backbones"]
    )
    expect(page.locator("main a[href*='/images/']")).to_have_count(2)
    reader.open(collection, "vocabulary")
    expect(page.get_by_role("link", name="Chedi")).to_be_visible()
    expect(page.locator("main [type=checkbox], main [type=file], main .rename")).to_have_count(0)
