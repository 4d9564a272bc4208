"""The build's term lists, held in memory by a process that stays running.

FTS5 takes longer to hand a list over than ranking takes to score it.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from memidx.index.database import IndexDamagedError
from memidx.index.search import fts_tables
from memidx.index.search.ranking import Integers

_HELD_BYTES = 192 << 20
_TERM_BYTES = 80
_STEP_BYTES = 100_000  # a question may have to wait for one step


class _Block(NamedTuple):
    """Some consecutive terms' lists, end to end."""

    terms: list[str]
    starts: Integers  # of each term's list, and the end of the last
    numbers: Integers


class HeldLists:
    """The lists of all terms that sort before `end`."""

    def __init__(self) -> None:
        self.end = ""
        self._firsts: list[str] = []
        self._blocks: list[_Block] = []

    def between(self, low: str, high: str) -> list[Integers]:
        """Return the numbers of the rows with terms from `low` to before `high`, once for each mention."""
        found = []
        first = max(bisect_right(self._firsts, low) - 1, 0)
        for terms, starts, numbers in self._blocks[first : bisect_left(self._firsts, high)]:
            start, end = bisect_left(terms, low), bisect_left(terms, high)
            if start < end:
                found.append(numbers[starts[start] : starts[end]])
        return found

    def read_in_steps(self, connection: Connection) -> Iterator[None]:
        """Take in more terms at each step, until all are held or room runs out. Raises IndexDamagedError."""
        room = _HELD_BYTES
        while counts := _next_counts(connection, self.end):
            room -= sum(map(_bytes_for, counts.values()))
            if room < 0:
                return
            terms, starts = list(counts), np.array([0, *accumulate(counts.values())], np.int32)
            _, end = fts_tables.only(terms[-1])
            numbers = as_numbers(fts_tables.listed_rows(connection, fts_tables.BUILT, self.end, end))
            if len(numbers) != starts[-1]:
                raise IndexDamagedError
            self._firsts.append(terms[0])
            self._blocks.append(_Block(terms, starts, numbers))
            self.end = end
            yield
        self.end = fts_tables.LAST_CHARACTER


def as_numbers(listed: str | None) -> Integers:
    """Return comma-separated numbers as an array."""
    return np.fromstring(listed or "", np.int32, sep=",")


def _next_counts(connection: Connection, first: str) -> dict[str, int]:
    """Return how many mentions each term has, from `first` on, for as many terms as make one step."""
    counts, size = {}, 0
    query = f"SELECT term, cnt FROM {fts_tables.BUILT}_counts WHERE term >= ?"
    for term, count in connection.execute(query, (first,)):
        counts[term] = count
        size += _bytes_for(count)
        if size > _STEP_BYTES:
            break
    return counts


def _bytes_for(mentions: int) -> int:
    return _TERM_BYTES + 4 * mentions
