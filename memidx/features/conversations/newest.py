"""Which digests are whose, and how recent, without opening thousands of files.

What each file said is kept beside the index, with its signature, and is as disposable.
"""

import json
import os
import time
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress

from memidx.core import digest_format
from memidx.errors import MemidxError, MemidxWarning, ReadError
from memidx.store import files
from memidx.store.digests import CANDIDATES_NAME, digest_folder, digest_names, written_folder
from memidx.store.home import Home

_FEW = 200  # files whose signatures even a hook has the time to check
_WORTH_KEEPING = 24  # reading fewer files again is quicker than writing down what they said
_CHECKPOINT_SECONDS = 0.4  # a hook that runs out of time still leaves less for the next to do

Listing = dict[str, list[str]]  # by file name: its signature, its newest turn's time, its project
Wanted = Callable[[str | None], bool]


def newest_sessions(home: Home, is_wanted: Wanted, most: int | None = None, quick: bool = False) -> list[str]:
    """The paths of the digests whose project is wanted, newest first. Raises ReadError.

    Among many, `quick` checks only those that are new, that memidx wrote, or that were the newest.
    """
    folder, started = digest_folder(home), time.time()
    names = set(digest_names(folder)) - {CANDIDATES_NAME}
    listing, written = _load(home, folder), digest_names(written_folder(home))
    gone = [listing.pop(name) for name in listing.keys() - names]
    suspects = names
    if quick and len(names) > _FEW:
        suspects = (names - listing.keys()).union(
            _newest(listing, is_wanted)[:most], names.intersection(written)
        )
    read = _refresh(home, folder, listing, suspects)
    if (gone or read > _WORTH_KEEPING or len(written) > _FEW) and _store(home, folder, listing):
        _unmark(home, written, started)
    return [f"{folder}{os.sep}{name}" for name in _newest(listing, is_wanted)[:most]]


def _newest(listing: Listing, is_wanted: Wanted) -> list[str]:
    wanted = {project for project in {row[2] for row in listing.values()} if is_wanted(project or None)}
    found = [(at, name) for name, (_, at, project) in listing.items() if at and project in wanted]
    return [name for _, name in sorted(found, reverse=True)]


def _refresh(home: Home, folder: str, listing: Listing, names: Iterable[str]) -> int:
    """Reads those of the files that have changed, and counts them."""
    read, checkpoint = 0, time.monotonic() + _CHECKPOINT_SECONDS
    for name in names:
        signature = files.signature(path := f"{folder}{os.sep}{name}")
        if name in listing and files.is_unchanged(listing[name][0], signature):
            continue
        read += 1
        try:
            text = files.read_text(path) or ""
            listing[name] = [signature, digest_format.newest_time(text), digest_format.project_of(text) or ""]
        except ReadError as error:
            listing.pop(name, None)
            warnings.warn(str(error), MemidxWarning, stacklevel=1)
        if time.monotonic() > checkpoint:
            _store(home, folder, listing)
            checkpoint = time.monotonic() + _CHECKPOINT_SECONDS
    return read


def _cache(home: Home) -> str:
    return os.path.join(home.index_folder, "sessions.json")


def _load(home: Home, folder: str) -> Listing:
    with suppress(MemidxError, ValueError, TypeError, AttributeError, LookupError):
        listing: Listing = json.loads(files.read_text(_cache(home)) or "{}")[folder]
        if set(map(len, listing.values())) == {3}:
            return listing
    return {}


def _store(home: Home, folder: str, listing: Listing) -> bool:
    """False if it cannot be: the home may be read-only."""
    in_order = dict(sorted(listing.items(), key=lambda fact: fact[1][1]))  # which makes sorting it quick
    with suppress(MemidxError), files.locked_for_turns(os.path.dirname(_cache(home))):
        files.write_text(_cache(home), json.dumps({folder: in_order}, separators=(",", ":")))
        return True
    return False


def _unmark(home: Home, names: list[str], started: float) -> None:
    """A recent mark stays: another process may be about to store what it read before that write."""
    for name in names:
        with suppress(OSError):
            if os.path.getmtime(path := os.path.join(written_folder(home), name)) < started - 60:
                os.unlink(path)
