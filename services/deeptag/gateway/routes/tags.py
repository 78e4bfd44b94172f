from deeptag.core.fields import Page
from deeptag.core.tags import Renamed, Renaming, TagCount, TagEdit, UndoneEdits
from deeptag.gateway.parameters import Caller, Cursor, Limit, Name, PathId, Services, router_for
from deeptag.storage import images, renaming, tags

router = router_for("Tags")


@router.get("/collections/{name}/tags")
def list_tags(
    services: Services, caller: Caller, name: Name, cursor: Cursor = None, limit: Limit = 100
) -> Page[TagCount]:
    """The tags in use, each with its number of images."""
    with services.catalogue.view(caller, name) as view:
        return tags.counts(view, cursor, limit)


@router.get("/collections/{name}/images/{image_id}/tag-edits")
def list_tag_edits(
    services: Services,
    caller: Caller,
    name: Name,
    image_id: PathId,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[TagEdit]:
    """Who gave or removed each of an image's tags, and when; oldest first."""
    with services.catalogue.view(caller, name) as view:
        images.picture(view, image_id)
        return tags.history(view, image_id, cursor, limit)


@router.post("/collections/{name}/tag-edits/{change}/undo")
def undo_tag_edits(services: Services, caller: Caller, name: Name, change: PathId) -> UndoneEdits:
    """Reverses one change's tag edits, except those that a later edit has overtaken."""
    with services.catalogue.edit(caller, name) as edit:
        return UndoneEdits(undone=renaming.undo(edit, change))


@router.post("/collections/{name}/tag-renames")
def rename_tags(services: Services, caller: Caller, name: Name, request: Renaming) -> Renamed:
    """Renames or merges tags on images, boxes and suggestions, in one step that can be undone."""
    with services.catalogue.edit(caller, name) as edit:
        return renaming.rename(edit, request)
