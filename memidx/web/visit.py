"""One request to the panel: what it asks for, in which project, and what is to be said back."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple
from urllib.parse import urlencode

from memidx.api import Memory
from memidx.errors import ProjectError
from memidx.texts import t
from memidx.types import Entry, Hit, ReadScope, Scope
from memidx.web.names import Directory, Shown, key_of

PAGE_SIZE = 25
_LAST_PAGE = 100_000
# These hold for one showing: no link keeps them, nor does the address bar, so a reload masks again.
_PASSING = ("add", "edit", "focus", "history", "opened", "reveal")


class _Address(str):
    """Holds no stored text, so templates do not mask it: that would garble a search for a token."""


class Notice(NamedTuple):
    message: str
    failed: bool = False
    undo: str | None = None  # the key of the change that may be taken back


class Typed(NamedTuple):
    """What a person typed and the panel could not store, to be handed back."""

    scope: Scope
    fields: Mapping[str, str]
    message: str
    entry: str | None = None  # its `name_of`; None for a new fact
    stale: Entry | None = None  # as it was when the edit began, if it changed on disk meanwhile


class Paged(NamedTuple):
    items: Sequence[Any]
    number: int
    more: bool


def name_of(entry: Entry | Hit) -> str:
    """Stays the same when the entry is edited."""
    return key_of((entry.path, entry.handle))


class RequestContext:
    def __init__(
        self, own: Memory, shown: Shown, directory: Callable[[], Directory], view: str, asked: dict[str, str]
    ) -> None:
        """`own` is the memory of the project that the panel was started in."""
        self.own = self.memory = own
        self.shown, self.directory = shown, directory
        self.view, self.asked = view, asked
        self.time = datetime.now()
        self.project: str | None = None
        self.scan = True
        self.notice: Notice | None = None
        self.typed: Typed | None = None

    def enter(self) -> None:
        """Moves to the project asked for. Raises NotFoundError, ProjectError, SettingsError."""
        self.scan, self.project = self.own.settings.sensitive_scan, self.own.project
        if key := self.asked.pop("project", None):
            self.memory = self.memory_of(self.directory().root(key))
            self.project, self.asked["project"] = self.memory.project, key

    def memory_of(self, root: str | None) -> Memory:
        """Raises ProjectError rather than go on in a folder above one that has lost its memory."""
        if root in (None, self.own.project):
            return self.own
        memory = self.own.at(root)
        if memory.project != root:
            raise ProjectError(t("panel.moved_project", path=root, now=memory.project))
        return memory

    @property
    def everywhere(self) -> bool:
        return self.asked.get("in") == "all"

    @property
    def reach(self) -> tuple[Memory, ReadScope]:
        """Whom to ask, and for what scope. `own` remembers what `all` covers, which is slow to work out."""
        return (self.own, "all") if self.everywhere else (self.memory, "both")

    def here(self, **changes: object) -> str:
        """This view's address, changed."""
        kept = {name: value for name, value in self.asked.items() if name not in _PASSING}
        return _address(self.view, kept | changes)

    def to(self, view: str, root: str | None = None, /, **asked: object) -> str:
        """Another view's address, in this project or the one with that root."""
        return _address(view, {"project": key_of(root) if root else self.asked.get("project")} | asked)

    def fetch_page(self, fetch: Callable[[int, int], Sequence[Any]], size: int = PAGE_SIZE) -> Paged:
        """The page asked for, from `fetch(limit, offset)`."""
        number = self._page_number()
        items = fetch(size + 1, (number - 1) * size)
        return Paged(items[:size], number, len(items) > size)

    def cut_page(self, items: Sequence[Any], size: int = PAGE_SIZE, holding: int | None = None) -> Paged:
        """The page asked for, or the last if the list has shrunk; or the one holding that index."""
        wanted = (self._page_number() - 1) * size if holding is None else holding
        number = max(0, min(wanted, len(items) - 1)) // size + 1
        self.asked["page"] = str(number) if number > 1 else ""
        return Paged(items[(number - 1) * size : number * size], number, len(items) > number * size)

    def _page_number(self) -> int:
        asked = self.asked.get("page", "")[:9]
        return min(max(int(asked), 1), _LAST_PAGE) if asked.isdecimal() else 1


def _address(view: str, asked: Mapping[str, object]) -> str:
    query = urlencode({name: value for name, value in asked.items() if value})
    return _Address(f"{view}?{query}" if query else view)
