"""The steps of a build that either of its two processes can run."""

import os
import runpy
from collections import Counter
from collections.abc import Callable, Sequence
from sqlite3 import Connection
from typing import NamedTuple

import sqlite_utils

from memidx.index.audit import tallies
from memidx.index.find import postings, row_cache
from memidx.index.row_table import PROJECT
from memidx.index.sync import reload
from memidx.store.folder import Folder
from memidx.store.home import Home
from memidx.texts import resource

SECOND_HALF_TABLES = (
    "files",
    "journals",
    "records",
    "topics",
    "dismissals",
    "tallies",
    "op_tallies",
    "day_tallies",
    "update_tallies",
    "blob_chunks",
)
_SECOND_HALF_FILE_IDS = 1 << 24  # clear of the first half's


class Job(NamedTuple):
    """Which loaders to run on which folders."""

    home: Home
    loaders: Sequence[str]
    folders: Sequence[Folder]


def create_schema(connection: Connection) -> None:
    """Create the tables in an empty database, and begin a transaction."""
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


def build_second_half(target: Connection, job: Job, loaded_items: Callable[[], Connection]) -> Counter[str]:
    """Run the job's loaders, then build what `find` reads. Return the number of rows from each loader.

    `loaded_items` waits until the first half has filled `items`, and returns a connection to it.
    """
    target.execute("DELETE FROM sqlite_sequence WHERE name = 'files'")
    target.execute("INSERT INTO sqlite_sequence VALUES ('files', ?)", (_SECOND_HALF_FILE_IDS,))
    rows = load_folders(target, job, lambda _: None)
    tallies.build(target)
    source = loaded_items()
    numbers = row_cache.build(source, target)
    postings.build(target, row_cache.in_batches(source, numbers, f"topic, content, {PROJECT}"))
    return rows


def load_folders(connection: Connection, job: Job, report: Callable[[int], None]) -> Counter[str]:
    """Run the job's loaders on each folder, and return the number of rows from each loader."""
    rows: Counter[str] = Counter()
    for done, folder in enumerate(job.folders, 1):
        for name in job.loaders:
            rows[name] += reload(connection, job.home, name, folder)
        report(done)
    return rows
