"""What git knows of a memory folder's files on other branches. Where git fails, it knows nothing."""

import errno
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from io import BytesIO

from memidx.errors import ReadError
from memidx.texts import t

_RECENT_BRANCHES = 50
_SECONDS = 60
_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)


class GitTooSlowError(ReadError):
    """Git did not answer in the time that there was."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Allow all the git commands in the block this long together."""
    token = _deadline.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _deadline.reset(token)


def git_program() -> str:
    """Return the name by which to start git. Raises FileNotFoundError.

    Windows looks for a bare name in the working directory first, and that may be a stranger's repository.
    """
    if os.name != "nt":
        return "git"
    for folder in filter(os.path.isabs, os.get_exec_path()):
        if os.path.isfile(program := os.path.join(folder, "git.exe")):
            return program
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), "git")


def git(directory: str, *arguments: str, stdin: bytes = b"") -> bytes | None:
    """Run git in the directory and return its output, or None if it failed or is not installed.

    Raises GitTooSlowError, since no answer must not be taken for an empty one.
    """
    import subprocess  # slow to import, and a save or a hook seldom needs it

    deadline = _deadline.get()
    seconds = _SECONDS if deadline is None else deadline - time.monotonic()
    try:
        done = subprocess.run(
            [git_program(), *arguments], cwd=directory, input=stdin, capture_output=True, timeout=seconds
        )
    except subprocess.TimeoutExpired:
        raise GitTooSlowError(t("store.git_slow", path=directory)) from None
    except OSError:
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
    names = blob_names(top, [f"{commit}:{path}" for path in paths for commit in commits])
    return "\n".join(blobs(top, filter(None, names)).values()).encode()


def committed_texts(directory: str, path: str) -> list[str]:
    """Return each text that a file has had in any commit. `path` is relative to the directory."""
    path = path.replace(os.sep, "/")
    commits = git(directory, "rev-list", "--all", "--reflog", "--full-history", "--", f":(literal){path}")
    names = blob_names(directory, [f"{commit}:./{path}" for commit in (commits or b"").decode().split()])
    return list(blobs(directory, filter(None, names)).values())


def file_names(top: str, commit: str, directory: str) -> list[str]:
    """Return the names in one folder of a commit. `directory` is relative to the checkout's root, `top`."""
    return os.fsdecode(git(top, "ls-tree", "--name-only", "-z", f"{commit}:{directory}") or b"").split("\0")


def is_tracked(path: str) -> bool:
    """Tell whether git tracks this file."""
    folder, name = os.path.split(path)
    return bool(git(folder, "ls-files", "--", name))


def blob_names(directory: str, wanted: Sequence[str]) -> list[str]:
    """Return the blob that each `commit:path` names, or "" where there is none."""
    asked = os.fsencode("".join(f"{name}\n" for name in wanted))
    found = git(directory, "cat-file", "--batch-check=%(objectname) %(objecttype)", stdin=asked) or b""
    answers = found.decode(errors="replace").split("\n")[:-1] or [""] * len(wanted)
    return [x.removesuffix(" blob") if x.endswith(" blob") else "" for x in answers]


def blobs(directory: str, names: Iterable[str]) -> dict[str, str]:
    """Return the text of each of these blobs that exists, by name."""
    asked = "".join(f"{name}\n" for name in set(names)).encode()
    output, texts = BytesIO(asked and (git(directory, "cat-file", "--batch", stdin=asked) or b"")), {}
    while header := output.readline().decode().split():
        if header[-1].isdecimal():
            texts[header[0]] = output.read(int(header[-1])).decode(errors="replace")
            output.readline()
    return texts
