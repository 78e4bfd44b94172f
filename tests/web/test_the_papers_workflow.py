import re
import zipfile

import pytest
from playwright.sync_api import expect

from deeptag.client import ClusteringRequest, Derivation, NewKey, StudyRequest, StudyResult
from deeptag.core.clustering import ClusteringResult
from tests.photos import random_vectors, save_photo, save_photos

NAME = "เจดีย์ <b>with tiers</b>"


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def tiles_of(page):
    return page.get_by_role("listbox", name="Members of the cluster").get_by_role("option")


def answer(page, key, *typed):
    """Opens a dialog with `key`, types into its fields in turn, and submits it."""
    page.keyboard.press(key)
    expect(page.get_by_role("dialog")).to_be_visible()
    for at, text in enumerate(typed):
        press(page, *["Tab"] * bool(at), "Control+a")
        page.keyboard.insert_text(text)
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_be_hidden()


def row_of(page, table, at=0):
    return page.get_by_role("group", name=table).locator("tbody tr").nth(at).get_by_role("cell")


def verdicts(client, run_id, cluster=1):
    members = client.reviewed_members(run_id, cluster=cluster)
    return [member.reason or member.outcome for member in members]


def tagged(client, collection, tag):
    return {image.id for image in client.images(collection, {"tags": [tag]})}


def start_a_study_of_the_stupas(app, collection):
    page = app.open(collection, "clusters")
    page.get_by_role("button", name="New study").press("Enter")
    page.get_by_label("Numbers of clusters").fill("2, 3")
    page.get_by_role("combobox", name="Filter by tag").fill("Stupa")
    page.keyboard.press("Enter")
    expect(page.get_by_text("12 images selected")).to_be_visible()
    for backbone in ("vgg19", "resnet50", "densenet121", "inception_v3"):
        page.get_by_role("checkbox", name=backbone, exact=True).uncheck()
    page.get_by_role("checkbox", name="dinov2-small").check()
    app.check_accessibility()
    page.get_by_role("button", name="Start the study").press("Enter")
    expect(page.get_by_role("img", name="Elbow curve")).to_be_visible()
    page.get_by_role("link", name="K = 2").press("Enter")
    expect(tiles_of(page)).to_have_count(8)


def review_the_first_pass(app):
    page = app.page
    answer(page, "d", NAME, "Seen from afar.", "wide-angle")
    expect(page.get_by_role("heading", name=NAME)).to_be_visible()
    press(page, "1", "2", "Enter")
    expect(page.get_by_role("region", name="Enlarged image")).to_contain_text("Image 3")
    app.check_accessibility()
    press(page, "3", "Escape", "Shift+ArrowRight", "4", "z", "4", "a", "ArrowLeft", "c")
    expect(page.get_by_text("4 of 8 to review")).to_be_visible()
    app.check_accessibility()


def review_blind_a_second_time(page):
    page.get_by_role("button", name="Reviewing as").press("Enter")
    page.get_by_label("Pass", exact=True).fill("2")
    page.keyboard.press("Enter")
    expect(page.get_by_text("8 of 8 to review")).to_be_visible()
    expect(tiles_of(page)).to_have_count(8)
    expect(page.locator(".badge, .shares > *")).to_have_count(0)
    expect(page.get_by_role("main")).not_to_contain_text(re.compile(r"\d (accepted|rejected)|%"))
    press(page, "1", "2", "3")
    answer(page, "f")


def settle_and_report(app):
    page = app.page
    page.get_by_role("link", name="Report").press("Enter")
    expect(row_of(page, "Agreement between passes").last).to_have_text("0.75")
    expect(page.get_by_text("1 image to settle")).to_be_visible()
    app.check_accessibility()
    page.get_by_role("button", name="Reject", exact=True).press("Enter")
    expect(page.get_by_text("None is left to settle")).to_be_visible()
    expect(row_of(page, "Rejections per cluster")).to_have_text(
        [f"1. {NAME}", "8", "8", "4", "50.0%", "1", "1", "1", "1"]
    )
    with page.expect_download() as download:
        page.get_by_role("link", name="HTML report").press("Enter")
    report = download.value.path().read_text()
    assert "เจดีย์ &lt;b&gt;with tiers" in report
    assert "Seen from afar." in report
    page.get_by_role("button", name="Dismiss").press("Enter")


