"""The loader of journals. SQLite takes in the ordinary lines, and `parse_fields` judges all the others."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from sqlite3 import Connection, OperationalError
from typing import Any, BinaryIO, NamedTuple
from zlib import crc32

from memidx.core.journal.records import KEYS, Forgotten, Record, forgets_in, parse_fields
from memidx.errors import ReadError
from memidx.index.audit import tallies
from memidx.index.audit.record_table import INSERT, WHOLE_RECORD, prepare_to_insert, record_number_range
from memidx.index.loaders import Traits
from memidx.store.bookmark import Bookmark, blocks
from memidx.store.files import ABSENT, UNSETTLED, open_to_read, read_error, signature
from memidx.store.folder import Folder
from memidx.store.forget_markers import marker_names, read_markers
from memidx.store.home import Home

NAME = "journals"
TRAITS = Traits(runs_in_worker=True)

_KEYS = frozenset(KEYS)
_NOTE_DISMISSALS = """
    INSERT INTO dismissals SELECT
        number, journal, ifnull(source ->> '$.origAt', ''), source ->> '$.origOp', id, source ->> '$.origTxn'
    FROM records NOT INDEXED WHERE number BETWEEN ? AND ? AND op = 'clear'"""


class _Progress(NamedTuple):
    """How far a journal's complete lines are taken in. A last line with no end is read again each time."""

    bookmark: Bookmark = Bookmark()
    lines: int = 0
    records: int = 0
    skipped: int = 0
    markers: str = ""  # the hashes in the forget markers under which they were taken in


def sources(home: Home, folder: Folder) -> dict[str, str]:
    """Return the signature of the folder's journal, if it has one."""
    path = folder.journal
    found = signature(path)
    if found == ABSENT:
        return {}
    with suppress(ReadError):  # loading meets the same fault, and reports it
        if found != UNSETTLED:
            found = " ".join([found, *marker_names(folder)])
    return {path: found}


def load(connection: Connection, file: int, home: Home, folder: Folder, path: str) -> int:
    """Store the journal's new records, and return how many it has in all. Raises ReadError."""
    prepare_to_insert(connection)
    try:
        with open_to_read(folder.guard(path)) as stream:
            return _load(connection, *_journal(connection, file, folder), stream, read_markers(folder))
    except FileNotFoundError:
        unload(connection, file)
        return 0
    except OSError as error:
        raise read_error(path, error) from error


def unload(connection: Connection, file: int) -> None:
    """Remove the journal and its records."""
    for (journal,) in connection.execute("SELECT number FROM journals WHERE file = ?", (file,)).fetchall():
        _remove(connection, journal, 0)
        connection.execute("DELETE FROM journals WHERE number = ?", (journal,))


def _journal(connection: Connection, file: int, folder: Folder) -> tuple[int, _Progress]:
    """Return the journal's number and progress, registering it if it is new.

    A folder has one journal, even if a setting moves its file.
    """
    key = folder.project or ""
    known = connection.execute("SELECT number, progress FROM journals WHERE folder = ?", (key,)).fetchone()
    if known:
        number, progress = known
        connection.execute("UPDATE journals SET file = ? WHERE number = ?", (file, number))
        bookmark, *counts = json.loads(progress)
        return number, _Progress(Bookmark(*bookmark), *counts)
    number = crc32(os.fsencode(key))
    insert = "INSERT INTO journals (number, file, folder) VALUES (?, ?, ?) ON CONFLICT (number) DO NOTHING"
    while not connection.execute(insert, (number, file, key)).rowcount:
        number = (number + 1) & 0xFFFFFFFF
    return number, _Progress()


