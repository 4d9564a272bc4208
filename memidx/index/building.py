"""Filling a new, empty database from the files."""

import os
import runpy
from collections import Counter
from collections.abc import Callable, Sequence
from importlib import import_module
from sqlite3 import Connection

import sqlite_utils

from memidx.index import cards, postings
from memidx.index.database import SCHEMA_VERSION
from memidx.index.feeds import DERIVED
from memidx.index.inversion import Inversion
from memidx.index.sync import reload
from memidx.store.folder import Folder
from memidx.store.home import Home
from memidx.texts import resource

_BATCH = 30_000  # SQLite takes 32,766 values in a statement

Progress = Callable[[int, int], None]  # steps done, and steps in all


def build(
    connection: Connection,
    home: Home,
    feeds: Sequence[str],
    folders: Sequence[Folder],
    progress: Progress | None,
) -> Counter[str]:
    """Returns the number of rows from each feed."""
    # Nobody sees the file until it is complete, so a crash needs no protection.
    connection.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY")
    _migrate(connection)
    connection.execute("BEGIN")
    rows: Counter[str] = Counter()
    steps = len(folders) * 3 // 2 + 1  # deriving takes about half as long as loading
    for done, folder in enumerate(folders, 1):
        for name in feeds:
            rows[name] += reload(connection, home, name, folder)
        if progress:
            progress(done, steps)
    _derive(connection)
    connection.executescript(
        f"PRAGMA user_version = {SCHEMA_VERSION}; PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL"
    )
    if progress:
        progress(steps, steps)
    return rows


def _migrate(connection: Connection) -> None:
    database = sqlite_utils.Database(connection, recursive_triggers=False, execute_plugins=False)
    folder = resource("migrations")
    for name in sorted(os.listdir(folder)):
        if name.endswith(".py"):
            runpy.run_path(os.path.join(folder, name))["migrations"].apply(database)


def _derive(connection: Connection) -> None:
    """SQLite and numpy both let go of the interpreter's lock, so these two halves use two cores."""
    numbers = cards.numbers_by_rank(connection)
    inversion, newest = Inversion(), []
    for start in range(0, len(numbers), _BATCH):
        some = numbers[start : start + _BATCH]
        by_number = dict(zip(sorted(some), cards.rows_of(connection, some), strict=True))
        rows = [by_number[number] for number in some]
        inversion.add(range(start, start + len(rows)), rows)
        newest += rows[: max(0, cards.MOST_PACKED - start)]
    cards.store(connection, numbers, newest)
    postings.store(connection, inversion.finish())
    for name in DERIVED:
        import_module(f"memidx.index.{name}").build(connection)
    connection.execute("INSERT INTO build SELECT coalesce(max(number), 0) FROM items")
    connection.execute("COMMIT")
