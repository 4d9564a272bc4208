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
    """Only `_report` runs on the watches' threads; the rest is called under the index's lock."""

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
        return list(self._suspect)

    def follow(self, folders: Mapping[str, Folder]) -> None:
        """Follows exactly these, by key, from now on."""
        if folders is not self._folders:
            old, self._folders = self._folders, folders
            for key in old.keys() - folders.keys():
                self._unwatched.discard(key)
                self.doubt_everything()  # a full check drops its rows
                if self._watches:
                    self._watches.remove(key)
            self._arm([key for key, folder in folders.items() if old.get(key) != folder])

    def take_suspects(self, loader: str) -> Iterable[str] | None:
        """The keys to check now for this loader; None if all must be."""
        if self._reports:
            with self._reports_lock:
                reports, self._reports = self._reports, {}
            self._arm([key for key, watch_lost in reports.items() if watch_lost])
            self._doubt(reports)
        if self._unwatched and time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + _UNWATCHED_SECONDS
            self._arm(list(self._unwatched))
        keys, self._suspect[loader] = self._suspect.get(loader), set()
        return None if self.failed else keys

    def doubt_everything(self) -> None:
        self._suspect.clear()

    def rearm(self, key: str) -> None:
        """For a project that changed with no report: its watch has gone deaf."""
        self._arm([key])

    def close(self) -> None:
        if self._watches:
            self._watches.close()
        self._watches, self.failed = None, True

    def _doubt(self, keys: Collection[str]) -> None:
        for suspects in self._suspect.values():
            suspects.update(keys)

    def _report(self, key: str, watch_lost: bool) -> None:
        with self._reports_lock:
            self._reports[key] = watch_lost or self._reports.get(key, False)
        self.changed.set()

    def _arm(self, keys: list[str]) -> None:
        """Watching comes before checking, so that no change falls between the two."""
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
        self._doubt(keys)

    def _watch(self, watches: Watches, key: str) -> bool:
        folder = self._folders[key]
        try:
            with os.scandir(folder.directory) as entries:
                inner = [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
            return watches.add(key, folder.project, [folder.directory, *inner])
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return False
