"""Telling apart two facts that a merge left with one id, one in MEMORY.md and one in the archive."""

from typing import TypeVar

from memidx.core.fact import handle_of
from memidx.types import Entry, Hit

Shown = TypeVar("Shown", Entry, Hit)


def with_own_handles(items: list[Shown]) -> list[Shown]:
    """Return the entries or hits, each under its checksum if another of them has its handle."""
    paths: dict[tuple[str | None, str | None], set[str]] = {}
    for item in items:
        if item.handle and item.handle == item.id:
            paths.setdefault((item.project, item.handle), set()).add(item.path)
    return [
        item._replace(handle=handle_of(item.topic, item.content))
        if len(paths.get((item.project, item.handle), ())) > 1
        else item
        for item in items
    ]
