"""Removing an entry, and every text that it has had, from its scope's files."""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from memidx.errors import NotFoundError, ReadError
from memidx.rules.document import entry_in
from memidx.rules.folding import as_whole_words
from memidx.rules.journal.history import subjects, traces
from memidx.rules.journal.records import Forgotten, Record, parse_fields, timestamp
from memidx.store import files, journal
from memidx.store.draft import Draft
from memidx.store.folder import CONFLICTS_NAME, Folder
from memidx.store.home import Home
from memidx.store.shelves import page_paths, pages_directory
from memidx.texts import t
from memidx.types import Result


def forget(draft: Draft, handle: str) -> Result:
    """Rewrites the journal at once, and drafts the rest. Raises MemidxError."""
    folder = draft.folder
    (records, _, _), replay = journal.replayed(folder)
    found = subjects(handle, records, replay, draft.memory, draft.archive)
    if not found:
        raise NotFoundError(t("facts.not_found", id=handle, path=folder.memory))
    ids, hashes, said = traces(handle, found)
    mentions = _mentioning(said)
    hashes |= {text_hash for record in records for text_hash in _copies(record, said, mentions)}
    entries = [subject.entry for subject in found if subject.entry]
    for item, archived, _ in entries:
        draft.log("delete", None, item, was=None, forgotten=True, archived=archived or None)
    for archived in (False, True):
        draft.replace({x.item: None for x in entries if x.archived == archived}, archived)
    entry_id = entries[0].item.id if entries else handle.lower() if handle.lower() in ids else None
    ids -= {item.id for item in (*draft.memory.items, *draft.archive.items)}  # a merge gave them to others
    cover = Record("forget", timestamp(), ids=",".join(sorted(ids)), hashes=",".join(sorted(hashes)))
    draft.log(
        "forget", id=entry_id, hash=entries[0].hash if entries else None, ids=cover.ids, hashes=cover.hashes
    )
    forgotten = Forgotten([cover])
    journal.rewrite(folder, lambda line: _without(line, forgotten, hashes, mentions))
    for path in (folder.memory, folder.archive, folder.journal, folder.path(CONFLICTS_NAME)):
        files.remove(files.temporary_name(folder.guard(path)))
    return Result("forgotten", entry_id, t("history.forgot", id=entry_id or handle))


def still_mentioned(home: Home, folders: Iterable[Folder], texts: set[str]) -> list[str]:
    """The files in which other entries or pages, which are not ours to reword, hold one of the texts."""
    mentions, found = _mentioning(texts), []
    for folder in folders:
        with suppress(ReadError):
            if any(mentions(line.decode(errors="replace")) for line in journal.lines(folder)):
                found.append(folder.journal)
            pages = page_paths(folder, pages_directory(home, folder)).values()
            for path in (folder.memory, folder.archive, *pages):
                if mentions(files.read_text(folder.guard(path)) or ""):
                    found.append(path)
    return found


def _mentioning(texts: Iterable[str]) -> Callable[[str], object]:
    """A test for any of the texts as whole words, whatever the case and spacing, or as JSON spells them."""
    spellings = {x for text in texts if text for x in (text, json.dumps(text, ensure_ascii=False)[1:-1])}
    return re.compile(
        "|".join(map(as_whole_words, filter(str.strip, spellings))) or "(?!)", re.IGNORECASE
    ).search


def _copies(record: Record, said: set[str], mentions: Callable[[str], object]) -> Iterable[str]:
    """The hashes under which a record of some other entry or page holds the same words."""
    for source, text_hash in ((record.text, record.hash), (record.was, record.was_hash or record.hash)):
        if (
            source
            and text_hash
            and (mentions(source) if record.op == "page" else entry_in(source).content in said)
        ):
            yield text_hash


def _without(line: bytes, forgotten: Forgotten, hashes: set[str], mentions: Callable[[str], object]) -> bytes:
    def blank(fields: dict[str, Any]) -> dict[str, Any]:
        kept = forgotten.blank(fields)
        return kept | {"reason": None} if mentions(kept.get("reason", "")) else kept

    if parse_fields(line) is not None:
        return journal.blanked(line, blank)
    text = line.decode(errors="replace")  # torn, perhaps in the middle of the words
    return b"" if mentions(text) or hashes.intersection(re.findall("[0-9a-f]{64}", text)) else line
