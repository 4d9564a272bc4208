"""The three-way check of the journal, the files and the index."""

import os
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Literal, NamedTuple

from memidx.context import Context
from memidx.core.document import fact_in
from memidx.core.fact import PENDING_MARKER, Fact
from memidx.core.journal.chains import masked
from memidx.core.journal.comparison import Comparison, Difference
from memidx.core.journal.records import parse_time
from memidx.core.journal.replay import Replay, Version
from memidx.core.masking import mask_under_topic
from memidx.errors import InputError, ReadError, WriteError
from memidx.features.changes import apply_change
from memidx.features.history.story import own_journal
from memidx.features.recovery.lost import Lost, lost_tips, to_lost
from memidx.index.index import Requirement
from memidx.index.integrity import COMPARED_LOADERS, damaged_file, differing_files
from memidx.store import journal
from memidx.store.accounting import Account, account_for
from memidx.store.files import LOCK_NAME
from memidx.store.folder import Folder
from memidx.store.git import GitTooSlowError
from memidx.store.journal_copy import copy_of
from memidx.store.reconcile import accept as accept_edits
from memidx.texts import t
from memidx.types import ReadScope, Scope

# When to look for lost changes. That reads the journal's copy once more, and may settle some in it.
SeeksLost = Literal["always", "if_differing", "never"]

_WRITE_SECONDS = 1.0
_MOST_NAMED = 5


class Finding(NamedTuple):
    """One disagreement between the journal, the files and the index, with advice on what to do."""

    kind: str  # missing, orphan, changed, duplicate, stale; or unmerged, unreadable for a whole file
    id: str | None
    path: str
    advice: str
    before: str | None = None  # the entry's words as the journal has them
    after: str | None = None  # and as the file has them
    lost: bool = False  # `recover` offers to bring it back


class Replayed(NamedTuple):
    """An entry as the journal has it. `content` is None where the journal holds no text."""

    id: str
    topic: str | None
    content: str | None
    state: str  # active, pending or archived
    scope: Scope
    project: str | None


class Report(NamedTuple):
    """The result of `verify`. It is `ok` if there are no findings."""

    ok: bool
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]
    records: int  # replayed
    skipped: int  # lines of the journal that are torn or foreign
    entries: tuple[Replayed, ...]  # only with `at`: what memory held then


def verify(
    context: Context, scope: ReadScope, at: str | datetime | None, accept: bool, index: bool
) -> Report:
    """Compare each folder's journal with its files, and then, given `index`, the index with the files."""
    if accept and at is not None:
        raise InputError(t("history.accept_now"))
    if accept or at is not None:
        context.check_allowed("accept" if accept else "history")
    until = None if at is None else parse_time(at, end_of_day=True)
    folders, audited = context.folders(scope), context.settings.audit_enabled
    parts = [_verify_folder(context, folder, until, accept and audited) for folder in folders]
    findings = [finding for part in parts for finding in part.findings]
    if index:
        findings += _verify_index(context, scope, folders)
    notes = [note for part in parts for note in part.notes]
    if not audited:
        notes.append(t("history.no_journal"))
    records, skipped = sum(part.records for part in parts), sum(part.skipped for part in parts)
    entries = tuple(entry for part in parts for entry in part.entries)
    return Report(not findings, tuple(findings), tuple(notes), records, skipped, entries)


def findings_in(context: Context, folder: Folder, seeks_lost: SeeksLost) -> tuple[Finding, ...]:
    """Return how one folder's files differ from its journal. Raises GitTooSlowError."""
    return _verify_folder(context, folder, None, accept=False, seeks_lost=seeks_lost).findings


def _verify_folder(
    context: Context, folder: Folder, until: str | None, accept: bool, seeks_lost: SeeksLost = "always"
) -> Report:
    """Check one folder; given `accept`, first journal what differs as the caller's own change."""
    try:
        report = _compare_with_journal(context, folder, until, seeks_lost)
        if report.findings and not until and _may_have_a_writer(folder):
            with suppress(WriteError), folder.locked(_WRITE_SECONDS):
                report = _compare_with_journal(context, folder, until, seeks_lost)
    except GitTooSlowError:
        raise
    except ReadError as error:
        return _whole_file_report("unreadable", folder.memory, str(error))
    if not accept or any(finding.kind == "unmerged" for finding in report.findings):
        return report
    if not (report.findings or _has_typed_entries(context, folder)):
        return report
    plan = partial(accept_edits, copy=copy_of(context.home, folder))
    accepted = apply_change(context, folder, plan, budgeted=False)
    report = _compare_with_journal(context, folder, None)
    return report._replace(notes=(f"{folder.memory}: {accepted.message}", *report.notes))


