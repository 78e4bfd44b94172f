import json
import re

import pytest
from playwright.sync_api import expect

from deeptag.client import NewKey
from tests.photos import random_vectors, save_photo, save_photos

SIDECAR = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:subject><rdf:Bag><rdf:li>Pagoda</rdf:li></rdf:Bag>
</dc:subject></rdf:Description></rdf:RDF></x:xmpmeta>"""
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def stupas(http, collection, tmp_path):
    """Two pagodas, of which the second has metadata, and a flower."""
    details = [{"tags": ["เจดีย์"]}, {"tags": ["เจดีย์"], "metadata": {"year": 1962}}, {"tags": [MARKUP]}]
    files = [*save_photos(tmp_path, 2), save_photo(tmp_path / "flower.jpg", "flower")]
    answer = http.post(
        f"/v1/collections/{collection}/images/batch",
        files=[("files", (file.name, file.read_bytes())) for file in files],
        data={"details": json.dumps(details)},
    )
    return [image["id"] for image in answer.json()["items"]]


def tags_of(client, collection):
    return [[tag.path for tag in image.tags] for image in client.images(collection)]


def drag(page, within, start, end):
    """Between two points given as shares of an element's width and height."""
    box = within.bounding_box()
    page.mouse.move(box["x"] + start[0] * box["width"], box["y"] + start[1] * box["height"])
    page.mouse.down()
    page.mouse.move(box["x"] + end[0] * box["width"], box["y"] + end[1] * box["height"], steps=2)
    page.mouse.up()


def drop(page, path):
    """As the system does it, since a script cannot make up a folder."""
    data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    devtools = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 600, "y": 400, "data": data})


def test_a_dropped_folder_becomes_a_collection_and_failures_have_reasons(app, client, tmp_path):
    folder = tmp_path / "วัด 100%"
    save_photos(folder / "Stupa", 2)
    for name in ("broken.jpg", "notes.txt", "._china-000.jpg"):
        (folder / name).write_text("no picture")
    (folder / "Stupa" / "china-001.xmp").write_text(SIDECAR)
    page = app.open()
    expect(page.get_by_role("heading", name="Collections", exact=True)).to_be_visible()
    app.check_accessibility()
    drop(page, folder)
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_role("link", name="See the collection")).to_be_visible()
    expect(page.get_by_role("group", name="Failed files").get_by_role("cell")).to_have_text(
        [f"{folder.name}/broken.jpg", re.compile("not an image", re.IGNORECASE)]
    )
    expect(page.get_by_text("1 file passed over")).to_be_visible()
    assert tags_of(client, folder.name) == [["Stupa"], ["Pagoda", "Stupa"]]
    app.check_accessibility()

    # Another camera's file of the same name is another image, not a new version.
    save_photo(folder / "Stupa" / "china-000.jpg", "flower")
    drop(page, folder)
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_role("region", name="Upload")).to_contain_text("1 added1 already there")
    stored = [(image.filename, image.version) for image in client.images(folder.name)]
    assert stored == [("china-000.jpg", 1), ("china-001.jpg", 1), ("china-000.jpg", 1)]


def test_a_filter_lives_in_the_address_and_bulk_tags_can_be_undone(app, client, collection, stupas):
    page = app.open(collection)
    tiles = page.get_by_role("listbox", name="Images").get_by_role("option")
    expect(page.get_by_role("link", name=MARKUP)).to_be_visible()
    page.get_by_role("combobox").fill("เจ")
    page.get_by_role("option", name="เจดีย์").click()
    expect(tiles).to_have_text(["china-000.jpg", "china-001.jpg"])

    page.keyboard.press("Control+a")
    app.check_accessibility()
    page.keyboard.press("t")
    page.get_by_role("dialog").get_by_role("combobox").fill("Bell")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Added “Bell” to 2 images")).to_be_visible()
    assert tags_of(client, collection) == [["Bell", "เจดีย์"], ["Bell", "เจดีย์"], [MARKUP]]
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_text("Undone")).to_be_visible()
    assert tags_of(client, collection) == [["เจดีย์"], ["เจดีย์"], [MARKUP]]

    page.get_by_role("button", name="More filters").click()
    page.get_by_label("Metadata field").fill("year")
    page.get_by_label("Comparison").select_option("gte")
    page.get_by_label("Value").fill("1950")
    page.get_by_role("button", name="Apply").click()
    expect(tiles).to_have_text(["china-001.jpg"])
    page.reload()
    expect(page.get_by_text("1 of 3 images")).to_be_visible()
    page.get_by_role("button", name="Clear").click()
    expect(tiles).to_have_count(3)
    page.get_by_role("combobox").fill("FLOW")
    page.keyboard.press("Enter")
    expect(tiles).to_have_text(["flower.jpg"])


