"""The lock that hooks take. Importing filelock would be a third of their time; SQLite is loaded anyway."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from memidx.errors import WriteError
from memidx.store import files
from memidx.texts import t

LOCK_NAME = ".turns.lock"
_SECONDS = 5.0


@contextmanager
def quickly_locked(folder: str) -> Iterator[None]:
    """Like `files.locked`: a write transaction on an empty database. Raises WriteError."""
    path = os.path.join(folder, LOCK_NAME)
    files.make_folder(folder, private=True)
    with files.writing(folder), suppress(FileExistsError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    try:
        with closing(sqlite3.connect(path, _SECONDS, isolation_level=None)) as connection:
            connection.executescript("PRAGMA journal_mode = OFF; BEGIN IMMEDIATE")
            yield
    except sqlite3.Error as error:
        raise WriteError(t("store.unwritable", path=folder, cause=error)) from error
