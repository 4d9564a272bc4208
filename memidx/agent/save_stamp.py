"""Noticing that something was saved, by whichever process."""

import os
from collections.abc import Iterable
from contextlib import suppress

from memidx.errors import ReadError
from memidx.store.files import open_to_read
from memidx.store.folder import Folder

_TAIL_BYTES = 1 << 16
_JOURNAL_ONLY = (b'"op":"dedupe"', b'"op":"page"')  # saves that leave MEMORY.md as it is


def save_stamp(folders: Iterable[Folder]) -> str:
    """Return a text that differs after any save to these folders, but not after one that was refused."""
    parts = []
    for folder in folders:
        with suppress(OSError):
            found = os.stat(folder.memory)
            parts += [found.st_size, found.st_mtime_ns]
        with suppress(OSError, ReadError), open_to_read(folder.guard(folder.journal)) as journal:
            start = journal.seek(max(0, journal.seek(0, os.SEEK_END) - _TAIL_BYTES))
            if (last := max(map(journal.read().rfind, _JOURNAL_ONLY))) >= 0:
                parts.append(start + last)
    return " ".join(map(str, parts))
