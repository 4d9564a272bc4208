"""The index as its users see it: ask a question, and it is answered from what the files say now."""

import sqlite3
import threading
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from memidx.errors import DatabaseError, MemidxWarning, WriteError
from memidx.index import sync
from memidx.index.database import Database, connect, needs_rebuild
from memidx.index.generations import OLDEST_SQLITE, Generations, is_damage, is_hindrance
from memidx.index.loaders import LOADERS
from memidx.store import files
from memidx.store.folder import Folder
from memidx.store.home import Home
from memidx.texts import t

if TYPE_CHECKING:
    from memidx.index.build import Progress
    from memidx.index.watch.follower import Follower

T = TypeVar("T")

_SMALL_CHANGE = 64  # up to this many changed projects are always taken in one by one


class Requirement(NamedTuple):
    """Which rows must match the files before a question is answered."""

    loaders: Sequence[str]
    near: Sequence[Folder]  # checked on every question
    everywhere: Mapping[str, Folder] | None = None  # `Index.known_folders()`, for a question about them all


class Index:
    """Answers questions from an up-to-date index, which it builds or repairs as needed.

    It is safe to share between threads. With `watch`, other projects are watched instead of checked.
    """

    def __init__(self, home: Home, watch: bool = False) -> None:
        self.home, self.watch = home, watch
        self.generations = Generations(home)
        self._lock = threading.RLock()
        self._database: Database | None = None
        self._pointer = ""
        self._known: tuple[object, object, dict[str, Folder]] = None, None, {}
        self._follower: Follower | None = None
        self.closed = False

    def ask(
        self, need: Requirement, question: Callable[[Database], T], reach: Collection[str | None] = ()
    ) -> T:
        """Bring the required rows up to date, and run `question` in one read transaction.

        Unreadable files are warned of, for the projects in `reach` only. A damaged index is rebuilt and the
        question asked again, so it must let SQLite's errors pass. Raises DatabaseError.
        """
        with self._lock:
            for attempt in ("as it is", "once more", "in memory"):
                try:
                    database = self._caught_up(need, on_disk=attempt != "in memory")
                    answer = question(database)
                    if faults := database.cached_until_changed(sync.faults):
                        _warn(faults, need.loaders, reach)
                    if database.chores and self._follower:
                        self._follower.changed.set()
                    return answer
                except UnicodeEncodeError as error:  # SQLite was handed a path; the index is not at fault
                    raise DatabaseError(t("index.not_unicode", path=ascii(error.object))) from error
                except (sqlite3.Error, UnicodeDecodeError, WriteError) as error:
                    failure = error
                    if not (is_damage(error) or is_hindrance(error)):
                        break
                    self._close_database(damaged=is_damage(error))
                finally:
                    if self._database:
                        self._database.end()
            raise _database_error(failure) from failure

    def ask_if_open(self, question: Callable[[Database], T]) -> T | None:
        """Ask a question about all watched projects, or return None if the index is not open.

        This is for background work, which must never bring back an index that was deleted.
        """
        with self._lock:
            is_open = self._database and self._database.path == self.generations.current_path()
            if not is_open and self._database and self._database.path:
                self._close_database(damaged=False)  # or an idle server would keep a replaced file on disk
            if is_open and self._follower and self._follower.loaders:
                return self.ask(Requirement(self._follower.loaders, (), self.known_folders()), question)
        return None

    def known_folders(self) -> Mapping[str, Folder]:
        """Return the folders of the projects that are not ignored, by root, and the user's under ''."""
        projects, settings = self.home.projects(), self.home.settings()
        seen_projects, seen_settings, folders = self._known  # read once: another thread may replace it
        if seen_projects is not projects or seen_settings is not settings:
            roots = [None, *(root for root, project in projects.items() if not project.ignored)]
            folders = {root or "": self.home.folder(root, settings) for root in roots}
            self._known = projects, settings, folders
        return folders

    def rebuild(self, progress: "Progress | None" = None, wait: bool = True) -> Counter[str]:
        """Index everything anew, and return the row counts by loader. Raises WriteError, DatabaseError."""
        try:
            with self.generations.build_lock(wait):
                return self._publish(LOADERS, list(self.known_folders().values()), progress)
        except sqlite3.Error as error:
            raise _database_error(error) from error

    def discard(self) -> None:
        """Remove the index, leaving none of its text on disk. Raises WriteError."""
        with self._lock, self.generations.build_lock():
            self._close_database(damaged=False)
            self.generations.discard()

    def close(self) -> None:
        """Close the database, and stop watching."""
        with self._lock:
            self._close_database(damaged=False)
            self.closed = True
            if self._follower:
                self._follower.close()
                self._follower.changed.set()

    def _caught_up(self, need: Requirement, on_disk: bool) -> Database:
        """Return the database in a read transaction, with the required rows up to date."""
        try:
            database = self._open(need, on_disk)
            if not self._refresh(database, need, may_give_up=True):
                self._replace(database)
                database = self._open(need, on_disk=True)
                self._refresh(database, need, may_give_up=False)
            return database
        except BaseException:
            if self._follower:  # it has handed over suspects that may not have been checked
                self._follower.suspect_all()
            raise

    def _open(self, need: Requirement, on_disk: bool) -> Database:
        """Return the current database, opening or building it if need be."""
        pointer = files.signature(self.generations.pointer)
        if self._database and pointer == self._pointer != files.UNSETTLED:
            return self._database
        path = self.generations.current_path()
        if not (self._database and path and self._database.path == path):
            self._close_database(damaged=False)
            first = (
                (LOADERS, list(need.everywhere.values())) if need.everywhere else (need.loaders, need.near)
            )
            if on_disk:
                opened = self.generations.open(path) if path else None
                self._database = opened or self._first_build(path, *first)
            else:
                copied = self.generations.copy_into_memory() if need.everywhere else None
                self._database = copied or self._in_memory(*first)
        if pointer == files.ABSENT and self._database.path:  # just built: absent again would mean deleted
            pointer = files.UNSETTLED
        self._pointer = pointer
        return self._database

    def _first_build(
        self, unusable: str | None, loaders: Sequence[str], folders: Sequence[Folder]
    ) -> Database:
        """Build and open an index where there is no usable one, unless another process just has."""
        # A question about one project does not wait for another process to index all the rest.
        with self.generations.build_lock(wait=loaders is LOADERS):
            if self.generations.current_path() in (None, unusable):
                self._publish(loaders, folders)
            if database := self.generations.open(self.generations.current_path() or ""):
                return database
        raise WriteError(t("index.vanished"))

    def _in_memory(self, loaders: Sequence[str], folders: Sequence[Folder]) -> Database:
        from memidx.index.build import build  # imports numpy and sqlite-utils

        connection = connect(":memory:")
        build(connection, self.home, loaders, folders)
        return Database(connection, None)

    def _publish(
        self, loaders: Sequence[str], folders: Sequence[Folder], progress: "Progress | None" = None
    ) -> Counter[str]:
        """Build a new index file, make it the current one, and return the row counts by loader."""
        from memidx.index.build import build  # imports numpy and sqlite-utils

        rows: Counter[str] = Counter()
        old = self.generations.current_path()
        self.generations.publish(
            lambda new: rows.update(build(new, self.home, loaders, folders, progress, old))
        )
        return rows

    def _close_database(self, damaged: bool) -> None:
        """Close the database. If it is damaged, remove the pointer too, so that it gets rebuilt."""
        database, self._database = self._database, None
        if self._follower:
            self._follower.suspect_all()
        if database:
            database.connection.close()
            if damaged and database.path and self.generations.current_path() == database.path:
                with suppress(WriteError):
                    files.remove(self.generations.pointer)
            if database.path:
                self.generations.remove_if_replaced(database.path)

    def _refresh(self, database: Database, need: Requirement, may_give_up: bool) -> bool:
        """Begin the read transaction and reload what changed. Return False if a rebuild is quicker."""
        database.begin()
        near, everywhere = need.near, need.everywhere
        for name in need.loaders:
            folders, strays = self._suspects(database, name, near, everywhere) if everywhere else (near, [])
            stale = sync.stale_folders(database, self.home, name, folders)
            if everywhere and may_give_up and database.path:
                many_changed = len(stale) > _SMALL_CHANGE and len(stale) > len(everywhere) // 2
                if many_changed or (not self.watch and needs_rebuild(database)):
                    return False
            if stale or strays:
                with database.writing() as connection:
                    for key in strays:
                        sync.drop_folder(connection, name, key)
                    for folder in dict.fromkeys(stale):
                        sync.reload(connection, self.home, name, folder)
                if self._follower and needs_rebuild(database):
                    self._follower.changed.set()
        return True

    def _replace(self, database: Database) -> None:
        """Rebuild the whole index, and close the database that it replaces."""
        database.end()
        with self.generations.build_lock():
            if self.generations.current_path() in (None, database.path):  # else another process just did
                self._publish(LOADERS, list(self.known_folders().values()))
        self._close_database(damaged=False)

    def _suspects(
        self, database: Database, name: str, near: Sequence[Folder], everywhere: Mapping[str, Folder]
    ) -> tuple[Sequence[Folder], list[str]]:
        """Return the folders that may have changed, and the keys of those to drop from the index."""
        keys = self._follower_of(everywhere).take_suspects(name) if self.watch else None
        if keys is None:
            unknown = [folder for folder in near if (folder.project or "") not in everywhere]
            folders = [*everywhere.values(), *unknown]
            return folders, sync.stray_folders(database, name, folders)
        return [*near, *(everywhere[key] for key in keys if key in everywhere)] if keys else near, []

    def _follower_of(self, everywhere: Mapping[str, Folder]) -> "Follower":
        """Return the follower of these folders, starting it and its thread on first use."""
        if self._follower is None:
            # These import watchdog, which only a watching process needs.
            from memidx.index.watch.background import keep_up_to_date
            from memidx.index.watch.follower import Follower

            self._follower = Follower()
            threading.Thread(target=keep_up_to_date, args=(self, self._follower), daemon=True).start()
        self._follower.follow(everywhere)
        return self._follower


def _database_error(cause: Exception) -> DatabaseError:
    """Return the error for a failure of the index, which names SQLite's version if that is too old."""
    if sqlite3.sqlite_version_info < OLDEST_SQLITE or "no such module: fts5" in str(cause):
        oldest = ".".join(map(str, OLDEST_SQLITE))
        return DatabaseError(t("projects.old_sqlite", version=sqlite3.sqlite_version, oldest=oldest))
    return DatabaseError(t("index.failed", cause=cause))


def _warn(faults: list[sync.Fault], loaders: Sequence[str], reach: Collection[str | None]) -> None:
    """Warn of the unreadable files that belong to these loaders and projects."""
    for fault in faults:
        if fault.loader in loaders and fault.project in reach:
            warnings.warn(fault.message, MemidxWarning, stacklevel=1)
