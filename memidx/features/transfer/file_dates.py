"""The day on which a file was last changed. In a fresh clone only git knows it."""

import os
from datetime import date

from memidx.errors import ReadError
from memidx.features.outdated.repository import Repository
from memidx.store.discovery import git_top_level


class FileDates:
    """Dates one file, or the files under one folder, asking git once for all of them."""

    def __init__(self, path: str) -> None:
        self._committed = _days_committed(os.path.realpath(path))

    def day_of(self, path: str) -> str | None:
        """Return the file's day, which is never in the future, or None if it cannot be told."""
        try:
            days = [date.fromtimestamp(os.path.getmtime(path)).isoformat(), date.today().isoformat()]
        except (OSError, OverflowError, ValueError):
            return None
        return min(*days, self._committed.get(os.path.realpath(path), days[0]))


def _days_committed(path: str) -> dict[str, str]:
    """Map each file at or under the path that is still as git has it to the day of its last commit."""
    is_folder = os.path.isdir(path)
    folder = path if is_folder else os.path.dirname(path)
    if not (top := git_top_level(folder)):
        return {}
    repository = Repository(top)  # it may be a stranger's

    def git_lines(*command: str) -> list[str]:
        """Run git on the path, and return its non-empty output lines: file names and any format lines."""
        options = ("--literal-pathspecs", "-c", "core.quotePath=false")
        output = repository.run(*options, *command, "--name-only", "--", path)
        return [name for name in os.fsdecode(output).split("\n") if name]

    try:
        repository.turn_off_filters()
        changed = set(git_lines("diff", "HEAD"))
        log = git_lines("log", "--format=/%as", f"--max-count={1000 if is_folder else 1}")
    except ReadError:  # the files' own times still tell something
        return {}
    days: dict[str, str] = {}
    day = ""
    for name in log:
        if name.startswith("/"):  # no relative path does
            day = name[1:]
        elif name not in changed:
            days.setdefault(os.path.normpath(os.path.join(top, name)), day)
    return days
