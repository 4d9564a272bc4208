"""One entry's records, and a record as a person reads it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from memidx.core.document import Document, fact_in
from memidx.core.fact import Fact, handle_of
from memidx.core.journal.comparison import Comparison, StoredFact
from memidx.core.journal.display import before_and_after
from memidx.core.journal.records import Record
from memidx.core.journal.replay import EntryLife, Replay
from memidx.core.text import fact_hash
from memidx.errors import AmbiguousError
from memidx.texts import t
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
    was, content = before_and_after(record.op, record.was, record.text)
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

    entry: StoredFact | None  # None once it is in neither file
    records: list[Record]
    ids: frozenset[str]  # all that it has had
    siblings: list[StoredFact]  # what another branch made of it: entries of their own by now

    @property
    def label(self) -> str:
        """Its last known words, or else its topic."""
        if self.entry:
            return self.entry.fact.content
        own = (x for x in reversed(self.records) if x.id in self.ids or not self.ids)
        changes = (to_change(record, None) for record in own)
        return next(filter(None, (x.content or x.was or x.topic for x in changes)), "")

    @property
    def handle(self) -> str:
        """A name that is its alone, even where another entry has had its id."""
        fact = self.entry.fact if self.entry else fact_in((_deletion(self.records) or Record("")).was or "")
        return handle_of(fact.topic, fact.content)


def _deletion(records: Sequence[Record]) -> Record | None:
    """The last, if it still holds the entry's text."""
    return next((x for x in reversed(records) if x.op == "delete" and x.was), None)


class Traces(NamedTuple):
    """All that an entry has been."""

    ids: set[str]
    hashes: set[str]
    contents: set[str]


def subjects(
    handle: str, records: Sequence[Record], replay: Replay, memory: Document, archive: Document
) -> list[Subject]:
    """The entries that have this id now, or else the last one that had it: the older plugin reuses ids.

    Another branch may have given the id to an entry of its own and deleted that; it counts too.
    """
    names, comparison = (handle, handle.lower()), Comparison(replay, memory, archive)
    is_handle = handle.lower().startswith("h")

    def subject(entry: StoredFact | None, life: EntryLife | None, name: str | None) -> Subject:
        own = life.records if life else []
        kin = [x for x in comparison.entries if life and x != entry and comparison.life_of(x) is life]
        if entry is None and kin and not any(x.op == "delete" and x.id == name for x in own):
            entry = kin.pop()  # it lives on under another id
        ids = {entry_id for (entry_id, _), holder in replay.held.items() if holder is life}
        ids = (ids - {x.fact.id for x in kin}) | {name, entry and entry.fact.id}
        return Subject(entry, own, frozenset(filter(None, ids)), kin)

    def is_named(fact: Fact) -> bool:
        return fact.id in names or (is_handle and handle_of(fact.topic, fact.content) in names)

    found = [subject(x, comparison.life_of(x), x.fact.id) for x in comparison.entries if is_named(x.fact)]
    gone = [
        subject(None, life, deletion.id)
        for life, deletion in (_deleted(replay) if replay.branched or is_handle else ())
        if is_named(fact_in(deletion.was or "")) and all(x.records is not life.records for x in found)
    ]
    last = next((name for name in names if name in replay.latest), None)
    if last and not found and (replay.latest[last].versions or not gone):
        found = [subject(None, replay.latest[last], last)]
    if found or gone:
        return found + gone
    for record in reversed(records):
        if record.was and record.op != "page" and fact_in(record.was).handle in names:
            return [subject(None, replay.held.get((None, record.was_hash)), None)]
    return []


def _deleted(replay: Replay) -> Iterator[tuple[EntryLife, Record]]:
    """The entries with an id that are gone and whose text the journal still holds, each with its deletion."""
    for life in dict.fromkeys(replay.held.values()):
        if not life.versions and (deletion := _deletion(life.records)) and deletion.id:
            yield life, deletion


def traces(handle: str, found: Sequence[Subject]) -> Traces:
    """Raises AmbiguousError if the subjects are not one entry, or copies of one."""
    if len({subject.label for subject in found}) > 1:
        places = "\n".join(f"  {subject.handle}: {subject.label}" for subject in found)
        raise AmbiguousError(t("history.namesakes", id=handle, places=places))
    ids = {entry_id for subject in found for entry_id in subject.ids}
    entries = [subject.entry for subject in found if subject.entry]
    # The record that dropped an entry is in its history, and may hold the text of the one that was kept.
    own = [x for subject in found for x in subject.records if x.id is None or ids & {x.id, x.was_id}]
    facts = [x.fact for x in entries] + [fact_in(text) for x in own for text in (x.text, x.was) if text]
    hashes = {fact_hash(fact.topic, fact.content) for fact in facts}
    hashes |= {text_hash for x in own for text_hash in (x.hash, x.was_hash) if text_hash}
    staying = [x for subject in found for x in subject.siblings if all(x.hash != y.hash for y in entries)]
    return Traces(
        ids,
        hashes - {x.hash for x in staying},
        {fact.content for fact in facts} - {x.fact.content for x in staying},
    )
