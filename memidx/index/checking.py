"""Whether the index is whole and says what the files say."""

import os
import sqlite3
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress

from memidx.errors import ReadError
from memidx.index import packs, words
from memidx.index.database import Database
from memidx.index.facts import fact_rows
from memidx.index.generations import Generations, is_damage
from memidx.index.items import COLUMNS
from memidx.store.folder import Folder
from memidx.store.home import Home


def damaged_file(generations: Generations) -> str | None:
    """The current index's path, if it is damaged. It is opened anew: a connection remembers good pages."""
    path = generations.current_path()
    if path is None or not os.path.exists(path):
        return None
    try:
        database = generations.open(path)
        if database is None:
            return path if generations.current_path() == path and os.path.exists(path) else None
        with closing(database.connection) as connection:
            if connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                return path
            packs.check(connection)
            words.check(connection)
    except (sqlite3.Error, UnicodeError) as error:
        return path if is_damage(error) else None
    return None


def differing(database: Database, home: Home, folders: Sequence[Folder]) -> list[Folder]:
    """Those whose facts in the index are not the files'. An unreadable one is not the index's fault."""
    query = f"""SELECT {COLUMNS} FROM items
        WHERE file IN (SELECT id FROM files WHERE feed = 'facts' AND folder = ?)"""
    found = []
    for folder in folders:
        with suppress(ReadError):
            stored = database.connection.execute(query, (folder.project or "",))
            if Counter(stored) != Counter(fact_rows(home, folder)):
                found.append(folder)
    return found
