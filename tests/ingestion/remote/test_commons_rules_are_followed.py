from types import SimpleNamespace

import pytest

from deeptag.core.settings import Settings
from deeptag.ingestion.remote import patience
from deeptag.ingestion.remote.addresses import FetchFailed
from deeptag.ingestion.remote.commons.api import Wiki
from deeptag.ingestion.remote.commons.licences import licence_family
from deeptag.ingestion.remote.fetcher import Fetcher
from tests.commons import Commons
from tests.sites import ALLOWED, Site


@pytest.fixture
def commons():
    with Site() as site:
        yield Commons(site, {"Stupas": []}, {})


@pytest.fixture
def wiki(commons):
    with Fetcher(Settings(fetch_allowed_hosts=[ALLOWED], contact="it@museum.example")) as fetcher:
        yield Wiki(fetcher, commons.api)


def test_a_lagging_wiki_is_left_alone_for_five_seconds_each_time(commons, wiki, monkeypatch):
    slept = []
    monkeypatch.setattr(patience, "time", SimpleNamespace(monotonic=lambda: sum(slept), sleep=slept.append))
    commons.lagging = 2
    assert wiki.category("Category:Stupas") == "Category:Stupas"
    assert (sum(slept), [call.query["maxlag"] for call in commons.site.calls]) == (10, ["5"] * 3)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"continue": {"cmcontinue": "same"}}, "circle"),
        ({"error": {"code": "invalidcategory", "info": "Not valid."}}, "invalidcategory: Not valid"),
        (b"<html>", "not that of a MediaWiki API"),
    ],
)
def test_a_bad_answer_ends_the_listing_with_its_cause(commons, wiki, answer, cause):
    commons.site.serve("/w/api.php", answer)
    with pytest.raises(FetchFailed, match=cause):
        list(wiki.subcategories("Category:Stupas"))


def test_licences_are_told_apart():
    families = {
        "CC BY-SA 3.0 de": "cc-by-sa",
        "cc-by-sa-4.0": "cc-by-sa",
        "CC BY 2.5": "cc-by",
        "CC0": "cc0",
        "Public domain": "public-domain",
        "PD-old": "public-domain",
        "FAL": "free-art",
        "GFDL 1.2": "gfdl",
        "CC BY-NC 4.0": "other",
        "CC BY-ND 2.0": "other",
        "CC BY-NC-SA 4.0": "other",
        "Copyrighted free use": "other",
        "": "other",
    }
    assert {name: licence_family(name) for name in families} == families
