"""The index's files. Each build gets a new name, and a pointer file says which one is current.

Reusing a name is not safe: SQLite would replay the old file's write-ahead log onto the new one.
"""

import os
import sqlite3
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, suppress

from memidx.errors import MemidxError, WriteError
from memidx.index.database import SCHEMA_VERSION, Database, IndexDamagedError, connect
from memidx.store import derived, files
from memidx.store.files import sqlite_uri
from memidx.store.home import Home

_POINTER = "current"
OLDEST_SQLITE = (3, 40)
_DAMAGE = ("CORRUPT", "NOTADB", "CONSTRAINT", "IOERR_READ", "IOERR_SHORT_READ", "IOERR_CORRUPTFS")
# SQLite has one code for a fault in the question and for a schema that is not as it was made.
_DAMAGE_MESSAGES = (
    *("no such table", "no such column", "has no column", "malformed", "file format", "vtable constructor"),
    *("Could not decode", "SQL logic error"),
)
_HINDRANCES = ("BUSY", "LOCKED", "READONLY", "CANTOPEN", "FULL", "IOERR", "PERM", "PROTOCOL")
_BUILD_SECONDS = 900.0


class Generations:
    """Opens, publishes and removes the index files of one home."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self.folder = home.index_folder
        self.pointer = os.path.join(self.folder, _POINTER)

    def current_path(self) -> str | None:
        """Return the path that the pointer file names, or None if it is missing or invalid."""
        with suppress(MemidxError):
            name = (files.read_text(self.pointer) or "").strip()
            if name.endswith(".db") and name[:-3].isalnum():
                return os.path.join(self.folder, name)
        return None

    def open(self, path: str) -> Database | None:
        """Open an index file; return None if it is missing, damaged or of another version.

        Raises sqlite3.Error if it is sound but cannot be opened now.
        """
        try:
            return Database(connect(sqlite_uri(path, "mode=rw")), path)
        except sqlite3.Error as error:
            if is_damage(error) or not os.path.exists(path):
                return None
            raise

    def is_of_another_version(self, path: str) -> bool:
        """Tell whether the file was built with another schema version. Raises sqlite3.Error."""
        with closing(connect(sqlite_uri(path, "mode=rw"))) as connection:
            return connection.execute("PRAGMA user_version").fetchone()[0] not in (0, SCHEMA_VERSION)

    def copy_into_memory(self) -> Database | None:
        """Return a copy of the current index in memory, or None if it cannot be read.

        This is for a folder where nothing can be written, not even the files that a WAL reader needs.
        """
        with suppress(sqlite3.Error):
            if path := self.current_path():
                copy = connect(":memory:")
                with closing(connect(sqlite_uri(path, "immutable=1"))) as original:
                    original.backup(copy)
                return Database(copy, None)
        return None

    def build_lock(self, wait: bool = True) -> AbstractContextManager[None]:
        """Return the lock that lets one process build at a time.

        Its file is outside the index's folder, which may be deleted meanwhile.
        """
        seconds = _BUILD_SECONDS if wait else 0
        return files.locked(self._home.own_folder, seconds=seconds, name=".build.lock", untracked=True)

    def publish(self, fill: Callable[[sqlite3.Connection], object]) -> None:
        """Let `fill` write a new index file, then make it the current one, while readers go on.

        The caller must hold the build lock. Raises WriteError.
        """
        name = f"{os.urandom(8).hex()}.db"
        path = os.path.join(self.folder, name)
        files.make_folder(self.folder, private=True)
        try:
            with files.writing(self.folder):
                os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
            with closing(connect(sqlite_uri(path, "mode=rw"))) as connection:
                fill(connection)
            files.write_text(self.pointer, name + "\n")
            derived.discard(self._home)  # or that of a project which is gone would stay for ever
        finally:
            self._remove_all_but(os.path.basename(self.current_path() or ""))

    def discard(self) -> None:
        """Remove every index file, leaving none of their text on disk.

        The caller must hold the build lock. Raises WriteError.
        """
        files.remove(self.pointer)
        derived.discard(self._home)
        for path in self._remove_all_but(""):
            if path.endswith(".db"):  # Windows does not remove a file that another process has open
                with (
                    closing(connect(sqlite_uri(path, "mode=rw"))) as held,
                    closing(connect(":memory:")) as empty,
                ):
                    empty.execute(f"PRAGMA page_size = {held.execute('PRAGMA page_size').fetchone()[0]}")
                    empty.backup(held)
                    held.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def remove_if_replaced(self, path: str) -> None:
        """Remove an index file that the caller has closed, unless it is the current one.

        Windows does not let a build remove a file that is open, so that falls to the last one to close it.
        """
        if self.current_path() not in (None, path):
            with suppress(WriteError):
                for suffix in ("", "-wal", "-shm"):
                    files.remove(path + suffix)

    def _remove_all_but(self, kept: str) -> list[str]:
        """Remove the other index files, and return those that stayed; the next build tries again."""
        left = []
        for name in files.names_in(self.folder):
            if ".db" in name and not (kept and name.startswith(kept)):
                try:
                    files.remove(os.path.join(self.folder, name))
                except MemidxError:
                    left.append(os.path.join(self.folder, name))
        return left


def is_damage(error: BaseException) -> bool:
    """Tell whether a rebuild would mend the error, as it would not for a full disk or a wrong question."""
    if isinstance(error, IndexDamagedError | UnicodeDecodeError) or _code_of(error).startswith(_DAMAGE):
        return True
    return isinstance(error, sqlite3.Error) and any(words in str(error) for words in _DAMAGE_MESSAGES)


def is_hindrance(error: BaseException) -> bool:
    """Tell whether the index's files cannot be used just now, so that an index in memory would do."""
    return isinstance(error, WriteError) or _code_of(error).startswith(_HINDRANCES)


def _code_of(error: BaseException) -> str:
    return (getattr(error, "sqlite_errorname", None) or "").removeprefix("SQLITE_")
