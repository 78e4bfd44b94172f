"""The stored images worth comparing with a picture: its nearest by cosine, and by keypoint words."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

from deeptag.core.arrays import Vectors
from deeptag.search.duplicates import records
from deeptag.search.indexes import Indexes
from deeptag.search.verification.candidates import NEIGHBOURS, WORD_NEIGHBOURS
from deeptag.storage import images
from deeptag.storage.catalogue import View
from deeptag.storage.images import StoredPicture
from deeptag.storage.memory import Memory
from deeptag.storage.spaces import Space

_COLLECTIONS_CACHED = 8
_INDEXED_FOR_ONE_COMPARED = 500


class _Words:
    def __init__(self, by_content: dict[str, bytes]) -> None:
        # It brings in OpenCV, which most commands do without.
        from deeptag.search.verification.words import WordIndex

        self.contents = list(by_content)
        self._index = WordIndex(list(by_content.values()))

    def nearest(self, words: bytes, count: int) -> list[str]:
        return [self.contents[place] for place in self._index.nearest(words, count)]


@dataclass(frozen=True)
class _CachedWords:
    """A word index cannot grow, so recent pictures get a small one of their own until it is worth merging."""

    base: _Words
    base_change: int
    recent: _Words
    change: int


class Candidates:
    def __init__(self, indexes: Indexes) -> None:
        self._indexes = indexes
        self._words = Memory[_CachedWords](_COLLECTIONS_CACHED)
        self._lock = threading.Lock()

    def of(
        self, view: View, space: Space, vectors: Vectors, words: Sequence[bytes], contents: Sequence[str]
    ) -> list[list[StoredPicture]]:
        """For each picture, one image for each other content, the likeliest first."""
        by_cosine = self._by_cosine(view, space, vectors, contents)
        by_words = self.by_words(view, words, WORD_NEIGHBOURS + 1)
        return [
            list({picture.content: picture for picture in (*near, *alike) if picture.content != own}.values())
            for near, alike, own in zip(by_cosine, by_words, contents, strict=True)
        ]

    def by_words(self, view: View, words: Sequence[bytes], count: int) -> list[list[StoredPicture]]:
        """Among the images that have a fingerprint, which after a sweep is all of them."""
        cached = self._current_words(view)
        contents = [cached.base.nearest(own, count) + cached.recent.nearest(own, count) for own in words]
        first = records.first_of_each_content(view, {content for found in contents for content in found})
        pictures = images.pictures_by_id(view, first.values())
        return [[pictures[first[content]] for content in found if content in first] for found in contents]

    def merge_words(self, view: View, to_compare: int) -> None:
        """Into one index, unless that would take longer than comparing so many pictures."""
        cached = self._current_words(view)
        if cached.base_change < cached.change and to_compare * _INDEXED_FOR_ONE_COMPARED > len(
            cached.base.contents
        ):
            with self._lock:
                self._words.forget(view.id)
            self._current_words(view)

    def _by_cosine(
        self, view: View, space: Space, vectors: Vectors, contents: Sequence[str]
    ) -> list[list[StoredPicture]]:
        def distinct(
            rows: list[int], fetch: int, among: list[int] | None
        ) -> list[tuple[list[StoredPicture], bool]]:
            nearest = self._indexes.nearest(view, space, vectors[rows], fetch, among)
            pictures = images.pictures_by_id(view, {image_id for found in nearest for image_id in found})
            answers = []
            for row, found in zip(rows, nearest, strict=True):
                others = {pictures[i].sha256: pictures[i] for i in found if i in pictures}
                kept = [
                    picture for content, picture in others.items() if content not in (None, contents[row])
                ]
                answers.append((kept[:NEIGHBOURS], len(kept) < NEIGHBOURS and len(found) == fetch))
            return answers

        answers = distinct(list(range(len(vectors))), 2 * NEIGHBOURS, None)
        # Many identical files crowd out the real neighbours; then search among one of each.
        if crowded := [row for row, (_, is_short) in enumerate(answers) if is_short]:
            among = list(records.first_of_each_content(view).values())
            for row, answer in zip(crowded, distinct(crowded, NEIGHBOURS + 1, among), strict=True):
                answers[row] = answer
        return [kept for kept, _ in answers]

    def _current_words(self, view: View) -> _CachedWords:
        with self._lock:
            cached = self._words.get(view.id)
            if cached is None or cached.change < view.last_change:
                cached = self._words.put(view.id, _refreshed(view, cached))
            return cached


def _refreshed(view: View, cached: _CachedWords | None) -> _CachedWords:
    if cached:
        changed = view.changed_since(cached.base_change, "embedded", "fingerprinted", "deleted")
        if len(changed) <= max(256, len(cached.base.contents) // 16):
            known = set(cached.base.contents) if changed else set()
            recent = {
                content: words
                for content, words in records.words_by_content(view, changed).items()
                if content not in known
            }
            return _CachedWords(cached.base, cached.base_change, _Words(recent), view.last_change)
    return _CachedWords(
        _Words(records.words_by_content(view)), view.last_change, _Words({}), view.last_change
    )
