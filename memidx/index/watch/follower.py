"""Which projects may have changed since they were last checked, so that a query need not check them all."""

import os
import threading
import time
import warnings
from collections.abc import Collection, Iterable, Mapping

from memidx.errors import MemidxWarning
from memidx.index.watch.watches import Watches, start_watches
from memidx.store.folder import Folder
from memidx.texts import t

_UNWATCHED_SECONDS = 0.5  # how often a project that has no watch, such as a missing one, is looked at


class Follower:
    """Watches folders, and keeps for each loader the keys of those that may have changed.

    Only `_report` runs on the watches' threads; the rest is called under the index's lock.
    """

    def __init__(self) -> None:
        self.changed = threading.Event()
        self.failed = False
        self._watches: Watches | None = None
        self._folders: Mapping[str, Folder] = {}
        self._reports: dict[str, bool] = {}
        self._reports_lock = threading.Lock()
        self._unwatched: set[str] = set()
        self._next_look = 0.0
        self._suspect: dict[str, set[str]] = {}  # for each loader in use

    @property
    def loaders(self) -> list[str]:
        """Return the names of the loaders that changes are being collected for."""
        return list(self._suspect)

    def follow(self, folders: Mapping[str, Folder]) -> None:
        """Watch exactly these folders from now on."""
        if folders is not self._folders:
            old, self._folders = self._folders, folders
            for key in old.keys() - folders.keys():
                self._unwatched.discard(key)
                self.suspect_all()  # a full check drops its rows
                if self._watches:
                    self._watches.remove(key)
            self._watch_all([key for key, folder in folders.items() if old.get(key) != folder])

    def take_suspects(self, loader: str) -> Iterable[str] | None:
        """Return and forget the keys that this loader must check; None means all of them."""
        if self._reports:
            with self._reports_lock:
                reports, self._reports = self._reports, {}
            self._watch_all([key for key, watch_lost in reports.items() if watch_lost])
            self._mark_suspect(reports)
        if self._unwatched and time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + _UNWATCHED_SECONDS
            self._watch_all(list(self._unwatched))
        keys, self._suspect[loader] = self._suspect.get(loader), set()
        return None if self.failed else keys

    def suspect_all(self) -> None:
        """Make each loader check every folder the next time."""
        self._suspect.clear()

    def watch_again(self, key: str) -> None:
        """Set up a folder's watches again, after it changed with no report."""
        self._watch_all([key])

    def close(self) -> None:
        """Stop watching; from now on every folder must be checked."""
        if self._watches:
            self._watches.close()
        self._watches, self.failed = None, True

    def _mark_suspect(self, keys: Collection[str]) -> None:
        """Make each loader check these folders the next time."""
        for suspects in self._suspect.values():
            suspects.update(keys)

    def _report(self, key: str, watch_lost: bool) -> None:
        with self._reports_lock:
            self._reports[key] = watch_lost or self._reports.get(key, False)
        self.changed.set()

    def _watch_all(self, keys: list[str]) -> None:
        """Watch these folders and then mark them for a check, so that no change falls between the two."""
        keys = [key for key in keys if key in self._folders]
        try:
            if not self.failed:
                for key in keys:
                    self._watches = self._watches or start_watches(self._report)
                    if self._watch(self._watches, key):
                        self._unwatched.discard(key)
                    else:
                        self._unwatched.add(key)
        except OSError as error:
            self.close()
            warnings.warn(t("index.no_watching", cause=error.strerror or error), MemidxWarning, stacklevel=1)
        self._mark_suspect(keys)

    def _watch(self, watches: Watches, key: str) -> bool:
        """Watch a folder and its subfolders, and tell whether that worked."""
        folder = self._folders[key]
        try:
            with os.scandir(folder.directory) as entries:
                inner = [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
            return watches.add(key, folder.project, [folder.directory, *inner])
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return False