def _load(
    connection: Connection, journal: int, done: _Progress, stream: BinaryIO, markers: list[Record]
) -> int:
    """Read on from the bookmark, or from the start if earlier lines changed. Return the record count."""
    now = os.fstat(stream.fileno())
    marked = " ".join(marker.hashes or "" for marker in markers)
    if marked != done.markers or not done.bookmark.holds(stream, now):
        done = _Progress()
    forgets = list(forgets_in(blocks(stream, done.bookmark.offset, now.st_size)))
    if done.lines:
        new_forgets = forgets
        forgets = _stored_forgets(connection, journal)
        if new_forgets:  # they may cover text that is indexed already
            done, forgets = _Progress(), list(forgets_in(blocks(stream, 0, now.st_size)))
    _remove(connection, journal, done.lines + 1)
    forgotten, read = Forgotten(forgets + markers), done
    for block in blocks(stream, done.bookmark.offset, now.st_size):
        first, last = record_number_range(journal, done.lines + 1)
        lines, records, skipped = _take_in(connection, first, block, forgotten)
        if b"clear" in block:
            connection.execute(_NOTE_DISMISSALS, (first, last))
        tallies.add(connection, journal, done.lines + 1)
        read = _Progress(
            done.bookmark.after(block), done.lines + lines, done.records + records, done.skipped + skipped
        )
        if block.endswith(b"\n"):
            done = read
    progress = json.dumps(done._replace(bookmark=done.bookmark.stamped_with(stream, now), markers=marked))
    connection.execute(
        "UPDATE journals SET records = ?, skipped = ?, progress = ? WHERE number = ?",
        (read.records, read.skipped, progress, journal),
    )
    return read.records


def _take_in(connection: Connection, first: int, block: bytes, forgotten: Forgotten) -> tuple[int, int, int]:
    """Insert the block's records, numbered from `first`, and count its lines, records and bad lines."""
    block = block.removesuffix(b"\n")
    count, records = block.count(b"\n") + 1, 0
    if not forgotten:
        plain = _plain_text(block)
        texts = plain.split("\n") if plain else [_plain_text(line) for line in block.split(b"\n")]
        records = _insert(connection, enumerate(texts, first))
    if records == count:
        return count, records, 0
    query = "SELECT number FROM records WHERE number BETWEEN ? AND ?"
    taken = {number for (number,) in connection.execute(query, (first, first + count - 1))}
    rest = [
        (number, line)
        for number, line in enumerate(block.split(b"\n"), first)
        if number not in taken and line.strip()
    ]
    mended = [
        (number, json.dumps(known_fields(forgotten.blank(fields)), ensure_ascii=False))
        for number, line in rest
        if (fields := parse_fields(line))
    ]
    connection.executemany(INSERT, mended)
    return count, records + len(mended), len(rest) - len(mended)


def _insert(connection: Connection, lines: Iterator[tuple[int, str | None]]) -> int:
    """Insert the lines and count those that went in. Resuming after bad JSON beats testing each line."""
    before = connection.total_changes
    while True:
        try:
            connection.executemany(INSERT, lines)
            return connection.total_changes - before
        except OperationalError as error:
            if "malformed JSON" not in str(error):
                raise


def known_fields(fields: dict[str, Any]) -> dict[str, Any]:
    """Keep only the journal's own keys: another program's may hold what JSON cannot carry."""
    return {key: value for key, value in fields.items() if key in _KEYS}


def _plain_text(data: bytes) -> str | None:
    """Decode the bytes, or return None if SQLite would read them differently from Python.

    SQLite stops at a NUL, and keeps lone surrogates.
    """
    if b"\0" in data or (b"\\" in data and (b"\\ud" in data or b"\\uD" in data)):
        return None
    try:
        return data.decode()
    except UnicodeDecodeError:
        return None


def _stored_forgets(connection: Connection, journal: int) -> list[Record]:
    """Return the journal's `forget` records that are already indexed."""
    query = f"SELECT {WHOLE_RECORD} FROM records WHERE op = 'forget' AND +journal = ?"
    return list(forgets_in(source.encode() for (source,) in connection.execute(query, (journal,))))


def _remove(connection: Connection, journal: int, from_line: int) -> None:
    """Delete a journal's records from this line on, and take them out of the counts."""
    span = record_number_range(journal, from_line)
    if connection.execute("SELECT 1 FROM records WHERE number BETWEEN ? AND ?", span).fetchone():
        tallies.subtract(connection, journal, from_line)
        connection.execute("PRAGMA secure_delete = ON")  # a teammate may have forgotten this text
        for table in ("records", "dismissals"):
            connection.execute(f"DELETE FROM {table} WHERE number BETWEEN ? AND ?", span)
