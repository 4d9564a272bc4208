"""One entry's records, and a record as a person reads it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from memidx.rules.comparing import Comparison, Placed
from memidx.rules.document import Document, entry_in
from memidx.rules.records import Record
from memidx.rules.replay import Life, Replay
from memidx.types import Scope


class Change(NamedTuple):
    """A record of the journal. `content` and `was` are the entry's words after and before, if it has them."""

    at: str | None
    op: str
    id: str | None
    topic: str | None
    content: str | None
    was: str | None
    section: str | None
    by: str | None  # "user" for a person; None for a model
    session: str | None
    reason: str | None
    txn: str | None
    undoes: str | None
    scope: Scope
    project: str | None
    was_id: str | None
    was_section: str | None
    others: str | None
    action: str | None
    keep: str | None
    drop: str | None
    forgotten: bool


def to_change(record: Record, project: str | None) -> Change:
    content, was = (
        x and entry_in(x).content if record.op != "page" else None for x in (record.text, record.was)
    )
    own = {name: getattr(record, name) for name in Change._fields if name in Record._fields}
    scope = "project" if project else "user"
    worked_out: dict[str, Any] = {
        "content": content,
        "was": was,
        "scope": scope,
        "forgotten": bool(record.forgotten),
    }
    return Change(**own | worked_out, project=project)


class Subject(NamedTuple):
    """What an id or a handle names."""

    entry: Placed | None  # None once it is in neither file
    records: list[Record]
    ids: frozenset[str]  # all that it has had

    @property
    def label(self) -> str:
        """Its last known words, or else its topic."""
        if self.entry:
            return self.entry.item.content
        changes = (to_change(record, None) for record in reversed(self.records))
        return next(filter(None, (x.content or x.was or x.topic for x in changes)), "")


def subjects(handle: str, records: Sequence[Record], memory: Document, archive: Document) -> list[Subject]:
    """The entries that have this id now, or else the last one that had it: the older plugin reuses ids."""
    names, replay = (handle, handle.lower()), Replay(records)
    comparison = Comparison(replay, memory, archive)
    present = [entry for entry in comparison.entries if entry.item.handle in names]
    if present:
        return [_subject(entry, comparison.life_of(entry), entry.item.id, replay) for entry in present]
    if name := next((name for name in names if name in replay.latest), None):
        life = replay.latest[name]
        renamed = next((x for x in comparison.entries if comparison.life_of(x) is life), None)
        return [_subject(renamed, life, name, replay)]
    for record in reversed(records):
        if record.was and record.op != "page" and entry_in(record.was).handle in names:
            typed = replay.held.get((None, record.was_hash))
            renamed = next((x for x in comparison.entries if typed and comparison.life_of(x) is typed), None)
            return [_subject(renamed, typed, None, replay)]
    return []


def _subject(entry: Placed | None, life: Life | None, name: str | None, replay: Replay) -> Subject:
    ids = {entry_id for (entry_id, _), holder in replay.held.items() if holder is life} | {name}
    return Subject(entry, life.records if life else [], frozenset(filter(None, ids)))
