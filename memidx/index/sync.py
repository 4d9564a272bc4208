"""Keeping the index up to date: compare the files' signatures with the stored ones, and reload on change."""

from collections.abc import Iterable, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from memidx.errors import ReadError
from memidx.index.database import Database
from memidx.index.loaders import get_loader
from memidx.store.files import UNSETTLED, is_unchanged
from memidx.store.folder import Folder
from memidx.store.home import Home

_Signatures = dict[str, dict[str, str]]  # by folder, then by path


class Fault(NamedTuple):
    """Why one of a project's files could not be read."""

    loader: str
    project: str | None
    message: str


def stale_folders(database: Database, home: Home, name: str, folders: Sequence[Folder]) -> list[Folder]:
    """Return the folders in which this loader's files may differ from the index."""
    known: _Signatures = database.current.setdefault(name, {})
    sources, found = get_loader(name).sources, []
    for folder in folders:
        key = folder.project or ""
        stored = known.get(key)
        if stored is None:
            query = "SELECT path, signature FROM files WHERE loader = ? AND folder = ?"
            stored = known[key] = dict(database.connection.execute(query, (name, key)))
        now = sources(home, folder)
        if now != stored or UNSETTLED in now.values():
            found.append(folder)
    return found


def stray_folders(database: Database, name: str, folders: Sequence[Folder]) -> list[str]:
    """Return the keys of indexed folders that are not among these: removed or ignored projects.

    It reads all the loader's signatures, so `stale_folders` then has none to look up.
    """
    known: _Signatures = {folder.project or "": {} for folder in folders}
    others = set()
    query = "SELECT folder, path, signature FROM files WHERE loader = ?"
    for key, path, signature in database.connection.execute(query, (name,)):
        if key in known:
            known[key][path] = signature
        else:
            others.add(key)
    database.current[name] = known
    return sorted(others)


def reload(connection: Connection, home: Home, name: str, folder: Folder) -> int:
    """Reload one folder's changed files for a loader, and return how many rows those files have.

    Call it inside a write transaction: reading the files there keeps an older text from landing last.
    """
    source, key, rows = get_loader(name), folder.project or "", 0
    query = "SELECT path, id, signature FROM files WHERE loader = ? AND folder = ?"
    stored = {path: (file, signature) for path, file, signature in connection.execute(query, (name, key))}
    for path, signature in source.sources(home, folder).items():
        file, old = stored.pop(path, (None, None))
        if is_unchanged(old, signature):
            continue
        if file is None:
            insert = "INSERT INTO files (loader, folder, path, signature) VALUES (?, ?, ?, '')"
            file = connection.execute(insert, (name, key, path)).lastrowid
            assert file is not None
        fault = None
        try:
            rows += source.load(connection, file, home, folder, path)
        except ReadError as error:
            source.unload(connection, file)
            fault = str(error)
            if isinstance(error.__cause__, OSError):  # may pass with no change to the file
                signature = UNSETTLED
        connection.execute("UPDATE files SET signature = ?, error = ? WHERE id = ?", (signature, fault, file))
    _drop(connection, name, [file for file, _ in stored.values()])
    return rows


def drop_folder(connection: Connection, name: str, key: str) -> None:
    """Remove all that a loader has stored for a folder."""
    query = "SELECT id FROM files WHERE loader = ? AND folder = ?"
    _drop(connection, name, [file for (file,) in connection.execute(query, (name, key))])


def _drop(connection: Connection, name: str, files: Iterable[int]) -> None:
    for file in files:
        get_loader(name).unload(connection, file)
        connection.execute("DELETE FROM files WHERE id = ?", (file,))


def faults(database: Database) -> list[Fault]:
    """Return the stored fault of each file that could not be read."""
    query = "SELECT loader, nullif(folder, ''), error FROM files WHERE error IS NOT NULL"
    return list(map(Fault._make, database.connection.execute(query)))
