"""Taking back one operation exactly, or not at all."""

from memidx.errors import ChangedError
from memidx.rules.document import Removed, entry_in
from memidx.rules.item import Item
from memidx.rules.journal.records import CHANGES, Record
from memidx.rules.journal.undoing import Step, in_force, name_of, operations, steps
from memidx.store import journal
from memidx.store.draft import Draft
from memidx.store.home import Home
from memidx.texts import t
from memidx.types import Result


def undo(home: Home, draft: Draft, txn: str) -> Result:
    """Raises ChangedError, with the reason, if it cannot be exact."""
    done = operations(journal.read(draft.folder).records, home.origin)
    if txn not in in_force(done):
        raise ChangedError(t("history.already_undone"))
    records = done[txn]
    for record in records:
        _check_is_exact(record)
    current = _as_left(draft, steps(records))
    _check_ids_are_free(draft, current)
    for step, item in current:
        _log(draft, step, item)
    _take_back(draft, current)
    if pages := [record for record in records if record.op == "page"]:
        from memidx.store.pages import take_back

        take_back(home, draft, pages)
    draft.undoes = txn
    return Result("undone", next((x["id"] for x in reversed(draft.records) if x.get("id")), None), "")


def _check_is_exact(record: Record) -> None:
    name = name_of(record)
    if record.forgotten or record.op == "forget":
        raise ChangedError(t("history.was_forgotten", id=name))
    if record.masked and record.op in CHANGES:
        raise ChangedError(t("history.was_masked", id=name))
    if record.op in ("update", "delete", "restore") and not record.was:
        raise ChangedError(t("history.no_text", id=name))


def _as_left(draft: Draft, changes: list[Step]) -> list[tuple[Step, Item | None]]:
    """Each step with the entry that it left, line for line."""
    by_source: dict[tuple[bool, str], list[Item]] = {}
    for archived in (False, True):
        document = draft.document(archived)
        for item in document.items:
            by_source.setdefault((archived, _any_line_ends(document.source(item))), []).append(item)
    current: list[tuple[Step, Item | None]] = []
    for step in changes:
        same = by_source.get((step.is_archived, _any_line_ends(step.last.text or "")))
        if step.last.text and not same:
            raise ChangedError(t("history.changed_since", id=entry_in(step.last.text).handle))
        current.append((step, same.pop() if same else None))
    return current


def _any_line_ends(source: str) -> str:
    """Git converts them on checkout."""
    return source.replace("\r\n", "\n")


def _check_ids_are_free(draft: Draft, current: list[tuple[Step, Item | None]]) -> None:
    leaving = {item for _, item in current}
    in_use = {item.id for item in (*draft.memory.items, *draft.archive.items) if item not in leaving}
    for step, item in current:
        old_id = entry_in(step.first.was).id if step.first.was else None
        if old_id and old_id in in_use and not (item and item.id == old_id):
            raise ChangedError(t("history.id_taken", id=old_id))


def _log(draft: Draft, step: Step, item: Item | None) -> None:
    """In the ordinary ops, so that any reader of the journal can follow it."""
    was = step.first.was
    old = entry_in(was)._replace(section=step.old_section) if was else None
    archived = step.is_archived if item else step.was_archived
    if old is None:
        op = "delete"
    elif item is None:
        op = "archive" if archived else "conflict" if old.pending else "save"
    elif step.was_archived != step.is_archived:
        op, archived = "archive" if step.was_archived else "restore", False
    else:
        op = "update"
    if old and item and op == "update" and step.first.was_section is None:
        old = old._replace(section=item.section)
    others = ",".join(old.conflict_with) if old and old.pending else None
    draft.log(op, old, item, text=was, archived=archived or None, **{"with": others or None})


def _take_back(draft: Draft, current: list[tuple[Step, Item | None]]) -> None:
    changes: dict[bool, dict[Item, str | None]] = {False: {}, True: {}}
    returning: dict[bool, list[Removed]] = {False: [], True: []}
    for step, item in current:
        first = step.first
        in_place = item and step.was_archived == step.is_archived and first.was_section is None
        if item:
            changes[step.is_archived][item] = first.was if in_place else None
        if first.was and not in_place:
            line, place = (first.was_line or 1) - 1, -1 if first.was_place is None else first.was_place
            returning[step.was_archived].append(Removed(first.was, step.old_section, line, place))
    for archived in (False, True):
        draft.replace(changes[archived], archived)
        draft.put_back(sorted(returning[archived], key=lambda entry: entry.place), archived)
