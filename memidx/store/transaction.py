"""The one way in which MEMORY.md and ARCHIVE.md change: lock, read, plan, write, journal."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from memidx import limits
from memidx.core.document import Document, fact_in, facts_in_use
from memidx.core.fact import format_fact
from memidx.core.journal.records import timestamp
from memidx.core.masking import mask_secrets, mask_under_topic
from memidx.errors import ChangedError, MemidxError, WriteError
from memidx.store import files, journal
from memidx.store.conflicts_file import refresh_conflicts_file
from memidx.store.draft import Draft, Fields
from memidx.store.folder import Folder
from memidx.store.forget_markers import marker_names
from memidx.store.home import Home, team_budget
from memidx.store.journal_copy import JournalCopy, Tail, any_copy_of, files_checksum
from memidx.store.reconcile import blank_forgotten, settle_merge
from memidx.store.rivals import have_a_shared_topic
from memidx.texts import t
from memidx.types import Actor, Result

Plan = Callable[[Draft], Result]

_ATTEMPTS = 10
_FREE_TEXT = ("text", "was", "topic", "section", "wasSection", "area", "reason")


def change(
    home: Home,
    folder: Folder,
    actor: Actor,
    plan: Plan,
    *,
    budgeted: bool = True,
    allow_unmerged: bool = False,
    on_written: Callable[[Draft], None] = lambda draft: None,
) -> Result:
    """Run `plan` on the files as they are, and store what it drafted. The plan may run more than once.

    If `budgeted`, a plan that grows MEMORY.md past its budget is rejected. `allow_unmerged` admits files with
    git's conflict markers. `on_written` is shown each stored draft, also one that settles an earlier merge.
    Raises ReadError, WriteError, and what `plan` raises.
    """
    with folder.locked():
        folder.write_gitignore()
        copy = any_copy_of(home, folder)
        tail = _prepare_copy(home, copy) if copy else Tail()
        try:
            summary = journal.summarize(folder)
        except MemidxError:  # the journal never blocks a save; appending will fail too, and say so
            summary = journal.JournalSummary()
        summary = summary._replace(top=max(summary.top, tail.top))
        if copy and tail.left != files_checksum(folder, *home.documents(folder)):
            tail = tail._replace(since=timestamp())
            summary = summary._replace(
                disturbed=True, merged=summary.merged or _may_need_settling(home, copy)
            )
        note = ""
        if summary.disturbed:
            note = _settle_earlier_merge(home, folder, actor, summary, copy, tail, on_written)
        draft, result = _plan_and_write(
            home,
            folder,
            actor,
            summary.top,
            partial(_plan_within_budget, home, plan, budgeted),
            allow_unmerged,
        )
        on_written(draft)
        return _journal_and_report(home, draft, result, copy, tail, note)


def _prepare_copy(home: Home, copy: JournalCopy) -> Tail:
    """Make sure that both the journal and its copy exist, and return what the last write noted."""
    with suppress(MemidxError):  # the copy never blocks a save either
        if home.settings().audit_enabled:
            copy.fill_in(home.origin)
    with suppress(MemidxError):
        return copy.tail()
    return Tail()


def _may_need_settling(home: Home, copy: JournalCopy) -> bool:
    """Tell whether files that git may have changed could hold a forgotten entry or a contradiction."""
    with suppress(MemidxError):
        return bool(marker_names(copy.folder) or copy.forgets()) or have_a_shared_topic(
            facts_in_use(*home.documents(copy.folder))
        )
    return False


def _settle_earlier_merge(
    home: Home,
    folder: Folder,
    actor: Actor,
    summary: journal.JournalSummary,
    copy: JournalCopy | None,
    tail: Tail,
    on_written: Callable[[Draft], None],
) -> str:
    """Settle a git merge made since the last write, and return what there is to tell of it.

    This is an operation of its own, which `undo` passes over.
    """
    with suppress(MemidxError):  # the change itself meets the same fault, and reports it
        memory = home.document(folder)
        if summary.merged and (memory.unmerged or not home.settings().audit_enabled):
            blank_forgotten(folder, journal.read(folder).forgotten)
        elif home.settings().audit_enabled and (summary.merged or any(x.was_id for x in memory.facts)):
            plan = partial(settle_merge, copy=copy)
            draft, result = _plan_and_write(home, folder, actor, summary.top, plan, allow_unmerged=False)
            on_written(draft)
            return _journal_and_report(home, draft, result, copy, tail).message
    return ""


def _plan_and_write(
    home: Home, folder: Folder, actor: Actor, top: int, plan: Plan, allow_unmerged: bool
) -> tuple[Draft, Result]:
    """Run the plan on a new draft and write the files, starting again if one was changed meanwhile."""
    attempts_left = _ATTEMPTS
    while True:
        memory, archive = home.documents(folder, merged=not allow_unmerged)
        draft = Draft(folder, home.settings(), actor, memory, archive, top)
        tidied = draft.archive
        result = plan(draft)
        try:
            if draft.memory is not memory or draft.archive is not tidied:
                _write_documents(home, draft, memory, archive)
            return draft, result
        except ChangedError:  # an editor, which takes no lock, got in between
            attempts_left -= 1
            if attempts_left == 0:
                raise


def _plan_within_budget(home: Home, plan: Plan, budgeted: bool, draft: Draft) -> Result:
    """Run the plan, hold it to the budget, and renumber duplicate ids if it writes at all."""
    memory, archive = draft.memory, draft.archive
    result = plan(draft)
    if budgeted and draft.memory.size > max(memory.size, budget := home.budget(draft.folder)):
        result = _reject_oversize(draft, memory, budget)
        draft.memory, draft.archive = memory, archive
    if draft.memory is not memory or draft.archive is not archive:
        draft.renumber_duplicates()
    return result


def _reject_oversize(draft: Draft, memory: Document, budget: int) -> Result:
    """Replace the draft's records by one of refusal, and return the result that explains the budget."""
    topic = draft.records[-1].get("topic") if draft.records else None
    draft.records = [{"op": "reject", "reason": "oversize", "topic": topic}]
    sizes = {"size": draft.memory.size, "now": memory.size, "limit": budget}
    key = "facts.oversize_team" if draft.folder.project and team_budget(draft.folder) else "facts.oversize"
    if draft.actor.is_model:
        key = "facts.oversize_model"
    scope = draft.folder.scope
    return Result(
        "rejected",
        None,
        t(key, scope=t(f"facts.{scope}"), setting=f"{scope}MaxBytes", path=draft.folder.config, **sizes),
    )


