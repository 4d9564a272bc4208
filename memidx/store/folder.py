"""Where one scope's files are."""

import os
from contextlib import AbstractContextManager
from typing import NamedTuple

from memidx.core.fact import Fact
from memidx.errors import ReadError
from memidx.store import files
from memidx.texts import t
from memidx.types import Entry, Scope

ARCHIVE_NAME = "ARCHIVE.md"
JOURNAL_NAME = "runs.jsonl"
CONFLICTS_NAME = "CONFLICTS.md"
_GITIGNORE = f"{files.LOCK_NAME}\n.*.tmp\n{CONFLICTS_NAME}\n"


class Folder(NamedTuple):
    """The memory folder of a project, or the user's."""

    project: str | None  # the project's root
    directory: str
    file_name: str

    @property
    def scope(self) -> Scope:
        return "project" if self.project else "user"

    @property
    def private(self) -> bool:
        return self.project is None

    def path(self, name: str) -> str:
        return f"{self.directory}{os.sep}{name}"

    @property
    def memory(self) -> str:
        return f"{self.directory}{os.sep}{self.file_name}"

    @property
    def archive(self) -> str:
        return f"{self.directory}{os.sep}{ARCHIVE_NAME}"

    @property
    def journal(self) -> str:
        return f"{self.directory}{os.sep}{JOURNAL_NAME}"

    @property
    def config(self) -> str:
        return f"{self.directory}{os.sep}config.toml"

    def guard(self, path: str) -> str:
        """The path, if it is safe: a cloned repository must not steer us elsewhere. Raises ReadError."""
        if self.project and _has_link(self.project, path):
            root, real = os.path.join(os.path.realpath(self.project), ""), os.path.realpath(path)
            outside = not real.startswith(root) or ".git" in real[len(root) :].lower().split(os.sep)
            # Saving into a link to a Makefile or a script would be a way to have code run.
            other_kind = os.path.splitext(real)[1] != os.path.splitext(path)[1] and not os.path.isdir(real)
            if outside or other_kind:
                raise ReadError(t("store.links_outside", path=path, target=real))
        return path

    def locked(self, seconds: float = files.LOCK_SECONDS) -> AbstractContextManager[None]:
        """The one lock for all these files, beside the real one. Makes the folder. Raises WriteError."""
        beside = os.path.dirname(os.path.realpath(self.guard(self.memory)))
        files.make_folder(self.guard(self.directory), self.private)
        self.guard(os.path.join(beside, files.LOCK_NAME))
        return files.locked(beside, self.private, seconds)

    def write(self, path: str, text: str, replacing: str | None = None) -> None:
        """`files.write_text` for a file of this scope. Hold the lock."""
        files.write_text(self.guard(path), text, self.private, replacing)

    def write_gitignore(self) -> None:
        """Hold the lock."""
        if self.project and not os.path.lexists(self.path(".gitignore")):
            self.write(self.path(".gitignore"), _GITIGNORE)

    def entry(self, fact: Fact, archived: bool = False) -> Entry:
        path = self.archive if archived else self.memory
        where = (self.scope, self.project, path, fact.start + 1, fact.handle)
        return Entry(
            fact.id, fact.topic, fact.content, fact.at, fact.section, fact.area, fact.pending, *where
        )


def _has_link(root: str, path: str) -> bool:
    while len(path) > len(root):
        if os.name == "nt" or os.path.islink(path):  # `islink` does not see Windows' junctions
            return True
        path = os.path.dirname(path)
    return False
