"""The bitmaps behind `find`: stored by the build, and extended in memory with the facts added since.

A bitmap holds a built fact by its rank, and a later one by its number, which is above every rank.
"""

from collections.abc import Iterator, Sequence
from sqlite3 import Connection
from typing import Any

from pyroaring import BitMap

from memidx.index import packs
from memidx.index.grams import facet_key

_HELD_BYTES = 64 << 20
_NOTHING = BitMap()

# By a gram's key: the facts that hold it in their topic, and those that hold it anywhere.
Inverted = tuple[dict[int, BitMap], dict[int, BitMap]]


def store(connection: Connection, inverted: Inverted) -> None:
    """Empties the dictionaries as it goes."""

    def values() -> Iterator[tuple[int, bytes]]:
        in_topic, anywhere = inverted
        for key in sorted(anywhere):
            yield 2 * key, anywhere.pop(key).serialize()
            if key in in_topic:
                yield 2 * key + 1, in_topic.pop(key).serialize()

    packs.write(connection, "postings", values())


class Postings:
    """Callers must not change the bitmaps that they get. Any method raises Damaged."""

    def __init__(self, connection: Connection) -> None:
        self.pack = packs.Pack(connection, "postings", _HELD_BYTES)
        self._late: dict[int, BitMap] = {}
        self._of_projects: dict[frozenset[str | None], BitMap] = {}

    def holding_all(self, keys: Sequence[int]) -> tuple[BitMap, BitMap]:
        """The facts that hold all these grams in their topic, and anywhere."""
        anywhere = self._common([2 * key for key in keys])
        return self._common([2 * key + 1 for key in keys]) if anywhere else _NOTHING, anywhere

    def with_facet(self, facet: str, value: str) -> BitMap:
        return self._common([2 * facet_key(facet, value)])

    def of_projects(self, projects: frozenset[str | None]) -> BitMap:
        if projects not in self._of_projects:
            each = (self.with_facet("project", project or "") for project in projects)
            self._of_projects = {projects: BitMap.union(_NOTHING, _NOTHING, *each)}
        return self._of_projects[projects]

    def add(self, numbers: Sequence[int], rows: Sequence[Sequence[Any]]) -> None:
        """Takes in facts added since the build. Dead ones stay; their rows are simply not found."""
        from memidx.index.inversion import invert

        for in_topic, found in zip((1, 0), invert(numbers, rows), strict=True):
            for key, bitmap in found.items():
                held = self._late.setdefault(2 * key + in_topic, bitmap)
                if held is not bitmap:
                    held |= bitmap
        self._of_projects = {}

    def _common(self, slots: list[int]) -> BitMap:
        """Built and later facts are intersected apart, since joining them is the dearer step."""
        built = late = None
        for slot in slots:
            data = self.pack.get(slot)
            bitmap = BitMap.deserialize(data) if data else _NOTHING
            built = bitmap if built is None else built & bitmap
            if not built:
                break
        for slot in slots if self._late else ():
            bitmap = self._late.get(slot, _NOTHING)
            late = bitmap if late is None else late & bitmap
            if not late:
                break
        if built and late:
            built |= late
        return built or late or _NOTHING
