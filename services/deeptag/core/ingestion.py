"""What the ingestion service is asked, and what it answers."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field

from deeptag.core import limits
from deeptag.core.duplicates import Duplicate
from deeptag.core.fields import Label, LongText, Record, Request, Text
from deeptag.core.images import Image, Objects, Tags
from deeptag.core.keywords import Keywords
from deeptag.core.metadata import Metadata
from deeptag.core.sources import printable


@dataclass(frozen=True)
class Upload:
    """A received file, in a scratch folder until the call ends."""

    filename: str
    path: Path


class ImageDetails(Request):
    """What a caller knows about a file that it sends."""

    external_id: Text | None = None
    source: LongText | None = None
    stamp: Text | None = None
    tags: Tags = []
    objects: Objects = []
    metadata: Metadata = {}
    keywords: Keywords | None = None
    """Those of its sidecars. Those in the file itself are read when it arrives."""


class BatchDetails(Request):
    details: list[ImageDetails] | None = None


Outcome = Literal["added", "replaced", "unchanged"]


class Uploaded(Image):
    outcome: Outcome
    """`replaced`: new bytes under a known `external_id` or `source` made a new version."""
    duplicates: list[Duplicate] = []
    """Stored images that this one duplicates, under the collection policy `flag`."""
    warnings: list[str] = []
    """Keywords that could not be read. The picture is stored all the same."""


class Failure(Record):
    filename: str = Field(examples=["scan-0412.tif"])
    reason: str = Field(examples=["the file is empty"])
    path: str | None = None

    @classmethod
    def at(cls, path: Path, reason: str) -> "Failure":
        return cls(filename=printable(path.name), reason=reason, path=printable(path))

    @classmethod
    def of(cls, path: Path, error: Exception) -> "Failure":
        """From an error whose message may begin with the file's name."""
        return cls.at(path, str(error).removeprefix(f"{printable(path.name)}: "))


class BatchFailure(Failure):
    position: int
    """Among the files sent, from 0."""


class MissingFile(Record):
    id: int
    """Its image, which stays."""
    filename: str
    path: str


class UploadedBatch(Record):
    items: list[Uploaded]
    failed: list[BatchFailure]


class FolderImport(Request):
    paths: list[LongText] = Field(
        min_length=1, max_length=limits.PATHS_PER_IMPORT, examples=[["/mnt/archive/stupas"]]
    )
    """Folders or files on the server, as absolute paths or `file:` URIs; in a cluster also `s3://bucket/prefix`."""
    label_folders: Label | None = None
    """A facet. Each file is tagged in it with its folders below the imported one."""
    tags: Tags = []
    """Given to every file."""
    copy_originals: bool = False
    """Keep a copy of each master, so that it can be fetched while its drive is away."""


WAS_DELETED = "its image was deleted from the collection; to add it again, name the file itself"


class ImportResult(Record):
    added: int
    """New pictures, counting the `replaced` ones."""
    replaced: int = 0
    """Files whose bytes changed, and that became a new version of their image."""
    unchanged: int
    failed: list[Failure]
    skipped: list[Failure] = []
    """Files in a folder that are not images, or whose images were deleted from the collection."""
    flagged: int = 0
    """New pictures that duplicate a stored one, under the collection policy `flag`."""
    moved: int = 0
    """Those of the `unchanged` files that were found under another path, and kept their images."""
    missing: list[MissingFile] = []
    """Imported from these folders before, and no longer there."""
    warnings: list[Failure] = []
    """Pictures that are stored, but some of whose keywords could not be read."""

    def count(self, outcome: Outcome, *, flagged: bool = False) -> None:
        self.flagged += flagged
        self.added += outcome != "unchanged"
        self.replaced += outcome == "replaced"
        self.unchanged += outcome == "unchanged"

    def include(self, other: "ImportResult") -> None:
        for name, value in other:
            setattr(self, name, getattr(self, name) + value)


class OfferedFile(Request):
    source: LongText = Field(examples=["//reading-room/scans/0412.tif"])
    stamp: Text = Field(examples=["48210332:1767225600"])
    tags: Tags = []
    """Given to the stored image if the file is unchanged, unless someone has removed them from it."""
    keywords: Keywords | None = None
    """Those of its sidecars, which may have changed though the file has not."""


class OfferedFiles(Request):
    files: list[OfferedFile] = Field(max_length=limits.FILTER_VALUES)


class KnownSources(Record):
    unchanged: dict[str, int]
    """The image id of each source that is stored with that stamp."""
    deleted: list[str] = []
    """Sources whose image was deleted, and which have not changed since."""


class BackfillResult(Record):
    model: str
    embedded: int
    failed: list[Failure]


class Embedding(Record):
    filename: str
    position: int
    """Among the files sent, from 0."""
    vector: list[float]


class Embeddings(Record):
    model: str
    revision: str
    precision: str
    items: list[Embedding]
    failed: list[BatchFailure]
