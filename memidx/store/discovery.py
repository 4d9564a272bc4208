"""Which project a directory belongs to. Git's files are read directly: starting git takes too long."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from memidx.errors import ProjectError, ReadError
from memidx.store import files
from memidx.texts import t

# Anyone can put a `.dsh-memory` in these, and sandboxes put an empty `.git` there while they run.
_SHARED_FOLDERS = ("/tmp", "/var/tmp")
# Outside git, these show that a folder is one project, and not a place where projects are kept.
_PROJECT_NAMES = frozenset(
    {
        *(".hg", ".svn", ".jj", "src", "Makefile", "CMakeLists.txt", "meson.build"),
        *("pyproject.toml", "setup.py", "requirements.txt", "package.json", "deno.json", "Cargo.toml"),
        *("go.mod", "pom.xml", "build.gradle", "build.gradle.kts", "Gemfile", "composer.json", "mix.exs"),
        *("Package.swift", "pubspec.yaml"),
    }
)
_PROJECT_ENDINGS = (".sln", ".csproj", ".xcodeproj")


class Checkout(NamedTuple):
    """A git checkout, and the repository that it belongs to."""

    top: str
    main: str  # the main checkout or the bare repository; `top`, unless this is a linked worktree
    git_folder: str  # the one that all the repository's worktrees share
    own_git_folder: str  # the one that holds this checkout's HEAD


class ProjectLocation(NamedTuple):
    """Where a project's memory is, and which repository it belongs to."""

    root: str  # the folder that holds, or will hold, the memory
    identity: str  # the same for all worktrees of a repository: `root`, as the main checkout has it
    checkout: Checkout | None = None
    enclosing: tuple["ProjectLocation", ...] = ()  # the repository's memories above this one, nearest first


def locate(directory: str, memory_dir: str) -> ProjectLocation:
    """Return the location of the project that holds this directory.

    Raises ProjectError if it is not a folder.
    """
    start = real_path(directory)
    if not os.path.isdir(start):
        raise ProjectError(t("projects.no_folder", path=directory))
    checkout = checkout_holding(start)
    if checkout is None:
        root = _first_containing(_folder_and_parents(start), memory_dir) or start
        if root != start and _is_collection(root, memory_dir):
            root = start
        return ProjectLocation(root, root)
    path = [folder for folder in _folder_and_parents(start) if len(folder) >= len(checkout.top)]
    in_main = {folder: checkout.main + folder[len(checkout.top) :] for folder in path}
    found = [ProjectLocation(x, in_main[x], checkout) for x in path if _contains(x, memory_dir)]
    if not found and checkout.main != checkout.top:
        found = [ProjectLocation(x, x, checkout) for x in in_main.values() if _contains(x, memory_dir)]
    if not found:
        return ProjectLocation(checkout.main, checkout.main, checkout)
    return found[0]._replace(enclosing=tuple(found[1:]))


def checkout_holding(folder: str) -> Checkout | None:
    """Return the checkout that holds the folder, which must be a real path; None outside git."""
    if top := _first_containing(_folder_and_parents(folder), ".git"):
        return _checkout_at(top)
    return Checkout(folder, folder, folder, folder) if _is_bare(folder) else None


def git_top_level(directory: str) -> str | None:
    """Return the root of the git checkout that holds this directory, or None if there is none."""
    return _first_containing(_folder_and_parents(real_path(directory)), ".git")


def branch_of(checkout: Checkout) -> str:
    """Return the branch that is checked out, or else the start of the commit's hash."""
    head = read_git_file(checkout.own_git_folder, "HEAD")
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref:") else head[:7]


def read_git_file(git_folder: str, name: str) -> str:
    """Return the text of one of git's small files; empty if it is absent or cannot be read."""
    try:
        return (files.read_text(os.path.join(git_folder, name)) or "").strip()
    except ReadError:
        return ""


