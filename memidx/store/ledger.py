"""The ledger of capture: how far each transcript was read, which events are stored, and what was removed.

It holds times, paths and hashes, and nothing that was said. Unlike the index, it cannot be made again.
"""

import json
import os
import sqlite3
from _blake2 import blake2b  # the one that hashlib gives, without its slow loading of OpenSSL
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple
from zlib import crc32

from memidx.core.journal.records import timestamp
from memidx.errors import WriteError
from memidx.store import files
from memidx.store.digests import append_to_digests, cut_back, digest_folder, digest_names, size_of
from memidx.store.home import Home
from memidx.texts import t

# transcript: how far it was read, by its host and path.
# digest: a `DigestRecord`, by the file's name.
# session, project: the time until which nothing of it may be stored, by its file stem or `project_number`.
# moved: a project's new folder, by the `project_number` of its old one.
# forgotten: a text's fingerprint, and the `project_number` to which it is confined, if any.
Kind = Literal["transcript", "digest", "session", "project", "moved", "forgotten"]

_TABLES = (
    "CREATE TABLE records (kind TEXT, name TEXT, value TEXT, PRIMARY KEY (kind, name)) WITHOUT ROWID",
    "CREATE TABLE events (project INTEGER, key INTEGER, PRIMARY KEY (project, key)) WITHOUT ROWID",
)
_CHECKED_BYTES = 1024


class DigestRecord(NamedTuple):
    """What is known of a digest without reading it."""

    newest_at: str = ""  # what was said until then stays out if the file is deleted
    size: int | None = None  # after the last write from a transcript
    last_at: str = ""  # the heading of the last turn from a transcript
    last_turn: int = 0  # that turn's key, as long as it ends the file
    unmatched: list[str] | None = None  # the headings of turns that the transcript may yet repeat
    notes: dict[str, int] | None = None  # the hash of each note that is in force


def number_of(text: str) -> int:
    """Return a hash of the text that fits SQLite's integers."""
    return int.from_bytes(
        blake2b(text.encode(errors="backslashreplace"), digest_size=8).digest(), signed=True
    )


def project_number(project: str | None) -> int:
    """Return the number by which the ledger knows a project."""
    return number_of(project or "")


