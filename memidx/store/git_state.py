"""The state of a git checkout, read from git's own files: starting git is too slow for a save or a hook."""

import os
from typing import NamedTuple

from memidx.store import files
from memidx.store.discovery import Checkout, read_git_file

_BRANCH_PREFIX = "ref: refs/heads/"
_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


class Head(NamedTuple):
    """What is checked out. Either is None if there is none, or if git's files do not show it."""

    branch: str | None
    commit: str | None


def head_of(checkout: Checkout) -> Head:
    """Return the branch and the commit that are checked out."""
    pointer = read_git_file(checkout.own_git_folder, "HEAD")
    if not pointer.startswith(_BRANCH_PREFIX):
        return Head(None, pointer or None)
    branch = pointer.removeprefix(_BRANCH_PREFIX)
    commit = read_git_file(checkout.git_folder, f"refs/heads/{branch}")
    if not commit:
        packed = read_git_file(checkout.git_folder, "packed-refs") + "\n"
        before, found, _ = packed.partition(f" refs/heads/{branch}\n")
        commit = before.rpartition("\n")[2] if found else ""
    return Head(branch, commit or None)


def staging_stamp(checkout: Checkout) -> str:
    """Return what differs whenever git has staged, stashed, committed or put back anything."""
    try:
        found = os.stat(os.path.join(checkout.own_git_folder, "index"))
    except OSError:
        return ""
    return f"{found.st_mtime_ns} {found.st_size} {found.st_ino}"


def is_in_an_operation(checkout: Checkout) -> bool:
    """Tell whether git has stopped in the middle of a merge, a rebase or the like."""
    return any(os.path.exists(os.path.join(checkout.own_git_folder, name)) for name in _UNFINISHED)


def reference_signatures(checkout: Checkout) -> list[str]:
    """Return file signatures, which differ whenever HEAD, a branch, a stash or a worktree does.

    Raises ReadError.
    """
    shared = checkout.git_folder
    paths = [os.path.join(checkout.own_git_folder, "HEAD")]
    paths += [os.path.join(shared, name) for name in ("packed-refs", "reftable", "logs/refs/stash")]
    # Git replaces a reference by renaming, which shows in its folder's time.
    paths += [folder for folder, _, _ in os.walk(os.path.join(shared, "refs"))]
    worktrees = os.path.join(shared, "worktrees")
    paths += [read_git_file(worktrees, f"{name}/gitdir") for name in sorted(files.names_in(worktrees))]
    return [files.signature(path) for path in paths]
