"""Groups that cannot grow by chaining: each is a centre with the images that match it directly."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Generic, TypeVar

Member = TypeVar("Member", bound=Hashable)
Link = tuple[int, int]


class Partition(Generic[Member]):
    """Sets that merge; each is known by one of its members."""

    def __init__(self) -> None:
        self._parent: dict[Member, Member] = {}

    def root(self, member: Member) -> Member:
        while (parent := self._parent.get(member, member)) != member:
            self._parent[member] = self._parent.get(parent, parent)
            member = self._parent[member]
        return member

    def merge(self, a: Member, b: Member) -> None:
        self._parent[self.root(b)] = self.root(a)


def groups_of(
    certain: Iterable[Link], copies: Iterable[Link], apart: Iterable[Link], size: Callable[[int], int]
) -> list[list[int]]:
    """Image ids, the centre's first.

    `certain` links, between identical images and those declared the same, carry over from one to the next.
    Two images that were declared `apart` never share a group, whatever else links them.
    """
    rivals: dict[int, set[int]] = defaultdict(set)
    for a, b in apart:
        rivals[a].add(b)
        rivals[b].add(a)
    units = _Units(rivals)
    for a, b in certain:
        units.join(a, b)

    neighbours: dict[int, dict[int, None]] = defaultdict(dict)
    for link in copies:
        a, b = map(units.root, link)
        if a != b:
            neighbours[a][b] = neighbours[b][a] = None
    free = {*neighbours, *units.roots()}
    groups = []
    for centre in sorted(free, key=lambda unit: (-len(neighbours[unit]), -size(unit), unit)):
        if centre in free:
            free.remove(centre)
            free.difference_update(
                [unit for unit in neighbours[centre] if unit in free and units.join(centre, unit)]
            )
            groups.append([centre, *sorted(units.members(centre) - {centre})])
    return sorted(group for group in groups if len(group) > 1)


class _Units:
    """Sets of images that merge unless a member of one was declared apart from a member of the other."""

    def __init__(self, rivals: dict[int, set[int]]) -> None:
        self._partition = Partition[int]()
        self._members: dict[int, set[int]] = {}
        self._rivals = rivals
        self.root = self._partition.root

    def roots(self) -> list[int]:
        return list(self._members)

    def members(self, image: int) -> set[int]:
        root = self.root(image)
        return self._members.setdefault(root, {root})

    def join(self, a: int, b: int) -> bool:
        a, b = self.root(a), self.root(b)
        if a == b or not self._rivals[b].isdisjoint(self.members(a)):
            return False
        self.members(a).update(self.members(b))
        self._rivals[a] |= self._rivals[b]
        del self._members[b]
        self._partition.merge(a, b)
        return True