class Ledger:
    """An open ledger. It is changed only inside `changing`. A `dry_run` changes only a copy in memory."""

    def __init__(self, home: Home, connection: sqlite3.Connection, dry_run: bool) -> None:
        self._home, self._connection, self._dry_run = home, connection, dry_run
        self._undo_path = os.path.join(home.own_folder, "captured.undo")

    def get(self, kind: Kind, name: str | int) -> Any:
        """Return a record's value, or None if there is none."""
        query = "SELECT value FROM records WHERE kind = ? AND name = ?"
        row = self._connection.execute(query, (kind, ascii(name))).fetchone()
        return row and json.loads(row[0])

    def values(self, kind: Kind) -> list[Any]:
        """Return the values of all records of a kind."""
        rows = self._connection.execute("SELECT value FROM records WHERE kind = ?", (kind,))
        return [json.loads(value) for (value,) in rows]

    def put(self, kind: Kind, name: str | int, value: object) -> None:
        """Store a record's value, which is anything that JSON can hold."""
        self._connection.execute(
            "REPLACE INTO records VALUES (?, ?, ?)", (kind, ascii(name), json.dumps(value))
        )

    def digest(self, path: str) -> DigestRecord:
        """Return what is known of the digest at this path."""
        return DigestRecord(*self.get("digest", os.path.basename(path)) or ())

    def put_digest(self, path: str, record: DigestRecord) -> None:
        """Store what is known of the digest at this path."""
        self.put("digest", os.path.basename(path), record)

    def keep_out(self, kind: Literal["session", "project"], name: str | int, until: str) -> None:
        """Note that no turn of a session or a project that began until then may ever be stored."""
        self.put(kind, name, max(self.get(kind, name) or "", until))

    def is_new(self, project: int, key: int) -> bool:
        """Note an event, and tell whether the project has not had it before."""
        return bool(
            self._connection.execute("INSERT OR IGNORE INTO events VALUES (?, ?)", (project, key)).rowcount
        )

    def move_project(self, old: str, new: str) -> None:
        """Let all that is known of the project `old` hold for `new`."""
        was, now = project_number(old), project_number(new)
        self._connection.execute(
            "INSERT OR IGNORE INTO events SELECT ?, key FROM events WHERE project = ?", (now, was)
        )
        self.keep_out("project", now, self.get("project", was) or "")
        self.put("moved", was, new)
        for fingerprint, only in self.values("forgotten"):
            if only == was:
                self.put_forgotten(fingerprint, new)

    def put_forgotten(self, fingerprint: Iterable[object], only: str | None) -> None:
        """Note the fingerprint of a text that may not be stored again: anywhere, or `only` in one project."""
        value = [list(fingerprint), None if only is None else project_number(only)]
        self.put("forgotten", number_of(json.dumps(value)), value)

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Hold the digests' lock, and keep the block's changes only if it ends well. Raises WriteError."""
        if self._dry_run:
            yield
            return
        with files.locked_for_turns(digest_folder(self._home)):
            self._undo_unfinished()
            self._connection.execute("BEGIN IMMEDIATE")
            try:
                yield
                self._connection.commit()
            finally:
                self._connection.rollback()
                self._undo_unfinished()

    def append(self, texts: dict[str, str]) -> None:
        """Add texts to digests, by path, as the last step of `changing`: both happen, or neither does.

        If the process is killed, whoever changes the ledger next takes the texts out again.
        """
        if texts and not self._dry_run:
            serial = self._serial() + 1
            sizes = {path: size_of(path) for path in texts}
            ends = [[path, size, _end_check(path, size)] for path, size in sizes.items()]
            files.write_text(self._undo_path, json.dumps([serial, ends]))
            self._connection.execute(f"PRAGMA user_version = {serial}")
            append_to_digests(self._home, texts)

    def _serial(self) -> int:
        """Return a number that grows with each append that was committed; 0 before there are tables."""
        serial: int = self._connection.execute("PRAGMA user_version").fetchone()[0]
        return serial

    def _undo_unfinished(self) -> None:
        if text := files.read_text(self._undo_path):
            with suppress(ValueError, TypeError, OverflowError):  # damage must not stop capture for good
                serial, ends = json.loads(text)
                if serial == self._serial() + 1:
                    for path, size, check in ends:
                        if check == _end_check(path, size):  # or it has been edited since
                            cut_back(path, size)
            files.remove(self._undo_path)

    def _create_if_new(self) -> None:
        """Make the tables, and note the digests that exist, so that deleting one of those is noticed too."""
        if self._serial():
            return
        with self.changing():
            if not self._serial():
                for statement in (*_TABLES, "PRAGMA user_version = 1"):
                    self._connection.execute(statement)
                for name in digest_names(folder := digest_folder(self._home)):
                    with suppress(OSError):
                        written = datetime.fromtimestamp(os.path.getmtime(os.path.join(folder, name)), UTC)
                        self.put_digest(name, DigestRecord(timestamp(written)))


@contextmanager
def open_ledger(home: Home, dry_run: bool = False) -> Iterator[Ledger]:
    """Yield the ledger, making it if need be. Raises WriteError, for what is done with it too."""
    path = os.path.join(home.own_folder, "captured.db")
    if not dry_run and not os.path.exists(path):
        files.make_folder(home.own_folder, private=True)
        files.keep_out_of_git(home.own_folder)
        with files.writing(path), suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    try:
        with closing(sqlite3.connect(":memory:" if dry_run else path, isolation_level=None)) as connection:
            if dry_run and os.path.exists(path):
                with closing(sqlite3.connect(path)) as stored:
                    stored.backup(connection)
            ledger = Ledger(home, connection, dry_run)
            ledger._create_if_new()
            yield ledger
    except sqlite3.Error as error:
        is_damaged = getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))
        message = "talks.ledger_damaged" if is_damaged else "store.unwritable"
        raise WriteError(t(message, path=path, cause=error)) from error


@contextmanager
def changing_ledger(home: Home) -> Iterator[Ledger]:
    """Yield the ledger for one change, with the digests locked. Raises WriteError."""
    with open_ledger(home) as ledger, ledger.changing():
        yield ledger


def _end_check(path: str, size: int | None) -> int:
    """Return a checksum of the bytes with which the file ended at this size."""
    with suppress(OSError), files.open_to_read(path) as file:
        start = file.seek(max(0, (size or 0) - _CHECKED_BYTES))
        return crc32(file.read((size or 0) - start))
    return 0
