"""Which entries contradict each other, and what each way of settling it keeps."""

from collections.abc import Sequence
from typing import NamedTuple

from memidx.core.fact import Fact, id_number
from memidx.core.text import topic_key
from memidx.types import Resolution

_MOST_WITH_ONE_ID = 8  # merges leave two or three; thousands must not each contest all the rest


class Dispute(NamedTuple):
    """A pending entry, and the entries that it contradicts."""

    pending: Fact
    others: tuple[Fact, ...]

    @property
    def sides(self) -> list[Fact]:
        """Return all its entries, earliest first, so that A is the first and B the last."""
        return sorted(
            (*self.others, self.pending), key=lambda fact: (not fact.at, fact.at or "", id_number(fact.id))
        )

    def kept_by(self, action: Resolution) -> list[Fact]:
        """Return the entries that stay when the dispute is settled in this way."""
        sides = self.sides
        return {"keep-a": sides[:1], "keep-b": sides[-1:]}.get(action, sides)


def find_disputes(facts: Sequence[Fact]) -> list[Dispute]:
    """Return a dispute for each pending entry, even if its other side is gone."""
    by_id: dict[str | None, list[Fact]] = {}
    for fact in facts:
        if len(same_id := by_id.setdefault(fact.id, [])) < _MOST_WITH_ONE_ID:
            same_id.append(fact)
    found = []
    for pending in (fact for fact in facts if fact.pending):
        others = []
        for other_id in dict.fromkeys(pending.conflict_with):
            named = [fact for fact in by_id.get(other_id, ()) if fact is not pending]
            # After a git merge an id can name two entries; the one on this topic is meant.
            others += [fact for fact in named if topic_key(fact.topic) == topic_key(pending.topic)] or named
        found.append(Dispute(pending, tuple(others)))
    return found


def settled(fact: Fact) -> Fact:
    """Return the entry without its marks of a conflict."""
    return fact._replace(pending=False, conflict_with=())