def test_from_a_subset_to_a_report_a_tag_and_a_split(app, client, collection, folder, import_folder):
    save_photos(folder / "Stupa", 8)
    save_photos(folder / "Stupa", 4, "flower")
    save_photo(folder / "Garden" / "other.jpg", "flower", 50)
    import_folder(label_folders="subject")
    page = app.page
    start_a_study_of_the_stupas(app, collection)
    run = next(client.runs(collection))

    review_the_first_pass(app)
    rejections = ["depiction", "wrong_tag", "poor_photo", "does_not_fit"]
    page.get_by_role("link", name="Report").press("Enter")
    expect(row_of(page, "Rejections per cluster").nth(2)).to_have_text("4")
    assert verdicts(client, run.id) == rejections + ["unreviewed"] * 4
    assert client.review(run.id).clusters[0].elements == {"view": "wide-angle"}
    page.go_back()
    expect(tiles_of(page)).to_have_count(8)
    answer(page, "f")
    review_blind_a_second_time(page)
    settle_and_report(app)
    assert verdicts(client, run.id) == rejections + ["accepted"] * 4

    page.get_by_role("link", name="Study").press("Enter")
    expect(row_of(page, "Rejection rates").nth(1)).to_have_text("8 of 12")
    app.check_accessibility()
    page.get_by_role("link", name="K = 2").first.press("Enter")
    expect(tiles_of(page)).to_have_count(8)
    answer(page, "t", "Tiered")
    accepted = {member.id for member in client.reviewed_members(run.id, outcome="accepted")}
    assert tagged(client, collection, "Tiered") == accepted
    page.keyboard.press("Control+z")
    expect(page.get_by_text("The tag is taken back")).to_be_visible()
    assert tagged(client, collection, "Tiered") == set()

    answer(page, "s")
    expect(page.get_by_text(f"From run {run.id}: split cluster 1 into 2")).to_be_visible()
    expect(page.get_by_role("navigation", name="Clusters of this run").get_by_role("link")).to_have_count(3)
    app.open(collection, "clusters")
    expect(page.get_by_role("link", name="split cluster 1")).to_contain_text("3 of 12 reviewed")
    app.check_accessibility()


@pytest.fixture
def run(client, collection, folder, import_folder):
    """Three pagodas, and two flowers."""
    save_photos(folder, 3)
    save_photos(folder, 2, "flower")
    import_folder()
    return client.result(client.cluster(collection, ClusteringRequest(k=2)), ClusteringResult).runs[0]


def test_verdicts_wait_out_a_failure_and_a_refusal_is_told(app, visit, client, collection, run):
    app.expect_refusals(503, 404, 422)
    page = app.open(collection, f"runs/{run.id}")
    expect(tiles_of(page)).to_have_count(3)
    page.route("**/verdicts", lambda route: route.fulfill(status=503))
    answer(page, "f")
    press(page, "z", "a", "3", "ArrowLeft", "2")
    expect(page.get_by_role("alert")).to_contain_text("5 decisions not saved yet")
    expect(tiles_of(page).nth(1)).to_contain_text("Wrong tag")
    assert verdicts(client, run.id) == ["unreviewed"] * 3
    page.unroute("**/verdicts")
    expect(page.get_by_text("not saved yet")).to_be_hidden()
    page.keyboard.press("n")
    expect(tiles_of(page)).to_have_count(2)
    assert verdicts(client, run.id) == ["accepted", "wrong_tag", "unreviewed"]

    client.delete_image(collection, next(client.reviewed_members(run.id, cluster=2)).id)
    page.keyboard.press("a")
    expect(page.get_by_role("alert")).to_contain_text("1 decision could not be saved")
    expect(page.get_by_text("1 of 1 to review")).to_be_visible()

    key = client.issue_key(NewKey(holder="Visitor", role="read")).key
    reader = visit(key).open(collection, f"runs/{run.id}")
    expect(tiles_of(reader).nth(1)).to_contain_text("Wrong tag")
    expect(reader.get_by_role("main").get_by_role("button")).to_have_count(0)


def test_a_sample_is_labelled_and_reviewed_folders_come_back(app, client, collection, run, tmp_path):
    page = app.open(collection, f"runs/{run.id}", view="sample")
    expect(page.get_by_label("What does it mainly show?")).to_be_focused()
    page.keyboard.type("tower\nroof\nT\nbloom\n\n")
    app.check_accessibility()
    page.get_by_role("link", name="See the consistency").click()
    expect(row_of(page, "Consistency per cluster")).to_have_text(["Cluster 1", "3 of 3", "tower", "0.67"])
    assert [member.label for member in client.sample(run.id)] == ["tower", "roof", "tower", "bloom", "bloom"]

    page.get_by_role("link", name="Folders").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Small previews").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        archive.extractall(tmp_path / "reviewed")
    misfit = next((tmp_path / "reviewed").rglob("china-001*"))
    (misfit.parent / "rejected").mkdir()
    misfit.rename(misfit.parent / "rejected" / misfit.name)
    page.locator("input[type=file]").set_input_files(tmp_path / "reviewed")
    page.get_by_role("button", name="Record").click()
    expect(page.get_by_text("4 accepted, 1 rejected")).to_be_visible()
    app.check_accessibility()
    assert [one.filename for one in client.reviewed_members(run.id, outcome="rejected")] == ["china-001.jpg"]


@pytest.mark.usefixtures("run")
def test_a_study_shows_what_it_left_out_and_the_runs_derived_from_it(app, client, collection, load):
    load(random_vectors(2))
    job = client.start_study(collection, StudyRequest(models=["visual-words"], k=[2], elbow_max_k=3))
    study = client.study(client.result(job, StudyResult).study_id)
    last = study.runs[0]
    for _ in range(2):
        job = client.derive_run(last.id, Derivation(split={"cluster": 1 + last.sizes.index(max(last.sizes))}))
        (last,) = client.result(job, ClusteringResult).runs
    page = app.open(collection, f"studies/{study.id}")
    expect(page.get_by_text("visual-words left out 2 images")).to_be_visible()
    expect(page.get_by_role("link", name="split cluster")).to_have_count(2)
    report = page.get_by_role("link", name="CSV")
    assert "run=" not in report.get_attribute("href")
    page.get_by_label("Compare these too").click()
    expect(report).to_have_attribute("href", re.compile(f"run={last.parent_id}&run={last.id}"))
