"""What a review is made of."""

from typing import Literal, NamedTuple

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

    Its `entries` are, by kind: a conflict's sides from A to B; the outdated fact, with its marks; similar
    facts, with the older of the two most alike first (A) and the newer last (B); the lost fact; the facts
    that are easiest to archive.
    """

    kind: ItemKind
    id: str | None  # of the pending, outdated, newer or lost fact; None for `full`
    scope: Scope
    reason: str
    entries: tuple[Entry, ...]
    actions: tuple[Action, ...]
