"""One entry's records, and a record as a person reads it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from memidx.core.document import Document, fact_in
from memidx.core.fact import Fact, handle_of
from memidx.core.journal.comparison import Comparison, StoredFact
from memidx.core.journal.display import FieldChange, before_and_after, changed_fields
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
    by: str | None  # "user" for a person; None for a model; "git" for a commit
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
    changed_fields: tuple[FieldChange, ...]
    forgotten: bool
    author: str | None = None  # of the commit that made a change which this journal has no record of
    commit: str | None = None


def to_change(record: Record, project: str | None) -> Change:
    """Return a record of this project's journal, or for None the user's, as a public `Change`."""
    was, content = before_and_after(record.op, record.was, record.text)
    own = {name: getattr(record, name) for name in Change._fields if name in Record._fields}
    scope = "project" if project else "user"
    worked_out: dict[str, Any] = {
        "content": content,
        "was": was,
        "changed_fields": changed_fields(
            record.op, record.was, record.text, record.was_section, record.section
        ),
        "scope": scope,
        "forgotten": bool(record.forgotten),
    }
    return Change(**own | worked_out, project=project)


class TracedEntry(NamedTuple):
    """A present or past entry that an id or a handle names, with its records."""

    entry: StoredFact | None  # None once it is in neither file
    records: list[Record]
    ids: frozenset[str]  # all that it has had
    siblings: list[StoredFact]  # what another branch made of it: entries of their own by now

    @property
    def label(self) -> str:
        """The entry's last known words, or else its topic."""
        if self.entry:
            return self.entry.fact.content
        own = (x for x in reversed(self.records) if x.id in self.ids or not self.ids)
        changes = (to_change(record, None) for record in own)
        return next(filter(None, (x.content or x.was or x.topic for x in changes)), "")

    @property
    def handle(self) -> str:
        """A name that is this entry's alone, even where another entry has had its id."""
        if self.entry:
            fact = self.entry.fact
        else:
            deletion = _last_deletion(self.records)
            fact = fact_in(deletion.was if deletion and deletion.was else "")
        return fact.alias or handle_of(fact.topic, fact.content)


class Traces(NamedTuple):
    """Every id, hash and wording that an entry has had."""

    ids: set[str]
    hashes: set[str]
    contents: set[str]


def find_entries(
    handle: str, records: Sequence[Record], replay: Replay, memory: Document, archive: Document
) -> list[TracedEntry]:
    """Return the entries that have this id or handle now, or else the last one that had it.

    The older plugin reuses ids. Another branch may have given the id to an entry of its own and deleted that;
    it counts too.
    """
    names, comparison = (handle, handle.lower()), Comparison(replay, memory, archive)
    is_handle = handle.lower().startswith("h")

    def traced(entry: StoredFact | None, life: EntryLife | None, name: str | None) -> TracedEntry:
        """Trace an entry's records, ids and siblings; for a gone one, take its renumbered successor."""
        own = life.records if life else []
        kin = [x for x in comparison.entries if life and x != entry and comparison.life_of(x) is life]
        if entry is None and kin and not any(x.op == "delete" and x.id == name for x in own):
            entry = kin.pop()  # it lives on under another id
        ids = {entry_id for (entry_id, _), holder in replay.held.items() if holder is life}
        ids = (ids - {x.fact.id for x in kin}) | {name, entry and entry.fact.id}
        return TracedEntry(entry, own, frozenset(filter(None, ids)), kin)

    def is_named(fact: Fact) -> bool:
        return (
            fact.id in names
            or fact.alias in names
            or (is_handle and handle_of(fact.topic, fact.content) in names)
        )

    found = [traced(x, comparison.life_of(x), x.fact.id) for x in comparison.entries if is_named(x.fact)]
    gone = []
    if replay.branched or is_handle:
        gone = [
            traced(None, life, deletion.id)
            for life, deletion in _deleted_entries(replay)
            if is_named(fact_in(deletion.was or "")) and all(x.records is not life.records for x in found)
        ]
    last = next((name for name in names if name in replay.latest), None)
    if last and not found and (replay.latest[last].versions or not gone):
        found = [traced(None, replay.latest[last], last)]
    if found or gone:
        return found + gone
    for record in reversed(records):
        if record.was and record.op != "page" and fact_in(record.was).handle in names:
            return [traced(None, replay.held.get((None, record.was_hash)), None)]
    return []


def collect_traces(handle: str, found: Sequence[TracedEntry]) -> Traces:
    """Return every id, hash and wording that the found entries have had.

    Raises AmbiguousError if they are not one entry, or copies of one.
    """
    if len({traced.label for traced in found}) > 1:
        places = "\n".join(f"  {traced.handle}: {traced.label}" for traced in found)
        raise AmbiguousError(t("history.namesakes", id=handle, places=places))
    ids = {entry_id for traced in found for entry_id in traced.ids}
    entries = [traced.entry for traced in found if traced.entry]
    # The record that dropped an entry is in its history, and may hold the text of the one that was kept.
    own = [x for traced in found for x in traced.records if x.id is None or ids & {x.id, x.was_id}]
    facts = [x.fact for x in entries] + [fact_in(text) for x in own for text in (x.text, x.was) if text]
    hashes = {fact_hash(fact.topic, fact.content) for fact in facts}
    hashes |= {text_hash for x in own for text_hash in (x.hash, x.was_hash) if text_hash}
    staying = [x for traced in found for x in traced.siblings if all(x.hash != y.hash for y in entries)]
    return Traces(
        ids,
        hashes - {x.hash for x in staying},
        {fact.content for fact in facts} - {x.fact.content for x in staying},
    )


def _last_deletion(records: Sequence[Record]) -> Record | None:
    """Return the last `delete` record that still holds the entry's text."""
    return next((x for x in reversed(records) if x.op == "delete" and x.was), None)


def _deleted_entries(replay: Replay) -> Iterator[tuple[EntryLife, Record]]:
    """Yield each deleted entry that had an id and whose text the journal still holds, with its deletion."""
    for life in dict.fromkeys(replay.held.values()):
        if not life.versions and (deletion := _last_deletion(life.records)) and deletion.id:
            yield life, deletion
