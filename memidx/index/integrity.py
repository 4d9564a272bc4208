"""Checking that the index is undamaged and agrees with the files."""

import os
import sqlite3
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress

from memidx.core.rows import Row, with_folded
from memidx.errors import ReadError
from memidx.index import blob_store
from memidx.index.audit.record_table import record_number_range
from memidx.index.database import Database, IndexDamagedError
from memidx.index.generations import Generations, is_damage
from memidx.index.loaders import facts, journals
from memidx.index.row_table import select_rows
from memidx.store import journal
from memidx.store.folder import Folder
from memidx.store.home import Home

COMPARED_LOADERS = (facts.NAME, journals.NAME)
SMALL_INDEX_BYTES = 8 << 20  # checking all of it takes less time than starting Python
_OF_FOLDER = "file IN (SELECT id FROM files WHERE loader = ? AND folder = ?)"


def damaged_file(generations: Generations, only: Sequence[Folder] | None = None) -> str | None:
    """Return the current index's path if it is damaged, and else None.

    Given `only`, a large index is checked just where it holds those folders' facts and records.
    The file is opened anew, since a connection remembers good pages.
    """
    path = generations.current_path()
    if path is None or not os.path.exists(path):
        return None
    try:
        if generations.is_of_another_version(path):  # the next question replaces it
            return None
        database = generations.open(path)
        if database is None:
            return path if generations.current_path() == path and os.path.exists(path) else None
        with closing(database.connection) as connection:
            if only is None or _size(connection) <= SMALL_INDEX_BYTES:
                _check_all(connection)
            else:
                for folder in only:
                    _indexed_facts(database, folder)
                    _journal_lines(database, folder)
    except (sqlite3.Error, UnicodeError) as error:
        return path if is_damage(error) else None
    return None


def _size(connection: sqlite3.Connection) -> int:
    query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    return int(connection.execute(query).fetchone()[0])


def _check_all(connection: sqlite3.Connection) -> None:
    """Read every page of the index. Raises sqlite3.DatabaseError if one is damaged."""
    if connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
        raise IndexDamagedError
    blob_store.check(connection)
    # `quick_check` does not read FTS5's own blobs. Despite its form, this changes nothing.
    query = "SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL TABLE % USING fts5(%'"
    for (table,) in connection.execute(query).fetchall():
        connection.execute(f"INSERT INTO {table} ({table}) VALUES ('integrity-check')")


def differing_files(database: Database, home: Home, folders: Sequence[Folder]) -> list[str]:
    """Return the paths of the files that the index disagrees with. Unreadable files are left out."""
    found = []
    for folder in folders:
        with suppress(ReadError):
            if _indexed_facts(database, folder) != Counter(facts.fact_rows(home, folder)):
                found.append(folder.memory)
            if _journal_lines(database, folder) != sum(not line.isspace() for line in journal.lines(folder)):
                found.append(folder.journal)
    return found


def _indexed_facts(database: Database, folder: Folder) -> Counter[Row]:
    """Return the rows that the index holds for the folder's facts."""
    return Counter(
        with_folded(select_rows(database.connection, _OF_FOLDER, facts.NAME, folder.project or ""))
    )


def _journal_lines(database: Database, folder: Folder) -> int:
    """Count the lines of the folder's journal that the index has read, as records or as skipped."""
    execute = database.connection.execute
    known = execute(
        "SELECT number, skipped FROM journals WHERE folder = ?", (folder.project or "",)
    ).fetchone()
    if not known:
        return 0
    number, skipped = known
    (records,) = execute(
        "SELECT count(*) FROM records WHERE number BETWEEN ? AND ?", record_number_range(number)
    ).fetchone()
    return int(records + skipped)
