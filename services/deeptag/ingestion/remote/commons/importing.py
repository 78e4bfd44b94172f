"""The job that imports a category tree."""

import hashlib
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from deeptag.core import limits
from deeptag.core.errors import naming
from deeptag.core.fetching import CommonsImport
from deeptag.core.ingestion import Failure, ImageDetails, ImportResult
from deeptag.core.sources import base_name
from deeptag.core.tags import SEPARATOR, TagSpec
from deeptag.ingestion.remote.addresses import FetchFailed
from deeptag.ingestion.remote.commons.api import FileInfo, Wiki
from deeptag.ingestion.remote.commons.licences import licence_family
from deeptag.ingestion.remote.fetcher import Fetcher
from deeptag.ingestion.remote.importer import RemoteImage, RemoteImporter, at_most
from deeptag.ingestion.tools import Tools
from deeptag.jobs.running import RunningJob
from deeptag.storage import fetched

Branch = tuple[str, ...]
"""The names of the categories from the imported one down to another."""

_PHOTOS = ("image/jpeg", "image/png", "image/tiff", "image/webp", "image/gif")
_MOST_CATEGORIES = 20_000
_CATEGORIES_A_FILE = 100
_STAMP = "sha1:"


@dataclass
class _File:
    title: str
    info: FileInfo
    branches: list[Branch]

    @property
    def name(self) -> str:
        return self.title.partition(":")[2]

    @property
    def licence(self) -> str:
        return self.info.described("LicenseShortName") or self.info.described("License")


def import_commons(tools: Tools, job: RunningJob, request: CommonsImport) -> ImportResult:
    settings = tools.settings.model_copy(update={"contact": request.contact})
    result = job.result_so_far = ImportResult(added=0, unchanged=0, failed=[])
    with Fetcher(settings, partial(job.advance, 0)) as fetcher, naming(request.category):
        files = _Crawl(Wiki(fetcher, request.api), request, result).files()
        found = at_most(request.limit, files, request.category, result)
    with job.view() as view:
        stored = fetched.sources_by_stamp(view, _STAMP)
    job.total = len(found)
    images = (_image(file, request, stored) for file in found)
    # Wikimedia asks for one request at a time.
    RemoteImporter(settings, tools.intake).take(job, images, result, at_once=1, again=request.again)
    return result


class _Crawl:
    def __init__(self, wiki: Wiki, request: CommonsImport, result: ImportResult) -> None:
        self._wiki = wiki
        self._request = request
        self._result = result

    def files(self) -> Iterator[_File]:
        """Each once, by title and by checksum. A file goes on gathering its categories after it is yielded."""
        known: dict[str, _File] = {}
        for title, branch in self._categories():
            for name, info in self._wiki.files(title, self._request.width):
                if same := known.get(name) or known.get(info.sha1):
                    if name not in known:
                        self._skip(name, info, f"it has the same bytes as {same.title}")
                    known[name] = same
                    same.branches += [branch] if branch not in same.branches else []
                    continue
                file = known[name] = _File(name, info, [branch])
                if reason := self._unwanted(file):
                    self._skip(name, info, reason)
                else:
                    known[info.sha1 or name] = file
                    yield file

    def _categories(self) -> Iterator[tuple[str, Branch]]:
        """Level by level, so that each is entered once, by its shortest way. The tree has circles."""
        root = self._wiki.category(f"Category:{_bare(self._request.category)}")
        excluded = {_bare(name).casefold() for name in self._request.exclude}
        waiting: deque[tuple[str, Branch]] = deque([(root, (root.partition(":")[2],))])
        seen = {root}
        while waiting:
            title, branch = waiting.popleft()
            yield title, branch
            for inner in self._wiki.subcategories(title) if len(branch) <= self._request.depth else ():
                name = inner.partition(":")[2]
                if inner not in seen and name.casefold() not in excluded:
                    seen.add(inner)
                    waiting.append((inner, (*branch, name)))
                if len(seen) > _MOST_CATEGORIES:
                    raise FetchFailed(f"it has more than {_MOST_CATEGORIES:,} subcategories; lower the depth")

    def _unwanted(self, file: _File) -> str | None:
        if file.info.mime not in _PHOTOS:
            return f"it is not a photograph or scan ({file.info.mime or 'no type given'})"
        if licence_family(file.licence) not in self._request.licences:
            return f"its licence is not among those asked for ({file.licence or 'none given'})"
        return None

    def _skip(self, title: str, info: FileInfo, reason: str) -> None:
        self._result.skipped.append(
            Failure(filename=title.partition(":")[2], reason=reason, path=info.descriptionurl)
        )


def _bare(category: str) -> str:
    if category.startswith(("http://", "https://")):
        category = unquote(category.partition("#")[0].partition("?")[0].partition("/wiki/")[2])
    name = category.replace("_", " ").strip()
    return name[len("category:") :].strip() if name.lower().startswith("category:") else name


def _image(file: _File, request: CommonsImport, stored: Mapping[str, str]) -> RemoteImage:
    info, branches = file.info, file.branches[:_CATEGORIES_A_FILE]
    metadata = {
        "commons_file": file.name,
        "source_url": info.descriptionurl,
        "sha1": info.sha1,
        "width": info.width,
        "height": info.height,
        "label": info.described("ObjectName"),
        "author": info.described("Artist"),
        "attribution": info.described("Attribution"),
        "license": file.licence,
        "rights": info.described("LicenseUrl"),
        "restrictions": info.described("Restrictions"),
        "group": max(branches, key=len)[-1],
        "categories": [branch[-1] for branch in branches],
    }
    details = ImageDetails(
        # By checksum first, so that a file which was renamed, or is stored under another name, is not taken again.
        source=stored.get(_STAMP + info.sha1) or _page_of(file, request.api),
        stamp=_STAMP + info.sha1 if info.sha1 else None,
        tags=[*request.tags, *map(_tag, branches)][: limits.LABELS_PER_IMAGE],
        metadata={key: value for key, value in metadata.items() if value},
    )
    if info.thumburl and info.width > (request.width or info.width):
        name = file.name + ".jpg" * (info.mime == "image/tiff")
        return RemoteImage(info.thumburl, base_name(name), details)
    return RemoteImage(info.url, base_name(file.name), details, partial(_save_checked, info))


def _page_of(file: _File, api: str) -> str:
    """Always a URL, since a source of another kind would be taken for a file on the server."""
    page = file.info.descriptionurl
    return page if page.startswith("http") else f"{api}#{file.title}"


def _tag(branch: Branch) -> TagSpec:
    while len(SEPARATOR.join(branch)) > limits.TEXT_LENGTH:
        branch = branch[1:]
    return TagSpec(path=SEPARATOR.join(branch), facet="category")


def _save_checked(info: FileInfo, fetcher: Fetcher, path: Path) -> None:
    fetcher.save(info.url, path)
    with path.open("rb") as file:
        if info.sha1 and hashlib.file_digest(file, "sha1").hexdigest() != info.sha1:
            raise FetchFailed("its bytes do not match the SHA-1 that Commons gives; import it again")
