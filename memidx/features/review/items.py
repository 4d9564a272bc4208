"""What a review is made of."""

from typing import Literal, NamedTuple

from memidx.core.text import fact_key
from memidx.features.outdated.names import short_code
from memidx.types import Entry, Scope

NEARLY_FULL = 0.8  # of a memory's budget

ItemKind = Literal["conflict", "outdated", "similar", "lost", "full"]
Action = Literal[
    "keep-a",
    "keep-b",
    "keep-both",
    "still-true",
    "edit",
    "archive",
    "merge",
    "not-the-same",
    "recover",
    "dismiss",
]


class ReviewItem(NamedTuple):
    """One thing that waits for the person.

    Its `entries` are, by kind: a conflict's sides from A to B; the outdated fact, with its marks; the older
    and the newer of two similar facts; the lost fact; the facts that are easiest to archive.
    """

    kind: ItemKind
    id: str | None  # of the pending, outdated, newer or lost fact; None for `full`
    scope: Scope
    reason: str
    entries: tuple[Entry, ...]
    actions: tuple[Action, ...]


def pair_code(one: str, other: str) -> str:
    """Return what stands for two facts' texts in `unlike`. It outlasts a new id, but not new wording."""
    return short_code(repr(sorted(map(fact_key, (one, other)))), 4)
