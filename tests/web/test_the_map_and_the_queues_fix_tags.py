import numpy as np
import pytest
from playwright.sync_api import expect

from deeptag.client import ClusteringRequest
from deeptag.core.clustering import ClusteringResult
from tests.photos import random_vectors


@pytest.fixture
def groups(app, load, ids):
    """The ids of two groups of images that lie far apart."""
    # The map asks for the pictures, which bare vectors do not have.
    app.expect_refusals(404, 409)
    centres = random_vectors(2, seed=1)
    load(np.repeat(centres, [40, 30], axis=0) + 0.3 * random_vectors(70))
    return ids()[:40], ids()[40:]


def lasso(page, corners):
    box = page.locator("canvas").bounding_box()
    first, *others = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in corners]
    page.keyboard.press("l")
    page.mouse.move(*first)
    page.mouse.down()
    for corner in others:
        page.mouse.move(*corner)
    page.mouse.up()


def test_a_lasso_selects_what_lies_inside_it_for_tagging(app, client, collection, groups, ids):
    run = client.result(client.cluster(collection, ClusteringRequest(k=2)), ClusteringResult).runs[0]
    page = app.open(collection, "map")
    page.get_by_role("button", name="Map the whole collection").click()
    page.get_by_label("Colour by").select_option(str(run.id))
    expect(page.get_by_role("button", name="Cluster 2")).to_be_visible()
    points = client.map(next(client.maps(collection)).id)
    upright = np.ptp(points.y) > np.ptp(points.x)
    along = np.array(points.y if upright else points.x)
    inside = np.array(points.ids)[along < (along.min() + along.max()) / 2].tolist()
    assert inside in groups

    half = [(0.01, 0.01), (0.5, 0.01), (0.5, 0.99), (0.01, 0.99)]
    lasso(page, [corner[::-1] if upright else corner for corner in half])
    page.reload()
    title = page.get_by_role("region", name="Selection").get_by_role("heading").first
    expect(title).to_have_text(f"{len(inside)} images")
    app.check_accessibility()
    page.keyboard.press("t")
    page.get_by_role("dialog").get_by_role("combobox").fill("Stupa")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Undo")).to_be_visible()
    assert ids({"tags": ["Stupa"]}) == inside

    page.get_by_role("button", name="Cluster 2").press("Enter")
    expect(title).to_have_text("30 images")
    page.locator("canvas").press("Enter")
    expect(title).to_have_text("70 images")
    for key in ["+"] * 6 + ["Enter"]:
        page.keyboard.press(key)
    expect(title).to_have_text("0 images")


def test_doubtful_and_missing_tags_are_decided_by_keyboard_and_undone(app, client, collection, groups, ids):
    stupas, flowers = groups
    client.retag(collection, {"ids": stupas[3:]}, add=["Stupa"])
    client.retag(collection, {"ids": [stupas[0], *flowers]}, add=["Flower"])
    page = app.open(collection, "queues")
    page.get_by_role("button", name="Check the tags").click()
    evidence = page.get_by_role("region", name="The current suggestion")
    expect(evidence.get_by_role("heading", level=2)).to_have_text("Replace “Flower” with “Stupa”")
    expect(evidence.get_by_role("link", name="Stupa").first).to_be_visible()
    app.check_accessibility()

    page.keyboard.press("a")
    expect(page.get_by_text("Nothing waits in this queue")).to_be_visible()
    page.keyboard.press("Control+z")
    expect(evidence).to_be_visible()
    assert stupas[0] in ids({"tags": ["Flower"], "without_tags": ["Stupa"]})
    page.keyboard.press("d")

    page.get_by_role("link", name="Missing tags").click()
    expect(evidence.get_by_role("heading", level=2)).to_have_text("Add “Stupa”")
    page.keyboard.press("Control+a")
    page.keyboard.press("a")
    page.get_by_role("radio", name="Accepted").check()
    expect(page.get_by_role("listbox", name="Suggestions").get_by_role("option")).to_have_count(2)
    assert ids({"tags": ["Stupa"]}) == stupas[1:]
    assert [one.image.id for one in client.suggestions(collection, status="dismissed")] == stupas[:1]
