"""The git checkout that a project's facts are about, as far as it is known without starting git."""

import os
from typing import NamedTuple

from memidx.context import Context
from memidx.features.outdated.names import short_code
from memidx.store import files
from memidx.store.discovery import git_top_level
from memidx.store.home import Home

SMALL_FILES = 2000  # looking at the times of this many takes a few milliseconds
_INDEX_BYTES_PER_FILE = 100


class Checkout(NamedTuple):
    """A git working tree, and the project's folder in it."""

    top: str
    project: str  # from `top`, with a slash at its end; empty if the project is the whole repository

    @property
    def root(self) -> str:
        """The path of the project's folder."""
        return os.path.normpath(os.path.join(self.top, self.project))

    def git_file(self, name: str) -> str:
        """Return the path of one of git's own files for this working tree. Raises ReadError."""
        folder = os.path.join(self.top, ".git")
        if os.path.isfile(folder):
            folder = os.path.join(self.top, files.read_plain(folder).removeprefix("gitdir:").strip())
        return os.path.join(folder, name)

    def branch(self) -> str:
        """Return a text that differs once another branch is checked out. Raises ReadError."""
        head = self.git_file("HEAD")
        return short_code(files.read_plain(head), 6) if os.path.isfile(head) else ""

    def tracks_few_files(self) -> bool:
        """Tell from the size of git's index whether the repository is small. Raises ReadError."""
        index = self.git_file("index")
        return not os.path.exists(index) or os.path.getsize(index) < SMALL_FILES * _INDEX_BYTES_PER_FILE

    def cache_path(self, home: Home, extension: str) -> str:
        """Return the path of one of the disposable files that are kept about this checkout."""
        name = f"{os.path.basename(self.root)[:40]}-{short_code(self.root, 6)}{extension}"
        return os.path.join(cache_folder(home), name)


def cache_folder(home: Home) -> str:
    """Return the folder of what is kept about checkouts. All of it may be deleted at any time."""
    return os.path.join(home.own_folder, "code")


def checkout_of(context: Context) -> Checkout | None:
    """Return the checkout in which the caller works, or None if the project is in none.

    A linked worktree may use the main checkout's memory, but its code is its own.
    """
    project = context.project
    if project is None or (top := git_top_level(project)) is None:
        return None
    inside = project[len(top) :].strip(os.sep).replace(os.sep, "/")
    start = context.directory or project
    own_top = top if start == project else git_top_level(start)
    return Checkout(own_top or top, f"{inside}/" if inside else "")
