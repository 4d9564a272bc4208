"""Which digests are whose, and how recent, without opening thousands of files.

What each file said is kept beside the index, with its signature, and is as disposable.
"""

import json
import os
import time
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from memidx.core.digest_format import Conversation, summary
from memidx.errors import MemidxError, MemidxWarning, ReadError
from memidx.haste import is_time_short
from memidx.store import files
from memidx.store.digests import (
    CANDIDATES_NAME,
    digest_folder,
    digest_names,
    listing_path,
    read_turns,
    written_folder,
)
from memidx.store.home import Home

_FEW = 200  # files whose signatures even a hook has the time to check
_WORTH_KEEPING = 24  # reading fewer files again is quicker than writing down what they said
_CHECKPOINT_SECONDS = 0.4  # a hook that runs out of time still leaves less for the next to do


class _Summary(NamedTuple):
    """What one digest said when it was last read."""

    signature: str
    newest_time: str  # empty if it has no turn
    project: str  # empty if it names none
    details: list[Any]  # the fields of its `Conversation` from `title` on


Listing = dict[str, _Summary]  # by file name
Wanted = Callable[[str | None], bool]


def newest_sessions(home: Home, is_wanted: Wanted, most: int | None = None, quick: bool = False) -> list[str]:
    """Return the paths of the digests that `newest_conversations` lists. Raises ReadError."""
    return [conversation.path for conversation in newest_conversations(home, is_wanted, most, quick)]


def newest_conversations(
    home: Home, is_wanted: Wanted, most: int | None = None, quick: bool = False
) -> list[Conversation]:
    """Return the conversations whose project is wanted, newest first. Raises ReadError.

    Among many, `quick` checks only those that are new, that memidx wrote, or that were the newest.
    A hook that is short of time leaves out the older of those that were never read; the next goes on.
    """
    folder, started = digest_folder(home), time.time()
    names = set(digest_names(folder)) - {CANDIDATES_NAME}
    listing, written = _load_listing(home, folder), digest_names(written_folder(home))
    gone = listing.keys() - names
    for name in gone:
        del listing[name]
    suspects = names
    if quick and len(names) > _FEW:
        suspects = (names - listing.keys()).union(
            _wanted_newest_first(listing, is_wanted)[:most], names.intersection(written)
        )
    read = _refresh_listing(home, folder, listing, suspects)
    if (gone or read > _WORTH_KEEPING or len(written) > _FEW) and _store_listing(home, folder, listing):
        _remove_old_marks(home, written, started)
    return [_conversation(folder, x, listing[x]) for x in _wanted_newest_first(listing, is_wanted)[:most]]


def _conversation(folder: str, name: str, said: _Summary) -> Conversation:
    path = f"{folder}{os.sep}{name}"
    return Conversation(name.removesuffix(".md"), path, said.project or None, *said.details)


def _read_summary(path: str, signature: str) -> _Summary:
    """Return what a digest says now. Raises ReadError."""
    if (found := summary(read_turns(path))) is None:
        return _Summary(signature, "", "", [])
    _session, _path, project, *details = found
    return _Summary(signature, found.last_at, project or "", details)


def _wanted_newest_first(listing: Listing, is_wanted: Wanted) -> list[str]:
    """Return the names of the wanted projects' digests that have turns, newest first."""
    wanted = {project for project in {x.project for x in listing.values()} if is_wanted(project or None)}
    found = [(x.newest_time, name) for name, x in listing.items() if x.newest_time and x.project in wanted]
    return [name for _, name in sorted(found, reverse=True)]


def _refresh_listing(home: Home, folder: str, listing: Listing, names: Iterable[str]) -> int:
    """Read those of the named files that have changed into the listing, the latest first, and count them."""
    read, checkpoint = 0, time.monotonic() + _CHECKPOINT_SECONDS
    now = {name: files.signature(f"{folder}{os.sep}{name}") for name in names}
    changed = [x for x in now if not (x in listing and files.is_unchanged(listing[x].signature, now[x]))]
    for name in sorted(changed, key=lambda name: _modified(f"{folder}{os.sep}{name}"), reverse=True):
        if read > _WORTH_KEEPING and is_time_short():
            break
        read += 1
        try:
            listing[name] = _read_summary(f"{folder}{os.sep}{name}", now[name])
        except ReadError as error:
            listing.pop(name, None)
            warnings.warn(str(error), MemidxWarning, stacklevel=1)
        if time.monotonic() > checkpoint:
            _store_listing(home, folder, listing)
            checkpoint = time.monotonic() + _CHECKPOINT_SECONDS
    return read


def _modified(path: str) -> float:
    with suppress(OSError):
        return os.path.getmtime(path)
    return 0.0


def _load_listing(home: Home, folder: str) -> Listing:
    """Return the stored listing of this folder; an empty one if it is absent or broken."""
    with suppress(MemidxError, ValueError, TypeError, AttributeError, LookupError):
        stored = json.loads(files.read_text(listing_path(home)) or "{}")[folder]
        return {name: _Summary._make(fields) for name, fields in stored.items()}
    return {}


def _store_listing(home: Home, folder: str, listing: Listing) -> bool:
    """Store the listing, and tell whether that worked: the home may be read-only."""
    # Stored by time, which makes the next sort quick.
    in_order = {name: listing[name] for name in sorted(listing, key=lambda name: listing[name].newest_time)}
    with suppress(MemidxError), files.locked_for_turns(os.path.dirname(listing_path(home))):
        files.write_text(listing_path(home), json.dumps({folder: in_order}, separators=(",", ":")))
        return True
    return False


def _remove_old_marks(home: Home, names: list[str], started: float) -> None:
    """Remove the marks of these digests as lately written.

    A recent mark stays: another process may be about to store what it read before that write.
    """
    for name in names:
        with suppress(OSError):
            if os.path.getmtime(path := os.path.join(written_folder(home), name)) < started - 60:
                os.unlink(path)
