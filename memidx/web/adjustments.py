"""`adjustments.jsonl`: the pins and budgets that were changed in the panel, of which no journal tells."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal, NamedTuple

from memidx.api import Memory
from memidx.store import files
from memidx.store.derived import checksum
from memidx.store.home import Home
from memidx.store.pins import Pin
from memidx.types import Entry, Scope

_MOST_KEPT = 500


class Adjustment(NamedTuple):
    """One change of a pin or a budget. It holds none of a fact's words, so `forget` need not know of it."""

    at: str
    kind: Literal["pin", "unpin", "budget"]
    scope: Scope
    project: str | None = None  # the root of the pinned fact's project
    handle: str = ""
    topic_code: str = ""  # a checksum of the fact's topic, as another branch may give its id to another fact
    was: int = 0  # the budget before
    now: int = 0
    is_undo: bool = False

    @property
    def subject(self) -> tuple[str | None, ...]:
        """What was adjusted: one fact's pin, or one scope's budget."""
        return self.scope, self.project, self.handle


def read_adjustments(home: Home) -> list[Adjustment]:
    """Return the adjustments, oldest first, passing over damaged lines. Raises ReadError."""
    found = []
    for line in files.read_plain(_path(home)).splitlines():
        with suppress(ValueError, TypeError, RecursionError):
            if _is_sound(adjustment := Adjustment(**json.loads(line))):
                found.append(adjustment)
    return found


def note_adjustment(home: Home, adjustment: Adjustment) -> None:
    """Add an adjustment, and drop the oldest if there are many. Raises ReadError, WriteError."""
    with files.locked(home.own_folder):
        kept = [*read_adjustments(home), adjustment][-_MOST_KEPT:]
        files.write_text(_path(home), "".join(json.dumps(x._asdict()) + "\n" for x in kept))


def topic_code(topic: str | None) -> str:
    """Return a checksum of what a pin knows of a topic."""
    return checksum(Pin.of(None, "", topic).topic)


def entries_of(memory: Memory, scope: Scope) -> list[Entry]:
    """Return all that could be pinned in a scope. Raises ReadError."""
    return [*memory.list(scope), *memory.list(scope, archived=True)]


def adjusted_fact(adjustment: Adjustment, entries: Iterable[Entry]) -> Entry | None:
    """Return the entry whose pin was adjusted, if it is among these."""
    named = (x for x in entries if x.handle == adjustment.handle)
    return next((x for x in named if topic_code(x.topic) == adjustment.topic_code), None)


def _is_sound(x: Adjustment) -> bool:
    return (
        x.kind in ("pin", "unpin", "budget")
        and x.scope in ("project", "user")
        and isinstance(x.project, str | None)
        and all(isinstance(text, str) for text in (x.at, x.handle, x.topic_code))
        and all(isinstance(number, int) for number in (x.was, x.now))
    )


def _path(home: Home) -> str:
    return os.path.join(home.own_folder, "adjustments.jsonl")
