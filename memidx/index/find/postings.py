"""The bitmaps behind `find`: stored by the build, and extended in memory with the facts added since.

A bitmap holds a built fact by its rank, and a later one by its number, which is above every rank.
"""

from array import array
from collections.abc import Iterable, Sequence
from sqlite3 import Connection
from typing import Any

from pyroaring import BitMap

from memidx.core.rows import Row
from memidx.index import blob_store
from memidx.index.find.grams import NEEDS_MASKING, facet_key, keys_of, word_key

_HELD_BYTES = 64 << 20
NOTHING = BitMap()
_ANYWHERE, _IN_TOPIC = 0, 1  # added to twice a key
_SHORT = b"\0"  # starts a plain list of positions, and never a bitmap


def build(connection: Connection, batches: Iterable[tuple[Sequence[int], Sequence[Sequence[Any]]]]) -> None:
    """Store the bitmaps for all facts. A batch is the arguments of `Inversion.add`."""
    from memidx.index.find.inversion import Inversion  # imports numpy, which a query does not need

    inversion = Inversion()
    for ranks, rows in batches:
        inversion.add(ranks, rows)
    inversion.finish()
    inversion.add_common_words()
    values: dict[int, BitMap | bytes] = {}
    for field, lists in ((_ANYWHERE, inversion.anywhere), (_IN_TOPIC, inversion.in_topic)):
        values |= {2 * key + field: _SHORT + holders for key, holders in lists.short.items()}
        values |= {2 * key + field: holders for key, holders in lists.long.items()}
    blob_store.write(connection, "postings", ((slot, _as_bytes(values[slot])) for slot in sorted(values)))


def _as_bytes(holders: BitMap | bytes) -> bytes:
    return holders if isinstance(holders, bytes) else holders.serialize()


class Postings:
    """Looks up which facts may hold a word, or have a topic or project.

    Callers must not change the bitmaps that they get. Any method raises IndexDamagedError.
    """

    def __init__(self, connection: Connection) -> None:
        self.blobs = blob_store.BlobStore(connection, "postings", _HELD_BYTES)
        self._late: dict[int, BitMap] = {}
        self._of_projects: dict[frozenset[str | None], BitMap] = {}
        self.needing_masks = self._common([NEEDS_MASKING], _ANYWHERE)  # masking changes no other fact

    def of_word(self, word: str) -> tuple[BitMap, BitMap]:
        """Return the facts that may hold a folded keyword in their topic, and those that may anywhere."""
        key = word_key(word)
        if key is None or not (anywhere := self._stored(2 * key + _ANYWHERE)):
            return self.of_grams(keys_of(word))
        in_topic = self._stored(2 * key + _IN_TOPIC)
        if not self._late:
            return in_topic, anywhere
        keys = keys_of(word)
        return self._with_late(in_topic, keys, _IN_TOPIC), self._with_late(anywhere, keys, _ANYWHERE)

    def of_grams(self, keys: Sequence[int]) -> tuple[BitMap, BitMap]:
        """Return the facts that hold all these grams in their topic, and those that do anywhere."""
        anywhere = self._common(keys, _ANYWHERE)
        return self._common(keys, _IN_TOPIC) if anywhere else NOTHING, anywhere

    def with_facet(self, facet: str, value: str) -> BitMap:
        """Return the facts that may have this value as their `project` or `topic`."""
        return self._common([facet_key(facet, value)], _ANYWHERE)

    def of_projects(self, projects: frozenset[str | None]) -> BitMap:
        """Return the facts that may belong to one of these projects."""
        if projects not in self._of_projects:
            each = (self.with_facet("project", project or "") for project in projects)
            self._of_projects = {projects: BitMap.union(NOTHING, NOTHING, *each)}
        return self._of_projects[projects]

    def add(self, numbers: Sequence[int], rows: Sequence[Row]) -> None:
        """Take in facts added since the build. Deleted ones stay; their rows are simply not found."""
        from memidx.index.find.inversion import Inversion  # imports numpy, which a query does not need

        inversion = Inversion()
        inversion.add(numbers, [(row.topic, row.content, row.project) for row in rows])
        inversion.finish()
        for field, lists in ((_ANYWHERE, inversion.anywhere), (_IN_TOPIC, inversion.in_topic)):
            for key in lists:
                slot = 2 * key + field
                if slot in self._late:
                    self._late[slot] |= lists.get(key)
                else:
                    self._late[slot] = lists.get(key)
        self._of_projects = {}
        self.needing_masks = self._common([NEEDS_MASKING], _ANYWHERE)

    def _stored(self, slot: int) -> BitMap:
        data = self.blobs.get(slot)
        if not data:
            return NOTHING
        if data[0] == _SHORT[0]:
            return BitMap(array("I", data[1:].tobytes()), optimize=False)
        return BitMap.deserialize(data)  # type: ignore[arg-type]  # any buffer will do

    def _common(self, keys: Sequence[int], field: int) -> BitMap:
        """Return the facts that are listed under all the keys."""
        built = self._stored(2 * keys[0] + field)
        for key in keys[1:]:
            if built:
                built = built & self._stored(2 * key + field)
        return self._with_late(built, keys, field) if self._late else built

    def _with_late(self, built: BitMap, keys: Sequence[int], field: int) -> BitMap:
        """Add to `built` the later facts under all the keys. Intersecting before joining is quicker."""
        late = self._late.get(2 * keys[0] + field, NOTHING)
        for key in keys[1:]:
            if late:
                late = late & self._late.get(2 * key + field, NOTHING)
        if built and late:
            built |= late
        return built or late
