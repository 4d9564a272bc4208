"""Checking that the index is undamaged and agrees with the files."""

import os
import sqlite3
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress

from memidx.errors import ReadError
from memidx.index import blob_store
from memidx.index.audit.tallies import record_number_range
from memidx.index.database import Database
from memidx.index.generations import Generations, is_damage
from memidx.index.loaders import facts, journals
from memidx.index.row_table import select_rows
from memidx.index.search import fts_tables
from memidx.store import journal
from memidx.store.folder import Folder
from memidx.store.home import Home

COMPARED_LOADERS = (facts.NAME, journals.NAME)
_OF_FOLDER = "file IN (SELECT id FROM files WHERE loader = ? AND folder = ?)"


def damaged_file(generations: Generations) -> str | None:
    """Return the current index's path if it is damaged, and else None.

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
            if connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                return path
            blob_store.check(connection)
            # `quick_check` does not read FTS5's own blobs. Despite its form, this changes nothing.
            for table in (fts_tables.BUILT, fts_tables.LATE, fts_tables.PASSAGES):
                connection.execute(f"INSERT INTO {table} ({table}) VALUES ('integrity-check')")
    except (sqlite3.Error, UnicodeError) as error:
        return path if is_damage(error) else None
    return None


def differing_files(database: Database, home: Home, folders: Sequence[Folder]) -> list[str]:
    """Return the paths of the files that the index disagrees with. Unreadable files are left out."""
    found = []
    for folder in folders:
        with suppress(ReadError):
            indexed = select_rows(database.connection, _OF_FOLDER, facts.NAME, folder.project or "")
            if Counter(indexed) != Counter(facts.fact_rows(home, folder)):
                found.append(folder.memory)
            if _journal_lines(database, folder) != sum(not line.isspace() for line in journal.lines(folder)):
                found.append(folder.journal)
    return found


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
