"""Which entries contradict each other, and what each way of settling it keeps."""

from collections.abc import Sequence
from typing import NamedTuple

from memidx.core.fact import Fact, id_number
from memidx.core.text import topic_key
from memidx.types import Resolution

_MOST_NAMESAKES = 8  # of one id. Merges leave two or three; thousands must not each contest all the rest


class Dispute(NamedTuple):
    pending: Fact
    others: tuple[Fact, ...]

    @property
    def sides(self) -> list[Fact]:
        """Earliest first, so A is the first and B the last."""
        return sorted(
            (*self.others, self.pending), key=lambda fact: (not fact.at, fact.at or "", id_number(fact.id))
        )

    def kept_by(self, action: Resolution) -> list[Fact]:
        sides = self.sides
        return {"keep-a": sides[:1], "keep-b": sides[-1:]}.get(action, sides)


def disputes(facts: Sequence[Fact]) -> list[Dispute]:
    """One for each pending entry, even if its other side is gone."""
    by_id: dict[str | None, list[Fact]] = {}
    for fact in facts:
        if len(namesakes := by_id.setdefault(fact.id, [])) < _MOST_NAMESAKES:
            namesakes.append(fact)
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
    return fact._replace(pending=False, conflict_with=())
