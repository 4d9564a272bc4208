"""The last change to each entry, and whether a set of files shows it.

Replay asks what one checkout should hold. This asks of each change on its own whether it is still anywhere.
"""

from collections.abc import Iterable
from typing import NamedTuple

from memidx.core.document import Document, fact_in, still_archived
from memidx.core.fact import Fact, format_fact, with_free_texts_changed
from memidx.core.journal.records import CHANGES, Record
from memidx.core.masking import MASK, holds_mask, mask_secrets, mask_under_topic
from memidx.core.text import fact_hash, topic_key


class State(NamedTuple):
    """An entry at one moment."""

    fact: Fact
    archived: bool

    @property
    def key(self) -> tuple[object, ...]:
        """All that a change can alter and a merge leaves alone, with the pending mark."""
        fact = self.fact
        return fact.topic, fact.content, fact.area, fact.files, fact.obsolete, fact.pending, self.archived

    @property
    def is_in_use(self) -> bool:
        """Whether it is in MEMORY.md, or in the archive only because that was full."""
        return not self.archived or self.fact.is_overflow_in_use

    @property
    def ids(self) -> tuple[str | None, ...]:
        """Its id, and the one that it had before a merge."""
        return (self.fact.id, self.fact.was_id) if self.fact.was_id else (self.fact.id,)

    @property
    def hash(self) -> str:
        """The hash by which the journal knows its text."""
        return fact_hash(self.fact.topic, self.fact.content)

    def has_an_id_of(self, other: "State") -> bool:
        """Tell whether the two have or had one id, or both have none."""
        return any(name in other.ids for name in self.ids)

    def resembles(self, other: "State") -> bool:
        """Tell whether the two may be one entry before and after an edit, not two that share an id."""
        mine, theirs = self.fact, other.fact
        alike = topic_key(mine.topic) == topic_key(theirs.topic) or mine.content == theirs.content
        return alike and mine.id is not None and self.has_an_id_of(other)


class Tip(NamedTuple):
    """A change that no later one has built on."""

    key: str  # names it for good
    record: Record
    state: State | None  # None if it removed the entry
    earlier: tuple[State, ...]  # what the entry was before, latest first
    first: Record  # the first change of those that led to it

    @property
    def subject(self) -> State:
        """The entry as the change left it, or as it was when it was removed."""
        return self.state or self.earlier[0]


class Holdings:
    """The entries of a MEMORY.md and its archive, ready to be asked for a state."""

    def __init__(self, entries: Iterable[State]) -> None:
        self._by_id: dict[str | None, list[State]] = {}
        self._by_content: dict[str, list[State]] = {}
        for state in entries:
            self._by_content.setdefault(state.fact.content, []).append(state)
            for name in state.ids:
                self._by_id.setdefault(name, []).append(state)

    def with_id(self, state: State) -> list[State]:
        """Return the entries that have or had this one's id."""
        return self._by_id.get(state.fact.id, [])

    def exactly(self, state: State) -> State | None:
        """Return the entry that is in this state, under this id."""
        return next((x for x in self.with_words(state) if x.has_an_id_of(state) and _is_in(x, state)), None)

    def reverted(self, tip: Tip) -> State | None:
        """Return the entry that stands as it did before the change."""
        if tip.state and self.exactly(tip.state):
            return None
        return next(filter(None, map(self.exactly, tip.earlier)), None)

    def shows(self, tip: Tip) -> bool:
        """Tell whether the change is in force here. A merge may have renumbered or frozen its entry."""
        if self.reverted(tip):
            return False
        return tip.state is None or bool(self.with_words(tip.state))

    def with_words(self, state: State) -> list[State]:
        """Return the entries that have this one's topic and content, whatever their ids."""
        content = state.fact.content
        if holds_mask(content):
            return [x for x in self.with_id(state) if reads_as(content, x.fact.content)]
        topic = topic_key(state.fact.topic)
        return [x for x in self._by_content.get(content, ()) if topic_key(x.fact.topic) == topic]


def masked(fact: Fact) -> Fact:
    """Return the entry as the journal would hold it."""
    hidden = fact._replace(content=mask_under_topic(fact.topic, fact.content))
    return with_free_texts_changed(hidden, mask_secrets)


def reads_as(journaled: str, content: str) -> bool:
    """Tell whether the journal's text is this content, where a mask may stand for anything.

    Masking the content instead would not do, as an earlier version masked less.
    """
    first, *rest = journaled.split(MASK)
    if not rest or not content.startswith(first):
        return journaled == content
    position = len(first)
    for piece in rest[:-1]:
        if (position := content.find(piece, position)) < 0:
            return False
        position += len(piece)
    return content[position:].endswith(rest[-1])


