"""Taking back one operation exactly, or not at all."""

from functools import partial
from typing import NamedTuple

from memidx.arguments import scope_or_both
from memidx.context import Context
from memidx.core.document import RemovedEntry, fact_in
from memidx.core.fact import Fact
from memidx.core.journal.chains import reads_as
from memidx.core.journal.records import CHANGES, Record, to_record
from memidx.core.masking import holds_mask
from memidx.core.text import fact_hash
from memidx.errors import ChangedError
from memidx.features.changes import apply_change
from memidx.features.history.entry_history import Change, to_change
from memidx.features.history.log import newest_first
from memidx.features.history.operations import (
    Step,
    group_operations,
    in_force,
    name_of,
    net_steps,
    next_to_redo,
    next_to_undo,
)
from memidx.features.history.story import own_journal
from memidx.features.pages.saving import undo_page_changes
from memidx.store import journal
from memidx.store.draft import Draft
from memidx.store.folder import Folder
from memidx.store.home import Home
from memidx.store.journal_copy import copy_of
from memidx.texts import t
from memidx.types import Result, Scope

_MOST_NAMED = 5


class Undone(NamedTuple):
    """The result of an undo.

    `action` is `undone`, or `rejected` with the reason in `message`. `changes` are the undo's own records.
    """

    action: str
    id: str | None
    message: str
    changes: tuple[Change, ...] = ()


def undo(context: Context, scope: Scope | None, txn: str | None, redo: bool) -> Undone:
    """Take back `txn`, the last operation, or with `redo` the last undo; if refused, skip it next time."""
    if not context.settings.audit_enabled:
        return Undone("rejected", None, t("history.no_journal"))
    folders = context.folders(scope_or_both(scope))
    journals = {x: own_journal(x, copy_of(context.home, x))[0].records for x in folders}
    timeline = _newest_first_by_any_clock(context.home, journals)
    done = group_operations((x for _, x in reversed(timeline)), context.home.origin if timeline else None)
    refused = {record.orig_txn for _, record in timeline if record.op == "reject"}
    target = txn or (next_to_redo(done) if redo else next_to_undo(done, refused))
    if target not in done:
        if txn:
            why = "history.not_ours"
        elif redo:
            why = "history.no_redo"
        else:
            why = "history.no_undo"
        return Undone("rejected", None, t(why, txn=txn))
    folder = next(folder for folder, record in timeline if record is done[target][0])
    drafts = []

    def plan(draft: Draft) -> Result:
        drafts.append(draft)
        return _plan_undo(context.home, draft, target)

    try:
        result = apply_change(context, folder, plan, budgeted=False)
    except ChangedError as error:
        if txn or redo:
            return Undone("rejected", None, t("history.cannot_undo", cause=error))
        apply_change(context, folder, partial(_plan_refusal, target))
        return Undone("rejected", None, t("history.passed_over", cause=error, txn=target))
    changes = tuple(to_change(to_record(fields), folder.project) for fields in drafts[-1].records)
    told = t("history.undone", what=_describe_operation(done[target]), scope=t(f"facts.{folder.scope}"))
    return Undone(result.action, result.id, f"{told} {result.message}".strip(), changes)


def _newest_first_by_any_clock(
    home: Home, journals: dict[Folder, list[Record]]
) -> list[tuple[Folder, Record]]:
    """Merge the journals. A project's record says which of the user's it follows; else the times decide."""
    user = home.folder(None)
    waiting = list(journals.get(user, ()))
    counts = {record.txn: count for count, record in enumerate(waiting, 1) if record.txn} | {"": 0}
    timeline = []
    for folder, record in newest_first({x: records for x, records in journals.items() if x != user}):
        earlier = counts.get(record.follows) if record.follows is not None else None
        if record.origin != home.origin:  # `undo` passes it over, wherever it stands
            earlier = len(waiting)
        while waiting and (
            (waiting[-1].at or "") > (record.at or "") if earlier is None else len(waiting) > earlier
        ):
            timeline.append((user, waiting.pop()))
        timeline.append((folder, record))
    return timeline + [(user, record) for record in reversed(waiting)]


def _plan_refusal(txn: str, draft: Draft) -> Result:
    """Journal that an operation could not be taken back, so that the next undo does not stick there."""
    draft.log("reject", reason="undo", origTxn=txn)
    return Result("rejected", None, "")


def _describe_operation(records: list[Record]) -> str:
    """Name what an operation did, in a few words."""
    records = [record for record in records if record.op != "renumber"]  # a new id stays
    named = [f"{record.op} {name_of(record)}".strip() for record in records[:_MOST_NAMED]]
    if len(records) > _MOST_NAMED:
        named.append("…")
    return ", ".join(named)


