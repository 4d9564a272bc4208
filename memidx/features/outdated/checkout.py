"""The git checkout that a project's facts are about, as far as it is known without starting git."""

import os
from typing import NamedTuple

from memidx.context import Context
from memidx.features.outdated.names import short_code
from memidx.store.discovery import checkout_holding, read_git_file
from memidx.store.home import Home

SMALL_FILES = 2000  # looking at the times of this many takes a few milliseconds
_INDEX_BYTES_PER_FILE = 100


class CodeFolder(NamedTuple):
    """A git working tree, and the project's folder in it."""

    top: str
    git_folder: str  # the one that holds this working tree's HEAD and index
    memory_root: str  # the project's root; a linked worktree may use the main checkout's memory
    project: str  # from `top`, with a slash at its end; empty if the project is the whole repository

    @property
    def root(self) -> str:
        """The path of the project's folder."""
        return os.path.normpath(os.path.join(self.top, self.project))

    def tracks_few_files(self) -> bool:
        """Tell from the size of git's index whether the repository is small."""
        index = os.path.join(self.git_folder, "index")
        return not os.path.exists(index) or os.path.getsize(index) < SMALL_FILES * _INDEX_BYTES_PER_FILE

    def cache_path(self, home: Home, extension: str) -> str:
        """Return the path of one of the disposable files that are kept about this checkout."""
        name = f"{os.path.basename(self.root)[:40]}-{short_code(self.root, 6)}{extension}"
        return os.path.join(cache_folder(home), name)


def cache_folder(home: Home) -> str:
    """Return the folder of what is kept about checkouts. All of it may be deleted at any time."""
    return os.path.join(home.own_folder, "code")


def branch_code(git_folder: str) -> str:
    """Return a text that differs once another branch is checked out."""
    return short_code(read_git_file(git_folder, "HEAD"), 6)


def checkouts_of(context: Context) -> dict[str | None, CodeFolder]:
    """Return where the code of this project and of those above it is, by root; none outside git."""
    found: dict[str | None, CodeFolder] = {}
    for place in context.places():
        git = place.checkout or checkout_holding(place.root)  # `git init` may have come since it was opened
        if git and git.top != git.git_folder:
            main = git.main if place.checkout else git.top
            inside = place.identity[len(main) :].strip(os.sep).replace(os.sep, "/")
            found[place.root] = CodeFolder(git.top, git.own_git_folder, place.root, inside and f"{inside}/")
    return found


def marks_path(home: Home) -> str:
    """Return the file that holds every project's marks."""
    return f"{cache_folder(home)}{os.sep}marks.json"
