"""What a watching process does between questions: take in reported changes, look for others, compact."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Protocol, TypeVar

from memidx.errors import MemidxError
from memidx.index import sync
from memidx.index.database import Database, needs_rebuild
from memidx.index.watch.follower import Follower
from memidx.store.folder import Folder
from memidx.store.forget_markers import markers_if_any
from memidx.store.home import Home

T = TypeVar("T")

SWEEP_SECONDS = 20.0  # how long a change that the system did not report can go unseen
_SWEEP_SLICE = 200  # projects checked in one hold of the index's lock
_CALM_SECONDS = 0.25  # a save is several events, and saves come in runs
_TURN_SECONDS = 0.001  # lets a waiting question take the index's lock


class WatchedIndex(Protocol):
    """What the background thread needs of an `Index`."""

    home: Home
    closed: bool

    def known_folders(self) -> Mapping[str, Folder]: ...

    def ask_if_open(self, question: Callable[[Database], T]) -> T | None: ...

    def rebuild(self, *, wait: bool) -> object: ...


def keep_up_to_date(index: WatchedIndex, follower: Follower) -> None:
    """Take in changes and rebuild when due, until the index is closed. Run it on a thread of its own."""
    # Each answer to a model looks for markers in its hits' folders, which is quicker the second time.
    with suppress(MemidxError):
        for folder in index.known_folders().values():
            markers_if_any(folder)
    next_sweep = time.monotonic() + SWEEP_SECONDS
    while not index.closed:
        if follower.changed.wait(max(0, next_sweep - time.monotonic())):
            time.sleep(_CALM_SECONDS)
        follower.changed.clear()
        with suppress(MemidxError):  # the next question reports it
            if time.monotonic() >= next_sweep:
                next_sweep = time.monotonic() + SWEEP_SECONDS
                folders = list(index.known_folders().values())
                for start in range(0, len(folders), _SWEEP_SLICE):
                    index.ask_if_open(partial(_sweep, index, follower, folders[start : start + _SWEEP_SLICE]))
            if index.ask_if_open(needs_rebuild):
                index.rebuild(wait=False)
            while index.ask_if_open(Database.advance_chores):
                time.sleep(_TURN_SECONDS)


def _sweep(index: WatchedIndex, follower: Follower, folders: list[Folder], database: Database) -> None:
    """Watch again each of the folders that changed without a report."""
    for name in follower.loaders:
        for folder in sync.stale_folders(database, index.home, name, folders):
            follower.watch_again(folder.project or "")
