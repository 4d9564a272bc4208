"""Watching folders for changes, through watchdog. A report only ever says "look again"."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

from watchdog.events import FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer

# Called with the key of what changed, and whether its watches need setting up again.
Report = Callable[[str, bool], None]

# Windows refuses to rename any folder above a watched one, so there every project is polled.
_MOST_THREADS = 0 if sys.platform == "win32" else 1000


class Watches(Protocol):
    """A set of watched folders, grouped by key."""

    def add(self, key: str, root: str | None, folders: list[str]) -> bool:
        """Replace the key's watches, on the folders' files and on `root` moving. Return False if full."""

    def remove(self, key: str) -> None: ...

    def close(self) -> None: ...


def start_watches(report: Report) -> Watches:
    """Return this system's kind of watches. Raises OSError, as `add` does, when none are left."""
    if sys.platform == "linux":
        return _Inotify(report)
    return ObserverWatches(report)


class ObserverWatches:
    """Watches that work on any system, at the cost of a thread for each."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._observer = Observer()
        self._observer.start()
        self._unschedule: dict[str, Callable[[], None]] = {}

    def add(self, key: str, root: str | None, folders: list[str]) -> bool:
        self.remove(key)
        if len(self._unschedule) >= _MOST_THREADS:
            return False
        watch = self._observer.schedule(_Handler(self._report, key, folders[0]), folders[0], recursive=True)
        self._unschedule[key] = lambda: self._observer.unschedule(watch)
        return True

    def remove(self, key: str) -> None:
        with suppress(KeyError, OSError):
            self._unschedule.pop(key)()

    def close(self) -> None:
        self._observer.stop()


class _Handler(FileSystemEventHandler):
    def __init__(self, report: Report, key: str, folder: str) -> None:
        self._report, self._key, self._folder = report, key, folder

    def on_any_event(self, event: FileSystemEvent) -> None:
        if event.event_type in ("created", "modified", "deleted", "moved"):
            self._report(self._key, event.src_path == self._folder and event.event_type != "modified")


if sys.platform == "linux":
    from watchdog.observers.inotify_c import CallbackId, InotifyEvent, InotifyFD, Mask, WatchDescriptor
    from watchdog.observers.inotify_c import InotifyConstants as Flags

    _GONE = Flags.IN_DELETE_SELF | Flags.IN_MOVE_SELF
    _CHANGED = _GONE | Flags.IN_MODIFY | Flags.IN_ATTRIB | Flags.IN_MOVE | Flags.IN_CREATE | Flags.IN_DELETE

    class _Inotify:
        """All watches on one descriptor: an `Observer` would start a thread for each of 10,000."""

        def __init__(self, report: Report) -> None:
            self._report = report
            self._inotify = InotifyFD()
            self._inotify.start()
            self._held: dict[str, list[tuple[WatchDescriptor, CallbackId]]] = {}

        def add(self, key: str, root: str | None, folders: list[str]) -> bool:
            self.remove(key)
            held = self._held[key] = []
            wanted = [(folder, _CHANGED) for folder in folders]
            if root:
                wanted.insert(0, (root, _GONE))
            for path, mask in wanted:
                callback = _Callback(self._report, key)
                name = CallbackId(id(callback))
                held.append((self._inotify.add_callback(os.fsencode(path), Mask(mask), callback, name), name))
            return True

        def remove(self, key: str) -> None:
            with suppress(KeyError, OSError):
                self._inotify.remove_callbacks(self._held.pop(key))

        def close(self) -> None:
            self._inotify.stop()

    class _Callback:
        def __init__(self, report: Report, key: str) -> None:
            self._report, self._key = report, key

        def on_event(self, event: InotifyEvent) -> None:
            # A new subfolder needs a watch of its own.
            self._report(self._key, bool(event.mask & (_GONE | Flags.IN_ISDIR)))

        def on_watch_deleted(self, wd: WatchDescriptor) -> None:
            self._report(self._key, True)

        def on_queue_overflow(self) -> None:
            """`on_events_lost` follows."""

        def on_events_lost(self) -> None:
            self._report(self._key, True)
