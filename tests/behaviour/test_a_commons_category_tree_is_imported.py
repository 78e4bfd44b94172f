import hashlib

import pytest

from deeptag.client import ImportResult
from deeptag.core.errors import InvalidInput
from tests.commons import Commons, File
from tests.photos import photo
from tests.sites import jpeg

CONTACT = "registrar@museum.example"


@pytest.fixture
def commons(site):
    pictures = [jpeg(photo(number=number)) for number in range(6)]
    files = {
        "Wat Pho.jpg": File(pictures[0]),
        "No trade.jpg": File(pictures[1], "CC BY-NC-SA 2.0"),
        "Plan.pdf": File(b"%PDF", "CC0", "application/pdf"),
        "Unlicensed.jpg": File(pictures[2], ""),
        "พระนอน.jpg": File(pictures[3], "Public domain"),
        "Same again.jpg": File(pictures[0]),
        "Deep.jpg": File(pictures[4], "CC BY 2.0"),
        "Replica.jpg": File(pictures[5]),
    }
    categories = {
        "Buddha statues": [
            *(f"File:{name}" for name in list(files)[:5]),
            *(f"Category:{name}" for name in ("A", "B", "Replicas", "Reclining")),
        ],
        "A": [],
        "B": [],
        "Replicas": ["File:Replica.jpg"],
        "Reclining": ["File:Wat Pho.jpg", "File:Same again.jpg", "Category:Buddha statues", "Category:Feet"],
        "Feet": ["File:Deep.jpg"],
    }
    return Commons(site, categories, files)


@pytest.fixture
def fetch(client, collection, commons):
    def result(category="buddha_statues", contact=CONTACT, **options):
        job = client.import_commons(
            collection, category, api=commons.api, contact=contact, exclude=["Replicas"], **options
        )
        return client.result(job, ImportResult)

    return result


def downloads(site):
    return [path.removeprefix("/upload/") for path in site.paths() if path.startswith("/upload/")]


def test_each_free_file_comes_once_with_its_credit_and_categories(client, collection, site, commons, fetch):
    result = fetch(depth=1)
    assert (result.added, result.failed) == (2, [])
    assert [skipped.filename for skipped in result.skipped] == [
        "No trade.jpg",
        "Plan.pdf",
        "Unlicensed.jpg",
        "Same again.jpg",
    ]
    first, _ = client.images(collection)
    assert first.metadata == {
        "commons_file": "Wat Pho.jpg",
        "source_url": f"{site.url}/wiki/File%3AWat%20Pho.jpg",
        "sha1": hashlib.sha1(commons.files["Wat Pho.jpg"].data).hexdigest(),
        "width": 4000,
        "height": 3000,
        "author": "Somchai & Nok",
        "license": "CC BY-SA 4.0",
        "group": "Reclining",
        "categories": ["Buddha statues", "Reclining"],
    }
    assert {(tag.facet, tag.path) for tag in first.tags} == {
        ("category", "Buddha statues"),
        ("category", "Buddha statues|Reclining"),
    }
    assert all(call.headers["User-Agent"].startswith("DeepTag/") for call in site.calls)

    # Its own category holds the first file only under its other name now.
    commons.categories["Reclining"].remove("File:Wat Pho.jpg")
    second = fetch(
        "https://wiki.example/wiki/Category:Reclining", depth=1, width=960, licences=["cc-by", "cc-by-sa"]
    )
    assert (second.added, second.unchanged) == (1, 1)
    assert downloads(site) == ["Wat Pho.jpg", "พระนอน.jpg", "Deep.jpg/960px"]


def test_bytes_that_are_not_the_listed_ones_are_refused(site, fetch):
    site.serve("/upload/Deep.jpg", jpeg(photo("flower")))
    (failure,) = fetch("Feet").failed
    assert (failure.filename, "SHA-1" in failure.reason) == ("Deep.jpg", True)


def test_an_unknown_category_or_a_missing_contact_is_named(site, fetch):
    with pytest.raises(InvalidInput, match="DEEPTAG_CONTACT"):
        fetch(contact=None)
    assert site.calls == []
    with pytest.raises(InvalidInput, match="Stupaz: there is no such category"):
        fetch("Stupaz")
