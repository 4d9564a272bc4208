"""Running git in a repository that may be a stranger's, whose settings must start no program."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property

from memidx.errors import ReadError
from memidx.store.git import git_program
from memidx.texts import t

_SECONDS = 300
_BLOBS_AT_ONCE = 200
_SETTINGS = {"core.fsmonitor": "false", "log.showSignature": "false", "log.follow": "false"}
# A partial clone would fetch what it lacks, by whatever command its settings name.
_VARIABLES = {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}
_INHERITED = ("GIT_CONFIG", "GIT_EXEC_PATH")  # git's other variables may name another repository


class Repository:
    """Reads one working tree's repository. Each method raises ReadError if git fails."""

    def __init__(self, top: str) -> None:
        self.top = top
        self._settings = dict(_SETTINGS)

    def run(self, *arguments: str, stdin: bytes = b"", may_find_nothing: bool = False) -> bytes:
        """Return git's output. Given `may_find_nothing`, the exit status 1 is no failure."""
        import subprocess  # slow to import, and most saves start no git

        try:
            done = subprocess.run(
                [git_program(), "--no-pager", "--work-tree=.", *arguments],
                cwd=self.top,
                env=self._environment(),
                input=stdin,
                capture_output=True,
                timeout=_SECONDS,
            )
        except (OSError, ValueError, subprocess.TimeoutExpired) as error:
            raise ReadError(t("outdated.git_failed", cause=error)) from error
        if done.returncode and not (may_find_nothing and done.returncode == 1):
            cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise ReadError(t("outdated.git_failed", cause=cause))
        return done.stdout

    def line(self, *arguments: str) -> str:
        """Return the one line that git prints; empty if it finds nothing."""
        return self.run(*arguments, may_find_nothing=True).decode().strip()

    def fields(self, command: str, *arguments: str) -> list[str]:
        """Return what a command prints when it is told to end each path with a zero byte."""
        output = self.run(command, "-z", *arguments, may_find_nothing=command == "config")
        return output.decode(errors="replace").split("\0")[:-1]

    def turn_off_filters(self) -> None:
        """Keep git from running a filter's program. Call it before git compares the files on disk."""
        for key in self.fields("config", "--name-only", "--get-regexp", r"^filter\."):
            self._settings[key] = ""

    @cached_property
    def head(self) -> str:
        """The commit that is checked out; empty before the first."""
        return self.line("rev-parse", "--quiet", "--verify", "HEAD^{commit}")

    def blobs(self, ids: Sequence[str]) -> Iterator[tuple[str, bytes]]:
        """Yield each blob's id and content."""
        for first in range(0, len(ids), _BLOBS_AT_ONCE):
            batch = ids[first : first + _BLOBS_AT_ONCE]
            output, start = self.run("cat-file", "--batch", stdin="\n".join(batch).encode()), 0
            for blob in batch:
                end = output.index(b"\n", start)
                size = output[start:end].rpartition(b" ")[2]
                if not size.isdigit():
                    raise ReadError(t("outdated.no_history"))
                start = end + 1 + int(size) + 1
                yield blob, output[end + 1 : start - 1]

    def _environment(self) -> dict[str, str]:
        variables = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name.startswith(_INHERITED)
        }
        variables.pop("GIT_CONFIG", None)  # it would hide the repository's filters from `git config`
        inherited = int(variables.get("GIT_CONFIG_COUNT") or 0)
        # Unlike `-c`, these variables can set a key that has `=` in it.
        for number, (key, value) in enumerate(self._settings.items(), inherited):
            variables[f"GIT_CONFIG_KEY_{number}"], variables[f"GIT_CONFIG_VALUE_{number}"] = key, value
        return variables | _VARIABLES | {"GIT_CONFIG_COUNT": str(inherited + len(self._settings))}
