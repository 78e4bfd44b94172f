import json

import openpyxl
import pytest

from deeptag.client import Box, Client, ImageChange, ImportResult, NewKey, SheetResult, TagSpec
from deeptag.core.errors import Forbidden, InvalidInput
from tests.photos import photo, random_vectors, save_photo, save_vectors
from tests.processes import KEY, run_json
from tests.sites import NOT_ALLOWED, jpeg

PANG = """Thai Buddha poses

image;pang;instance_id;fold;box_x;box_y;box_w;box_h;width;height;commons_file;author;license
images/north/1.jpg;Samathi;007;0;10;20;100;50;220;200;File:A.jpg;"Malee; Zoë";CC0
images\\south\\1.JPG;Nakprok;008;1;0;0;44,5;40;440;400;File:B.jpg;;CC BY
1.jpg;Nakprok;009;1;0;0;44;40;440;400;;;
2;Nakprok;009;1;0;0;44;40;400;800;;;
2.jpg;Nakprok;009;1;400;0;200;40;;;;;
2.jpg;Nakprok;009;1;left;0;200;40;;;;;
3.jpg;Nakprok;009;1;;;;;;;;;
2.jpg;Nakprok;009;1;0;0;1.100;40;2.200;2.000;;;
"""


@pytest.fixture
def sheet(client, collection, tmp_path):
    def joined(text, mapping=None, by=client, into=collection, **options):
        (file := tmp_path / "sheet.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return by.result(by.import_sheet(into, file, mapping, **options), SheetResult)

    return joined


def state(client, collection):
    kept = {"filename", "external_id", "metadata", "objects", "restricted", "tags"}
    return [image.model_dump(include=kept) for image in client.images(collection)]


def errors_of(result):
    return {error.row: error.reason for error in result.errors}


def test_the_pang_layout_needs_no_mapping(client, collection, folder, import_folder, sheet, ids, http):
    for name in ("north/1.jpg", "south/1.jpg", "2.jpg"):
        save_photo(folder / name)
    import_folder()
    untouched, (_, north, south) = state(client, collection), ids()

    rehearsed = sheet(PANG, dry_run=True)
    assert state(client, collection) == untouched
    assert (rehearsed.mapping["pang"], rehearsed.mapping["fold"]) == (["tags:pang"], ["metadata:fold"])
    result = sheet(PANG)
    assert result.model_copy(update={"dry_run": True, "change": None}) == rehearsed

    assert (result.rows, result.images, result.boxes, result.failed_rows) == (8, 2, 2, 6)
    causes = {
        6: "could mean 2 images",
        7: "another shape",
        8: "not inside",
        9: "box_x",
        10: "no image has",
        11: "thousands",
    }
    assert {row: cause in errors_of(result)[row] for row, cause in causes.items()} == dict.fromkeys(
        causes, True
    )
    image = client.image(collection, north)
    assert image.metadata == {
        "instance_id": "007",
        "fold": "0",
        "commons_file": "File:A.jpg",
        "author": "Malee; Zoë",
        "license": "CC0",
    }
    assert (image.objects, [(tag.facet, tag.path) for tag in image.tags]) == (["007"], [("pang", "Samathi")])
    (region,) = client.regions(collection, north)
    assert (region.box, region.tags[0].name) == (Box(20, 40, 200, 100), "Samathi")

    boxes = http.get(f"/v1/collections/{collection}/boxes/export.csv").content
    client.delete_region(collection, north, region.id)
    assert sheet(boxes).model_dump(include={"boxes", "updated", "tags_added"}) == {
        "boxes": 2,
        "updated": 0,
        "tags_added": 0,
    }
    assert [len(list(client.regions(collection, one))) for one in (north, south)] == [1, 1]
    client.undo_tag_edits(collection, result.change)
    assert ids({"any_tags": ["Samathi", "Nakprok"]}) == []


def test_rows_find_images_by_external_id_or_object_and_are_never_guessed(
    client, collection, load, sheet, ids
):
    load(random_vectors(4), ["a.tif", "b.tif", "1985.20.tif", "1985.2.tif"])
    result = sheet("File,External ID,Accession number\na.tif,007,51.1\nb.tif,007,51.1\nb.tif,7,51.1\n")
    assert list(errors_of(result)) == [3]
    result = sheet("external_id,filename,Note\n007,,first\n007,,second\n7,a.tif,crossed\n")
    assert (list(errors_of(result)), client.image(collection, ids()[0]).metadata) == (
        [4],
        {"Note": ["first", "second"]},
    )

    met = "Object Number,Object ID,Tags,Medium\n51.1,200,Men|Women,Ash\n1985.20,201,,Oak\n99,202,,Elm\n"
    result = sheet(met, {"medium": "tags:material", "Object ID": "ignore"}, separator="|")
    assert (result.images, list(errors_of(result))) == (3, [4])
    assert (ids({"tags": ["Men", "Ash"]}), ids({"tags": [{"path": "Oak", "facet": "material"}]})) == (
        ids()[:2],
        [ids()[2]],
    )
    result = sheet("filename,Note\nx/a.tif,one\ny/a.tif,another\n")
    assert list(errors_of(result)) == [2, 3]

    for text, mapping, cause in (
        ("Scan,Title\na.tif,A\n", {}, "no column names the image"),
        ("filename,Title\na.tif,A\n", {"Titel": "tags"}, "no column 'Titel'"),
        ("filename,Title\na.tif,A\n", {"Title": "colour"}, "'colour' is not a role"),
        ('filename,tags\na.tif,Never\nb.tif,"open\n', {}, "row 3"),
    ):
        with pytest.raises(InvalidInput, match=f"sheet.csv: .*{cause}"):
            sheet(text, mapping)
    assert ids({"tags": ["Never"]}) == []


def test_rows_name_images_to_fetch(client, collection, sheet, site):
    url = site.serve("/a.jpg", jpeg(photo()))
    rows = [f"{url},0042,Stupa,0,0,10,10", f"{url},0042,Niche,5,5,10,10", f"{site.url}/absent.jpg,43,,,,,"]
    text = "\n".join(
        ["image,external_id,tags,x,y,w,h", *rows, f"http://{NOT_ALLOWED}:{site.server_port}/a.jpg,44,,,,,"]
    )
    assert (sheet(text, dry_run=True).fetched, sheet(text, fetch=False).failed_rows, site.calls) == (3, 4, [])
    result = sheet(text)
    assert (result.fetched, result.boxes, list(errors_of(result))) == (1, 2, [4, 5])
    (image,) = client.images(collection)
    assert (image.external_id, [tag.name for tag in image.tags]) == ("0042", ["Niche", "Stupa"])
    assert (sheet(text).fetched, site.paths().count("/a.jpg")) == (0, 1)


def test_a_row_that_restricts_never_leaves_its_fetched_image_open(gateway, client, collection, sheet, site):
    text = f"image,restricted,x,y,w,h\n{site.serve('/a.jpg', jpeg(photo()))},yes,0,0,9000,10\n"
    with Client(gateway.url, client.issue_key(NewKey(holder="Volunteer", role="curate")).key) as volunteer:
        assert (sheet(text, by=volunteer).failed_rows, site.calls) == (1, [])
    assert "not inside" in errors_of(sheet(text))[2]
    assert [image.restricted for image in client.images(collection)] == [True]


def test_an_exported_table_is_safe_and_imports_to_the_same_state(
    client, collection, load, sheet, ids, http, tmp_path
):
    names = ["=cmd().jpg", "b.jpg", "c.jpg"]
    load(random_vectors(3), names)
    tags = [
        "1962",
        "a; b",
        "Temple|เจดีย์",
        TagSpec(path="Brick", facet="material", uri="urn:brick", language="en"),
    ]
    metadata = {
        "Title": "@home",
        "tags": "007",
        "year": 1962,
        "size": {"cm": [1.5, None]},
        "a b": " x ",
        "a_b": "",
        "on": True,
    }
    client.update_image(
        collection,
        ids()[0],
        ImageChange(tags=tags, metadata=metadata, objects=["-1", "x;y"], restricted=True),
    )
    client.update_image(
        collection,
        ids()[1],
        ImageChange(tags=[TagSpec(path="Oak", facet="material")], metadata={"year": "1962"}),
    )
    sheet("filename,external_id\nb.jpg,+0042\n")

    def exported(what, form="csv"):
        return http.get(f"/v1/collections/{collection}/{what}/export.{form}").raise_for_status().content

    assert not any(b'"' + start in exported("images") for start in (b"=cmd", b"@home", b"+0042"))
    for what in ("images", "tags"):
        twin = client.create_collection(f"{collection} {what}").name
        client.result(
            client.load_vectors(twin, save_vectors(tmp_path / "v.npz", random_vectors(3), names)),
            ImportResult,
        )
        assert sheet(exported(what), into=twin).errors == []
        assert [one["tags"] for one in state(client, twin)] == [
            one["tags"] for one in state(client, collection)
        ]
    assert state(client, f"{collection} images") == state(client, collection)
    assert (sheet(exported("images")).updated, sheet(exported("tags")).tags_added) == (0, 0)
    assert json.loads(exported("images", "jsonl").splitlines()[0])["metadata"] == metadata
    assert [json.loads(line)["tag"] for line in exported("tags", "jsonl").splitlines()][-2:] == [
        "Temple|เจดีย์",
        "Oak",
    ]
    assert exported("duplicates", "jsonl") == b""


def test_sheets_and_exports_keep_to_the_callers_rights(
    gateway, client, collection, load, sheet, ids, tmp_path
):
    load(random_vectors(2), ["open.jpg", "secret.jpg"])
    sheet("filename,tags:secret,secret,Restricted\nsecret.jpg,secret,secret,yes\n")
    reader, curator = (
        Client(gateway.url, client.issue_key(NewKey(holder=role, role=role)).key)
        for role in ("read", "curate")
    )
    with reader, curator:
        with pytest.raises(Forbidden):
            sheet("filename\nopen.jpg\n", by=reader)
        result = sheet(
            "filename,tags,hide\nsecret.jpg,A,\nopen.jpg,A,yes\n", {"hide": "restricted"}, by=curator
        )
        assert errors_of(result) == {
            2: "no image has the filename 'secret.jpg'",
            3: "only a key that sees restricted images may restrict one",
        }
        for by in (reader, client):
            by.export_keywords(collection, tmp_path / "keywords")
            for what in ("images", "tags"):
                by.export_table(collection, what, tmp_path / what)
            assert {
                b"secret" in (tmp_path / what).read_bytes() for what in ("images", "tags", "keywords")
            } == {by is client}


def test_commands_join_a_workbook_and_export_it(gateway, collection, load, tmp_path):
    load(random_vectors(1), ["a.jpg"])
    book = openpyxl.Workbook()
    for row in (["Scan", "Shelf"], ["a.jpg", 42], ["b.jpg", 43]):
        book.active.append(row)
    book.active["B2"].number_format = "0000"
    book.save(tmp_path / "a.xlsx")
    remote = {"url": gateway.url, "api_key": KEY}
    result = run_json("sheet", collection, tmp_path / "a.xlsx", "--map", "Scan=filename", status=1, **remote)
    assert [error["row"] for error in result["errors"]] == [3]
    run_json("export", collection, "images", tmp_path / "out.jsonl", "--where", "Shelf=0042", **remote)
    assert json.loads((tmp_path / "out.jsonl").read_text())["metadata"] == {"Shelf": "0042"}
