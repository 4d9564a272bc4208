"""Each page's last saved text, kept beside the journal's copy. The journal itself leads only backwards.

A page has one file, with a record for each checkout and branch in which it was saved.
"""

import os
from collections.abc import Callable

from memidx.core.journal.records import (
    Record,
    encode_record,
    parse_record,
    split_commas,
    timestamp,
    title_hash,
)
from memidx.core.masking import mask_secrets
from memidx.store import files, journal
from memidx.store.draft import Draft
from memidx.store.forgotten_pages import page_hash
from memidx.store.git_state import head_of
from memidx.store.journal_copy import JournalCopy

_MOST_EARLIER = 50
_NAME_CHARS = 24


def keep_page(copy: JournalCopy, draft: Draft, title: str, text: str | None, old: str | None) -> None:
    """Keep the text that has just replaced `old`; None stands for no page. Raises MemidxError."""
    head, old_hash = head_of(copy.checkout), page_hash(old)

    def is_built_on(record: Record) -> bool:
        is_from_here = (record.checkout, record.branch) == (copy.folder.project, head.branch)
        return is_from_here or record.hash == old_hash

    before = (x for x in kept_versions(copy, title) if is_built_on(x))
    earlier = [old_hash, *(text_hash for record in before for text_hash in split_commas(record.hashes))]
    masked = text and mask_secrets(text) if draft.settings.sensitive_scan else text
    fields = {
        "at": timestamp(),
        "op": "page",
        "topic": title,
        "hash": page_hash(text),
        "hashes": ",".join(list(dict.fromkeys(filter(None, earlier)))[:_MOST_EARLIER]),
        "text": masked,
        "masked": masked != text or None,
        "by": draft.actor.by,
        "session": draft.actor.session,
        "checkout": copy.folder.project,
        "branch": head.branch,
        "head": head.commit,
    }
    _replace(copy, title, is_built_on, encode_record(fields))
    with copy.locked(), files.appending(copy.path):
        pass  # a copy counts once that file exists


def kept_versions(copy: JournalCopy, title: str | None = None) -> list[Record]:
    """Return the last changes to one page, or to all. `hashes` names the texts before. Raises ReadError."""
    paths = copy.page_files() if title is None else [_path(copy, title)]
    return [x for path in paths for x in journal.parse_lines(journal.lines_in(path)) if not x.forgotten]


def drop_versions(copy: JournalCopy, title: str, only: Record | None = None) -> None:
    """Delete what is kept of a page, or `only` one record of it. Raises MemidxError."""
    if os.path.exists(_path(copy, title)):
        _replace(copy, title, lambda record: only is None or record == only)


def _replace(copy: JournalCopy, title: str, is_replaced: Callable[[Record], bool], new: bytes = b"") -> None:
    """Put the new line, if any, in place of those of the page's records that are replaced."""
    path = _path(copy, title)
    with copy.locked():
        kept = [x for x in journal.lines_in(path) if (record := parse_record(x)) and not is_replaced(record)]
        if kept or new:
            files.write_text(path, b"".join([*kept, new]))
        else:
            files.remove(path)
            files.remove(files.temporary_path(path))


def _path(copy: JournalCopy, title: str) -> str:
    return os.path.join(copy.pages_path, f"{title_hash(title)[:_NAME_CHARS]}.jsonl")
