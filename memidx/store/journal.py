"""`runs.jsonl`: appending at a cost that does not grow with it, reading it, and blanking forgotten text."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, BinaryIO, NamedTuple

from memidx import limits
from memidx.core.journal.records import Forgotten, Record, encode_record, parse_fields, parse_record
from memidx.core.journal.replay import Replay, in_order
from memidx.errors import ReadError
from memidx.store import files
from memidx.store.folder import Folder
from memidx.store.forget_markers import marker_names, read_markers
from memidx.texts import t

_CLOSING_FIELDS = rb'"top":(\d{1,12}),"pos":(\d{1,15})\}\r?\n'
_USED_IDS = rb'"(?:id|wasId)"\s*:\s*"m(\d{1,11})"|"top"\s*:\s*(\d{1,11})'
_CLOSING_BYTES = 512  # `txn` is among the last fields of a record


class JournalSummary(NamedTuple):
    """What a writer must know of the journal."""

    top: int = 0  # the number of the highest id that it has seen
    disturbed: bool = False  # something other than memidx has changed it since the last write
    merged: bool = False  # and it tells of more than one branch, or of something forgotten


class Journal(NamedTuple):
    """A whole journal as it was read."""

    records: list[Record]  # in the order of replay, each once, without forgotten text
    skipped: int  # lines that are torn or foreign
    forgotten: Forgotten


def summarize(folder: Folder) -> JournalSummary:
    """Return what a writer must know of the journal.

    Only the last record is read, unless the journal was disturbed. Raises ReadError.
    """
    with opened(folder.guard(folder.journal)) as journal:
        if journal is None:
            return JournalSummary()
        if (top := _trusted_top(journal)) is not None:
            return JournalSummary(top)
        journal.seek(0)
        top, position, merged = 0, -1, False
        while block := journal.read(1 << 20) + journal.readline(limits.RECORD_BYTES):
            top = max(top, highest_id_in(block))
            merged = merged or b'"forget"' in block
            for _, written_at in re.findall(_CLOSING_FIELDS, block):
                if int(written_at) <= position:
                    merged = True
                position = int(written_at)
        return JournalSummary(top, disturbed=True, merged=merged)


def last_operation(folder: Folder) -> str | None:
    """Return the `txn` of the journal's last record; "" if it has none, and None if it cannot be read."""
    try:
        with opened(folder.journal) as journal:
            if journal is None:
                return ""
            journal.seek(max(0, journal.seek(0, os.SEEK_END) - _CLOSING_BYTES))
            found = re.findall(rb'"txn":"(\w+)"', journal.read())
    except ReadError:
        return None
    return found[-1].decode() if found else ""


def highest_id_in(lines: bytes) -> int:
    """Return the number of the highest id that these journal lines mention, or 0."""
    return max((int(used or top) for used, top in re.findall(_USED_IDS, lines)), default=0)


def read(folder: Folder) -> Journal:
    """Read and parse the folder's whole journal. Raises ReadError."""
    found = [line for line in lines(folder) if not line.isspace()]
    records = parse_lines(found)
    return assemble(folder, records, skipped=len(found) - len(records))


def parse_lines(found: Iterable[bytes]) -> list[Record]:
    """Return the records on these lines, passing over those that are torn or foreign."""
    return list(filter(None, map(parse_record, found)))


def assemble(folder: Folder, records: list[Record], skipped: int = 0) -> Journal:
    """Return the journal that these records make, under the folder's forget markers. Raises ReadError."""
    forgotten = Forgotten([*records, *read_markers(folder)])
    # A merge or a cherry-pick can bring in a record that is already there.
    once = dict.fromkeys(map(forgotten.blank_record, records) if forgotten else records)
    return Journal(in_order(once), skipped, forgotten)


def replayed(folder: Folder, until: str | None = None) -> tuple[Journal, Replay]:
    """Return the journal and its replay, up to the time `until` if that is given.

    Both are shared while the file is unchanged, so only read them. Raises ReadError.
    """
    signature = files.signature(folder.guard(folder.journal))
    if signature == files.UNSETTLED:  # it proves nothing, so the cache is passed by
        return _cached_replay.__wrapped__(folder, until, signature)
    return _cached_replay(folder, until, " ".join([signature, *marker_names(folder)]))