def _plan_undo(home: Home, draft: Draft, txn: str) -> Result:
    """Take back the operation `txn`. Raises ChangedError, with the reason, if that cannot be exact."""
    done = group_operations(journal.read(draft.folder).records, home.origin)
    if txn not in in_force(done):
        raise ChangedError(t("history.already_undone"))
    records = done[txn]
    for record in records:
        _check_has_exact_text(record)
    current = _pair_with_entries(draft, net_steps(records))
    _check_ids_are_free(draft, current)
    for step, fact in current:
        _log_reversal(draft, step, fact)
    _revert_entries(draft, current)
    pages = [record for record in records if record.op == "page"]
    notes = undo_page_changes(home, draft, pages) if pages else []
    draft.undoes = txn
    last_id = next((x["id"] for x in reversed(draft.records) if x.get("id")), None)
    return Result("undone", last_id, " ".join(notes))


def _check_has_exact_text(record: Record) -> None:
    """Raise ChangedError if the text needed to undo the record was forgotten, masked or never kept."""
    name = name_of(record)
    if record.forgotten or record.op == "forget":
        raise ChangedError(t("history.was_forgotten", id=name))
    # A secret in what the change wrote is only removed. A page judges its own.
    if record.masked and record.op in CHANGES and record.op != "page" and holds_mask(record.was or ""):
        raise ChangedError(t("history.was_masked", id=name))
    if record.op in ("update", "delete", "restore") and not record.was:
        raise ChangedError(t("history.no_text", id=name))


def _pair_with_entries(draft: Draft, changes: list[Step]) -> list[tuple[Step, Fact | None]]:
    """Pair each step with the entry that it left, or None. Raises ChangedError if that has changed since."""
    by_source: dict[tuple[bool, str], list[Fact]] = {}
    for archived in (False, True):
        document = draft.document(archived)
        for fact in document.facts:
            by_source.setdefault((archived, _with_unix_line_ends(document.source(fact))), []).append(fact)
    current: list[tuple[Step, Fact | None]] = []
    for step in changes:
        same = by_source.get((step.is_archived, _with_unix_line_ends(step.last.text or "")))
        if step.last.text and step.last.masked and not same:
            same = _entries_masked_as(draft, step)
        if step.last.text and not same:
            raise ChangedError(t("history.changed_since", id=fact_in(step.last.text).handle))
        current.append((step, same.pop() if same else None))
    return current


def _entries_masked_as(draft: Draft, step: Step) -> list[Fact]:
    """Return the entries that the step left, where the journal has their text only with a secret masked."""
    written = fact_in(step.last.text or "")
    facts = (fact for fact in draft.document(step.is_archived).facts if fact.id == written.id)
    return [
        x
        for x in facts
        if fact_hash(x.topic, x.content) == step.last.hash and reads_as(written.content, x.content)
    ]


def _with_unix_line_ends(source: str) -> str:
    """Return the text with LF for CRLF, since git converts line ends on checkout."""
    return source.replace("\r\n", "\n")


def _check_ids_are_free(draft: Draft, current: list[tuple[Step, Fact | None]]) -> None:
    """Raise ChangedError if an entry would come back under an id that another has taken."""
    leaving = {fact for _, fact in current}
    in_use = {fact.id for fact in (*draft.memory.facts, *draft.archive.facts) if fact not in leaving}
    for step, fact in current:
        old_id = fact_in(step.first.was).id if step.first.was else None
        if old_id and old_id in in_use and not (fact and fact.id == old_id):
            raise ChangedError(t("history.id_taken", id=old_id))


def _log_reversal(draft: Draft, step: Step, fact: Fact | None) -> None:
    """Journal the step's reversal as an ordinary op, so that any reader of the journal can follow it."""
    was = step.first.was
    old = fact_in(was)._replace(section=step.old_section) if was else None
    archived = step.is_archived if fact else step.was_archived
    if old is None:
        op = "delete"
    elif fact is None and archived:
        op = "archive"
    elif fact is None:
        op = "conflict" if old.pending else "save"
    elif step.was_archived != step.is_archived:
        op = "archive" if step.was_archived else "restore"
        archived = False
    else:
        op = "update"
    if old and fact and op == "update" and step.first.was_section is None:
        old = old._replace(section=fact.section)
    others = ",".join(old.conflict_with) if old and old.pending else None
    draft.log(op, old, fact, text=was, archived=archived or None, **{"with": others or None})


def _revert_entries(draft: Draft, current: list[tuple[Step, Fact | None]]) -> None:
    """Put each step's entry back as and where it was, or remove it if the step created it."""
    changes: dict[bool, dict[Fact, str | None]] = {False: {}, True: {}}
    returning: dict[bool, list[RemovedEntry]] = {False: [], True: []}
    for step, fact in current:
        first = step.first
        in_place = fact and step.was_archived == step.is_archived and first.was_section is None
        if fact:
            changes[step.is_archived][fact] = first.was if in_place else None
        if first.was and not in_place:
            line = (first.was_line or 1) - 1
            entries_above = -1 if first.was_place is None else first.was_place
            returning[step.was_archived].append(
                RemovedEntry(first.was, step.old_section, line, entries_above)
            )
    for archived in (False, True):
        draft.replace(changes[archived], archived)
        draft.put_back(sorted(returning[archived], key=lambda entry: entry.place), archived)
