"""A loader is a module that turns one kind of file into rows. Rows never flow back into a file.

A loader never warns: it reads projects that the caller may not see. A ReadError is stored, and told to
those who have the project in reach.
"""

from collections.abc import Collection
from functools import cache
from importlib import import_module
from sqlite3 import Connection
from typing import NamedTuple, Protocol, cast

from memidx.store.folder import Folder
from memidx.store.home import Home
from memidx.types import Kind

# Modules of this package, each imported only when a question needs it. The searchable ones come first.
LOADERS = ["facts", "pages", "turns", "notes", "journals", "budgets"]


class Traits(NamedTuple):
    """What a loader tells the rest of the index about itself."""

    kinds: tuple[Kind, ...] = ()  # of the rows that it puts in `items`
    never_shared: bool = False  # like turns, its rows reach a model only in their own project
    runs_in_worker: bool = False  # it makes no searchable rows, so a build's second process can run it


class Loader(Protocol):
    """What each module in `LOADERS` defines."""

    TRAITS: Traits

    def sources(self, home: Home, folder: Folder) -> dict[str, str]:
        """Return the signature of each of the folder's files that this loader reads, by path."""

    def load(self, connection: Connection, file: int, home: Home, folder: Folder, path: str) -> int:
        """Make the rows of `file` match the file at `path`, and return their count. Raises ReadError."""

    def unload(self, connection: Connection, file: int) -> None:
        """Remove the rows of a file that is gone or unreadable."""


@cache
def get_loader(name: str) -> Loader:
    """Return the loader with this name, importing it on first use."""
    return cast(Loader, import_module(f"memidx.index.loaders.{name}"))


def loaders_of(kinds: Collection[Kind]) -> list[str]:
    """Return the names of the loaders that make these kinds of row, importing none after the last."""
    missing, names = set(kinds), []
    for name in LOADERS:
        if not missing:
            break
        if made := missing.intersection(get_loader(name).TRAITS.kinds):
            missing -= made
            names.append(name)
    return names
