"""The bitmaps behind `find`: stored by the build, and extended in memory with the rows added since."""

from array import array
from bisect import insort
from collections.abc import Iterable, Iterator, Sequence
from sqlite3 import Connection
from typing import Any
from zlib import crc32

from pyroaring import BitMap

from memidx.index.database import Damaged, Database
from memidx.index.grams import facet_key, key_of

IS_FACT = "kind IN ('fact', 'archived')"
_FEW_LATE = 48
_CACHE_BYTES = 48 << 20
_ENTRY_BYTES = 400  # what a cached pair costs beside its contents

Pair = tuple[BitMap, BitMap]  # the entries that hold a gram in their topic, and anywhere


def facts_in_rank_order(connection: Connection) -> list[list[Any]]:
    """The columns number, topic, content and project, in the order that breaks ties."""
    order = f"SELECT number FROM items WHERE {IS_FACT} ORDER BY recency, project, kind DESC, line"
    rank_of = {number: rank for rank, (number,) in enumerate(connection.execute(order))}
    columns: list[list[Any]] = [[None] * len(rank_of) for _ in range(4)]
    numbers, topics, contents, projects = columns
    shared: dict[str | None, str | None] = {}
    query = f"SELECT number, topic, content, project FROM items WHERE {IS_FACT}"
    for number, topic, content, project in connection.execute(query):
        rank = rank_of[number]
        numbers[rank], contents[rank] = number, content
        topics[rank], projects[rank] = shared.setdefault(topic, topic), shared.setdefault(project, project)
    return columns


def _stored_form(in_topic: dict[int, BitMap], anywhere: dict[int, BitMap]) -> Iterator[tuple[Any, ...]]:
    for key in sorted(anywhere):
        topic, every = (
            in_topic.pop(key).serialize() if key in in_topic else b"",
            anywhere.pop(key).serialize(),
        )
        yield key, _checksum(key, topic, every), topic, every


def store(
    connection: Connection, numbers: Sequence[int], in_topic: dict[int, BitMap], anywhere: dict[int, BitMap]
) -> None:
    """Completes a build. Empties the two dictionaries as it goes."""
    connection.executemany("INSERT INTO postings VALUES (?, ?, ?, ?)", _stored_form(in_topic, anywhere))
    ranks = array("I", numbers).tobytes()
    last = connection.execute("SELECT coalesce(max(number), 0) FROM items").fetchone()[0]
    connection.execute("INSERT INTO build VALUES (?, ?, ?)", (last, crc32(ranks, last), ranks))


def _checksum(key: int, topic: bytes, anywhere: bytes) -> int:
    return crc32(anywhere, crc32(topic, key & 0xFFFFFFFF))


class Postings:
    """A bitmap holds a built fact by its rank, and a later one by its number, which is above every rank."""

    def __init__(self, database: Database) -> None:
        self._connection = database.connection
        checksum, ranks = self._connection.execute("SELECT checksum, ranks FROM build").fetchone()
        if not isinstance(ranks, bytes) or crc32(ranks, database.built) != checksum:
            raise Damaged
        self.numbers = memoryview(ranks).cast("I")  # by rank
        self._built = self._covered = database.built
        self.late: dict[int, tuple[int, str]] = {}  # each later fact's recency and project
        self._late_order: list[int] = []
        self._of_projects: dict[frozenset[str | None], BitMap] = {}
        self._late_postings: dict[int, Pair] = {}
        self._cache: dict[str | int, Pair] = {}
        self._cached_grams: dict[int, list[Pair]] = {}
        self._cached_bytes = 0

    def get(self, gram: str | int) -> Pair:
        """For a gram or a facet's key. Callers must not change the bitmaps. Raises Damaged."""
        return self._cache.get(gram) or self._load(gram)

    def holding_all(self, grams: list[str]) -> Pair:
        in_topic, anywhere = self.get(grams[0])
        for gram in grams[1:]:
            if not anywhere:
                break
            topic, every = self.get(gram)
            in_topic, anywhere = in_topic & topic, anywhere & every
        return in_topic, anywhere

    def of_projects(self, projects: frozenset[str | None]) -> BitMap:
        if projects not in self._of_projects:
            each = (self.get(facet_key("project", project or ""))[1] for project in projects)
            self._of_projects = {projects: BitMap.union(BitMap(), BitMap(), *each)}
        return self._of_projects[projects]

    def late_in_order(self, tier: BitMap) -> Iterable[int]:
        """The tier's later facts, by recency and project."""
        if len(tier) - tier.rank(self._built) > _FEW_LATE:
            return filter(tier.__contains__, self._late_order)
        return sorted(tier.iter_equal_or_larger(self._built + 1), key=self.late.__getitem__)

    def _load(self, gram: str | int) -> Pair:
        key = key_of(gram) if isinstance(gram, str) else gram
        query = "SELECT checksum, in_topic, anywhere FROM postings WHERE gram = ?"
        checksum, topic, anywhere = self._connection.execute(query, (key,)).fetchone() or (None, b"", b"")
        try:
            if checksum is not None and checksum != _checksum(key, topic, anywhere):
                raise Damaged
        except TypeError as error:
            raise Damaged from error
        pair = (
            BitMap.deserialize(topic) if topic else BitMap(),
            BitMap.deserialize(anywhere) if anywhere else BitMap(),
        )
        if key in self._late_postings:
            _extend(pair, self._late_postings[key])
        if self._cached_bytes > _CACHE_BYTES:
            self._cache, self._cached_grams, self._cached_bytes = {}, {}, 0
        self._cached_bytes += len(topic) + len(anywhere) + _ENTRY_BYTES
        self._cache[gram] = pair
        self._cached_grams.setdefault(key, []).append(pair)
        return pair

    def catch_up(self) -> None:
        """Takes in the facts added since the last call. Dead ones stay; their rows are simply not found."""
        query = f"SELECT number, topic, content, project, recency FROM items WHERE number > ? AND {IS_FACT}"
        rows = self._connection.execute(query, (self._covered,)).fetchall()
        if not rows:
            return
        from memidx.index.inversion import invert

        numbers, topics, contents, projects, _ = zip(*rows, strict=True)
        in_topic, anywhere = invert(numbers, topics, contents, projects)
        for key, bitmap in anywhere.items():
            added = in_topic.get(key, BitMap()), bitmap
            for pair in (
                self._late_postings.setdefault(key, (BitMap(), BitMap())),
                *self._cached_grams.get(key, ()),
            ):
                _extend(pair, added)
        self.late.update((number, (age, project or "")) for number, _, _, project, age in rows)
        for number in numbers:
            insort(self._late_order, number, key=self.late.__getitem__)
        self._covered, self._of_projects = max(numbers), {}


def _extend(pair: Pair, added: Pair) -> None:
    topic, anywhere = pair
    topic |= added[0]
    anywhere |= added[1]
