"""What hooks take from a journal, kept so that only the lines written since have to be read for it."""

from collections.abc import Callable
from typing import Any

from memidx.store import derived
from memidx.store.bookmark import Bookmark, appended_since
from memidx.store.home import Home

Extract = dict[Any, Any]

_WORTH_KEEPING_BYTES = 16_000  # less is parsed about as quickly as it is loaded


def extract_of(home: Home, path: str, key: str, take: Callable[[list[bytes]], Extract]) -> Extract:
    """Return what `take` makes of all the lines of a journal or its copy. Raises ReadError.

    It is given them in runs, and what it makes of a later run updates the rest. That must be made of
    built-in types, and depend only on the lines and on `key`.
    """
    name = f"extract of {path}"
    extract: Extract
    offset, checksum, extract = derived.stored(home, name, key) or (0, 0, {})
    if (new := appended_since(path, bookmark := Bookmark(offset, checksum))) is None:
        extract, new = {}, appended_since(path, bookmark := Bookmark()) or b""
    extract |= take(new.split(b"\n"))
    end = bookmark.after(new)
    if new.endswith(b"\n") and (offset or len(new) >= _WORTH_KEEPING_BYTES):
        value = end.offset, end.checksum, extract
        derived.keep(home, name, key, value, is_current=lambda: appended_since(path, end) is not None)
    return extract
