"""What ranking needs to know of every row, kept file by file so that a change costs only its own file."""

import marshal
from itertools import groupby
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from memidx.index import blob_store
from memidx.index.database import Database
from memidx.index.search.ranking import Integers
from memidx.store.files import UNSETTLED, is_unchanged
from memidx.types import Kind

SEARCHED_FILES = "files WHERE feed IN ('facts', 'pages', 'turns')"
_HELD_BYTES = 1 << 20
# A digest has its newest turn first, so its lines run against the order of writing.
_LAYOUT = """
    SELECT project, kind, number, pending, length(CAST(content AS BLOB)),
        coalesce(max(CAST(julianday(substr(at, 1, 10)) - julianday('0001-01-01') AS INTEGER) + 1, 0), 0)
    FROM items WHERE file = ? AND NOT obsolete
    ORDER BY project, kind, CASE kind WHEN 'turn' THEN -line ELSE line END
"""


class Group(NamedTuple):
    """One file's rows of one project and kind."""

    project: str | None
    kind: Kind
    table: Integers  # for each row: its number, whether it is pending, its length and its day


def _read(connection: Connection, file: int) -> list[tuple[str | None, Kind, bytes]]:
    rows = groupby(connection.execute(_LAYOUT, (file,)).fetchall(), lambda row: row[:2])
    return [
        (project, kind, np.array([row[2:] for row in group], np.int32).tobytes())
        for (project, kind), group in rows
    ]


def build(connection: Connection) -> None:
    """Spares each new process from reading every row."""
    files = connection.execute(f"SELECT id, signature FROM {SEARCHED_FILES} ORDER BY id").fetchall()
    layouts = ((file, (signature, _read(connection, file))) for file, signature in files)
    blob_store.write(
        connection, "layouts", ((file, blob_store.marshalled(layout)) for file, layout in layouts)
    )


class Layouts:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._built = blob_store.Pack(database.connection, "layouts", _HELD_BYTES)
        self._known: dict[int, tuple[str, int | None, list[Group]]] = {}

    def of(self, file: int, signature: str) -> list[Group]:
        """Raises Damaged."""
        last = self._database.until_changed(_last_new_rows).get(file)
        seen, seen_last, groups = self._known.get(file, (UNSETTLED, None, []))
        if seen_last != last or not is_unchanged(seen, signature):
            stored = None if last else self._built.get(file)
            seen, parts = marshal.loads(stored) if stored else (UNSETTLED, [])
            if not is_unchanged(seen, signature):
                parts = _read(self._database.connection, file)
            groups = [
                Group(project, kind, np.frombuffer(data, np.int32).reshape(-1, 4))
                for project, kind, data in parts
            ]
            self._known[file] = signature, last, groups
        return groups


def _last_new_rows(database: Database) -> dict[int, int]:
    """By file, the last row that the build did not see. A signature alone can come back to what it was."""
    query = "SELECT file, max(number) FROM items NOT INDEXED WHERE number > ? GROUP BY file"
    return dict(database.connection.execute(query, (database.built,)))
