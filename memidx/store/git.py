"""What git knows of a memory folder's files on other branches. Where git fails, it knows nothing."""

import os
import subprocess
from collections.abc import Iterable

_RECENT_BRANCHES = 50


def git(directory: str, *arguments: str, stdin: bytes = b"") -> bytes | None:
    """Run git in the directory and return its output, or None if it failed or is not installed."""
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=directory, input=stdin, capture_output=True, timeout=60
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else done.stdout


def merge_stages(path: str) -> list[str | None]:
    """Return the file's base, our and their text, in the merge that git has stopped in."""
    folder, name = os.path.split(os.path.realpath(path))
    found = (git(folder, "cat-file", "blob", f":{stage}:./{name}") for stage in (1, 2, 3))
    return [None if blob is None else blob.decode(errors="replace") for blob in found]


def commits_being_merged() -> list[str]:
    """Return the commits that `git merge` names to a merge driver."""
    return [name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_")]


def recent_branches(directory: str) -> list[str]:
    """Return the last commits of the most recently changed branches.

    A rebase or a cherry-pick does not say where its commit comes from, but it is one of these.
    """
    options = ("--sort=-committerdate", f"--count={_RECENT_BRANCHES}", "--format=%(objectname)")
    return (git(directory, "for-each-ref", *options, "refs/heads", "refs/remotes") or b"").decode().split()


def versions(top: str, commits: Iterable[str], paths: Iterable[str]) -> bytes:
    """Return each distinct version of these files in these commits, joined.

    `paths` are relative to the checkout's root, `top`.
    """
    names = "".join(f"{commit}:{path}\n" for path in paths for commit in commits)
    found = git(top, "cat-file", "--batch-check=%(objectname) %(objecttype)", stdin=os.fsencode(names)) or b""
    blobs = {line.split()[0] for line in found.splitlines() if line.endswith(b" blob")}
    return git(top, "cat-file", "--batch", stdin=b"".join(blob + b"\n" for blob in blobs)) or b""
