"""What ranking needs to know of every row, kept file by file so that a change costs only its own file."""

import marshal
from collections.abc import Iterator
from itertools import groupby, starmap
from operator import itemgetter
from sqlite3 import Connection
from struct import Struct
from typing import NamedTuple

from memidx.index import blob_store
from memidx.index.database import Database
from memidx.index.loaders import get_loader, loaders_of
from memidx.index.row_table import PROJECT
from memidx.index.search.question import Selection
from memidx.store.files import UNSETTLED, is_unchanged
from memidx.types import Kind

_HELD_BYTES = 1 << 20
NUMBER, PENDING, LENGTH, DAY = COLUMNS = range(4)  # of a group's table
_LAYOUT = f"""
    SELECT {PROJECT} AS project, kind, number, pending, length(CAST(content AS BLOB)),
        coalesce(max(CAST(julianday(substr(at, 1, 10)) - julianday('0001-01-01') AS INTEGER) + 1, 0), 0)
    FROM items WHERE file = ? AND NOT obsolete
    ORDER BY project, kind, line
"""
_LINE = Struct(f"={len(COLUMNS)}i")
_project_and_kind, _table_columns = itemgetter(slice(2)), itemgetter(slice(2, None))


class Text(NamedTuple):
    """One line of a group's table."""

    number: int
    pending: int
    length: int
    day: int  # an ordinal, or 0 for none


class Group(NamedTuple):
    """One file's rows of one project and kind."""

    project: str | None
    kind: Kind
    table: bytes  # a line of `COLUMNS` for each row, as 32-bit integers

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(self.table) // _LINE.size

    def texts(self) -> Iterator[Text]:
        """Yield each line of the table."""
        return map(Text._make, _LINE.iter_unpack(self.table))


def _read(connection: Connection, file: int) -> list[tuple[str | None, Kind, bytes]]:
    """Return the file's groups in the form that is stored, their rows in the order of writing."""
    found = connection.execute(_LAYOUT, (file,)).fetchall()
    return [
        (project, kind, b"".join(starmap(_LINE.pack, map(_table_columns, rows))))
        for (project, kind), rows in groupby(found, _project_and_kind)
    ]


def build(connection: Connection) -> None:
    """Store each searchable file's groups, which spares a new process from reading every row."""
    files = connection.execute("SELECT id, signature, loader FROM files ORDER BY id").fetchall()
    layouts = (
        (file, (signature, _read(connection, file)))
        for file, signature, loader in files
        if get_loader(loader).TRAITS.kinds
    )
    blob_store.write(
        connection, "layouts", ((file, blob_store.marshalled(layout)) for file, layout in layouts)
    )


class Layouts:
    """Gives each file's groups: as the build stored them, or read anew if the file has changed."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._built = blob_store.BlobStore(database.connection, "layouts", _HELD_BYTES)
        self._known: dict[int, tuple[str, int | None, list[Group]]] = {}

    def groups_of(self, file: int, signature: str) -> list[Group]:
        """Return the file's rows, grouped by project and kind. Raises IndexDamagedError."""
        last = self._database.cached_until_changed(_last_new_rows).get(file)
        seen, seen_last, groups = self._known.get(file, (UNSETTLED, None, []))
        if seen_last != last or not is_unchanged(seen, signature):
            stored = None if last else self._built.get(file)
            seen, parts = marshal.loads(stored) if stored else (UNSETTLED, [])
            if not is_unchanged(seen, signature):
                parts = _read(self._database.connection, file)
            groups = list(map(Group._make, parts))
            self._known[file] = signature, last, groups
        return groups


def selected_groups(database: Database, selection: Selection) -> list[Group]:
    """Return the groups of rows that the selection covers, by folder and path."""
    layouts = database.cached(Layouts)
    loaders = loaders_of(selection.kinds)
    reach = {
        x: selection.unshared_of if get_loader(x).TRAITS.never_shared else selection.projects for x in loaders
    }
    query = f"""SELECT id, signature, loader, nullif(folder, '') FROM files
        WHERE loader IN ({", ".join("?" * len(loaders))}) ORDER BY folder, path"""
    groups = []
    for file, signature, loader, folder in database.connection.execute(query, loaders).fetchall():
        if folder in reach[loader]:
            groups += [group for group in layouts.groups_of(file, signature) if group.kind in selection.kinds]
    return groups


def _last_new_rows(database: Database) -> dict[int, int]:
    """Return each file's last row added since the build. A signature alone can return to an old value."""
    query = "SELECT file, max(number) FROM items NOT INDEXED WHERE number > ? GROUP BY file"
    return dict(database.connection.execute(query, (database.built,)))
