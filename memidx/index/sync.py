"""Parse on change: compare the files' signatures with the index's, and reload those that differ."""

from collections.abc import Iterable, Sequence
from sqlite3 import Connection

from memidx.errors import ReadError
from memidx.index.database import Database
from memidx.index.feeds import feed
from memidx.store.files import UNSETTLED
from memidx.store.folder import Folder
from memidx.store.home import Home

_FEW = 16  # up to here, a query for each folder is quicker than one for all


def stale(database: Database, home: Home, name: str, folders: Sequence[Folder]) -> list[Folder]:
    """Those of the folders whose files of this feed may differ from the index."""
    known: dict[str, dict[str, str]] = database.current.setdefault(name, {})
    keys = [folder.project or "" for folder in folders]
    if missing := [key for key in keys if key not in known]:
        known.update(_signatures(database.connection, name, missing))
    sources = feed(name).sources
    return [
        folder
        for key, folder in zip(keys, folders, strict=True)
        if (now := sources(home, folder)) != known[key] or UNSETTLED in now.values()
    ]


def _signatures(connection: Connection, name: str, keys: list[str]) -> dict[str, dict[str, str]]:
    query = "SELECT folder, path, signature FROM files WHERE feed = ?"
    if len(keys) <= _FEW:
        query += f" AND folder IN ({', '.join('?' * len(keys))})"
    found: dict[str, dict[str, str]] = {key: {} for key in keys}
    for key, path, signature in connection.execute(query, (name, *keys) if len(keys) <= _FEW else (name,)):
        if key in found:
            found[key][path] = signature
    return found


def reload(connection: Connection, home: Home, name: str, folder: Folder) -> int:
    """Brings one folder up to date, and counts the rows of the files that it read.

    Call it inside a write transaction: reading the files there keeps an older text from landing last.
    """
    source, key, rows = feed(name), folder.project or "", 0
    query = "SELECT path, id, signature FROM files WHERE feed = ? AND folder = ?"
    stored = {path: (file, signature) for path, file, signature in connection.execute(query, (name, key))}
    for path, signature in source.sources(home, folder).items():
        file, old = stored.pop(path, (None, None))
        if signature == old != UNSETTLED:
            continue
        if file is None:
            insert = "INSERT INTO files (feed, folder, path, signature) VALUES (?, ?, ?, '')"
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
    drop(connection, name, [file for file, _ in stored.values()])
    return rows


def drop(connection: Connection, name: str, files: Iterable[int]) -> None:
    for file in files:
        feed(name).unload(connection, file)
        connection.execute("DELETE FROM files WHERE id = ?", (file,))


def strays(database: Database, name: str, folders: Sequence[Folder]) -> list[int]:
    """The files that belong to none of these folders: their project was removed or is now ignored."""
    keys = {folder.project or "" for folder in folders}
    stored = database.connection.execute("SELECT id, folder FROM files WHERE feed = ?", (name,))
    return [file for file, key in stored if key not in keys]


def faults(database: Database) -> list[tuple[str, str | None, str]]:
    """The feed, the project and the message of each file that could not be read."""
    query = "SELECT feed, nullif(folder, ''), error FROM files WHERE error IS NOT NULL"
    return database.connection.execute(query).fetchall()
