"""What a host's installer is made of. It only describes edits: `changes` reads, compares and writes."""

import os
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from memidx.core.text import without_bom
from memidx.texts import t

# -P and -E keep the working directory, which may be a stranger's repository, off the import path.
PYTHON = (sys.executable, "-E", "-P")
MEMIDX = (*PYTHON, "-m", "memidx")
SERVER_NAME = "memidx"


class Target(NamedTuple):
    """Where to install: for the user, or in one project."""

    home: str  # memidx's home, absolute
    project: str | None = None  # the project's root; None at user level
    agreed: bool = False  # the person said yes to the installer's `question`
    allow_tools: bool = False  # the person asked that the host use memidx's tools without asking


class Probe(NamedTuple):
    """A command found in a host's files, and how `doctor` can tell that it really runs."""

    command: Sequence[str]
    expect: str  # in its output, once it has read `stdin`
    stdin: str = ""
    env: Mapping[str, str] = {}


class Obstacle(NamedTuple):
    """A setting of the host's own that keeps an installation from working."""

    message: str
    fix: str  # what the person can do about it


class Edit(NamedTuple):
    """memidx's part of one file, as functions of the file's text. "" stands for no file, both ways.

    `add` can be repeated, and brings an older installation up to date. `remove` returns its argument
    if nothing in it is memidx's. Each raises ValueError, with the cause, for a text that it cannot parse.
    """

    path: str
    add: Callable[[str], str]
    remove: Callable[[str], str]
    probes: Callable[[str], list[Probe]] = lambda _: []
    lock: str | None = None  # the folder that the host makes while it rewrites the file

    def is_in(self, text: str) -> bool:
        """Tell whether the text holds memidx's part, up to date or not. Raises ValueError."""
        return self.remove(text) != text


class Installer(NamedTuple):
    """How memidx is installed in one host."""

    edits: Callable[[Target], list[Edit]]
    levels: tuple[str, ...] = ("user", "project")  # the first is the default
    notes: Callable[[Target], list[str]] = lambda _: []  # what the person has still to do
    question: Callable[[Target], str | None] = lambda _: None  # to ask before installing
    obstacles: Callable[[Target], list[Obstacle]] = lambda _: []
    programs: tuple[str, ...] = ()  # the host's commands
    traces: Callable[[], list[str]] = list  # paths that the host makes when it runs, and memidx never does
    # Whether the host asks before using memidx's tools and, if so, whether `Target.allow_tools` ends that.
    approval: Literal["not_needed", "by_edit", "in_host"] = "not_needed"

    def is_present(self) -> bool:
        """Tell whether the host is on this machine: on the PATH, or used before. Nothing is run."""
        return any(map(shutil.which, self.programs)) or any(map(os.path.exists, self.traces()))

    @property
    def default_level(self) -> str:
        """The level that is used without `--project`."""
        return self.levels[0]


def whole_file_edit(path: str, text: str, probes: Callable[[str], list[Probe]] = lambda _: []) -> Edit:
    """Return the edit of a file that is memidx's alone."""
    return Edit(path, add=lambda _: text, remove=lambda _: "", probes=probes)


def combine_edits(first: Edit, second: Edit) -> Edit:
    """Return one edit that makes two edits of the same file."""
    return Edit(
        first.path,
        add=lambda text: second.add(first.add(text)),
        remove=lambda text: first.remove(second.remove(text)),
        probes=lambda text: first.probes(text) + second.probes(text),
        lock=first.lock or second.lock,
    )


def turned_off_by(path: str, key: str, message: str) -> Obstacle:
    """Return an obstacle that goes away when this key is removed from this file."""
    return Obstacle(message, t("install.remove_key", key=key, path=path))


def line_end(text: str) -> str:
    """Return the line end that the text uses, for lines that are added to it."""
    return "\r\n" if "\r\n" in text else "\n"


def with_last_line_ended(text: str, newline: str) -> str:
    """Return the text so that a line can be appended to it."""
    return text + newline if without_bom(text) and not text.endswith("\n") else text
