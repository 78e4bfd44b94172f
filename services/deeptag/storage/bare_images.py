"""Images that have a name and a vector but no picture, which arrive by the million."""

from collections.abc import Sequence

from deeptag.storage.catalogue import Edit
from deeptag.storage.statements import insert_columns, new_ids, now
from deeptag.storage.tables import images, pictures


def insert(edit: Edit, filenames: Sequence[str]) -> Sequence[int]:
    """Returns their ids. The caller adds their vectors in the same edit."""
    ids = new_ids(edit.connection, images, len(filenames))
    common = {"collection_id": edit.id, "metadata": {}, "restricted": False, "created_at": now()}
    insert_columns(edit.connection, images, {"id": ids, "filename": filenames}, version=1, **common)
    insert_columns(edit.connection, pictures, {"image_id": ids}, version=1, original_stored=False)
    return ids
