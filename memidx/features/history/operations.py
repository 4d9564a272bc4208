"""Which operation `undo` takes back, and what that operation did on balance."""

from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from memidx.core.document import fact_in
from memidx.core.journal.records import CHANGES, Record
from memidx.texts import t

Operations = dict[str, list[Record]]  # by `txn`, oldest first
_NAME_CHARS = 40


class Step(NamedTuple):
    """One entry's change. `first` has what it was, `last` what it became."""

    first: Record
    last: Record

    @property
    def was_archived(self) -> bool:
        return self.first.was_archived

    @property
    def is_archived(self) -> bool:
        return self.last.is_archived

    @property
    def old_section(self) -> str | None:
        """The section in which the entry stood before the change."""
        first = self.first
        return first.section if first.was_section is None else first.was_section or None


def group_operations(records: Iterable[Record], origin: str | None) -> Operations:
    """Group the records of the installation `origin` by operation, keeping those that changed something."""
    found: Operations = {}
    for record in records:
        if record.txn and origin and record.origin == origin:
            found.setdefault(record.txn, []).append(record)
    return {txn: own for txn, own in found.items() if any(x.op in CHANGES or x.op == "forget" for x in own)}


def in_force(done: Operations) -> list[str]:
    """Return the `txn` of each operation that no other has taken back, newest first."""
    undone, standing = set(), []
    for txn in reversed(done):
        if txn not in undone:
            standing.append(txn)
            undone.add(done[txn][0].undoes)
    return standing


def next_to_undo(done: Operations, refused: Container[str | None]) -> str | None:
    """Return the newest operation in force that is not itself an undo, so each undo goes one step back.

    Those whose undo was `refused` before are passed over, and those of which a `forget` has left nothing.
    """
    open_to_undo = (txn for txn in in_force(done) if not done[txn][0].undoes and txn not in refused)
    return next((txn for txn in open_to_undo if not _is_wiped(done[txn])), None)


def _is_wiped(records: Sequence[Record]) -> bool:
    """Tell whether all that an operation changed was forgotten by a later one."""
    return all(record.forgotten for record in records if record.op in CHANGES or record.op == "forget")


def next_to_redo(done: Operations) -> str | None:
    """Return the latest undo, provided that nothing new has happened since."""
    for txn in in_force(done):
        target = done.get(done[txn][0].undoes or "")
        if not (target and target[0].undoes):
            return txn if target else None
    return None


def net_steps(records: Sequence[Record]) -> list[Step]:
    """Return one step for each entry that an operation's records changed, even if they changed it twice.

    Renumbering a duplicate id is not a step that can be undone.
    """
    found: list[Step] = []
    by_outcome: dict[tuple[bool, str | None], int] = {}
    for record in records:
        if record.op == "page" or not (record.text or record.was):
            continue
        earlier = by_outcome.pop((record.was_archived, record.was), None) if record.was else None
        if earlier is not None:
            found[earlier] = found[earlier]._replace(last=record)
        elif record.op in CHANGES:
            earlier = len(found)
            found.append(Step(record, record))
        if earlier is not None and record.text:
            by_outcome[record.is_archived, record.text] = earlier
    return [step for step in found if step.first.was or step.last.text]


def name_of(record: Record) -> str:
    """Return what a message calls the record's entry or page. A hand-typed entry has only its first words."""
    source = record.op != "page" and (record.text or record.was)
    if record.id or not source:
        return record.id or record.topic or t("history.an_entry")
    words = fact_in(source).content
    if len(words) > _NAME_CHARS:
        words = words[:_NAME_CHARS] + "…"
    return f'"{words}"'
