"""Which entries contradict each other, and what each way of settling it keeps."""

from collections.abc import Sequence
from typing import NamedTuple

from memidx.rules.folding import topic_key
from memidx.rules.item import Item, id_number
from memidx.types import Resolution

_MOST_NAMESAKES = 8  # of one id. Merges leave two or three; thousands must not each contest all the rest


class Dispute(NamedTuple):
    pending: Item
    others: tuple[Item, ...]

    @property
    def sides(self) -> list[Item]:
        """Earliest first, so A is the first and B the last."""
        return sorted(
            (*self.others, self.pending), key=lambda item: (not item.at, item.at or "", id_number(item.id))
        )

    def kept_by(self, action: Resolution) -> list[Item]:
        sides = self.sides
        return {"keep-a": sides[:1], "keep-b": sides[-1:]}.get(action, sides)


def disputes(items: Sequence[Item]) -> list[Dispute]:
    """One for each pending entry, even if its other side is gone."""
    by_id: dict[str | None, list[Item]] = {}
    for item in items:
        if len(namesakes := by_id.setdefault(item.id, [])) < _MOST_NAMESAKES:
            namesakes.append(item)
    found = []
    for pending in (item for item in items if item.pending):
        others = []
        for other_id in dict.fromkeys(pending.conflict_with):
            named = [item for item in by_id.get(other_id, ()) if item is not pending]
            # After a git merge an id can name two entries; the one on this topic is meant.
            others += [item for item in named if topic_key(item.topic) == topic_key(pending.topic)] or named
        found.append(Dispute(pending, tuple(others)))
    return found


def settled(item: Item) -> Item:
    return item._replace(pending=False, conflict_with=())
