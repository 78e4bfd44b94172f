from collections.abc import Iterator
from typing import Literal

from deeptag.client.calls import Calls, in_collection
from deeptag.client.connection import FilePath
from deeptag.core.duplicates import DuplicateCheck, Group, NewDecision, Pair, Relation, Signature, Verdict
from deeptag.core.jobs import Job


class DuplicateCalls(Calls):
    def sweep_duplicates(self, collection: str, other: str | None = None) -> Job:
        return self._connection.call(
            Job, "POST", in_collection(collection, "duplicates", "sweeps"), {"other": other}
        )

    def duplicate_pairs(
        self,
        collection: str,
        other: str | None = None,
        *,
        relation: Relation | None = None,
        decision: Verdict | Literal["undecided", "any"] | None = None,
    ) -> Iterator[Pair]:
        return self._connection.pages(
            Pair, in_collection(collection, "duplicates"), other=other, relation=relation, decision=decision
        )

    def duplicate_groups(self, collection: str, other: str | None = None) -> Iterator[Group]:
        return self._connection.pages(Group, in_collection(collection, "duplicates", "groups"), other=other)

    def export_duplicates(self, collection: str, target: FilePath, other: str | None = None) -> None:
        self._connection.download(
            in_collection(collection, "duplicates") + "/export.csv", target, other=other
        )

    def check_duplicates(self, collection: str, file: FilePath) -> DuplicateCheck:
        return self._connection.send_files(
            DuplicateCheck, in_collection(collection, "duplicates", "check"), "file", [file]
        )

    def decide_duplicate(
        self,
        collection: str,
        a: int,
        b: int,
        verdict: Verdict | None,
        *,
        other: str | None = None,
        reviewer: str | None = None,
    ) -> Signature:
        request = NewDecision(a=a, b=b, verdict=verdict, other=other, reviewer=reviewer)
        return self._connection.call(
            Signature, "POST", in_collection(collection, "duplicates", "decisions"), request
        )

    def prefer_copy(self, collection: str, image_id: int, *, reviewer: str | None = None) -> Signature:
        return self._connection.call(
            Signature,
            "PUT",
            in_collection(collection, "duplicates", "preferred", image_id),
            {"reviewer": reviewer},
        )

    def withdraw_preference(self, collection: str, image_id: int) -> None:
        self._connection.send("DELETE", in_collection(collection, "duplicates", "preferred", image_id))
