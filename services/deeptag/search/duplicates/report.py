"""The pairs and groups of a collection, or between two, as one caller may see them."""

import itertools
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from deeptag.core.duplicates import Decision, DuplicateImage, Group, Pair, Signature
from deeptag.search.duplicates import decisions, records
from deeptag.search.duplicates.evidence import described, evidence, surest_first
from deeptag.search.duplicates.findings import IDENTICAL, Finding
from deeptag.search.duplicates.grouping import Link, Partition, groups_of
from deeptag.storage import images
from deeptag.storage.catalogue import View

_PAIRED_IN_FULL = 4
_LOSSY = {"image/jpeg", "image/webp", "image/heic", "image/avif", "image/gif"}


@dataclass(frozen=True)
class Report:
    pairs: list[Pair]
    """Identical images, then copies, then other shots; the surest first."""
    groups: list[Group]


def report_of(view: View, other: View, only: Collection[str] | None = None) -> Report:
    """`only` holds the SHA-256 of some pictures, and of all that a match or a decision links to them."""
    return _Builder(view, other, only).report()


def place_of(pair: Pair) -> tuple[int, float, int, int]:
    return *surest_first(pair), pair.a.id, pair.b.id


class _Builder:
    """Identical images form a class. A large one is paired through its first image alone, so output stays linear."""

    def __init__(self, view: View, other: View, only: Collection[str] | None) -> None:
        self._matches = list(records.matches_among(view, other, only))
        self._classes = Partition[str]()
        for a, b, finding in self._matches:
            if finding.relation == "identical":
                self._classes.merge(a, b)
        self._across = other.id != view.id
        self._images: dict[int, DuplicateImage] = {}
        self._preferred = decisions.preferred(view, other)
        decided = decisions.within(view, other, only)
        self._decisions = {self._subject(made): made for made in decided}
        # Most images duplicate nothing, and are never read.
        involved = records.repeated_contents(view, other, only)
        involved.update(content for a, b, _ in self._matches for content in (a, b))
        involved.update(content for made in decided for content in (made.sha256_a, made.sha256_b))
        self._ours = self._by_class(view, involved)
        self._theirs = self._by_class(other, involved) if self._across else self._ours

    def report(self) -> Report:
        findings = dict(self._findings())
        pairs = [self._pair(link, finding) for link, finding in findings.items()]
        pairs.sort(key=place_of)
        undecided = [pair for pair in pairs if pair.decision is None]
        groups = groups_of(
            certain=[
                *self._decided("same"),
                *((pair.a.id, pair.b.id) for pair in undecided if pair.relation == "identical"),
            ],
            copies=[(pair.a.id, pair.b.id) for pair in undecided if pair.relation == "copy"],
            apart=self._decided("not_duplicate"),
            size=lambda image_id: _pixels(self._images[image_id]),
        )
        views = self._views_of_each(findings)
        return Report(pairs, [self._group(members, views) for members in groups])

    def _by_class(self, view: View, contents: set[str]) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for picture in images.pictures_by_content(view, contents):
            self._images[picture.image_id] = described(picture, view.name)
            found.setdefault(self._classes.root(picture.content), []).append(picture.image_id)
        return found

    def _class_of(self, image_id: int) -> str:
        return self._classes.root(self._images[image_id].sha256 or "")

    def _links(self, class_a: str, class_b: str) -> Iterator[tuple[Link, bool]]:
        """The pairs of images that stand for two classes, each with whether its sides are the other way round."""
        for a, b, swapped in ((class_a, class_b, False), (class_b, class_a, True)):
            for link in itertools.product(
                _standing_for(self._ours.get(a, [])), _standing_for(self._theirs.get(b, []))
            ):
                if self._across or link[0] < link[1]:
                    yield link, swapped

    def _findings(self) -> Iterator[tuple[Link, Finding]]:
        for name in self._ours.keys() & self._theirs.keys():
            ours, theirs = self._ours[name], self._theirs[name]
            links = {
                *itertools.product(_standing_for(ours), theirs),
                *itertools.product(ours, _standing_for(theirs)),
            }
            yield from ((link, IDENTICAL) for link in links if self._across or link[0] < link[1])
        # Where two classes matched more than once, the surest comes last and stands.
        for a, b, finding in sorted(
            self._matches, key=lambda match: (match[2].relation == "copy", match[2].score)
        ):
            if (class_a := self._classes.root(a)) != (class_b := self._classes.root(b)):
                for link, swapped in self._links(class_a, class_b):
                    yield link, finding.swapped() if swapped else finding

    def _subject(self, made: decisions.StoredDecision) -> frozenset[str] | frozenset[int]:
        """A decision is about two pictures; only between identical ones is it about two records."""
        classes = frozenset(map(self._classes.root, (made.sha256_a, made.sha256_b)))
        return classes if len(classes) == 2 else frozenset((made.image_a, made.image_b))

    def _decision(self, link: Link) -> Decision | None:
        classes = frozenset(map(self._class_of, link))
        made = self._decisions.get(classes if len(classes) == 2 else frozenset(link))
        judged = made and {self._classes.root(made.sha256_a), self._classes.root(made.sha256_b)} == classes
        return made.standing if made and judged else None

    def _decided(self, verdict: str) -> list[Link]:
        links: list[Link] = []
        for made in self._decisions.values():
            class_a, class_b = map(self._classes.root, (made.sha256_a, made.sha256_b))
            if class_a != class_b:
                links += [link for link, _ in self._links(class_a, class_b)]
            elif made.image_a in self._images and made.image_b in self._images:
                links.append((made.image_a, made.image_b))
        return [link for link in links if (decision := self._decision(link)) and decision.verdict == verdict]

    def _pair(self, link: Link, finding: Finding) -> Pair:
        a, b = (self._images[image_id] for image_id in link)
        return Pair(**vars(evidence(finding, a, b)), a=a, b=b, decision=self._decision(link))

    def _views_of_each(self, findings: dict[Link, Finding]) -> dict[str, dict[str, Finding]]:
        """For each class, what was found from it to each of its copies."""
        views: dict[str, dict[str, Finding]] = {}
        for link, finding in findings.items():
            if finding.relation == "copy":
                a, b = map(self._class_of, link)
                views.setdefault(a, {})[b] = finding
                views.setdefault(b, {})[a] = finding.swapped()
        return views

    def _group(self, image_ids: list[int], views: dict[str, dict[str, Finding]]) -> Group:
        classes = set(map(self._class_of, image_ids))
        copies = {
            name: [finding for other, finding in views.get(name, {}).items() if other in classes]
            for name in classes
        }
        members = [self._images[image_id] for image_id in image_ids]
        master = max(members, key=lambda image: _merit(image, copies[self._class_of(image.id)]))
        chosen = [image_id for image_id in image_ids if image_id in self._preferred]
        preferred, signature = max(chosen, key=self._preferred.__getitem__, default=None), None
        if preferred is not None:
            at, by = self._preferred[preferred]
            signature = Signature(by=by, at=at)
        return Group(members=members, suggested_master=master.id, preferred=preferred, preferred_by=signature)


def _standing_for(identical: list[int]) -> list[int]:
    return identical if len(identical) <= _PAIRED_IN_FULL else identical[:1]


def _pixels(image: DuplicateImage) -> int:
    return (image.width or 0) * (image.height or 0)


def _merit(image: DuplicateImage, to_copies: list[Finding]) -> tuple[object, ...]:
    """Uncropped; then the most pixels on the photograph itself, not its mount; then lossless; then the most bytes."""
    cropped = any(finding.more_in_b and not finding.more_in_a for finding in to_copies)
    share = max(
        (1 if finding.more_in_a else finding.box_a[2] * finding.box_a[3] for finding in to_copies), default=1
    )
    # In steps, so that the error in a measured box decides nothing.
    resolution = round(math.log(_pixels(image) * share + 1, 1.25))
    return not cropped, resolution, image.media_type not in _LOSSY, share > 0.9, image.byte_size, -image.id
