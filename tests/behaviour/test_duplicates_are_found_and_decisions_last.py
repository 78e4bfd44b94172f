import csv
import io
import shutil

import pytest
from PIL import Image, ImageOps

from deeptag.client import BackfillResult, CollectionChange, ImageChange, SweepResult
from deeptag.core.errors import Conflict, InvalidInput
from tests.photos import photo, random_vectors, save_photo


@pytest.fixture
def put(client, collection, tmp_path):
    def upload(name, picture, to=collection, **options):
        picture.save(tmp_path / name, quality=90)
        return client.upload(to, tmp_path / name, **options).id

    return upload


@pytest.fixture
def sweep(client, collection):
    return lambda other=None: client.result(client.sweep_duplicates(collection, other), SweepResult)


@pytest.fixture
def pairs(client, collection):
    return lambda *other, **options: {
        (pair.a.id, pair.b.id): pair for pair in client.duplicate_pairs(collection, *other, **options)
    }


@pytest.fixture
def groups(client, collection):
    return lambda: [{member.id for member in group.members} for group in client.duplicate_groups(collection)]


def test_a_copy_comes_with_its_evidence_in_each_images_own_pixels(client, collection, put, sweep, pairs):
    master = photo().resize((1320, 1200), Image.Resampling.LANCZOS)
    part = ImageOps.mirror(master.crop((120, 300, 1020, 1140))).rotate(-90, expand=True).reduce(2)
    copy, original, _ = put("copy.jpg", part), put("master.jpg", master), put("other.jpg", photo("flower"))
    sweep()

    ((ids, pair),) = pairs().items()
    assert (ids, pair.relation, pair.mirrored) == ((copy, original), "copy", True)
    assert (pair.rotation, pair.scale) == (pytest.approx(90, abs=1), pytest.approx(2, rel=0.02))
    assert list(vars(pair.box_a).values()) == pytest.approx([0, 0, 420, 450], abs=6)
    assert list(vars(pair.box_b).values()) == pytest.approx([120, 300, 900, 840], abs=12)
    assert [group.suggested_master for group in client.duplicate_groups(collection)] == [original]


def test_the_same_pixels_in_other_bytes_are_identical_and_a_recompression_is_not(put, sweep, pairs, tmp_path):
    jpeg = put("a.jpg", photo())
    lossless = put("a.png", Image.open(tmp_path / "a.jpg"))
    again = put("b.jpg", photo())
    recompressed = put("c.webp", photo())
    sweep()
    assert {ids: pair.relation for ids, pair in pairs().items()} == {
        (jpeg, lossless): "identical",
        (jpeg, again): "identical",
        (lossless, again): "identical",
        **{(twin, recompressed): "copy" for twin in (jpeg, lossless, again)},
    }


def test_the_master_is_neither_an_enlarged_crop_nor_a_mounted_print(client, collection, put, sweep):
    put("crop.jpg", photo().crop((0, 100, 300, 400)).resize((600, 600)))
    put("mounted.jpg", ImageOps.expand(photo().resize((330, 300)), 110, "ivory"))
    master = put("master.jpg", photo())
    sweep()
    (group,) = client.duplicate_groups(collection)
    assert (len(group.members), group.suggested_master) == (3, master)


def test_many_identical_files_give_linear_output_and_hide_no_copy(
    folder, import_folder, put, sweep, pairs, groups
):
    first = save_photo(folder / "0.jpg")
    for number in range(1, 40):
        shutil.copy(first, folder / f"{number}.jpg")
    import_folder()
    put("small.jpg", photo().reduce(2))
    assert sweep() == SweepResult(swept=41, compared=1)
    assert sorted(pair.relation for pair in pairs().values()) == ["copy"] + ["identical"] * 39
    assert [len(group) for group in groups()] == [41]


def test_a_later_sweep_handles_only_what_is_new(client, collection, load, put, sweep, pairs):
    load(random_vectors(30))
    first, _ = put("a.jpg", photo()), put("f.jpg", photo("flower"), external_id="f")
    assert (sweep().swept, sweep().swept, pairs()) == (2, 0, {})
    replaced = put("f.jpg", photo().reduce(2), external_id="f")
    assert (sweep().swept, list(pairs())) == (1, [(first, replaced)])
    client.delete_image(collection, first)
    assert pairs() == {}


def test_decisions_outlive_sweeps_backbones_and_records(client, collection, put, sweep, pairs, groups):
    a, b, c = put("a.jpg", photo()), put("b.jpg", photo().reduce(2)), put("c.jpg", ImageOps.mirror(photo()))
    flower = put("f.jpg", photo("flower"))
    sweep()
    assert groups() == [{a, b, c}]
    signature = client.decide_duplicate(collection, b, a, "not_duplicate", reviewer="Registrar")
    client.decide_duplicate(collection, flower, a, "same")
    client.prefer_copy(collection, a)
    client.prefer_copy(collection, c, reviewer="Registrar")

    client.result(client.add_model(collection, "resnet50"), BackfillResult)
    client.remove_model(collection, "dinov2-small")
    client.delete_image(collection, b)
    b = put("b again.jpg", photo().reduce(2))
    sweep()

    assert (a, b) not in pairs()
    decision = pairs(decision="not_duplicate")[a, b].decision
    assert (decision.by, decision.at) == ("Registrar (administrator)", signature.at)
    assert groups() == [{a, c, flower}]
    assert [(group.preferred, group.preferred_by.by) for group in client.duplicate_groups(collection)] == [
        (c, decision.by)
    ]
    client.decide_duplicate(collection, a, b, None)
    assert groups() == [{a, b, c, flower}]


