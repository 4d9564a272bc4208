"""What a host's installer is made of. It only describes: `applying` reads, compares and writes."""

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

# -P and -E keep the working directory, which may be a stranger's repository, off the import path.
PYTHON = (sys.executable, "-E", "-P")
MEMIDX = (*PYTHON, "-m", "memidx")


class Target(NamedTuple):
    home: str  # memidx's home, absolute
    project: str | None = None  # the project's root; None at user level
    agreed: bool = False  # the person said yes to the installer's `offer`


class Probe(NamedTuple):
    """A command found in a host's files, and how `doctor` can tell that it really runs."""

    command: Sequence[str]
    expect: str  # in its output, once it has read `stdin`
    stdin: str = ""
    env: Mapping[str, str] = {}


class Edit(NamedTuple):
    """One file, as functions of its text. "" stands for no file, in both directions.

    `add` can be repeated, and brings an older installation up to date. `remove` returns its argument
    if nothing in it is ours. Each raises ValueError, with the cause, for a text that it cannot parse.
    """

    path: str
    add: Callable[[str], str]
    remove: Callable[[str], str]
    probes: Callable[[str], list[Probe]] = lambda _: []


class Installer(NamedTuple):
    edits: Callable[[Target], list[Edit]]
    levels: tuple[str, ...] = ("user", "project")  # the first is the default
    notes: Callable[[Target], list[str]] = lambda _: []  # what the person has still to do
    offer: Callable[[Target], str | None] = lambda _: None  # a question to ask before installing
    # The host's own settings that keep an installation from working, each with its mend.
    obstacles: Callable[[Target], list[tuple[str, str]]] = lambda _: []


def own_file(path: str, text: str, probes: Callable[[str], list[Probe]] = lambda _: []) -> Edit:
    """A file that is memidx's alone."""
    return Edit(path, lambda _: text, lambda _: "", probes)
