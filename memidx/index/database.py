"""One open index file, and what a process keeps in memory about it."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

# Raise it with any change to `migrations/`, to `Row`, or to what a loader makes of a file.
SCHEMA_VERSION = 13
BUSY_SECONDS = 30
SMALL_CHURN = 4000

T = TypeVar("T")


class IndexDamagedError(sqlite3.DatabaseError):
    """The index holds something that it cannot have written, or is of another version."""


def connect(uri: str) -> sqlite3.Connection:
    """Open a connection that threads may share, and whose transactions are begun by hand."""
    connection = sqlite3.connect(
        uri,
        uri=True,
        timeout=BUSY_SECONDS,
        isolation_level=None,
        check_same_thread=False,
        cached_statements=256,
    )
    try:
        connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -8000")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


class Database:
    """A complete index of the current version, with caches of what is derived from it."""

    def __init__(self, connection: sqlite3.Connection, path: str | None) -> None:
        """Take over the connection; `path` is None for an index in memory. Raises sqlite3.DatabaseError."""
        self.connection, self.path = connection, path
        try:
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            build = version == SCHEMA_VERSION and connection.execute("SELECT items FROM build").fetchone()
            if not build:
                raise IndexDamagedError
        except sqlite3.Error:
            connection.close()
            raise
        self.built: int = build[0]  # the last row of `items` that the build saw
        self.current: dict[object, Any] = {}  # a cache that is emptied whenever the data changes
        self.chores: list[Iterator[None]] = []  # in short steps, for a watching process's background thread
        self._data_version = 0
        self._cached: dict[object, Any] = {}

    def cached(self, make: Callable[["Database"], T]) -> T:
        """Return `make(self)`, computed once for this file. The result must follow changes by itself."""
        if make not in self._cached:
            self._cached[make] = make(self)
        return cast(T, self._cached[make])

    def cached_until_changed(self, make: Callable[["Database"], T]) -> T:
        """Return `make(self)`, cached until the data changes."""
        if make not in self.current:
            self.current[make] = make(self)
        return cast(T, self.current[make])

    def advance_chores(self) -> bool:
        """Take one step of the first chore, and tell whether any may be left."""
        if self.chores:
            try:
                next(self.chores[0])
            except StopIteration:
                del self.chores[0]
        return bool(self.chores)

    def begin(self) -> None:
        """Start a read transaction, and empty the cache if another process has changed the data."""
        self.connection.execute("BEGIN")
        version = self.connection.execute("PRAGMA data_version").fetchone()[0]
        if version != self._data_version:
            self._data_version = version
            self.current.clear()

    def end(self) -> None:
        """End the open transaction, if there is one, without committing."""
        if self.connection.in_transaction:
            self.connection.execute("ROLLBACK")

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """Run the block in a write transaction, between two read transactions."""
        self.end()
        self.current.clear()
        self.connection.execute("BEGIN IMMEDIATE")
        try:
            yield self.connection
            self.connection.execute("COMMIT")
        finally:
            self.end()
        self.begin()


def needs_rebuild(database: Database) -> bool:
    """Tell whether so many rows were added or removed since the build that queries are slowed."""
    last, dead = database.connection.execute(
        "SELECT (SELECT max(number) FROM items), (SELECT max(sequence) FROM dead)"
    ).fetchone()
    return bool(max((last or 0) - database.built, dead or 0) > SMALL_CHURN + database.built // 50)