def replay_until(journal: Journal, until: str | None) -> tuple[Journal, Replay]:
    """Return the journal without its records after the time `until`, if that is given, and its replay."""
    if until:
        journal = journal._replace(records=[x for x in journal.records if (x.at or "") <= until])
    return journal, Replay(journal.records)


def lines(folder: Folder) -> Iterator[bytes]:
    """Yield the journal's lines with their ends; none if there is no journal. Raises ReadError."""
    return lines_in(folder.guard(folder.journal))


def lines_in(path: str) -> Iterator[bytes]:
    """Yield the lines of a journal or its copy, as `lines` does."""
    with opened(path) as journal:
        while journal and (line := rest_of_line(journal)):
            yield line


def rest_of_line(journal: BinaryIO, most: int = limits.RECORD_BYTES + 1) -> bytes:
    """Read to the end of the line, but `most` bytes at most. Raises ReadError for a line past the limit."""
    line = journal.readline(min(most, limits.RECORD_BYTES + 1))
    if len(line) > limits.RECORD_BYTES:
        raise ReadError(t("store.long_record", path=journal.name, limit=f"{limits.RECORD_BYTES:,}"))
    return line


def append(folder: Folder, records: Iterable[Mapping[str, Any]], top: int) -> None:
    """Add records to the journal, leaving out fields that are None.

    `top` is the number of the highest id in use. Hold the folder's lock. Raises MemidxError.
    """
    with files.appending(folder.guard(folder.journal), folder.private) as journal:
        size, data = journal.tell(), bytearray()
        for record in records:
            line = encode_record({**record, "top": top, "pos": size + len(data)})
            limits.check("record", len(line), limits.RECORD_BYTES)
            data += line
        journal.write(data)


def rewrite(folder: Folder, edit: Callable[[bytes], bytes]) -> bool:
    """Pass each line through `edit`, and tell whether any changed. Hold the lock. Raises MemidxError."""
    return rewrite_file(folder.guard(folder.journal), edit, folder.private)


def rewrite_file(path: str, edit: Callable[[bytes], bytes], private: bool) -> bool:
    """Rewrite a journal or its copy, as `rewrite` does."""
    edited, changed = [], False
    for line in lines_in(path):
        edited.append(edit(line))
        changed = changed or edited[-1] != line
    if changed:
        files.write_text(path, b"".join(edited), private)
    return changed


def blanked(line: bytes, blank: Callable[[dict[str, Any]], dict[str, Any]]) -> bytes:
    """Return the line with its fields passed through `blank`, which returns its argument to keep it."""
    fields = parse_fields(line)
    return line if fields is None or (kept := blank(fields)) is fields else encode_record(kept)


def _trusted_top(journal: BinaryIO) -> int | None:
    """Return the last record's `top`; None if a merge or an edit has moved that record."""
    size = journal.seek(0, os.SEEK_END)
    journal.seek(max(0, size - 64))
    closing = re.search(_CLOSING_FIELDS + rb"\Z", journal.read())
    if closing is None or (start := int(closing[2])) >= size:
        return None
    journal.seek(max(0, start - 1))
    starts_a_line = start == 0 or journal.read(1) == b"\n"
    is_last = starts_a_line and len(journal.readline(limits.RECORD_BYTES)) == size - start
    return int(closing[1]) if is_last else None


@lru_cache(maxsize=4)
def _cached_replay(folder: Folder, until: str | None, signature: str) -> tuple[Journal, Replay]:
    """Read and replay the journal. `signature` serves only as a part of the cache's key."""
    return replay_until(read(folder), until)


@contextmanager
def opened(path: str) -> Iterator[BinaryIO | None]:
    """Yield a journal or its copy, open; None if there is none. Raises ReadError."""
    if not os.path.exists(path):
        yield None
        return
    try:
        with files.open_to_read(path) as journal:
            yield journal
    except OSError as error:
        raise files.read_error(path, error) from error
