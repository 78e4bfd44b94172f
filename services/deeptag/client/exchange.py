from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from deeptag.client.calls import Calls, FilterLike, Tags, in_collection
from deeptag.client.connection import FilePath
from deeptag.core.jobs import Job
from deeptag.core.keywords import SidecarNames
from deeptag.core.spreadsheets import TableFormat
from deeptag.core.tags import Renamed, TagSpec
from deeptag.core.vocabularies import Concept, Vocabulary


class ExchangeCalls(Calls):
    def import_sheet(
        self,
        collection: str,
        file: FilePath,
        mapping: Mapping[str, str | Sequence[str]] | None = None,
        *,
        dry_run: bool = False,
        fetch: bool = True,
        separator: str | None = None,
        encoding: str | None = None,
        worksheet: str | None = None,
    ) -> Job:
        """Its result is a `SheetResult`."""
        form = {"mapping": mapping, "dry_run": dry_run, "fetch": fetch, "separator": separator}
        form |= {"encoding": encoding, "worksheet": worksheet}
        return self._connection.send_files(Job, in_collection(collection, "sheets"), "file", [file], **form)

    def export_table(
        self,
        collection: str,
        what: Literal["images", "tags", "boxes", "duplicates"],
        target: FilePath,
        filter: FilterLike | None = None,
        *,
        form: TableFormat = "csv",
        other: str | None = None,
    ) -> None:
        """Duplicates take no filter, but may be those with an `other` collection."""
        path = f"{in_collection(collection, what)}/export.{form}"
        self._connection.download(path, target, filter=filter, other=other)

    def export_keywords(
        self,
        collection: str,
        target: FilePath,
        filter: FilterLike | None = None,
        *,
        copies: bool = False,
        names: SidecarNames | None = None,
    ) -> None:
        """Writes a ZIP archive of sidecars, or of copies with the keywords in them."""
        path = in_collection(collection, "keywords") + "/export.zip"
        self._connection.download(path, target, filter=filter, copies=copies, names=names)

    def load_vocabulary(
        self, collection: str, file: FilePath, name: str | None = None, *, encoding: str | None = None
    ) -> Job:
        """Its result is a `VocabularyResult`."""
        path = in_collection(collection, "vocabularies")
        return self._connection.send_files(Job, path, "file", [file], vocabulary=name, encoding=encoding)

    def vocabularies(self, collection: str) -> Iterator[Vocabulary]:
        return self._connection.pages(Vocabulary, in_collection(collection, "vocabularies"))

    def delete_vocabulary(self, collection: str, name: str) -> None:
        self._connection.send("DELETE", in_collection(collection, "vocabularies", name))

    def concepts(
        self,
        collection: str,
        text: str | None = None,
        *,
        broader: str | None = None,
        language: str | None = None,
    ) -> Iterator[Concept]:
        path = in_collection(collection, "concepts")
        return self._connection.pages(Concept, path, q=text, broader=broader, language=language)

    def rename_tags(self, collection: str, tags: Tags, to: str | TagSpec) -> Renamed:
        """Several tags, or a name that is already in use, make it a merge."""
        body = {"tags": [tags] if isinstance(tags, str) else tags, "to": to}
        return self._connection.call(Renamed, "POST", in_collection(collection, "tag-renames"), body)