def test_a_decision_stays_with_the_picture_that_it_judged(client, collection, put, sweep, pairs):
    a, b = put("a.jpg", photo()), put("b.jpg", photo().reduce(2), external_id="b")
    client.decide_duplicate(collection, a, b, "not_duplicate")
    put("b.jpg", ImageOps.mirror(photo()), external_id="b")
    sweep()
    assert pairs()[a, b].decision is None
    with pytest.raises(InvalidInput, match="two different"):
        client.decide_duplicate(collection, a, a, "same")


def test_a_check_explains_and_stores_no_image(client, collection, put, ids, tmp_path):
    stored, _ = put("a.jpg", photo()), put("f.jpg", photo("flower"))
    photo().rotate(180).save(tmp_path / "turned.jpg")
    Image.open(tmp_path / "a.jpg").save(tmp_path / "same.tif")
    Image.new("RGB", (400, 400), "white").save(tmp_path / "blank.png")
    found = {
        name: [
            (match.image.id, match.relation, round(abs(match.rotation)))
            for match in client.check_duplicates(collection, tmp_path / name).duplicates
        ]
        for name in ("a.jpg", "same.tif", "turned.jpg", "blank.png")
    }
    assert found == {
        "a.jpg": [(stored, "identical", 0)],
        "same.tif": [(stored, "identical", 0)],
        "turned.jpg": [(stored, "copy", 180)],
        "blank.png": [],
    }
    assert len(ids()) == 2


def test_a_collection_can_flag_or_refuse_duplicates_as_they_arrive(
    client, collection, folder, import_folder, put, pairs, ids, tmp_path
):
    client.update_collection(collection, CollectionChange(duplicate_policy="refuse"))
    save_photo(folder / "a.jpg")
    photo().reduce(2).save(folder / "b.jpg")
    result = import_folder()
    assert (result.added, [failure.filename for failure in result.failed]) == (1, ["b.jpg"])
    with pytest.raises(Conflict, match=r"a\.jpg: it is identical to a\.jpg"):
        client.upload(collection, folder / "a.jpg")
    put("f.jpg", photo("flower"), external_id="f")
    put("f.jpg", photo("flower").reduce(2), external_id="f")
    assert (len(ids()), pairs()) == (2, {})

    client.update_collection(collection, CollectionChange(duplicate_policy="flag"))
    flagged = client.upload(collection, folder / "b.jpg")
    assert [found.image.filename for found in flagged.duplicates] == ["a.jpg"]
    assert list(pairs()) == [(ids()[0], flagged.id)]


def test_a_picture_declared_no_duplicate_is_not_refused(client, collection, put):
    a, b = put("a.jpg", photo()), put("b.jpg", photo().reduce(2))
    client.decide_duplicate(collection, a, b, "not_duplicate")
    client.delete_image(collection, b)
    client.update_collection(collection, CollectionChange(duplicate_policy="refuse"))
    assert put("b.jpg", photo().reduce(2)) > b


def test_two_collections_are_compared_from_either_side(client, collection, put, sweep, pairs):
    loans = client.create_collection(f"{collection} loans").name
    theirs, ours = put("t.jpg", photo().reduce(2), loans), put("a.jpg", photo())
    flower, _ = put("f.jpg", photo("flower")), put("g.jpg", photo("flower").reduce(2))
    sweep(loans)
    assert list(pairs(loans)) == [(ours, theirs)]
    assert (pairs(loans)[ours, theirs].b.collection, pairs(loans)[ours, theirs].scale) == (
        loans,
        pytest.approx(0.5, abs=0.01),
    )

    lent = put("f.jpg", photo("flower"), loans)
    assert sweep(loans).swept == 1
    assert pairs(loans)[flower, lent].relation == "identical"
    client.decide_duplicate(collection, ours, theirs, "not_duplicate", other=loans)
    assert (ours, theirs) not in pairs(loans)
    with pytest.raises(InvalidInput, match="no backbone in common"):
        sweep(client.create_collection(f"{collection} other", ["resnet50"]).name)


def test_the_table_has_evidence_and_decisions_as_text(client, collection, put, sweep, tmp_path):
    a, b = put("=a.jpg", photo()), put("b.jpg", photo().reduce(2))
    sweep()
    client.decide_duplicate(collection, a, b, "same", reviewer="@me")
    client.export_duplicates(collection, tmp_path / "pairs.csv")
    (row,) = csv.DictReader(io.StringIO((tmp_path / "pairs.csv").read_text("utf-8-sig")))
    assert (row["relation"], row["a_filename"], row["decision"], row["decided_by"]) == (
        "copy",
        "'=a.jpg",
        "same",
        "'@me (administrator)",
    )
    assert (row["a_suggested_master"], row["b_suggested_master"], row["a_group"]) == (
        "yes",
        "no",
        row["b_group"],
    )


def test_verification_puts_a_details_source_ahead_of_look_alikes(client, collection, load, put, tmp_path):
    source = put("whole.jpg", photo())
    photo().crop((60, 120, 280, 330)).rotate(90, expand=True).save(tmp_path / "detail.jpg")
    (vector,) = (item.vector for item in client.embed([tmp_path / "detail.jpg"]).items)
    load(vector + random_vectors(5) / 10)

    assert client.search(collection, file=tmp_path / "detail.jpg").hits[-1].id == source
    hits = client.search(collection, file=tmp_path / "detail.jpg", verify=True).hits
    assert [(hit.id == source, hit.verified > 0) for hit in hits] == [(True, True)] + [(False, False)] * 5
    client.update_image(collection, source, ImageChange(tags=["Hidden"]))
    filtered = client.search(
        collection, file=tmp_path / "detail.jpg", verify=True, filter={"without_tags": ["Hidden"]}
    )
    assert source not in [hit.id for hit in filtered.hits]
