"""Which digests are whose, and how recent, without opening thousands of files."""

import os
import time
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice

from memidx.core.digest_format import Conversation, summary
from memidx.errors import MemidxWarning, ReadError
from memidx.haste import is_time_short
from memidx.store import files
from memidx.store.digest_listing import Listing, Summary, listed_projects, load_listing, store_listing
from memidx.store.digests import CANDIDATES_NAME, digest_folder, digest_names, read_turns, written_folder
from memidx.store.home import Home

_FEW = 200  # files whose signatures even a hook has the time to check
_WORTH_KEEPING = 24  # reading fewer files again is quicker than writing down what they said
_CHECKPOINT_SECONDS = 0.4  # a hook that runs out of time still leaves less for the next to do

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
    folder = digest_folder(home)
    names = set(digest_names(folder)) - {CANDIDATES_NAME}
    quick = quick and len(names) > _FEW
    listing = _top_of_listing(home, names, is_wanted, most) if quick and most else None
    if listing is None:
        listing = _whole_listing(home, names, is_wanted, most, quick)
    return [_conversation(folder, x, listing[x]) for x in _wanted_newest_first(listing, is_wanted)[:most]]


def _whole_listing(home: Home, names: set[str], is_wanted: Wanted, most: int | None, quick: bool) -> Listing:
    """Return the listing of the digests with these names, and store it if that is worth while."""
    folder, started = digest_folder(home), time.time()
    listing, written = load_listing(home), digest_names(written_folder(home))
    gone = listing.keys() - names
    for name in gone:
        del listing[name]
    suspects = names
    if quick:
        suspects = (names - listing.keys()).union(
            _wanted_newest_first(listing, is_wanted)[:most], names.intersection(written)
        )
    read = _refresh_listing(home, folder, listing, _changed(folder, listing, suspects))
    if (gone or read > _WORTH_KEEPING or _are_due(home, written, started)) and store_listing(home, listing):
        for path in _old_marks(home, written, started):
            with suppress(OSError):
                os.unlink(path)
    return listing


def _top_of_listing(home: Home, names: set[str], is_wanted: Wanted, most: int) -> Listing | None:
    """Return a part of the listing that holds the newest wanted digests; None if much has changed."""
    folder, written = digest_folder(home), names.intersection(digest_names(written_folder(home)))
    projects = listed_projects(home)
    if _are_due(home, written, time.time()) or not names.issuperset(projects):
        return None
    wanted = {project for project in set(projects.values()) if is_wanted(project or None)}
    # With as many to spare as may turn out to have changed, and so to be among the newest no more.
    newest = list(islice((name for name in projects if projects[name] in wanted), most + _WORTH_KEEPING))
    listing = load_listing(home, only=written.union(newest).intersection(projects))
    changed = _changed(folder, listing, names.difference(projects).union(newest[:most], written))
    if len(changed) > _WORTH_KEEPING:
        return None
    for name, signature in changed.items():
        _read_into(listing, folder, name, signature)
    return listing


def _conversation(folder: str, name: str, said: Summary) -> Conversation:
    path = f"{folder}{os.sep}{name}"
    return Conversation(name.removesuffix(".md"), path, said.project or None, *said.details)


def _read_into(listing: Listing, folder: str, name: str, signature: str) -> None:
    """Note in the listing what a digest says now. One that cannot be read is warned of, and left out."""
    try:
        found = summary(read_turns(f"{folder}{os.sep}{name}"))
    except ReadError as error:
        listing.pop(name, None)
        warnings.warn(str(error), MemidxWarning, stacklevel=1)
        return
    if found is None:
        listing[name] = Summary(signature, "", "", [])
    else:
        _session, _path, project, *details = found
        listing[name] = Summary(signature, found.last_at, project or "", details)


def _wanted_newest_first(listing: Listing, is_wanted: Wanted) -> list[str]:
    """Return the names of the wanted projects' digests that have turns, newest first."""
    wanted = {project for project in {x.project for x in listing.values()} if is_wanted(project or None)}
    found = [(x.newest_time, name) for name, x in listing.items() if x.newest_time and x.project in wanted]
    return [name for _, name in sorted(found, reverse=True)]


def _changed(folder: str, listing: Listing, names: Iterable[str]) -> dict[str, str]:
    """Return the signature of each of the named files that is not as the listing has it."""
    now = {name: files.signature(f"{folder}{os.sep}{name}") for name in names}
    return {x: now[x] for x in now if not (x in listing and files.is_unchanged(listing[x].signature, now[x]))}


def _refresh_listing(home: Home, folder: str, listing: Listing, changed: dict[str, str]) -> int:
    """Read the changed files into the listing, the latest first, and count them."""
    read, checkpoint = 0, time.monotonic() + _CHECKPOINT_SECONDS
    for name in sorted(changed, key=lambda name: _modified(f"{folder}{os.sep}{name}"), reverse=True):
        if read > _WORTH_KEEPING and is_time_short():
            break
        read += 1
        _read_into(listing, folder, name, changed[name])
        if time.monotonic() > checkpoint:
            store_listing(home, listing)
            checkpoint = time.monotonic() + _CHECKPOINT_SECONDS
    return read


def _modified(path: str) -> float:
    with suppress(OSError):
        return os.path.getmtime(path)
    return 0.0


def _are_due(home: Home, written: Collection[str], now: float) -> bool:
    """Tell whether many digests are marked as written, and storing the listing would let some marks go."""
    return len(written) > _FEW and any(_old_marks(home, written, now))


def _old_marks(home: Home, written: Iterable[str], started: float) -> Iterator[str]:
    """Yield the paths of those of these digests' marks that a newly stored listing makes needless.

    A recent mark stays: another process may be about to store what it read before that write.
    """
    folder = written_folder(home)
    paths = (f"{folder}{os.sep}{name}" for name in written)
    return (path for path in paths if _modified(path) < started - 60)