def _compare_with_journal(
    context: Context, folder: Folder, until: str | None, seeks_lost: SeeksLost = "always"
) -> Report:
    """Replay one folder's journal up to a time, and report how the files differ from the result."""
    memory, archive = context.home.documents(folder)
    for document, path in ((memory, folder.memory), (archive, folder.archive)):
        if document.unmerged:
            return _whole_file_report("unmerged", path, t("store.unmerged", path=path))
    copy = copy_of(context.home, folder)
    if not context.settings.audit_enabled:
        duplicates = (x for x in Comparison(Replay(), memory, archive).differences() if x.kind == "duplicate")
        # With no journal, nothing tells two entries that a merge gave one id from a copy made by hand.
        findings = [_to_finding(x, folder, past=False) for x in duplicates if not (x.entry and copy)]
        return Report(not findings, _each_once(findings), notes=(), records=0, skipped=0, entries=())
    stored, replay = own_journal(folder, copy, until)
    account = account_for(Comparison(replay, memory, archive), stored, None if until else copy)
    is_sought = not until and (
        seeks_lost == "always" or (seeks_lost == "if_differing" and account.differences)
    )
    lost = {x.id: x for x in map(to_lost, lost_tips(context.home, copy) if copy and is_sought else ())}
    findings = [_to_finding(x, folder, past=bool(until), lost=x.id in lost) for x in account.differences]
    # These were made in a worktree that is gone, or git took back a committed journal with them.
    unreported = lost.keys() - {finding.id for finding in findings}
    findings += [_lost_finding(change, folder) for change in lost.values() if change.id in unreported]
    notes = [] if until else _notes_on(account, folder)
    if stored.skipped:
        notes.append(t("history.skipped", path=folder.journal, count=stored.skipped))
    then = tuple(_to_replayed(x, folder) for x in replay.versions if not x.doubted) if until else ()
    return Report(not findings, _each_once(findings), tuple(notes), len(stored.records), stored.skipped, then)


def _each_once(findings: list[Finding]) -> tuple[Finding, ...]:
    """Return the findings, with only one for an id that several entries share."""
    return tuple({(x.id, x.path) if x.kind == "duplicate" else x: x for x in findings}.values())


def _notes_on(account: Account, folder: Folder) -> list[str]:
    """Return notes on what is no fault: the entries that came with commits, and new bullets."""
    notes = []
    if account.authors:
        authors = ", ".join(f"{author} ({count})" for author, count in Counter(account.authors).most_common())
        notes.append(t("history.from_commits", path=folder.memory, authors=authors))
    if account.typed:
        some = [f'"{masked(entry.fact).content}"' for entry in account.typed[:_MOST_NAMED]]
        if len(account.typed) > _MOST_NAMED:
            some.append("…")
        notes.append(t("history.typed", path=folder.memory, count=len(account.typed), some=", ".join(some)))
    return notes


def _has_typed_entries(context: Context, folder: Folder) -> bool:
    """Tell whether the folder has bullets with no id that the journal has not heard of."""
    _, replay = journal.replayed(folder)
    return bool(Comparison(replay, *context.home.documents(folder)).typed())


def _verify_index(context: Context, scope: ReadScope, folders: Sequence[Folder]) -> list[Finding]:
    """Report where the index is damaged or differs from the files, and rebuild it if so."""

    def compare() -> list[str]:
        # Not through `ask_index`, which would warn of what is a finding here.
        coverage = context.coverage(scope)
        need = Requirement(COMPARED_LOADERS, coverage.near, coverage.everywhere)
        return context.index.ask(need, lambda database: differing_files(database, context.home, folders))

    if damaged := damaged_file(context.index.generations, None if scope == "all" else folders):
        findings = [Finding("stale", None, damaged, t("history.damaged"))]
    else:
        # A file that changed between the sync and the comparison is taken in by the second look.
        stale = compare() and compare()
        findings = [Finding("stale", None, path, t("history.stale")) for path in stale]
    if findings:
        context.index.discard()
        compare()
    return findings


def _may_have_a_writer(folder: Folder) -> bool:
    """Tell whether a write may be under way: for a moment in each, the file is ahead of the journal."""
    lock = os.path.join(os.path.dirname(os.path.realpath(folder.memory)), LOCK_NAME)
    with suppress(OSError):
        return os.path.exists(lock) and time.time() - os.path.getmtime(folder.memory) < _WRITE_SECONDS
    return False


def _whole_file_report(kind: str, path: str, advice: str) -> Report:
    """Return a report whose only finding is about a whole file."""
    return Report(False, (Finding(kind, None, path, advice),), notes=(), records=0, skipped=0, entries=())


def _to_finding(difference: Difference, folder: Folder, past: bool, lost: bool = False) -> Finding:
    """Return the difference as a finding.

    `past` words its advice for a replay that stopped at an earlier time, and `lost` for a discarded change.
    """
    kind, entry_id, entry, version = difference.kind, difference.id, difference.entry, difference.version
    key = f"history.{kind}_then" if past and kind != "duplicate" else f"history.{kind}"
    advice = t("recovery.finding" if lost else key, id=entry_id, scope=folder.scope)
    old = fact_in(version.record.text) if version and version.record.text else None
    new = entry.fact if entry else None
    with_topics = bool(old and new and old.topic != new.topic)
    before, after = (fact and _words(fact, with_topics) for fact in (old, new))
    path = folder.archive if difference.archived else folder.memory
    return Finding(kind, entry_id, path, advice, before, after, lost)


def _lost_finding(change: Lost, folder: Folder) -> Finding:
    """Return a change that git discarded as a finding."""
    kind = "orphan" if change.kind == "save" else "changed"
    advice = t("recovery.finding", id=change.id)
    return Finding(kind, change.id, folder.memory, advice, change.content, change.was, lost=True)


def _words(fact: Fact, with_topic: bool) -> str:
    """Return an entry as a finding shows it: its content, after its pending mark and its topic if asked."""
    parts = (
        fact.pending and PENDING_MARKER,
        with_topic and f"({fact.topic or ''})",
        mask_under_topic(fact.topic, fact.content),
    )
    return " ".join(part for part in parts if isinstance(part, str))


def _to_replayed(version: Version, folder: Folder) -> Replayed:
    record = version.record
    content = record.text and fact_in(record.text).content
    return Replayed(version.id, record.topic, content, version.state, folder.scope, folder.project)
