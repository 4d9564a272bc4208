"""`projects.txt`: the known projects, one a line, each followed by its marks after tabs."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from memidx.errors import ProjectError
from memidx.store import files
from memidx.store.discovery import real_path
from memidx.texts import t

PROJECTS_FILE = os.path.join("memidx", "projects.txt")
_WORKTREE, _REPOSITORY, _WAS = "worktree-of:", "repository:", "was:"
# Many editors turn a tab into spaces.
_TYPED_TAB = r"(?i)(?<! )  +(?=(?:(?:shared|ignored)\s*){0,2}(?:worktree-of:|repository:|was:|\t|$))"
_UNWRITABLE = r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]"  # would end the line, or is not Unicode
_NEVER_PROJECTS = frozenset(("node_modules", "__pycache__", "site-packages"))


class Project(NamedTuple):
    """A known project: its root folder and its marks."""

    path: str
    shared: bool = False  # a model working elsewhere may read it
    ignored: bool = False  # no capture, indexing or tools
    worktree_of: str | None = None
    repository: str | None = None  # tells its repository from any other, wherever that is moved
    was: str | None = None  # its root before it last moved

    @property
    def identity(self) -> str:
        """The project's root, but the same in all worktrees of a repository."""
        return self.worktree_of or self.path


def read_projects(home: str) -> dict[str, Project]:
    """Return the known projects by root, in the file's order. Raises ReadError."""
    projects = {}
    for line in _read_lines(home):
        path, _, marks = (re.sub(_TYPED_TAB, "\t", line) if "  " in line else line).lstrip().partition("\t")
        if path and path[0] != "#":
            path = os.path.normpath(os.path.expanduser(path) if path[0] == "~" else path.rstrip(" "))
            projects[path] = _with_marks(path, marks) if marks else Project(path)
    return projects


def is_ignored(root: str, known: Mapping[str, Project]) -> bool:
    """Tell whether the project at `root` is ignored.

    Ignoring a folder covers all below it, but for the projects that have a line of their own.
    """
    while root not in known and root != os.path.dirname(root):
        root = os.path.dirname(root)
    return root in known and known[root].ignored


@contextmanager
def changing_projects(home: str) -> Iterator[dict[str, Project]]:
    """Yield the known projects under the lock, to be changed in place, and store them. Raises WriteError."""
    with files.locked(os.path.join(home, "memidx"), untracked=True):
        projects = read_projects(home)
        before = list(projects.values())
        yield projects
        if list(projects.values()) != before:
            comments = [f"{line}\n" for line in _read_lines(home) if line.lstrip().startswith("#")]
            text = "".join([*comments, *map(_format_line, projects.values())])
            files.write_text(os.path.join(home, PROJECTS_FILE), text)


def roots_under(directory: str, memory_dir: str) -> Iterator[str]:
    """Yield every folder below `directory`, itself included, that has a memory folder."""
    for folder, children, _ in os.walk(real_path(directory)):
        if os.path.isdir(os.path.join(folder, memory_dir)):
            yield folder
        children[:] = sorted(name for name in children if name[0] != "." and name not in _NEVER_PROJECTS)


def _read_lines(home: str) -> list[str]:
    return files.read_plain(os.path.join(home, PROJECTS_FILE)).splitlines()


def _with_marks(path: str, text: str) -> Project:
    """Return the project with the marks that follow its path on the line."""
    marks = {}
    for mark in text.split("\t"):
        name, colon, value = mark.strip().partition(":")
        marks[name.lower() + colon] = value
    shared, ignored = "shared" in marks, "ignored" in marks
    return Project(path, shared, ignored, marks.get(_WORKTREE), marks.get(_REPOSITORY), marks.get(_WAS))


def _format_line(project: Project) -> str:
    """Return the project's line for the file. Raises ProjectError if its path cannot be written in one."""
    if re.search(_UNWRITABLE, project.path + project.identity + (project.was or "")):
        raise ProjectError(t("projects.odd_name", path=ascii(project.path)))
    marks = []
    if project.shared:
        marks.append("shared")
    if project.ignored:
        marks.append("ignored")
    if project.worktree_of:
        marks.append(_WORKTREE + project.worktree_of)
    if project.repository:
        marks.append(_REPOSITORY + project.repository)
    if project.was:
        marks.append(_WAS + project.was)
    # Without the separator, a trailing space would be read as a slip, and `a  shared` as a mark.
    path = project.path
    if path.endswith(" ") or "  " in path:
        path += os.sep
    return "\t".join([path, *marks]) + "\n"