def _write_documents(home: Home, draft: Draft, memory: Document, archive: Document) -> None:
    """Write the drafted documents that differ from these, which the draft began with.

    Raises ChangedError if a file no longer holds the text that was read.
    """
    folder = draft.folder
    writes = [(folder.memory, memory, draft.memory), (folder.archive, archive, draft.archive)]
    # A move writes its destination first, so that a crash leaves the entry in both files, not in neither.
    if len(draft.memory.facts) < len(memory.facts):
        writes.reverse()
    for _path, _old, new in writes:
        limits.check("file", new.size, limits.FILE_BYTES)
    try:
        for path, old, new in writes:
            if new is not old:
                folder.write(path, new.text, replacing=old.text)
                home.remember(path, new)
            else:
                files.remove(files.temporary_path(folder.guard(path)))
    except ChangedError:
        # Half a restore looks like a whole one, and the next attempt would find nothing to restore.
        if path == folder.archive and len(draft.memory.facts) > len(memory.facts):
            folder.write(folder.memory, memory.text, replacing=draft.memory.text)
        raise


def _journal_and_report(
    home: Home, draft: Draft, result: Result, copy: JournalCopy | None, tail: Tail, note: str = ""
) -> Result:
    """Append the draft's records to the journal and its copy, refresh CONFLICTS.md, and return the result.

    The facts are stored by now, so whatever fails here is only reported.
    """
    notes = [note]
    try:
        if draft.records and draft.settings.audit_enabled:
            draft.records = _stamped_records(home, draft)
            if copy:
                left = files_checksum(draft.folder, draft.memory, draft.archive)
                with suppress(WriteError):  # a sandbox may keep the home folder read-only
                    copy.append(draft.records, Tail(draft.top, left, tail.since))
            journal.append(draft.folder, draft.records, draft.top)
    except MemidxError as error:
        notes.append(t("store.journal_failed", cause=error))
    try:
        refresh_conflicts_file(draft.folder, draft.in_use())
    except MemidxError as error:
        notes.append(str(error))
    return result._replace(message=" ".join(filter(None, [result.message, *notes])))


def _stamped_records(home: Home, draft: Draft) -> list[Fields]:
    """Return the draft's records with their time, caller and operation added, and with secrets masked."""
    at, txn = timestamp(), os.urandom(6).hex()
    common = {
        "scope": draft.folder.scope,
        "bytes": draft.memory.size,
        "by": draft.actor.by,
        "session": draft.actor.session,
        "undoes": draft.undoes,
        "follows": journal.last_operation(home.folder(None)) if draft.folder.project else None,
        "txn": txn,
        "origin": home.origin,
    }
    records: list[Fields] = [{"at": at} | record | common for record in draft.records]
    if draft.settings.sensitive_scan:
        for record in records:
            masked = {key: _masked_field(record, key) for key in _FREE_TEXT if record.get(key)}
            if any(masked[key] != record[key] for key in masked if key != "reason"):
                record["masked"] = True
            record |= masked
    return records


def _masked_field(record: Fields, key: str) -> str:
    """Return one of the record's texts with its secrets masked, those that only a topic gives away too."""
    text: str = record[key]
    if key in ("text", "was") and record["op"] != "page":
        fact = fact_in(text)
        if (content := mask_under_topic(fact.topic, fact.content)) != fact.content:
            text = format_fact(fact._replace(content=content))
    return mask_secrets(text)
