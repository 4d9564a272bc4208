"""Keeping the `items` table equal to a file's rows, rewriting only those that changed."""

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from sqlite3 import Connection
from typing import Any, NamedTuple
from zlib import crc32

from memidx.core.rows import Row, row_from_columns, with_folded

# A row's project and path are stored only where they differ from its file's. These expressions read them.
PROJECT = "nullif(ifnull(project, (SELECT folder FROM files WHERE files.id = file)), '')"
PATH = "ifnull(path, (SELECT path FROM files WHERE files.id = file))"
COLUMNS = ", ".join({"project": PROJECT, "path": PATH}.get(field, field) for field in Row._fields)

_STORED_AS = {
    "project": "nullif(ifnull(?, ''), (SELECT folder FROM files WHERE id = ?1))",
    "path": "nullif(?, (SELECT path FROM files WHERE id = ?1))",
}
_INSERT = f"""INSERT OR FAIL INTO items (file, {", ".join(Row._fields)})
    VALUES (?1, {", ".join(_STORED_AS.get(field, "?") for field in Row._fields)})"""
_MOST_LISTED = 64  # so few numbers are quicker to pass one by one than as JSON

_all_but_line = attrgetter(*(field for field in Row._fields if field not in ("line", "folded_content")))


class _Copy(NamedTuple):
    """Where a stored row stands: in its file, and in the table."""

    line: int
    number: int


_Stored = dict[tuple[Any, ...], list[_Copy]]  # by all of a row but its line; the first in the file is last


def replace_rows(connection: Connection, file: int, rows: Sequence[Row]) -> int:
    """Make the file's stored rows equal to `rows`, which are in file order, and return their count."""
    stored: _Stored = {}
    for number, row in numbered_rows(connection, "file = ? ORDER BY line DESC", file):
        stored.setdefault(_all_but_line(row), []).append(_Copy(row.line, number))
    new = _not_yet_stored(connection, stored, rows) if stored else rows
    if connection.execute("SELECT 1 FROM build").fetchone():  # `find` scans the rows added since the build
        new = with_folded(new)
    connection.executemany(_INSERT, ((file, *row) for row in new))
    return len(rows)


def _not_yet_stored(connection: Connection, stored: _Stored, rows: Sequence[Row]) -> list[Row]:
    """Move the stored rows that are still wanted, delete the rest, and return the rows to insert."""
    new, moved = [], []
    last_kept: dict[tuple[int, str], int] = {}
    for row in rows:
        same = stored.get(_all_but_line(row))
        # Only their lines order rows of one date and id, so a row that overtook another loses its rank.
        if same and same[-1].line > last_kept.get((row.recency, row.kind), 0):
            line, number = same.pop()
            last_kept[row.recency, row.kind] = line
            if line != row.line:
                moved.append((row.line, number))
        else:
            new.append(row)
    connection.executemany("UPDATE items SET line = ? WHERE number = ?", moved)
    connection.executemany("INSERT OR REPLACE INTO moved (line, number) VALUES (?, ?)", moved)
    dead = [(copy.number,) for same in stored.values() for copy in same]
    connection.executemany("DELETE FROM items WHERE number = ?", dead)
    connection.executemany("INSERT INTO dead (number) VALUES (?)", dead)
    return new


def select_rows(connection: Connection, condition: str, *values: object) -> Iterator[Row]:
    """Return the rows that meet an SQL condition."""
    return map(row_from_columns, connection.execute(f"SELECT {COLUMNS} FROM items WHERE {condition}", values))


def numbered_rows(connection: Connection, condition: str, *values: object) -> Iterator[tuple[int, Row]]:
    """Yield the number and the row of each that meets an SQL condition."""
    for found in connection.execute(f"SELECT number, {COLUMNS} FROM items WHERE {condition}", values):
        yield found[0], row_from_columns(found[1:])


def read_columns(connection: Connection, numbers: Iterable[int], columns: str = COLUMNS) -> Iterator[Any]:
    """Return these columns of the numbered rows that still exist.

    They come in the order of their numbers, since reading them in any other takes twice as long.
    """
    values: Sequence[object] = sorted(numbers)
    if len(values) <= _MOST_LISTED:
        listed = ", ".join("?" * len(values))
    else:
        listed, values = "SELECT value FROM json_each(?)", [str(values)]
    return connection.execute(
        f"SELECT {columns} FROM items WHERE number IN ({listed}) ORDER BY number", values
    )


def checksum(content: str) -> int:
    """Return the number that links a stored vector to the content that it was made from."""
    return crc32(content.encode())


def unload(connection: Connection, file: int) -> None:
    """Remove all the rows of a file."""
    replace_rows(connection, file, ())