def test_a_long_grid_builds_only_what_is_in_sight_and_back_returns_to_its_place(app, collection, load):
    load(random_vectors(3000))
    page = app.open(collection)
    tiles = page.get_by_role("option")
    expect(tiles.first).to_contain_text("v0.jpg")
    for key in ("End", "Shift+ArrowLeft"):
        page.keyboard.press(key)
    expect(page.get_by_text("2 selected")).to_be_visible()
    expect(page.get_by_role("option", name="v2999.jpg")).to_be_in_viewport()
    assert tiles.count() < 60
    page.keyboard.press("Enter")
    expect(page.get_by_text("2,999 of 3,000")).to_be_visible()
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("heading", level=1)).to_have_text("v2999.jpg")
    page.keyboard.press("Escape")
    expect(page.get_by_role("option", name="v2999.jpg")).to_be_in_viewport()


def test_an_image_is_tagged_boxed_described_and_restricted(app, visit, client, http, collection, stupas):
    path = f"/v1/collections/{collection}/images/{stupas[1]}"
    page = app.open(collection, f"images/{stupas[1]}")
    page.get_by_label("Add a tag").fill("Roof | Tiled")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Remove เจดีย์").click()
    page.get_by_text("History").click()
    expect(page.get_by_role("listitem").filter(has_text="Removed เจดีย์")).to_be_visible()

    page.get_by_role("button", name="Draw", exact=True).click()
    drag(page, page.locator(".plane"), (0.75, 0.5), (0.25, 0.1))
    page.get_by_label("Tag box 1").fill("Finial")
    page.keyboard.press("Enter")
    expect(page.locator(".plane")).to_have_text("Finial")
    (region,) = http.get(f"{path}/regions").json()["items"]
    assert region["box"] == pytest.approx({"x": 110, "y": 40, "width": 220, "height": 160}, abs=1)
    app.check_accessibility()
    page.get_by_role("button", name="Delete box 1").click()
    expect(page.locator(".plane")).to_have_text("")
    page.keyboard.press("Control+z")
    expect(page.locator(".plane")).to_have_text("Finial")

    page.get_by_role("button", name="Edit the metadata").click()
    page.get_by_label("New field").fill("note")
    page.get_by_label("Its value").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name=MARKUP)).to_be_visible()
    image = http.get(path).json()
    assert image["metadata"] == {"year": 1962, "note": MARKUP}
    assert [tag["path"] for tag in image["tags"]] == ["Roof|Tiled"]

    reader = visit(client.issue_key(NewKey(holder="Visitor", role="read")).key, color_scheme="dark")
    reader.page.set_viewport_size({"width": 380, "height": 700})
    theirs = reader.open(collection, f"images/{stupas[1]}")
    expect(theirs.get_by_role("img", name="china-000.jpg")).to_be_visible()
    expect(theirs.locator("main input")).to_have_count(0)
    expect(theirs.get_by_role("button", name=re.compile("Delete|Remove|Edit"))).to_have_count(0)
    assert theirs.evaluate("document.documentElement.scrollWidth") <= 380
    reader.check_accessibility()
    page.get_by_label("Restricted").click()
    expect(page.get_by_label("Restricted")).to_be_checked()
    reader.expect_refusals(404)
    theirs.reload()
    expect(theirs.get_by_role("heading", name="Not found")).to_be_visible()


def test_search_takes_a_picture_a_box_and_words(app, collection, stupas, tmp_path):
    page = app.open(collection, "search")
    hits = page.get_by_role("listbox", name="Results").get_by_role("option")
    page.locator("input[type=file]").set_input_files(save_photo(tmp_path / "mine.jpg", "flower", 7))
    expect(hits.first).to_contain_text("flower.jpg")
    app.check_accessibility()

    app.open(collection, "search", image=stupas[0])
    expect(hits).to_have_text([re.compile(r"(0\.9\d|1\.00) china-001"), re.compile("flower")])
    whole = hits.first.text_content()
    drag(page, page.locator(".plane"), (0.7, 0.05), (0.95, 0.3))
    expect(page).to_have_url(re.compile("box="))
    expect(hits.first).not_to_have_text(whole)
    of_box = hits.first.text_content()
    page.reload()
    expect(hits.first).to_have_text(of_box)

    app.open(collection, "search")
    page.get_by_role("searchbox").fill("a pagoda")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Add search by words")).to_be_visible()
