"""The values that every part shares. Named tuples: they are frozen, and the cheapest to make."""

import os
from typing import Literal, NamedTuple

PathLike = str | os.PathLike[str]
Scope = Literal["project", "user"]
ReadScope = Literal["project", "user", "both", "all"]
Mode = Literal["new", "append", "update"]
# The hosts whose conversations can be read.
Host = Literal["claude-code", "codex", "copilot", "cursor", "dsh", "gemini", "opencode", "qwen", "vscode"]
Kind = Literal["fact", "archived", "page", "turn", "note"]
Resolution = Literal["keep-a", "keep-b", "keep-both", "later"]


class Entry(NamedTuple):
    """One list item of a memory file. `project` is the project's root, or None for the user's memory."""

    id: str | None
    topic: str | None
    content: str
    at: str | None
    section: str | None
    area: str | None
    pending: bool
    scope: Scope
    project: str | None
    path: str
    line: int
    handle: str  # the id, or for a hand-typed entry a name that works wherever an id does
    files: tuple[str, ...] = ()  # the paths or globs that a fact is about, from the project's root
    overflow: bool = False  # it is in the archive only because MEMORY.md was full
    marks: tuple[str, ...] = ()  # sentences that a reader must see beside it, such as what is outdated
    under: str = ""  # the words of the entries that it is nested under, such as "Never do these:"


class Hit(NamedTuple):
    """An entry, page or turn that answers a query. A page's title is its `topic`."""

    id: str | None
    topic: str | None
    content: str
    at: str | None
    section: str | None
    area: str | None
    pending: bool
    scope: Scope
    project: str | None
    path: str
    line: int
    score: float
    kind: Kind
    disputed: bool  # a pending entry contests this one
    snippet: str | None  # from `search`: the part of `content` that matched
    handle: str  # as an `Entry`'s; empty for a page or a turn
    files: tuple[str, ...] = ()  # the paths or globs that a fact is about, from the project's root
    overflow: bool = False  # it is in the archive only because MEMORY.md was full
    marks: tuple[str, ...] = ()  # sentences that a reader must see beside it, such as what is outdated
    session: str | None = None  # of a turn: the conversation that it is from
    under: str = ""  # as an `Entry`'s


class Result(NamedTuple):
    """What a change did. `action` is `rejected` when it was refused and nothing was written."""

    action: str
    id: str | None
    message: str


class Conflict(NamedTuple):
    """A pending entry and those that it contradicts. `a` is the earliest of them all, `b` the latest."""

    topic: str | None
    pending: Entry
    others: tuple[Entry, ...]
    a: Entry
    b: Entry


class Actor(NamedTuple):
    """Who is calling, for the journal: `by` is "user" for a person and None for a model."""

    by: str | None = "user"
    session: str | None = None

    @property
    def is_model(self) -> bool:
        return self.by is None
