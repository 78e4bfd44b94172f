import csv
import io
import zipfile

import pytest

from deeptag.client import ImageChange, TagSpec
from tests.exiftool import facts_of, keywords_in, sidecar
from tests.photos import photo, save_photo
from tests.processes import KEY, run_json


def save_catalogued(path, packet, number=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    photo("china", number).save(path, "JPEG", xmp=packet)
    return path


@pytest.fixture
def tagged(client, collection):
    return lambda: {image.filename: {tag.path for tag in image.tags} for image in client.images(collection)}


def test_a_rescan_follows_sidecars_and_never_overrules_a_person(
    client, collection, folder, import_folder, tagged, ids
):
    save_catalogued(folder / "a.jpg", sidecar(["1962", "Bell"]))
    (folder / "a.xmp").write_bytes(sidecar(["B/W", "Draft"], ["เจดีย์|Bell"]))
    (folder / "a.jpg.XMP").write_bytes(sidecar(["Café"]))
    (folder / "lost.xmp").write_bytes(sidecar(["Nobody's"]))
    assert [file.filename for file in import_folder().skipped] == ["lost.xmp"]
    assert tagged() == {"a.jpg": {"1962", "เจดีย์|Bell", "B/W", "Draft", "Café"}}
    assert client.image(collection, ids()[0]).tags[0].given_by == "file keywords"

    client.update_image(
        collection,
        ids()[0],
        ImageChange(remove_tags=["B/W"], add_tags=[TagSpec(path="Brick", facet="material")]),
    )
    (folder / "a.xmp").write_bytes(sidecar(["B/W", "Checked", "Brick"], ["เจดีย์|Bell"]))
    assert import_folder().unchanged == 1
    assert tagged() == {"a.jpg": {"1962", "เจดีย์|Bell", "Checked", "Brick", "Café"}}
    assert len(client.image(collection, ids()[0]).tags) == 5

    (folder / "a.xmp").write_bytes(sidecar(["Draft", "R&D", "Checked"]))
    for _ in range(2):
        (warning,) = import_folder().warnings
        assert (warning.filename, "its sidecar a.xmp cannot be read" in warning.reason) == ("a.jpg", True)
    assert tagged() == {"a.jpg": {"1962", "เจดีย์|Bell", "Checked", "Brick", "Café", "Draft"}}


def test_uploads_bring_their_keywords_and_sidecars(client, collection, http, tmp_path, tagged):
    broken = save_catalogued(tmp_path / "a.jpg", sidecar(["Stupa", "R&D"]))
    (tmp_path / "a.xmp").write_bytes(sidecar(["Brick"]))
    (warning,) = client.upload(collection, broken).warnings
    assert "its XMP cannot be read" in warning

    picture, route = save_photo(tmp_path / "b.jpg").read_bytes(), f"/v1/collections/{collection}/images"
    http.post(
        route, files={"file": ("b.jpg", picture), "sidecars": ("b.xmp", sidecar(["Alone"]))}
    ).raise_for_status()
    batch = [
        ("files", ("x/c.jpg", picture)),
        ("files", ("d.jpg", picture)),
        ("sidecars", ("x/c.jpg.xmp", sidecar(["Paired"]))),
    ]
    http.post(f"{route}/batch", files=batch).raise_for_status()
    assert tagged() == {"a.jpg": {"Stupa", "Brick"}, "b.jpg": {"Alone"}, "c.jpg": {"Paired"}, "d.jpg": set()}
    assert (
        "c.jpg.xmp is not named like a sidecar"
        in http.post(f"{route}/batch", files=batch[1:]).json()["detail"]
    )


def test_commands_send_changed_sidecars_and_export_keywords(gateway, collection, tmp_path, tagged):
    def deeptag(*arguments):
        return run_json(*arguments, "--url", gateway.url, api_key=KEY)

    save_photo(tmp_path / "in" / "a.jpg")
    for words, added in ((["Draft"], 1), (["1962", "เจดีย์"], 0)):
        (tmp_path / "in" / "a.xmp").write_bytes(sidecar(words))
        result = deeptag("add", collection, *(tmp_path / "in").iterdir())
        assert (result["added"], tagged()) == (added, {"a.jpg": set(words)})
    assert deeptag("export", collection, "keywords", tmp_path / "out", "--names", "a.xmp")["sidecars"] == 1
    assert keywords_in(facts_of(tmp_path / "out" / "a.xmp")["a.xmp"])["flat"] == ["1962", "เจดีย์"]


def test_exports_hold_the_tags_and_leave_the_sources_alone(
    client, collection, folder, import_folder, ids, tmp_path
):
    save_catalogued(folder / "north" / "a.jpg", sidecar(["Wrong"]))
    (folder / "north" / "a.xmp").write_bytes(sidecar(more="<xmp:Rating>4</xmp:Rating>"))
    save_photo(gone := folder / "gone.jpg")
    photo().save(folder / "north" / "a.bmp")
    import_folder()
    gone.unlink()
    paths = ["1962", "Architecture|เจดีย์", "B/W"]
    client.retag(collection, {}, add=paths, remove=["Wrong"])
    sources = {path: path.read_bytes() for path in folder.rglob("*.*")}

    def exported(**options):
        client.export_keywords(collection, archive := tmp_path / "out.zip", **options)
        with zipfile.ZipFile(archive) as opened:
            opened.extractall(target := tmp_path / str(len(options)))
            names = sorted(set(opened.namelist()) - {"manifest.csv"})
            notes = [row["note"] for row in csv.DictReader(io.StringIO(opened.read("manifest.csv").decode()))]
        return names, facts_of(*(target / name for name in names if name[-3:] != "bmp")), notes

    names, sidecars, _ = exported()
    assert names == ["gone.jpg.xmp", "north/a.bmp.xmp", "north/a.jpg.xmp"]
    assert sidecars["a.jpg.xmp"]["XMP-xmp:Rating"] == "4"
    names, copies, notes = exported(copies=True, names="a.xmp")
    assert names == ["gone.xmp", "north/a.bmp", "north/a.bmp.xmp", "north/a.jpg"]
    assert ["out of reach" in notes[0], "no place" in notes[1], notes[2]] == [True, True, ""]
    for facts in (*sidecars.values(), *copies.values()):
        assert (keywords_in(facts)["paths"], keywords_in(facts)["flat"]) == (paths, ["1962", "B/W", "เจดีย์"])
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == sources
