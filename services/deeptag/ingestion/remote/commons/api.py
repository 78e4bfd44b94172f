"""Queries to a MediaWiki API: one at a time, continued to their end, and giving way when it is busy."""

from collections.abc import Iterator, Mapping
from typing import Any

import httpx
from pydantic import AliasChoices, BaseModel, Field, ValidationError

from deeptag.ingestion.remote.addresses import FetchFailed
from deeptag.ingestion.remote.fetcher import Fetcher
from deeptag.ingestion.remote.markup import tidied, words_in
from deeptag.ingestion.remote.patience import TryLater, retry_after

_ALWAYS: dict[str, str | int] = {"action": "query", "format": "json", "formatversion": 2, "maxlag": 5}
_BUSY = ("maxlag", "ratelimited")
_SHORTEST_PAUSE_SECONDS = 5
_DESCRIBED = "Artist|Attribution|ObjectName|License|LicenseShortName|LicenseUrl|Restrictions"
# Descriptions are costly for the server, and it makes no more than 50 thumbnails in one answer.
_FILES_A_PAGE = 50


class FileInfo(BaseModel):
    url: str = ""
    thumburl: str | None = None
    descriptionurl: str = ""
    sha1: str = Field(default="", pattern=r"^[0-9a-f]{0,40}$")
    mime: str = ""
    width: int = 0
    height: int = 0
    # PHP writes an empty map as a list.
    extmetadata: dict[str, dict[str, Any]] | tuple[()] = {}

    def described(self, field: str) -> str:
        return words_in(str(dict(self.extmetadata).get(field, {}).get("value", "")))


class Page(BaseModel):
    title: str
    imageinfo: list[FileInfo] = []
    missing: bool = False
    invalid: bool = False
    categoryinfo: dict[str, Any] | None = None


class _Query(BaseModel):
    pages: list[Page] = Field(default=[], validation_alias=AliasChoices("pages", "categorymembers"))


class _Answer(BaseModel):
    query: _Query = _Query()
    error: dict[str, Any] | None = None
    more: dict[str, str | int] | None = Field(default=None, alias="continue")


class Wiki:
    def __init__(self, fetcher: Fetcher, api: str) -> None:
        self._fetcher = fetcher
        self._api = httpx.URL(api)

    def category(self, title: str) -> str:
        """Its title as the wiki spells it. A category may have members and no page."""
        page = next(self._pages({"titles": title, "prop": "categoryinfo", "redirects": 1}), None)
        if page is None or page.invalid or (page.missing and not page.categoryinfo):
            raise FetchFailed("there is no such category")
        return page.title

    def subcategories(self, title: str) -> Iterator[str]:
        members = {"list": "categorymembers", "cmtitle": title, "cmtype": "subcat", "cmlimit": "max"}
        return (page.title for page in self._pages(members))

    def files(self, title: str, width: int | None) -> Iterator[tuple[str, FileInfo]]:
        """A file may come again, with an earlier revision; its present one comes first."""
        members = {
            "generator": "categorymembers",
            "gcmtitle": title,
            "gcmtype": "file",
            "gcmlimit": _FILES_A_PAGE,
        }
        info = {
            "prop": "imageinfo",
            "iiprop": "url|sha1|size|mime|extmetadata",
            "iiextmetadatafilter": _DESCRIBED,
        }
        pages = self._pages(members | info | ({"iiurlwidth": width} if width else {}))
        # Until a batch is complete, some of its pages come without their file.
        return ((tidied(page.title), page.imageinfo[0]) for page in pages if page.imageinfo)

    def _pages(self, query: Mapping[str, Any]) -> Iterator[Page]:
        more: dict[str, str | int] | None = {}
        asked: set[str] = set()
        while more is not None:
            url = str(self._api.copy_merge_params({**_ALWAYS, **query, **more}))
            if url in asked:
                raise FetchFailed("the API's paging goes round in a circle")
            asked.add(url)
            answer = self._fetcher.document(url, _answer)
            yield from answer.query.pages
            more = answer.more


def _answer(body: bytes, headers: httpx.Headers) -> _Answer:
    try:
        answer = _Answer.model_validate_json(body)
    except ValidationError:
        raise FetchFailed("the answer is not that of a MediaWiki API") from None
    if answer.error:
        # It says so with the status 200.
        reason = f"the API answered {answer.error.get('code')}: {tidied(str(answer.error.get('info')))}"
        if answer.error.get("code") in _BUSY:
            raise TryLater(reason, max(retry_after(headers.get("retry-after")) or 0, _SHORTEST_PAUSE_SECONDS))
        raise FetchFailed(reason)
    return answer
