"""The loader of turns. It fills tables of its own, and a folder's digests are those that name its project."""

import os
import time
from array import array
from collections.abc import Iterable
from sqlite3 import Connection

from memidx.core.digest_format import Turn
from memidx.core.passages import Passage, passages_of
from memidx.errors import ReadError
from memidx.index.loaders import Traits, digest_owners
from memidx.index.search import fts_tables
from memidx.index.search.fts_tables import PASSAGE_BITS, PASSAGE_LENGTH
from memidx.store.digests import CANDIDATES_NAME, digest_folder, read_turns
from memidx.store.files import UNSETTLED, signature
from memidx.store.folder import Folder
from memidx.store.home import Home

NAME = "turns"
TRAITS = Traits()

_MANY = 500
_TRUSTED_SECONDS = 1.0

_last_look: tuple[object, float, dict[str, str]] = None, 0.0, {}


def sources(home: Home, folder: Folder) -> dict[str, str]:
    """Return the signature of each of the project's digests; for the user's folder, of those that name none.

    Checking thousands of files takes far longer than a search, so a run of searches shares one check.
    That hides a change in place for a second.
    """
    global _last_look
    directory = digest_folder(home)
    try:
        names = digest_owners.names_by_project(home).get(folder.project or "")
    except ReadError:  # loading it fails too, which is how the fault gets reported
        return {} if folder.project else {directory: UNSETTLED}
    if not names or folder.project in home.ignored_projects():
        return {}
    scan, now = home.settings().sensitive_scan, time.monotonic()
    seen, at, found = _last_look
    if seen != (directory, names, scan) or now > at + _TRUSTED_SECONDS:
        paths = [f"{directory}{os.sep}{name}" for name in names]
        # What is made of a file also depends on masking.
        found = {path: x if (x := signature(path)) == UNSETTLED else f"{x} {scan}" for path in paths}
        if len(found) > _MANY and UNSETTLED not in found.values():
            _last_look = (directory, names, scan), now, found
    return found


def load(connection: Connection, file: int, home: Home, folder: Folder, path: str) -> int:
    """Store the digest's turns of this folder's project, and return their count. Raises ReadError."""
    all_turns, scan = read_turns(path), home.settings().sensitive_scan
    turns = [turn for turn in all_turns if turn.steps and turn.project == folder.project]
    if all_turns and not turns and os.path.basename(path) != CANDIDATES_NAME:
        digest_owners.look_again(home)
    stored: dict[int, list[int]] = {}
    for checksum, number in connection.execute("SELECT checksum, number FROM turns WHERE file = ?", (file,)):
        stored.setdefault(checksum, []).append(number)
    for turn in turns:
        if same := stored.get(checksum := _checksum(turn, scan)):
            move = "UPDATE turns SET line = ?1 WHERE number = ?2 AND line != ?1"
            connection.execute(move, (turn.line, same.pop()))
        else:
            _add(connection, file, turn, checksum, passages_of(turn.steps, scan)[: 1 << PASSAGE_BITS])
    _remove(connection, [number for numbers in stored.values() for number in numbers])
    return len(turns)


def unload(connection: Connection, file: int) -> None:
    """Remove all the turns of a file."""
    found = connection.execute("SELECT number FROM turns WHERE file = ?", (file,))
    _remove(connection, [number for (number,) in found])


def _checksum(turn: Turn, scan: bool) -> int:
    """Return a number that stands for all that is stored of the turn, but for its line."""
    from hashlib import blake2b  # slow to import, and a search that finds no new turn does without it

    steps = (f"{x.kind} {x.line - turn.line} {x.failed} {x.text} {x.error}" for x in turn.steps)
    described = "\0".join([f"{turn.at} {turn.host} {scan}", *steps])
    return int.from_bytes(blake2b(described.encode(), digest_size=8).digest(), signed=True)


def _add(connection: Connection, file: int, turn: Turn, checksum: int, passages: list[Passage]) -> None:
    lengths = array(PASSAGE_LENGTH, [len(passage.text) for passage in passages])
    insert = "INSERT INTO turns (file, checksum, line, at, host, lengths) VALUES (?, ?, ?, ?, ?, ?)"
    values = file, checksum, turn.line, turn.at, turn.host, lengths.tobytes()
    number = connection.execute(insert, values).lastrowid
    assert number is not None
    numbered = list(enumerate(passages, number << PASSAGE_BITS))
    rows = [(id, passage.line - turn.line, passage.text) for id, passage in numbered]
    connection.executemany("INSERT INTO passages VALUES (?, ?, ?)", rows)
    fts_tables.add_passages(connection, turn.project, [(id, passage.text) for id, passage in numbered])


def _remove(connection: Connection, numbers: Iterable[int]) -> None:
    for number in numbers:
        connection.execute("DELETE FROM turns WHERE number = ?", (number,))
        connection.execute("DELETE FROM passages WHERE id >= ? AND id < ?", fts_tables.passage_ids(number))
