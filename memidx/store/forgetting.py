"""Removing an entry, and every text that it has had, from its scope's files."""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from memidx.errors import AmbiguousError, NotFoundError, ReadError
from memidx.rules.document import entry_in
from memidx.rules.folding import fact_hash
from memidx.rules.history import Subject, subjects
from memidx.rules.records import Forgotten, Record, parse_fields, timestamp
from memidx.store import files, journal
from memidx.store.draft import Draft
from memidx.store.folder import CONFLICTS_NAME, Folder
from memidx.store.home import Home
from memidx.store.shelves import page_paths, pages_directory
from memidx.texts import t
from memidx.types import Result


def forget(draft: Draft, handle: str, texts: set[str]) -> Result:
    """Adds what the entry has said to `texts`, for the caller to wipe elsewhere. Raises MemidxError."""
    folder, records = draft.folder, journal.read(draft.folder).records
    found = subjects(handle, records, draft.memory, draft.archive)
    if not found:
        raise NotFoundError(t("facts.not_found", id=handle, path=folder.memory))
    if len({x.entry.item.content for x in found if x.entry}) > 1:
        places = "\n".join(f"  {x.entry.item.content}" for x in found if x.entry)
        raise AmbiguousError(t("facts.ambiguous_in_file", id=handle, places=places))
    ids, hashes, said = _traces(draft, found)
    texts |= said
    mentions = _mentioning(said)
    hashes |= {text_hash for record in records for text_hash in _copies(record, said, mentions)}
    entries = [subject.entry for subject in found if subject.entry]
    for item, archived, _ in entries:
        draft.log("delete", None, item, was=None, forgotten=True, archived=archived or None)
    for archived in (False, True):
        draft.replace({x.item: None for x in entries if x.archived == archived}, archived)
    entry_id = entries[0].item.id if entries else found[0].records[-1].id
    cover = {"ids": ",".join(sorted(ids)), "hashes": ",".join(sorted(hashes))}
    own_hash = entries[0].hash if entries else None
    draft.log("forget", id=entry_id, hash=own_hash, **cover)
    forgotten = Forgotten([Record("forget", timestamp(), ids=cover["ids"], hashes=cover["hashes"])])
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
    words = "|".join(r"\s+".join(map(re.escape, text.split())) for text in spellings) or "(?!)"
    return re.compile(rf"(?<![a-z0-9])(?:{words})(?![a-z0-9])", re.IGNORECASE).search


def _traces(draft: Draft, found: list[Subject]) -> tuple[set[str], set[str], set[str]]:
    """The ids, hashes and contents that the entry has had, less those of entries that stay."""
    items = [subject.entry.item for subject in found if subject.entry]
    own = [record for subject in found for record in subject.records if record.op != "forget"]
    # The older plugin's update, and a resolve, appear in the history of the entries that they dropped.
    own = [x for x in own if x.op not in ("resolve", "update") or _is_about(x, found)]
    items += [entry_in(source) for record in own for source in (record.text, record.was) if source]
    hashes = {fact_hash(item.topic, item.content) for item in items}
    hashes |= {x for record in own for x in (record.hash, record.was_hash) if x}
    said = {item.content for item in items}
    # Where two branches each changed an entry, the other's version is an entry of its own by now.
    leaving = [subject.entry for subject in found if subject.entry]
    for other in (*draft.memory.items, *draft.archive.items):
        other_hash = fact_hash(other.topic, other.content)
        if other_hash in hashes and all(x.hash != other_hash for x in leaving) and leaving:
            hashes.discard(other_hash)
            said.discard(other.content)
    return {item.id for item in items if item.id} | {x.id for x in own if x.id}, hashes, said


def _is_about(record: Record, found: list[Subject]) -> bool:
    return any(record.id in x.ids or record.was_id in x.ids or not x.ids for x in found)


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
