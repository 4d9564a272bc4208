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
_GITIGNORE = f"{files.LOCK_NAME}\n.*.tmp\n{CONFLICTS_NAME}\n{JOURNAL_NAME}\n"
_FIELDS_FROM_FACT = tuple(name for name in Entry._fields if name in Fact._fields)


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
        """Whether new files here are for their owner alone, as the user's are."""
        return self.project is None

    def path(self, name: str) -> str:
        """Return the path of the file with this name in the folder."""
        return f"{self.directory}{os.sep}{name}"

    @property
    def memory(self) -> str:
        """The path of MEMORY.md."""
        return f"{self.directory}{os.sep}{self.file_name}"

    @property
    def archive(self) -> str:
        """The path of ARCHIVE.md."""
        return f"{self.directory}{os.sep}{ARCHIVE_NAME}"

    @property
    def journal(self) -> str:
        """The path of the journal."""
        return f"{self.directory}{os.sep}{JOURNAL_NAME}"

    @property
    def config(self) -> str:
        """The path of the `config.toml` in which a team sets the project's budget."""
        return f"{self.directory}{os.sep}config.toml"

    def guard(self, path: str) -> str:
        """Return the path, unless a link leads it out of the project or to another kind of file.

        A cloned repository must not steer reads and writes elsewhere. Raises ReadError.
        """
        if self.project and _may_have_link(self.project, path):
            root, real = os.path.join(files.real_path(self.project), ""), files.real_path(path)
            outside = not real.startswith(root) or ".git" in real[len(root) :].lower().split(os.sep)
            # Saving into a link to a Makefile or a script would be a way to have code run.
            other_kind = os.path.splitext(real)[1] != os.path.splitext(path)[1] and not os.path.isdir(real)
            if outside or other_kind:
                raise ReadError(t("store.links_outside", path=path, target=real))
        return path

    def locked(self, seconds: float = files.LOCK_SECONDS) -> AbstractContextManager[None]:
        """Hold the one lock for all these files, making the folder if need be.

        The lock lies beside the real MEMORY.md, wherever a link leads. Raises WriteError.
        """
        beside = os.path.dirname(os.path.realpath(self.guard(self.memory)))
        files.make_folder(self.guard(self.directory), self.private)
        self.guard(os.path.join(beside, files.LOCK_NAME))
        return files.locked(beside, self.private, seconds)

    def write(self, path: str, text: str, replacing: str | None = None) -> None:
        """Replace one of this scope's files, as `files.write_text` does. Hold the lock."""
        files.write_text(self.guard(path), text, self.private, replacing)

    def write_gitignore(self) -> None:
        """Give a project's memory folder its `.gitignore`, unless it has one. Hold the lock."""
        if self.project and not os.path.lexists(self.path(".gitignore")):
            self.write(self.path(".gitignore"), _GITIGNORE)

    def entry(self, fact: Fact, archived: bool = False) -> Entry:
        """Return one of this folder's facts as a public `Entry`, which also says where it is stored."""
        shared = {name: getattr(fact, name) for name in _FIELDS_FROM_FACT}
        return Entry(
            **shared,
            scope=self.scope,
            project=self.project,
            path=self.archive if archived else self.memory,
            line=fact.start + 1,
            handle=fact.own_handle,
            under=fact.under,
        )


def _may_have_link(root: str, path: str) -> bool:
    """Tell whether any part of the path below `root` may be a link."""
    while len(path) > len(root):
        if os.name == "nt" or os.path.islink(path):  # `islink` does not see Windows' junctions
            return True
        path = os.path.dirname(path)
    return False
