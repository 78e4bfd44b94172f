"""What keeps other systems in step: publications, the change feed, webhooks and rescans."""

from datetime import datetime
from typing import Literal, Self, get_args

from pydantic import ConfigDict, Field, model_validator

from deeptag.core import limits
from deeptag.core.fields import Id, Label, LongText, Record, Request
from deeptag.core.filters import Filter
from deeptag.core.images import Image
from deeptag.core.ingestion import FolderImport
from deeptag.core.search import SearchQuery
from deeptag.core.urls import WebUrl

PUBLISHED_IMAGES = 10_000
WEBHOOKS_PER_COLLECTION = 20
RESCANS_PER_COLLECTION = 100
RIGHTS = r"^https?://(creativecommons\.org/(licenses|publicdomain)|rightsstatements\.org/vocab)/[\w./-]+$"

Event = Literal["job.finished", "duplicates.found"]


class Standing(Record):
    """Something that goes on acting with the rights of whoever set it up."""

    id: int
    by: str
    since: datetime
    """When it was set up, or last resumed."""
    paused: str | None
    """Why it does nothing until someone resumes it; null while it is active."""


class ClusterOfRun(Request):
    run_id: Id
    number: int = Field(ge=1, le=limits.CLUSTERS)


class Presentation(Record):
    title: Label
    metadata: list[Label] = Field(default=[], max_length=100)
    """Metadata keys to show. Otherwise only an image's label, rights and credit are."""
    rights: str | None = Field(default=None, pattern=RIGHTS, max_length=200)
    """A URI of Creative Commons or RightsStatements.org, for the images that have none of their own."""
    attribution: LongText | None = None
    originals: bool = False
    """Serve JPEG and PNG originals, with whatever is embedded in them, instead of previews."""


class NewPublication(Presentation, Request):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"title": "Stupas", "filter": {"tags": ["Stupa"]}}]}
    )

    cluster: ClusterOfRun | None = None
    duplicates_of: Id | None = None
    """An image, which stands for its duplicate group."""
    search: SearchQuery | None = None
    filter: Filter | None = None
    image_ids: list[Id] | None = Field(default=None, max_length=PUBLISHED_IMAGES)

    @model_validator(mode="after")
    def _one_selection(self) -> Self:
        selections = (self.cluster, self.duplicates_of, self.search, self.filter, self.image_ids)
        if sum(selection is not None for selection in selections) != 1:
            raise ValueError("give exactly one of cluster, duplicates_of, search, filter and image_ids")
        return self


class Publication(Presentation, Standing):
    url: str
    """The manifest. Anyone who has this link can read it and see its pictures, without a key."""
    image_count: int
    """The images that it shows now."""


class Change(Record):
    kind: Literal["updated", "deleted"]
    """`updated` also stands for a new image."""
    image_id: int
    image: Image | None
    """As it is now; null for `deleted`."""


class Changes(Record):
    items: list[Change]
    next_cursor: str | None
    """Pass as `cursor` for the next page; null on the last."""
    resume_cursor: str
    """Store it once the items are applied, and pass it as `cursor` at any later time."""


class NewWebhook(Request):
    url: WebUrl = Field(examples=["https://museum.example/hooks/deeptag"])
    events: list[Event] = Field(default=list(get_args(Event)), min_length=1, max_length=10)
    include_restricted: bool = False
    """Also tell of duplicates among restricted images."""


class Webhook(Standing):
    url: str
    events: list[Event]
    include_restricted: bool


class IssuedWebhook(Webhook):
    secret: str
    """Shown this once. Check each message's signature with it, as Standard Webhooks describes."""


class Delivery(Record):
    id: int
    message_id: str
    """The header `webhook-id`, which is the same in each attempt."""
    event: str
    status: Literal["pending", "delivered", "failed", "withdrawn"]
    """`withdrawn`: its images were deleted or restricted before it could be sent."""
    attempts: int
    error: str | None
    """Why the last attempt failed."""
    happened_at: datetime
    next_attempt_at: datetime | None


class NewRescan(FolderImport):
    every_seconds: int = Field(default=24 * 3600, ge=1, le=366 * 24 * 3600, examples=[3600])

    @model_validator(mode="after")
    def _few_paths(self) -> Self:
        if len(self.paths) > limits.FILES_PER_REQUEST:
            raise ValueError(f"a rescan has at most {limits.FILES_PER_REQUEST:,} paths")
        return self


class Rescan(Standing):
    request: FolderImport
    every_seconds: int
    next_at: datetime
    job_id: int | None
    """The import that it started last."""
