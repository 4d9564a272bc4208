"""The facts behind the positions in a bitmap: ranks for those that the build saw, numbers for later ones."""

from array import array
from bisect import insort
from collections.abc import Iterable, Iterator, Sequence
from sqlite3 import Connection
from typing import Any, TypeVar

from pyroaring import BitMap

from memidx.core.rows import FACT_KINDS, Row, row_from_columns
from memidx.index import blob_store
from memidx.index.database import Database, IndexDamagedError
from memidx.index.find import newest_rows
from memidx.index.row_table import PROJECT, numbered_rows, read_columns

IS_FACT = f"kind IN {FACT_KINDS}"
_BATCH = 25_000
_FEW_LATE = 48
_DEAD = 0

T = TypeVar("T")


def build(source: Connection, target: Connection) -> "array[int]":
    """Store the facts' ranks, and return their numbers by rank."""
    query = f"SELECT number FROM items WHERE {IS_FACT} ORDER BY recency, {PROJECT}, kind DESC, line"
    numbers = array("I", [number for (number,) in source.execute(query)])
    blob_store.write(target, "ranks", [(0, numbers.tobytes())])
    return numbers


def numbers_by_rank(database: Database) -> memoryview:
    """Return the numbers of the facts that the build saw, by rank. Raises IndexDamagedError."""
    ranks = blob_store.BlobStore(database.connection, "ranks", 0).get(0)
    if ranks is None or len(ranks) > 4 * database.built:
        raise IndexDamagedError
    return ranks.cast("I")


def in_batches(
    connection: Connection, numbers: Sequence[int], columns: str
) -> Iterator[tuple[range, list[tuple[Any, ...]]]]:
    """Yield batches of ranks, each with the given columns of the rows that have those ranks."""
    for first in range(0, len(numbers), _BATCH):
        some = numbers[first : first + _BATCH]
        yield range(first, first + len(some)), _in_order(some, read_columns(connection, some, columns))


def _in_order(numbers: Sequence[int], by_number: Iterable[T]) -> list[T]:
    """Rearrange values that are sorted by row number into the order of `numbers`."""
    found = dict(zip(sorted(numbers), by_number, strict=True))
    return list(map(found.__getitem__, numbers))


class RowCache:
    """Turns a bitmap's positions into rows, from memory if it can. Any method raises IndexDamagedError."""

    def __init__(self, database: Database) -> None:
        self._connection, self._built = database.connection, database.built
        self._numbers = numbers_by_rank(database)
        self._lines: dict[int, int] = {}  # by number, for rows that have moved or died since the build
        self._newest: list[newest_rows.Held] = []  # by rank
        self._late: dict[int, Row] = {}
        self.late_places: dict[int, tuple[int, str]] = {}  # each later fact's recency and project
        self._late_order: list[int] = []
        self._seen = {"items": self._built, "moved": 0, "dead": 0}

    def hold_newest(self) -> Iterator[None]:
        """Take the newest rows into memory, step by step. Call `catch_up` after each change to the table."""
        for rows in newest_rows.read_in_steps(self._connection, self._numbers):
            self._newest += rows
            yield

    def catch_up(self) -> tuple[list[int], list[Row]]:
        """Learn which rows were moved, deleted and added, and return the new facts' numbers and rows."""
        for table, line in (("moved", "line"), ("dead", _DEAD)):
            query = f"SELECT sequence, number, {line} FROM {table} WHERE sequence > ?"
            for sequence, number, now in self._connection.execute(query, (self._seen[table],)):
                self._lines[number], self._seen[table] = now, sequence
        new = dict(numbered_rows(self._connection, f"number > ? AND {IS_FACT}", self._seen["items"]))
        for number, row in new.items():
            self._late[number], self._seen["items"] = row, number
            self.late_places[number] = row.recency, row.project or ""
            insort(self._late_order, number, key=self.late_places.__getitem__)
        return list(new), list(new.values())

    def late_in_order(self, tier: BitMap) -> Iterable[int]:
        """Return the tier's facts that were added since the build, by recency and project."""
        if len(tier) - tier.rank(self._built) > _FEW_LATE:
            return filter(tier.__contains__, self._late_order)
        return sorted(tier.iter_equal_or_larger(self._built + 1), key=self.late_places.__getitem__)

    def rows(self, positions: Iterable[int]) -> list[Row]:
        """Return the rows at these positions that still exist, in no order."""
        rows, unheld = [], []
        for position in positions:
            if position < len(self._newest):
                number, held = self._numbers[position], self._newest[position]
            elif position > self._built:
                number, held = position, self._late[position]
            else:
                unheld.append(self._numbers[position])
                continue
            if held and (line := self._lines.get(number)) != _DEAD:
                row = row_from_columns(held)
                rows.append(row if line is None else row._replace(line=line))
        if unheld:
            rows += map(row_from_columns, read_columns(self._connection, unheld))
        return rows
