"""A feed is a module that turns one kind of file into rows. Rows never flow back into a file.

A feed never warns: it reads projects that the caller may not see. A ReadError is stored, and told to
those who have the project in reach.
"""

from functools import cache
from importlib import import_module
from sqlite3 import Connection
from typing import Protocol, cast

from memidx.store.folder import Folder
from memidx.store.home import Home

# Modules of this package, each imported only when a question needs it.
LOADERS = [
    "facts",
    "journals",
    "budgets",
    "pages",
    "turns",
]


class Loader(Protocol):
    def sources(self, home: Home, folder: Folder) -> dict[str, str]:
        """The scope's files of this kind that exist, each with its signature."""

    def load(self, connection: Connection, file: int, home: Home, folder: Folder, path: str) -> int:
        """Makes the rows of `file` say what the file says now, and counts them. Raises ReadError."""

    def unload(self, connection: Connection, file: int) -> None:
        """Removes the rows of a file that is gone or unreadable."""


@cache
def feed(name: str) -> Loader:
    return cast(Loader, import_module(f"memidx.index.loaders.{name}"))
