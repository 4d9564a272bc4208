"""Appending to `runs.jsonl`, at a cost that does not grow with it."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, BinaryIO

from memidx.errors import ReadError
from memidx.store import files
from memidx.store.folder import Folder
from memidx.texts import t

_CLOSING_FIELDS = rb'"top":(\d{1,12}),"pos":(\d+)\}\r?\n\Z'
_USED_IDS = rb'"(?:id|wasId)"\s*:\s*"m(\d{1,11})"|"top"\s*:\s*(\d{1,11})'


def timestamp(moment: datetime | None = None) -> str:
    """UTC, as `2026-10-01T08:30:00.000Z`."""
    utc = (moment or datetime.now(UTC)).astimezone(UTC)
    return utc.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def highest_id(folder: Folder) -> int:
    """The number of the highest id that the journal has seen. Raises ReadError."""
    try:
        with open(folder.guard(folder.journal), "rb") as journal:
            top = _trusted_top(journal)
            if top is None:
                journal.seek(0)
                blocks = iter(lambda: b"".join(journal.readlines(1 << 20)), b"")
                top = max(
                    (int(a or b) for block in blocks for a, b in re.findall(_USED_IDS, block)), default=0
                )
            return top
    except FileNotFoundError:
        return 0
    except OSError as error:
        raise ReadError(t("store.unreadable", path=folder.journal, cause=error.strerror)) from error


def _trusted_top(journal: BinaryIO) -> int | None:
    """The last record's `top`, if it still lies where it was written: a merge or an edit moves it."""
    size = journal.seek(0, os.SEEK_END)
    journal.seek(max(0, size - 64))
    closing = re.search(_CLOSING_FIELDS, journal.read())
    if closing is None or (start := int(closing[2])) >= size:
        return None
    journal.seek(max(0, start - 1))
    starts_a_line = start == 0 or journal.read(1) == b"\n"
    return int(closing[1]) if starts_a_line and len(journal.readline()) == size - start else None


def append(folder: Folder, records: Iterable[Mapping[str, Any]], top: int) -> None:
    """Adds records, leaving out their empty fields. Hold the folder's lock. Raises MemidxError."""
    mode = 0o600 if folder.private else 0o666
    path = folder.guard(folder.journal)
    with files.writing(path), open(path, "a+b", opener=lambda p, flags: os.open(p, flags, mode)) as journal:
        size = journal.seek(0, os.SEEK_END)
        journal.seek(max(0, size - 1))
        data = bytearray(b"\n" if journal.read(1) not in (b"", b"\n") else b"")  # seals a torn last line
        for record in records:
            fields = {key: value for key, value in record.items() if value is not None}
            fields |= {"top": top, "pos": size + len(data)}
            data += json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"
        journal.write(data)