def is_no_project(directory: str) -> bool:
    """Tell whether this is `/` or the home folder, where hosts start programs when no project is open."""
    real = real_path(directory)
    return real in (os.path.dirname(real), _real(os.path.expanduser("~")))


def real_path(path: str | os.PathLike[str]) -> str:
    """Return the path without links, and in the letter case that the disk has it in.

    On a disk that ignores case, as macOS's does, `os.path.realpath` keeps the case that was typed.
    """
    real = os.path.realpath(path)
    return real if os.name == "nt" else _in_stored_case(real)


_real = cache(real_path)


def _in_stored_case(path: str) -> str:
    parent, name = os.path.split(path)
    if not name:
        return path
    if name != name.swapcase() and _contains(parent, name.swapcase()) and _contains(parent, name):
        with suppress(OSError):  # a sandbox may forbid listing the folders above the project
            if name not in (names := os.listdir(parent)):
                name = next((stored for stored in names if stored.casefold() == name.casefold()), name)
    return os.path.join(_in_stored_case(parent), name)


def _folder_and_parents(folder: str) -> Iterator[str]:
    """Yield the folder and its parents, short of the root, the user's home and the shared folders."""
    ends = set(map(_real, (os.path.expanduser("~"), *_SHARED_FOLDERS)))
    yield folder
    while folder not in ends and (folder := os.path.dirname(folder)) not in (*ends, os.path.dirname(folder)):
        yield folder


def _contains(folder: str, name: str) -> bool:
    return os.path.lexists(os.path.join(folder, name))


def _first_containing(path: Iterable[str], name: str) -> str | None:
    """Return the first of the folders that contains a file or folder of this name."""
    return next((folder for folder in path if _contains(folder, name)), None)


def _is_collection(folder: str, memory_dir: str) -> bool:
    """Tell whether the folder holds several folders, as `~/code` does, and no sign of being one project."""
    try:
        names = os.listdir(folder)
    except OSError:
        return True
    if any(name in _PROJECT_NAMES or name.endswith(_PROJECT_ENDINGS) for name in names):
        return False
    if _contains(os.path.join(folder, memory_dir), "config.toml"):
        return False
    visible = (name for name in names if name[0] != "." and name != memory_dir)
    return sum(os.path.isdir(os.path.join(folder, name)) for name in visible) > 1


def _checkout_at(top: str) -> Checkout:
    """Return the checkout whose `.git` is in this folder."""
    link = os.path.join(top, ".git")
    if not os.path.isfile(link):
        return Checkout(top, top, link, link)
    own = real_path(os.path.join(top, read_git_file(top, ".git").removeprefix("gitdir:").strip()))
    common, back = read_git_file(own, "commondir"), read_git_file(own, "gitdir")
    # Git records the link in both directions. An unpacked archive can forge only one of them.
    if common and real_path(os.path.join(own, back)) == link:
        shared = real_path(os.path.join(own, common))
        return Checkout(top, _main_checkout(shared), shared, own)
    if os.path.dirname(own) == top and _is_bare(own):  # the folder holds a bare repository and its worktrees
        return Checkout(top, own, own, own)
    return Checkout(top, top, own, own)


def _main_checkout(git_folder: str) -> str:
    """Return the checkout that the repository came with; its own folder if it has none."""
    if os.path.basename(git_folder) == ".git":
        return os.path.dirname(git_folder)
    submodule = git_setting(git_folder, "worktree")
    return real_path(os.path.join(git_folder, submodule)) if submodule else git_folder


def _is_bare(folder: str) -> bool:
    return _contains(folder, "HEAD") and git_setting(folder, "bare") == "true"


def git_setting(git_folder: str, name: str) -> str:
    """Return the first value that the repository's `config` has under this name, in any section."""
    for line in read_git_file(git_folder, "config").splitlines():
        key, _, value = line.partition("=")
        if key.strip() == name:
            return value.strip()
    return ""
