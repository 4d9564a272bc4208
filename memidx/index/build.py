"""Filling a new, empty database from the files, in two halves that can run in two processes."""

import gc
import os
import runpy
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from sqlite3 import Connection, DatabaseError

import sqlite_utils

from memidx.index.audit import tallies
from memidx.index.build_worker import BuildWorker, Job
from memidx.index.database import SCHEMA_VERSION
from memidx.index.find import postings, row_cache
from memidx.index.row_table import checksum
from memidx.index.search import fts_tables, layouts, term_postings
from memidx.index.sync import reload
from memidx.store.folder import Folder
from memidx.store.home import Home
from memidx.texts import resource

Progress = Callable[[int, int], None]  # steps done, and steps in all

_JOURNALS = "journals"
_SECOND_HALF_TABLES = ("files", "journals", "records", "topics", "dismissals", "tallies", "packs")
_SECOND_HALF_FILE_IDS = 1 << 24  # clear of the first half's


def build(
    connection: Connection,
    home: Home,
    feeds: Sequence[str],
    folders: Sequence[Folder],
    progress: Progress | None = None,
    previous: str | None = None,
) -> Counter[str]:
    """Returns the number of rows from each feed. `previous` is an index whose vectors are worth keeping."""
    steps, report = 2 * len(folders) + 1, progress or (lambda *_: None)
    job = Job(home, [name for name in feeds if name == _JOURNALS], folders)
    with BuildWorker(connection, job) as partner, _without_garbage_collection():
        start(connection)
        own_feeds = [name for name in feeds if name != _JOURNALS]
        rows = _load(connection, job._replace(feeds=own_feeds), lambda done: report(done, steps))
        connection.executescript("BEGIN")  # commits `items`, which nothing changes from here on
        partner.may_read_items()
        fts_tables.extend(connection, fts_tables.BUILT)
        term_postings.copy_long_lists(connection)
        layouts.build(connection)
        report(steps * 3 // 4, steps)
        done = partner.wait()
        if done is None:
            rows += second_half(connection, job, lambda: connection)
        else:
            rows += done
            _copy_in(connection, partner.path)
    connection.execute("INSERT INTO build SELECT coalesce(max(number), 0) FROM items")
    if previous and os.path.exists(previous):
        with suppress(DatabaseError):  # it may be the very damage that this build mends
            _keep_vectors(connection, previous)
    connection.executescript(
        f"PRAGMA user_version = {SCHEMA_VERSION}; PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL"
    )
    report(steps, steps)
    return rows


def start(connection: Connection) -> None:
    """Creates the tables, and begins a transaction."""
    # Nobody sees the file until it is complete, so a crash needs no protection. Larger pages would be
    # quicker to write, but SQLite notices an overwritten disk block only if a page starts there.
    connection.executescript(
        "PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY; PRAGMA cache_size = -32000"
    )
    database = sqlite_utils.Database(connection, recursive_triggers=False, execute_plugins=False)
    folder = resource("migrations")
    for name in sorted(os.listdir(folder)):
        if name.endswith(".py"):
            runpy.run_path(os.path.join(folder, name))["migrations"].apply(database)
    connection.execute("BEGIN")


def second_half(target: Connection, job: Job, loaded_items: Callable[[], Connection]) -> Counter[str]:
    """The journals, which need nothing from the first half; then, from its `items`, what `find` reads."""
    target.execute("DELETE FROM sqlite_sequence WHERE name = 'files'")
    target.execute("INSERT INTO sqlite_sequence VALUES ('files', ?)", (_SECOND_HALF_FILE_IDS,))
    rows = _load(target, job, lambda _: None)
    tallies.build(target)
    source = loaded_items()
    numbers = row_cache.build(source, target)
    postings.build(target, row_cache.in_batches(source, numbers, "topic, content, project"))
    return rows


def _load(connection: Connection, job: Job, report: Callable[[int], None]) -> Counter[str]:
    rows: Counter[str] = Counter()
    for done, folder in enumerate(job.folders, 1):
        for name in job.feeds:
            rows[name] += reload(connection, job.home, name, folder)
        report(done)
    return rows


def _copy_in(connection: Connection, second_half_path: str) -> None:
    """With the same indexes on both sides, SQLite copies them instead of sorting again."""
    missing = """SELECT sql FROM other.sqlite_master WHERE tbl_name = ? AND type = 'index'
        AND name NOT IN (SELECT name FROM main.sqlite_master)"""
    with _attached(connection, second_half_path):
        for table in _SECOND_HALF_TABLES:
            for (statement,) in connection.execute(missing, (table,)).fetchall():
                connection.execute(statement)
            connection.execute(f"INSERT INTO main.{table} SELECT * FROM other.{table}")


def _keep_vectors(connection: Connection, previous: str) -> None:
    connection.create_function("checksum", 1, checksum)
    with _attached(connection, previous):
        connection.execute("""INSERT INTO main.vectors SELECT * FROM other.vectors
            WHERE source IN (SELECT checksum(content) FROM main.items)""")


@contextmanager
def _attached(connection: Connection, path: str) -> Iterator[None]:
    connection.commit()
    connection.execute("ATTACH ? AS other", (path,))
    try:
        yield
    finally:
        connection.execute("DETACH other")


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """A build makes millions of tuples and no cycles; looking for some would take a tenth of its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
