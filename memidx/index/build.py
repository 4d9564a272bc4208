"""Filling a new, empty database from the files, in two halves that can run in two processes."""

import gc
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from sqlite3 import Connection, DatabaseError

from memidx.index.build_steps import SECOND_HALF_TABLES, Job, build_second_half, create_schema, load_folders
from memidx.index.build_worker import BuildWorker
from memidx.index.database import SCHEMA_VERSION
from memidx.index.loaders import get_loader
from memidx.index.row_table import checksum
from memidx.index.search import fts_tables, layouts
from memidx.store.folder import Folder
from memidx.store.home import Home

Progress = Callable[[int, int], None]  # steps done, and steps in all


def build(
    connection: Connection,
    home: Home,
    loaders: Sequence[str],
    folders: Sequence[Folder],
    progress: Progress | None = None,
    previous: str | None = None,
) -> Counter[str]:
    """Fill an empty database from the folders, and return the number of rows from each loader.

    `previous` is the path of an older index, whose vectors are worth keeping.
    """
    steps, report = 2 * len(folders) + 1, progress or (lambda *_: None)
    job = Job(home, [name for name in loaders if get_loader(name).TRAITS.runs_in_worker], folders)
    with BuildWorker(connection, job) as worker, _without_garbage_collection():
        create_schema(connection)
        own_loaders = [name for name in loaders if name not in job.loaders]
        rows = load_folders(connection, job._replace(loaders=own_loaders), lambda done: report(done, steps))
        connection.executescript("BEGIN")  # commits `items`, which nothing changes from here on
        worker.allow_reading_items()
        fts_tables.extend(connection, fts_tables.BUILT)
        layouts.build(connection)
        report(steps * 3 // 4, steps)
        worker_rows = worker.wait()
        if worker_rows is None:
            rows += build_second_half(connection, job, lambda: connection)
        else:
            rows += worker_rows
            _copy_in(connection, worker.path)
    connection.execute("INSERT INTO build SELECT coalesce(max(number), 0) FROM items")
    if previous and os.path.exists(previous):
        with suppress(DatabaseError):  # it may be the very damage that this build mends
            _keep_vectors(connection, previous)
    connection.executescript(
        f"PRAGMA user_version = {SCHEMA_VERSION}; PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL"
    )
    report(steps, steps)
    return rows


def _copy_in(connection: Connection, second_half_path: str) -> None:
    """Copy the worker's tables into the index.

    Their indexes are created first: with the same ones on both sides, SQLite copies instead of sorting.
    """
    missing = """SELECT sql FROM other.sqlite_master WHERE tbl_name = ? AND type = 'index'
        AND name NOT IN (SELECT name FROM main.sqlite_master)"""
    with _attached(connection, second_half_path):
        for table in SECOND_HALF_TABLES:
            for (statement,) in connection.execute(missing, (table,)).fetchall():
                connection.execute(statement)
            connection.execute(f"INSERT INTO main.{table} SELECT * FROM other.{table}")


def _keep_vectors(connection: Connection, previous: str) -> None:
    """Copy from the previous index the vectors whose text is still in use."""
    connection.create_function("checksum", 1, checksum)
    with _attached(connection, previous):
        connection.execute("""INSERT INTO main.vectors SELECT * FROM other.vectors
            WHERE source IN (SELECT checksum(content) FROM main.items
                UNION ALL SELECT checksum FROM main.turns)""")


@contextmanager
def _attached(connection: Connection, path: str) -> Iterator[None]:
    """Commit, and attach another database file as `other` for the length of the block."""
    connection.commit()
    connection.execute("ATTACH ? AS other", (path,))
    try:
        yield
    finally:
        connection.execute("DETACH other")


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Pause the collector: a build makes no cycles, and looking for them takes a tenth of its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
