"""Which project each digest belongs to, so that a search looks at no other project's.

All digests lie in one folder. What each said is kept beside the index, and is as disposable.
"""

import json
import os
from contextlib import suppress
from typing import NamedTuple

from memidx.core.digest_format import evicted_parts, project_of
from memidx.core.text import encodable
from memidx.errors import MemidxError, ReadError
from memidx.store import files
from memidx.store.digests import CANDIDATES_NAME, digest_folder, digest_names
from memidx.store.home import Home

_WORTH_KEEPING = 24  # reading fewer files again is quicker than writing down what they said


class _Listing(NamedTuple):
    """The digests as they were when their folder had this signature."""

    folder: str
    signature: str
    by_project: dict[str, dict[str, str]]  # then by name, each file's signature; "" stands for no project


_last = _Listing("", files.UNSETTLED, {})


def names_by_project(home: Home) -> dict[str, dict[str, str]]:
    """Return the names of each project's digests; under "" are those of none, and the unreadable ones.

    They are looked at again when the folder changes, which an edit in place does not make it do.
    Raises ReadError.
    """
    global _last
    folder = digest_folder(home)
    listing, signature = _last if _last.folder == folder else _stored(home, folder), files.signature(folder)
    if not files.is_unchanged(listing.signature, signature) or _has_stale_strays(listing):
        listing = _refreshed(home, listing, signature)
    _last = listing
    return listing.by_project


def look_again(home: Home) -> None:
    """Make the next listing check every digest, since one was found to name another project now."""
    global _last
    _last = _refreshed(home, _stored(home, digest_folder(home)), files.UNSETTLED)


def _has_stale_strays(listing: _Listing) -> bool:
    """Tell whether a file was changed that may now belong to any project: the evicted turns, or a new one."""
    suspects = [
        (CANDIDATES_NAME, x[CANDIDATES_NAME]) for x in listing.by_project.values() if CANDIDATES_NAME in x
    ]
    suspects = [*suspects[:1], *listing.by_project.get("", {}).items()]
    return any(
        not files.is_unchanged(seen, files.signature(os.path.join(listing.folder, name)))
        for name, seen in suspects
    )


def _refreshed(home: Home, old: _Listing, signature: str) -> _Listing:
    """Return the listing with the changed files read again, and store it if that is worth while."""
    known: dict[tuple[str, str], list[str]] = {}
    for project, names in old.by_project.items():
        for name_and_signature in names.items():
            known.setdefault(name_and_signature, []).append(project)
    new = _Listing(old.folder, signature, {})
    names_now = [name for name in digest_names(old.folder) if encodable(name) == name]
    for name in names_now:
        now = files.signature(path := f"{old.folder}{os.sep}{name}")
        projects = known.get((name, now)) if now != files.UNSETTLED else None
        for project in projects or _projects_in(path):
            new.by_project.setdefault(project, {})[name] = now
    if len(names_now) > _WORTH_KEEPING:
        with suppress(MemidxError), files.locked_for_turns(home.index_folder):  # the home may be read-only
            files.write_text(_path(home), json.dumps(new))
    return new


def _projects_in(path: str) -> set[str]:
    try:
        text = files.read_text(path) or ""
    except ReadError:
        return {""}  # loading it fails too, which is how the fault gets reported
    parts = evicted_parts(text)[1:] if os.path.basename(path) == CANDIDATES_NAME else [text]
    return {project_of(part) or "" for part in parts} or {""}


def _path(home: Home) -> str:
    return os.path.join(home.index_folder, "digest-owners.json")


def _stored(home: Home, folder: str) -> _Listing:
    """Return the stored listing of this folder; an empty one if it is absent or broken."""
    with suppress(MemidxError, ValueError, TypeError, AttributeError):
        stored = _Listing(*json.loads(files.read_text(_path(home)) or ""))
        if stored.folder == folder and all(isinstance(x, dict) for x in stored.by_project.values()):
            return stored
    return _Listing(folder, files.UNSETTLED, {})
