"""Which project a directory belongs to. Git's files are read directly: starting git takes too long."""

import os
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from memidx.errors import ProjectError
from memidx.store import files
from memidx.texts import t

# Anyone can put a `.dsh-memory` in these, and sandboxes put an empty `.git` there while they run.
_SHARED_FOLDERS = ("/tmp", "/var/tmp")


class ProjectLocation(NamedTuple):
    """Where a project's memory is, and which repository it belongs to."""

    root: str  # the folder that holds, or will hold, the memory
    identity: str  # the same for all worktrees of a repository: `root`, as the main checkout has it


def locate(directory: str, memory_dir: str) -> ProjectLocation:
    """Return the location of the project that holds this directory.

    Raises ProjectError if it is not a folder.
    """
    start = os.path.realpath(directory)
    if not os.path.isdir(start):
        raise ProjectError(t("projects.no_folder", path=directory))
    path = list(_folder_and_parents(start))
    top = _first_containing(path, ".git")
    if top:
        path = path[: path.index(top) + 1]
    own = _first_containing(path, memory_dir)
    main = top and _main_checkout(top)
    if not (top and main):
        return ProjectLocation(own or top or start, own or top or start)
    in_main = [main + folder[len(top) :] for folder in path]
    if own:
        return ProjectLocation(own, in_main[path.index(own)])
    if not os.path.lexists(os.path.join(main, ".git")):  # a bare repository has no checkout to use
        return ProjectLocation(top, main)
    shared = _first_containing(in_main, memory_dir) or main
    return ProjectLocation(shared, shared)


def git_top_level(directory: str) -> str | None:
    """Return the root of the git checkout that holds this directory, or None if there is none."""
    return _first_containing(_folder_and_parents(os.path.realpath(directory)), ".git")


def is_no_project(directory: str) -> bool:
    """Tell whether this is `/` or the home folder, where hosts start programs when no project is open."""
    real = os.path.realpath(directory)
    return real in (os.path.dirname(real), _real(os.path.expanduser("~")))


_real = cache(os.path.realpath)


def _folder_and_parents(folder: str) -> Iterator[str]:
    """Yield the folder and its parents, short of the root, the user's home and the shared folders."""
    ends = set(map(_real, (os.path.expanduser("~"), *_SHARED_FOLDERS)))
    yield folder
    while folder not in ends and (folder := os.path.dirname(folder)) not in (*ends, os.path.dirname(folder)):
        yield folder


def _first_containing(path: Iterable[str], name: str) -> str | None:
    """Return the first of the folders that contains a file or folder of this name."""
    return next((folder for folder in path if os.path.lexists(os.path.join(folder, name))), None)


def _main_checkout(top: str) -> str | None:
    """Return a linked worktree's main checkout or bare repository; None if `top` is no linked worktree."""
    link = os.path.join(top, ".git")
    if not os.path.isfile(link):
        return None
    admin = os.path.join(top, _read_git_pointer(link).removeprefix("gitdir:").strip())
    common, back = (_read_git_pointer(os.path.join(admin, name)) for name in ("commondir", "gitdir"))
    # Git records the link in both directions. An unpacked archive can forge only one of them.
    if not common or os.path.realpath(os.path.join(admin, back)) != link:
        return None
    repository = os.path.realpath(os.path.join(admin, common))
    return os.path.dirname(repository) if os.path.basename(repository) == ".git" else repository


def _read_git_pointer(path: str) -> str:
    """Return the line in one of git's files that name a path; empty if it is absent."""
    return (files.read_text(path) or "").strip()
