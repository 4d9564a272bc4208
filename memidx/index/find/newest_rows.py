"""The newest facts, held in memory and ready to score, for a process that stays running.

SQLite spends more on handing over ten scattered rows than the rest of a query takes.
"""

from collections.abc import Iterator, Sequence
from sqlite3 import Connection
from sys import getsizeof
from typing import Any

from memidx.core.rows import row_from_columns, with_folded
from memidx.index.database import IndexDamagedError
from memidx.index.row_table import COLUMNS, read_columns

# A row's values in a plain tuple, which the garbage collector need not look through. None if it was deleted.
Held = tuple[Any, ...] | None

_HELD_BYTES = 80 << 20
_ROW_BYTES = 300  # apart from its texts
_STEP = 200  # rows, for which a question may have to wait


def read_in_steps(connection: Connection, numbers: Sequence[int]) -> Iterator[list[Held]]:
    """Yield the numbered rows in order, a few at a time, up to the budget. Raises IndexDamagedError."""
    shared: dict[object, object] = {}  # most values, such as a path, are the same in many rows
    room = _HELD_BYTES
    for first in range(0, len(numbers), _STEP):
        some = numbers[first : first + _STEP]
        stored = {found[0]: found[1:] for found in read_columns(connection, some, f"number, {COLUMNS}")}
        try:
            rows = with_folded(map(row_from_columns, stored.values()))
        except (TypeError, AttributeError) as error:  # a row with the wrong things in it
            raise IndexDamagedError from error
        room -= sum(_ROW_BYTES + getsizeof(row.content) + getsizeof(row.folded_content) for row in rows)
        if room < 0:
            return
        held = dict(zip(stored, (tuple(map(shared.setdefault, row, row)) for row in rows), strict=True))
        yield list(map(held.get, some))
