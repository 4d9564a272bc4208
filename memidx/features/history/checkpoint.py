"""The start-up check of a memory, which goes on from the last time that it found nothing.

If nothing has happened since but that facts were saved or archived, as the new records say, there is still
nothing to find. After anything else, such as a correction, an edit or a commit, all the journal is replayed.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from memidx import features, limits
from memidx.context import Context
from memidx.core.document import fact_in
from memidx.core.fact import NO_NUMBER, id_number
from memidx.core.journal.chains import State, states_in
from memidx.core.journal.records import Record
from memidx.errors import ReadError
from memidx.index.database import SCHEMA_VERSION
from memidx.store import derived, files, journal
from memidx.store.bookmark import Bookmark, appended_since
from memidx.store.folder import Folder
from memidx.store.forget_markers import marker_names
from memidx.store.git_state import is_in_an_operation, reference_signatures
from memidx.store.journal_copy import JournalCopy, copy_of

if TYPE_CHECKING:  # a check that goes on from a checkpoint does not load it
    from memidx.features.history.verify import Finding, SeeksLost

_CHANGING_NO_ENTRY = ("dedupe", "reject", "page")


class _Checkpoint(NamedTuple):
    """A memory at one moment. It holds no text."""

    entries: str = ""  # their `_checksum`
    top: int = 0  # the number of the highest id in the journal
    journal_size: int = 0
    journal_checksum: int = 0
    copy_size: int = 0
    copy_checksum: int = 0


class _Step(NamedTuple):
    """A memory as it is now, and the lines that were written since a checkpoint."""

    checkpoint: _Checkpoint
    entries: list[State]
    journaled: bytes
    copied: bytes


def unexplained_in(context: Context, folder: Folder) -> list["Finding"]:
    """Return what `verify` finds in the folder's files, less the lost changes. Raises GitTooSlowError."""
    return [finding for finding in _findings(context, folder, "if_differing") if not finding.lost]


def advance(context: Context, folder: Folder) -> None:
    """Move the checkpoint up to now if nothing is amiss, and change nothing else."""
    _findings(context, folder, "never")


def _findings(context: Context, folder: Folder, seeks_lost: "SeeksLost") -> Sequence["Finding"]:
    """Check the folder from its checkpoint, or else in full; if nothing is found, that is the checkpoint."""
    name, copy = f"checkpoint of {folder}", copy_of(context.home, folder)
    key = _key(context, folder, copy)
    if key and (stored := derived.stored(context.home, name, key)):
        step = _step_from(before := _Checkpoint(*stored), context, folder, copy)
        if step and _has_only_saves(step, before, has_copy=bool(copy)):
            if step.checkpoint != before:
                derived.keep(context.home, name, key, tuple(step.checkpoint), is_current=lambda: True)
            return []
    step = _step_from(_Checkpoint(), context, folder, copy)
    findings = features.history.verify.findings_in(context, folder, seeks_lost)
    if key and step and not findings:
        # Only what was checked may be kept, and the files may have changed meanwhile.
        again = _step_from(step.checkpoint, context, folder, copy)
        if again and again.checkpoint == step.checkpoint and _key(context, folder, copy) == key:
            derived.keep(context.home, name, key, tuple(step.checkpoint), is_current=lambda: True)
    return findings


def _key(context: Context, folder: Folder, copy: JournalCopy | None) -> str | None:
    """Return what differs whenever the same files and journals may be judged otherwise; None if unsure."""
    with suppress(ReadError):
        signatures = [files.signature(folder.path(name)) for name in marker_names(folder)]
        signatures += [copy.path, *reference_signatures(copy.checkout)] if copy else []
        if files.UNSETTLED not in signatures and not (copy and is_in_an_operation(copy.checkout)):
            return f"{SCHEMA_VERSION} {context.settings.audit_enabled} {signatures}"
    return None


def _step_from(
    before: _Checkpoint, context: Context, folder: Folder, copy: JournalCopy | None
) -> _Step | None:
    """Read the memory as it is now. Return None if a journal has not only grown, or anything is amiss."""
    in_journal = Bookmark(before.journal_size, before.journal_checksum)
    in_copy = Bookmark(before.copy_size, before.copy_checksum)
    try:
        memory, archive = context.home.documents(folder)
        journaled = appended_since(folder.guard(folder.journal), in_journal)
        copied = appended_since(copy.path, in_copy) if copy else b""
    except ReadError:
        return None
    if journaled is None or copied is None or memory.unmerged or archive.unmerged:
        return None
    if any(lines and not lines.endswith(b"\n") for lines in (journaled, copied)):
        return None
    in_journal, in_copy = in_journal.after(journaled), in_copy.after(copied)
    if in_copy.offset and not in_journal.offset:  # the copy may be replayed in its place
        return None
    entries, top = states_in(memory, archive), max(before.top, journal.highest_id_in(journaled))
    now = _Checkpoint(
        _checksum(entries), top, in_journal.offset, in_journal.checksum, in_copy.offset, in_copy.checksum
    )
    return _Step(now, entries, journaled, copied)


def _has_only_saves(step: _Step, before: _Checkpoint, has_copy: bool) -> bool:
    """Tell whether the new records only save or archive facts, and account for all that has changed."""
    if max(len(step.journaled), len(step.copied)) > limits.RECORD_BYTES:  # a line may be past the limit
        return False
    records = [x for x in journal.parse_lines(step.journaled.split(b"\n")) if x.op not in _CHANGING_NO_ENTRY]
    if has_copy:  # a record from before the first commit changes how that commit is judged
        copied = journal.parse_lines(step.copied.split(b"\n"))
        if not (all(x.head for x in copied) and {x.txn for x in records} <= {x.txn for x in copied}):
            return False
    earlier = _taken_back(step.entries, records, before.top)
    return earlier is not None and _checksum(earlier) == before.entries


def _taken_back(entries: list[State], records: Sequence[Record], top: int) -> list[State] | None:
    """Return the entries as they were before these records; None unless each plainly saves or archives one.

    `top` is the number of the highest id in the journal before them.
    """
    holders = Counter(name for entry in entries for name in entry.ids)
    others = [entry for entry in entries if holders[entry.fact.id] > 1]
    by_id = {entry.fact.id: entry for entry in entries if holders[entry.fact.id] == 1}
    for record in reversed(records):
        entry = by_id.pop(record.id, None)
        if not (record.id and entry and _plainly_wrote(record, entry)):
            return None
        if record.op == "archive" and record.was_hash == record.hash:
            by_id[record.id] = entry._replace(archived=False)
        elif not (record.op == "save" and top < id_number(record.id) < NO_NUMBER):
            return None
    return [*others, *by_id.values()]


def _plainly_wrote(record: Record, entry: State) -> bool:
    """Tell whether the record left the entry as it is, and no merge, undo or conflict has a part in it."""
    if record.undoes or record.action or record.was_id or record.archived or record.pending:
        return False
    if entry.fact.was_id or entry.fact.pending or not (record.txn and record.text):
        return False
    written = State(fact_in(record.text), record.is_archived)
    return record.hash == entry.hash and _compared(written) == _compared(entry)


def _checksum(entries: Iterable[State]) -> str:
    """Return a name for the entries, in which only the order of those with one id counts."""
    return derived.checksum(repr(list(map(_compared, sorted(entries, key=lambda x: x.fact.id or "")))))


def _compared(entry: State) -> tuple[object, ...]:
    """Return all of an entry that is compared with the journal."""
    fact = entry.fact
    return fact.id, fact.was_id, fact.topic, fact.content, fact.pending, fact.conflict_with, entry.archived
