"""A read-only map from numbers to bytes, stored in checksummed chunks of many values each.

A chunk costs one read, where SQLite would take a page for each value, so a server can hold them all cheaply.
"""

import marshal
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from sqlite3 import Connection
from typing import Any, NamedTuple
from zlib import crc32

from memidx.index.database import IndexDamagedError

_CHUNK_BYTES = 24 << 10
_DIRECTORY = -(1 << 63)  # the chunk that lists the first keys of the others


class _Chunk(NamedTuple):
    keys: memoryview
    bounds: memoryview  # where each value starts and ends
    values: memoryview


def marshalled(value: Any) -> bytes:
    """Serialise a value in a version of marshal's format that every supported Python reads."""
    return marshal.dumps(value, 4)


def write(connection: Connection, name: str, values: Iterable[tuple[int, bytes]]) -> None:
    """Store a map under `name`. The values must come in the order of their keys."""
    firsts = array("q")
    for keys, parts in _grouped(values):
        firsts.append(keys[0])
        bounds = array("I", accumulate(map(len, parts), initial=0))
        _insert(connection, name, keys[0], b"".join((array("q", [len(keys), *keys]), bounds, *parts)))
    _insert(connection, name, _DIRECTORY, firsts.tobytes())


def _grouped(values: Iterable[tuple[int, bytes]]) -> Iterator[tuple[list[int], list[bytes]]]:
    """Yield the keys and the values of each chunk."""
    keys: list[int] = []
    parts: list[bytes] = []
    size = 0
    for key, value in values:
        size += len(value) + 12
        if size > _CHUNK_BYTES and keys:
            yield keys, parts
            keys, parts, size = [], [], len(value)
        keys.append(key)
        parts.append(value)
    if keys:
        yield keys, parts


def _insert(connection: Connection, name: str, first: int, data: bytes) -> None:
    connection.execute(
        "INSERT INTO blob_chunks VALUES (?, ?, ?, ?)", (name, first, _checksum(first, data), data)
    )


def _checksum(first: int, data: bytes) -> int:
    return crc32(data, first & 0xFFFFFFFF)


def _read(connection: Connection, name: str, first: int) -> memoryview:
    """Return one chunk's bytes. Raises IndexDamagedError if it is missing or fails its checksum."""
    query = "SELECT checksum, data FROM blob_chunks WHERE name = ? AND first = ?"
    checksum, data = connection.execute(query, (name, first)).fetchone() or (None, None)
    if not isinstance(data, bytes) or checksum != _checksum(first, data):
        raise IndexDamagedError
    return memoryview(data)


def check(connection: Connection) -> None:
    """Verify every chunk's checksum, which SQLite's own checks do not. Raises IndexDamagedError."""
    for (name,) in connection.execute("SELECT DISTINCT name FROM blob_chunks").fetchall():
        BlobStore(connection, name, 0).read_all()


class BlobStore:
    """Reads one stored map, and caches up to `budget` bytes. Any method raises IndexDamagedError."""

    def __init__(self, connection: Connection, name: str, budget: int) -> None:
        self._connection, self._name, self._room = connection, name, budget
        self._firsts = _read(connection, name, _DIRECTORY).cast("q").tolist()
        self._chunks: dict[int, _Chunk] = {}

    def get(self, key: int) -> memoryview | None:
        """Return the key's value, or None if it has none."""
        place = bisect_right(self._firsts, key) - 1
        if place < 0:
            return None
        keys, bounds, values = self._chunks.get(place) or self._load(place)
        at = bisect_left(keys, key)
        return values[bounds[at] : bounds[at + 1]] if at < len(keys) and keys[at] == key else None

    def read_all(self) -> None:
        """Read and verify every chunk."""
        for place in range(len(self._firsts)):
            self._load(place)

    def preload(self) -> None:
        """Read every chunk into the cache, if they all fit."""
        query = "SELECT total(length(data)) FROM blob_chunks WHERE name = ?"
        if self._connection.execute(query, (self._name,)).fetchone()[0] <= self._room:
            self.read_all()

    def _load(self, place: int) -> _Chunk:
        """Read a chunk into the cache, and evict the oldest ones if that exceeds the budget."""
        data = _read(self._connection, self._name, self._firsts[place])
        count = data[:8].cast("q")[0]
        keys_end, bounds_end = 8 * (count + 1), 12 * (count + 1)
        keys, bounds = data[8:keys_end].cast("q"), data[keys_end:bounds_end].cast("I")
        chunk = self._chunks[place] = _Chunk(keys, bounds, data[bounds_end:])
        self._room -= len(chunk.values)
        while self._room < 0 and self._chunks:
            self._room += len(self._chunks.pop(next(iter(self._chunks))).values)
        return chunk
