"""Reading a review from an export's folders: misfits lie in a `rejected` folder, and the rest where they were."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import get_args

from deeptag.clustering.review.export_root import CLUSTER_FOLDER, REJECTED_FOLDER, within_export
from deeptag.core.errors import InvalidInput
from deeptag.core.reviews import FolderReview, Pass, Reason, RecordedFolders
from deeptag.imaging.formats import IMAGE_SUFFIXES, is_litter
from deeptag.storage import reviews, runs
from deeptag.storage.catalogue import Edit

# A file manager may have added " copy" or " (2)".
_MEMBER_NAME = re.compile(r".*__(\d{1,15})(\D.*)?", re.ASCII | re.DOTALL)
_REASONS: dict[str, Reason] = {reason: reason for reason in get_args(Reason)}


@dataclass(frozen=True)
class _File:
    path: PurePosixPath
    image_id: int | None

    @property
    def folders(self) -> Sequence[str]:
        return self.path.parts[:-1]

    @property
    def rejected(self) -> bool:
        return any(map(REJECTED_FOLDER.fullmatch, self.folders))

    @property
    def reason(self) -> Reason | None:
        return _REASONS.get(re.sub(r"\W", "_", self.path.parent.name.strip().lower()))


def record(edit: Edit, run_id: int, request: FolderReview) -> RecordedFolders:
    clusters = runs.clusters_of(edit, run_id)
    files = list(_pictures(within_export(request, run_id)))
    members = [(file.image_id, file) for file in files if file.image_id and file.image_id in clusters]
    if not members:
        raise InvalidInput(
            f"none of the files is a member of run {run_id}; an export names them `<stem>__<id>.<ext>`"
        )
    moved = _moved(members, clusters, run_id)
    by = Pass(reviewer=reviews.reviewer_named(edit, run_id, request.reviewer), round=request.round)
    earlier = reviews.rejections_of(edit, run_id, by)
    # A rejection comes second and so wins, in case the file was copied instead of moved.
    reasons: dict[int, Reason | None] = {image_id: None for image_id, _ in members}
    for image_id, file in members:
        if file.rejected or file in moved:
            reasons[image_id] = file.reason or earlier.get(image_id, "does_not_fit")
    reviews.store(edit, run_id, by, clusters, reasons)
    rejected = sum(reason is not None for reason in reasons.values())
    return RecordedFolders(
        accepted=len(reasons) - rejected,
        rejected=rejected,
        moved=sorted(str(file.path) for file in moved),
        absent=len(clusters) - len(reasons),
        ignored=[str(file.path) for file in files if file.image_id not in clusters],
    )


def _pictures(paths: Iterable[PurePosixPath]) -> Iterator[_File]:
    for path in paths:
        if path.suffix.lower() in IMAGE_SUFFIXES and not any(
            part.startswith(".") or is_litter(part) for part in path.parts
        ):
            named = _MEMBER_NAME.fullmatch(path.stem)
            yield _File(path, int(named[1]) if named else None)


def _moved(members: Sequence[tuple[int, _File]], clusters: Mapping[int, int], run_id: int) -> set[_File]:
    """Those that lie in another cluster's folder."""
    kept = [(clusters[image_id], file) for image_id, file in members if not file.rejected]
    owners: dict[str, Counter[int]] = {}
    for cluster, file in kept:
        if len(file.folders) != 1:
            raise InvalidInput(
                f"{file.path} lies neither directly in a cluster's folder nor in a `rejected` folder, "
                "so it is unclear whether it was accepted; move it to one of them"
            )
        owners.setdefault(file.folders[0], Counter())[cluster] += 1
    numbers = _cluster_numbers(owners)
    moved = {file for cluster, file in kept if numbers[file.folders[0]] != cluster}
    if len(moved) > len(kept) / 2:
        raise InvalidInput(
            f"most files lie in another cluster's folder than their own; is this an export of run {run_id}?"
        )
    return moved


def _cluster_numbers(owners: Mapping[str, Counter[int]]) -> dict[str, int]:
    """A folder that was renamed after its concept is still the folder of the cluster that fills it."""
    named = {folder: int(found[1]) for folder in owners if (found := CLUSTER_FOLDER.fullmatch(folder))}
    folders: dict[int, str] = {}
    for folder in sorted(owners, key=lambda folder: (folder not in named, -owners[folder].total(), folder)):
        if "reject" in folder.lower():
            raise InvalidInput(
                f"it is unclear whether the images in the folder '{folder}' were rejected; "
                "if so move them into a folder named just `rejected`, and if not rename it"
            )
        cluster = named.get(folder, owners[folder].most_common(1)[0][0])
        if cluster in folders:
            raise InvalidInput(
                f"the folder '{folder}' holds images of cluster {cluster}, whose folder is '{folders[cluster]}', so "
                "it is unclear whether they were accepted; move them back, or into a `rejected` folder"
            )
        folders[cluster] = folder
    return {folder: cluster for cluster, folder in folders.items()}
