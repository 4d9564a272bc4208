"""Which digests are whose, and how recent, without opening thousands of files.

What each file said is kept beside the index, with its signature, and is as disposable.
"""

import json
import os
import time
import warnings
from collections.abc import Callable
from contextlib import suppress

from memidx.errors import MemidxError, MemidxWarning, ReadError
from memidx.rules import digests
from memidx.store import files
from memidx.store.digests import CANDIDATES_NAME, digest_folder, digest_names
from memidx.store.home import Home
from memidx.store.quick_lock import quickly_locked

_WORTH_KEEPING = 24  # reading fewer files again is quicker than writing down what they said
_CHECKPOINT_SECONDS = 0.4  # a hook that runs out of time still leaves less for the next to do

Listing = dict[str, list[str]]  # by file name: its signature, its newest turn's time, its project


def signatures(folder: str) -> dict[str, str]:
    """Of every digest, by file name. Raises ReadError."""
    return {name: files.signature(f"{folder}{os.sep}{name}") for name in digest_names(folder)}


def newest_sessions(home: Home, is_wanted: Callable[[str | None], bool]) -> list[str]:
    """The paths of the digests whose project is wanted, newest first. Raises ReadError."""
    folder = digest_folder(home)
    listing = _listing(home, folder)
    wanted = {project for project in {row[2] for row in listing.values()} if is_wanted(project or None)}
    found = [(at, name) for name, (_, at, project) in listing.items() if at and project in wanted]
    return [f"{folder}{os.sep}{name}" for _, name in sorted(found, reverse=True)]


def _listing(home: Home, folder: str) -> Listing:
    cache = os.path.join(home.own_folder, "index", "sessions.json")
    now, known = signatures(folder), _load(cache)
    now.pop(CANDIDATES_NAME, None)
    listing = {name: row for name, row in known.items() if row[0] == now.get(name) != files.UNSETTLED}
    unknown, checkpoint = now.keys() - listing.keys(), time.monotonic() + _CHECKPOINT_SECONDS
    for name in unknown:
        try:
            text = files.read_text(os.path.join(folder, name)) or ""
            listing[name] = [now[name], digests.newest_time(text), digests.project_of(text) or ""]
        except ReadError as error:
            warnings.warn(str(error), MemidxWarning, stacklevel=1)
        if time.monotonic() > checkpoint:
            _store(cache, listing)
            checkpoint = time.monotonic() + _CHECKPOINT_SECONDS
    if len(unknown) > _WORTH_KEEPING or not known.keys() <= now.keys():
        _store(cache, listing)
    return listing


def _load(cache: str) -> Listing:
    with suppress(MemidxError, ValueError, TypeError, AttributeError):
        known: Listing = json.loads(files.read_text(cache) or "{}")
        if set(map(len, known.values())) == {3}:
            return known
    return {}


def _store(cache: str, listing: Listing) -> None:
    with suppress(MemidxError), quickly_locked(os.path.dirname(cache)):  # the home may be read-only
        files.write_text(cache, json.dumps(listing, separators=(",", ":")))
