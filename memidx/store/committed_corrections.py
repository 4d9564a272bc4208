"""The wordings that commits have replaced, noted beside the journal's copy so that git seldom runs."""

import json
import os
from contextlib import suppress
from typing import NamedTuple

from memidx.core.document import fact_in
from memidx.core.fact import Fact
from memidx.core.journal.chains import record_of
from memidx.core.journal.records import Forgotten
from memidx.errors import MemidxError
from memidx.store import files, git
from memidx.store.forget_markers import read_markers
from memidx.store.git_history import GitHistory
from memidx.store.git_state import head_of
from memidx.store.journal_copy import JournalCopy, checksum_on_disk

_GIT_SECONDS = 1.0
_LOCK_SECONDS = 0.2


class _Note(NamedTuple):
    head: str | None
    checksum: int | None  # the `files_checksum` when git was asked
    sources: list[str]


def corrected_by_commits(copy: JournalCopy) -> list[Fact]:
    """Return the entries as they were before a commit reworded them. Raises ReadError.

    Git runs only if both the last commit and the memory's files have changed, as they do in a pull.
    """
    head, checksum = head_of(copy.checkout).commit, checksum_on_disk(copy.folder)
    note = _read_note(copy)
    if checksum != note.checksum and (head is None or head != note.head):
        note = note._replace(head=head, checksum=checksum)
        with suppress(git.GitTooSlowError), git.time_limit(_GIT_SECONDS):  # not tried again at each prompt
            note = note._replace(sources=_ask_git(copy))
        with suppress(MemidxError), files.locked(os.path.dirname(copy.path), seconds=_LOCK_SECONDS):
            files.write_text(copy.reworded_path, json.dumps(note, ensure_ascii=False))
    return list(map(fact_in, note.sources))


def _read_note(copy: JournalCopy) -> _Note:
    """Return the stored note, or an empty one if it is missing or damaged. Raises ReadError."""
    try:
        return _Note(*json.loads(files.read_plain(copy.reworded_path)))
    except (ValueError, TypeError):
        return _Note(None, None, [])


def _ask_git(copy: JournalCopy) -> list[str]:
    """Return the masked source of each entry that a commit reworded, unless it was forgotten."""
    forgotten = Forgotten([*copy.forgets(), *read_markers(copy.folder)])
    sources = []
    for commit in GitHistory(copy.folder).commits:
        for old in commit.removed:
            new = next((x for x in commit.added if x.resembles(old)), None)
            if new and new.fact.content != old.fact.content:
                sources.append(forgotten.blank_record(record_of(new, old)).was)
    return sorted(set(filter(None, sources)))
