from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from deeptag.core.settings import Settings
from deeptag.ingestion.remote.fetcher import Fetcher, Refused
from deeptag.ingestion.remote.iiif.offers import ImageService as Described
from deeptag.ingestion.remote.iiif.pictures import ServedPictures
from deeptag.jobs.workers import WorkerPool
from tests.image_services import ImageService
from tests.photos import photo
from tests.sites import ALLOWED, Site, jpeg

TILES = {"width": 100, "scaleFactors": [1, 2, 4, 8]}


@pytest.fixture(scope="module")
def site():
    with Site() as running:
        yield running


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    settings = Settings(data=tmp_path_factory.mktemp("data"), fetch_allowed_hosts=[ALLOWED])
    settings.scratch.mkdir()

    def save(service, side, plain_url=""):
        ServedPictures(settings, pool, side).save(service, plain_url, fetcher, settings.data / "picture")
        with Image.open(settings.data / "picture") as picture:
            return picture.copy()

    with closing(WorkerPool(1)) as pool, Fetcher(settings) as fetcher:
        yield save


@pytest.mark.parametrize(
    ("offer", "side", "width"),
    [
        ({"version": 1, "level": 1}, 200, 200),
        ({"version": 1, "level": 0}, 200, 440),
        ({"version": 2, "level": 2}, 200, 200),
        ({"version": 2, "level": 1}, 2000, 440),
        ({"version": 3, "level": 1}, 2000, 440),
        ({"version": 3, "level": 2, "sizes": [110, 220]}, 200, 220),
        ({"version": 3, "level": 2, "sizes": [55]}, 200, 200),
        ({"version": 3, "level": 1, "maxWidth": 300}, 2000, 300),
        ({"version": 3, "level": 1, "maxWidth": 300, "maxHeight": 200}, 2000, 220),
        ({"version": 2, "level": 1, "maxArea": 11_000}, 2000, 110),
        ({"version": 3, "level": 0}, 200, 440),
        ({"version": 3, "level": 0, "sizes": [110, 330, 220]}, 200, 220),
        ({"version": 2, "level": 0, "sizes": [110, 220]}, 2000, 220),
        ({"version": 3, "level": 0, "tiles": TILES}, 2000, 440),
        ({"version": 2, "level": 0, "tiles": TILES, "sizes": [55]}, 200, 220),
        ({"version": 3, "level": 0, "tiles": TILES}, 50, 55),
    ],
)
def test_the_first_request_is_one_that_is_granted(site, saved, offer, side, width):
    service = ImageService(site, "stupa", photo(), **offer)
    picture = saved(service.url, side)
    assert (picture.width, service.refused) == (width, [])
    expected = np.asarray(photo().resize(picture.size), float)
    assert np.abs(np.asarray(picture) - expected).mean() < 6


def test_a_service_that_is_gone_gives_way_to_the_manifests_own_link(site, saved):
    assert saved(f"{site.url}/gone", 200, site.serve("/plain.jpg", jpeg(photo()))).size == photo().size
    with pytest.raises(Refused, match=r"its image service gave no picture.*404"):
        saved(f"{site.url}/gone", 200)


@pytest.mark.parametrize(
    "info",
    [
        {},
        {"width": "wide", "height": None, "sizes": ["x", {"width": -1}], "tiles": 7, "profile": [[], 3]},
        {"width": 10**12, "height": 10**12, "tiles": [{"width": 1, "scaleFactors": [0, 1]}]},
    ],
)
def test_a_senseless_description_leads_to_one_plain_request(info):
    assert [tile.path for offer in Described(info).offers(2000) for tile in offer.tiles] == [
        "/full/full/0/default.jpg"
    ]
