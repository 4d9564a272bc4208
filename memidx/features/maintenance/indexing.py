"""Rebuilding the whole index, or bringing it up to date."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from memidx.context import Context
from memidx.errors import ReadError
from memidx.features.pages.page_folder import PageFolder
from memidx.index.index import Requirement
from memidx.index.loaders import LOADERS


class Rebuilt(NamedTuple):
    """What a new index holds, and how long it took to build. `runs` counts the journals' records."""

    projects: int
    entries: int
    runs: int
    seconds: float


def rebuild(context: Context, progress: Callable[[int, int], None] | None = None) -> Rebuilt:
    """Build a new index of every known project, and report what it holds."""
    started = time.perf_counter()
    context.register_project_if_used()
    rows = context.index.rebuild(progress)
    _warn_of_broken_pages(context)
    present = sum(os.path.isdir(root) for root in context.index.known_folders())
    return Rebuilt(present, rows["facts"], rows["journals"], round(time.perf_counter() - started, 3))


def sync(context: Context) -> int:
    """Take every known project's changes into the index, and count the projects."""
    context.register_project_if_used()
    everywhere = context.index.known_folders()
    context.index.ask(
        Requirement(LOADERS, (), everywhere), lambda _: None, {x.project for x in everywhere.values()}
    )
    return len(everywhere) - 1


def _warn_of_broken_pages(context: Context) -> None:
    """Warn of each page that cannot be read. The build is silent, since a model's question can start one."""
    for folder in context.index.known_folders().values():
        with suppress(ReadError):
            list(PageFolder(context.home, folder).pages(warn=True))
