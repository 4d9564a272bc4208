"""What each digest said, with its signature. It is kept beside the index, and is as disposable.

The file has a line of JSON that names the digests and their projects, and then a line for each, newest first.
So a hook reads only its top.
"""

import json
import os
from collections.abc import Set
from contextlib import suppress
from typing import Any, NamedTuple

from memidx.errors import MemidxError
from memidx.store import files
from memidx.store.digests import digest_folder, listing_path
from memidx.store.home import Home

_UNUSABLE = (OSError, ValueError, TypeError, LookupError)


class Summary(NamedTuple):
    """What one digest said when it was last read."""

    signature: str
    newest_time: str  # empty if it has no turn
    project: str  # empty if it names none
    details: list[Any]  # the fields of its `Conversation` from `title` on


Listing = dict[str, Summary]  # by file name


def listed_projects(home: Home) -> dict[str, str]:
    """Return each listed digest's project by file name, newest first; none if the listing is unusable."""
    with suppress(*_UNUSABLE), files.open_to_read(listing_path(home)) as file:
        head = json.loads(file.readline())[digest_folder(home)]
        return dict(zip(head["names"], map(head["projects"].__getitem__, head["owners"]), strict=True))
    return {}


def load_listing(home: Home, only: Set[str] | None = None) -> Listing:
    """Return the stored listing, or `only` these names of it; an empty one if it is absent or broken."""
    with suppress(*_UNUSABLE), files.open_to_read(listing_path(home)) as file:
        lines = {}
        for name, line in zip(json.loads(file.readline())[digest_folder(home)]["names"], file, strict=True):
            if only is None or name in only:
                lines[name] = line
            elif len(lines) == len(only):
                break
        return dict(
            zip(lines, map(Summary._make, json.loads(b"[%s]" % b",".join(lines.values()))), strict=True)
        )
    return {}


def store_listing(home: Home, listing: Listing) -> bool:
    """Store the listing, and tell whether that worked: the home may be read-only."""
    names = sorted(listing, key=lambda name: (listing[name].newest_time, name), reverse=True)
    numbers: dict[str, int] = {}
    owners = [numbers.setdefault(listing[name].project, len(numbers)) for name in names]
    head = {digest_folder(home): {"names": names, "projects": list(numbers), "owners": owners}}
    text = "".join(f"{json.dumps(line)}\n" for line in (head, *map(listing.get, names)))
    with suppress(MemidxError), files.locked_for_turns(os.path.dirname(listing_path(home))):
        files.write_text(listing_path(home), text)
        return True
    return False