def states_in(memory: Document, archive: Document) -> list[State]:
    """Return the entries of MEMORY.md and then those of the archive."""
    archived = still_archived(memory, archive)
    return [State(fact, False) for fact in memory.facts] + [State(fact, True) for fact in archived]


def record_of(new: State | None, old: State | None = None) -> Record:
    """Return the record that memidx would have written for a change from `old` to `new`, with no time."""
    subject = new or old
    assert subject
    op, archived = "update", subject.archived
    if new is None:
        op = "delete"
    elif old is None and not new.archived:
        op = "conflict" if new.fact.pending else "save"
    elif old is None or old.archived != new.archived:
        op, archived = "archive" if new.archived else "restore", False
    return Record(
        op,
        id=subject.fact.id,
        topic=masked(subject.fact).topic,
        hash=subject.hash,
        section=subject.fact.section,
        text=new and format_fact(masked(new.fact)),
        was=old and format_fact(masked(old.fact)),
        was_hash=old and old.hash,
        was_id=old.fact.id if old and old.fact.id != subject.fact.id else None,
        pending=subject.fact.pending or None,
        archived=archived or None,
        masked=masked(subject.fact) != subject.fact or None,
    )


def change_key(record: Record) -> str:
    """Return the name by which the journal's copy notes that a change is settled. It holds no text."""
    return f"{record.txn}:{record.op}:{record.id or record.was_line}"


def tips(records: Iterable[Record]) -> list[Tip]:
    """Return the last change to each entry in a copy's records, oldest first, less those that are settled."""
    open_tips: dict[str | None, list[Tip]] = {}  # by the entry's id
    settled = set()
    order: dict[str, int] = {}
    for record in records:
        if record.settles:
            settled.add(record.settles)
        if record.op == "page" or not (record.op in CHANGES or record.op == "renumber"):
            continue
        before = State(fact_in(record.was), record.was_archived) if record.was else None
        after = State(fact_in(record.text), record.is_archived) if record.text else None
        if not (before or (after and after.fact.id)):
            continue
        previous = _take_previous(open_tips, before, after)
        earlier = _earlier_states(previous, before, after)
        if previous and record.txn and previous.record.txn == record.txn:
            earlier = previous.earlier or (() if after else earlier)  # no file held the state in between
        if record.op == "renumber":
            if previous is None:
                continue
            tip = previous._replace(state=after)
        else:
            tip = Tip(change_key(record), record, after, earlier, previous.first if previous else record)
            order[tip.key] = len(order)
        open_tips.setdefault(tip.subject.fact.id, []).append(tip)
    found = (tip for named in open_tips.values() for tip in named if tip.key not in settled)
    return sorted(found, key=lambda tip: order[tip.key])


def _take_previous(
    open_tips: dict[str | None, list[Tip]], before: State | None, after: State | None
) -> Tip | None:
    """Remove and return the tip on which a change from `before` to `after` builds, if there is one."""
    subject = before or after
    assert subject
    named = [tip for name in subject.ids for tip in open_tips.get(name, ())]
    if before is None:  # it is put back on purpose
        found = [tip for tip in named if tip.state is None and tip.subject.resembles(subject)]
    else:
        found = [tip for tip in named if tip.state and tip.state.key == before.key]
        found = found or [tip for tip in named if _was_altered_into(tip, before)]
    if not found:
        return None
    open_tips[found[-1].subject.fact.id].remove(found[-1])
    return found[-1]


def _was_altered_into(tip: Tip, later: State) -> bool:
    """Tell whether an edit by hand or a merge made this of what the change wrote."""
    if tip.state is None or any(state.key == later.key for state in tip.earlier):  # git discarded the change
        return False
    # A merge that renumbers an entry keeps its words. With other words, it is the other branch's entry.
    same_entry = tip.state.fact.id == later.fact.id or tip.state.fact.content == later.fact.content
    return same_entry and tip.state.resembles(later)


def _earlier_states(previous: Tip | None, before: State | None, after: State | None) -> tuple[State, ...]:
    """Return each state that the entry had before a change, once, except the one that it has now."""
    states = [before, previous.state, *previous.earlier] if previous else [before]
    by_key = {state.key: state for state in states if state}
    return tuple(state for key, state in by_key.items() if not (after and key == after.key))


def _is_in(entry: State, state: State) -> bool:
    """Tell whether a file's entry, which has the words of a state, is in that state otherwise too."""
    return entry._replace(fact=entry.fact._replace(content=state.fact.content)).key == state.key
