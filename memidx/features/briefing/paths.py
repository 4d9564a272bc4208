"""Which files a fact is about: those that it was saved with, and those that its text names."""

import os
import re
from fnmatch import fnmatchcase

from memidx.context import Context
from memidx.store.discovery import git_top_level
from memidx.types import Hit

_WORD = r"(?a)[\w.*@+~-]*(?:[/\\][\w.*@+~-]*)+|[\w.*@+-]+"
_FILE_NAME = r"(?a)[\w.*@+-]*\.[A-Za-z]\w{0,9}|[A-Z][a-z]+file"  # `main.go`, `.env`, `Makefile`

# How closely a fact fits a path, from not at all to best.
UNRELATED, BY_FOLDER, BY_NAME, BY_PATH = range(4)


def names_by_project(context: Context, path: str) -> dict[str | None, str]:
    """Return the path as seen from each root above it whose facts are read here; empty if there is none.

    None stands for the user's memory, and has the path from the nearest of those roots.
    """
    real, names = os.path.realpath(path), dict[str | None, str]()
    top = context.directory and git_top_level(context.directory)
    for place in context.places():
        # A linked worktree can use the main checkout's memory, and have its files somewhere else.
        roots = [top, place.root] if top and not _below(top, place.root) else [place.root]
        if name := next(filter(None, (_below(root, real) for root in roots)), None):
            names[place.root] = name
            names.setdefault(None, name)
    return names


def in_project(context: Context, path: str) -> str | None:
    """Return the path from this project's root, with `/`; None unless it lies below that."""
    return names_by_project(context, path).get(context.project)


def _below(root: str, path: str) -> str | None:
    """Return the part of the path that follows the root, with `/`; None unless it lies below the root."""
    if os.path.normcase(path).startswith(os.path.normcase(os.path.join(root, ""))):
        return path[len(root) :].replace(os.sep, "/").strip("/")
    return None


def named_paths(text: str) -> list[str]:
    """Return the words of a text that look like files, folders or globs."""
    words = (word.replace("\\", "/").rstrip(".").removeprefix("./") for word in re.findall(_WORD, text))
    return [word for word in words if word.strip("/*.") and ("/" in word or re.fullmatch(_FILE_NAME, word))]


def closeness(fact: Hit, path: str) -> int:
    """Return how closely the fact concerns the file with this path from the project's root."""
    given = [_fit(pattern, path, anchored=True) for pattern in fact.files]
    # Nearly all facts fail this test, which is far quicker than picking out their paths.
    may_name_it = "*" in fact.content or any(part in fact.content for part in path.split("/"))
    named = [_fit(x, path, anchored=False) for x in named_paths(fact.content)] if may_name_it else []
    return max([UNRELATED, *given, *named])


def concerns_folder(fact: Hit, folder: str) -> bool:
    """Tell whether the fact is about this folder of the project, or about something in it."""
    parts = folder.lower().split("/")
    patterns = (*fact.files, *named_paths(fact.content))
    return (fact.area or "").lower() in (*parts, folder.lower()) or any(
        f"{pattern}/".startswith(f"{folder}/") or _fit(pattern, f"{folder}/", anchored=False) == BY_FOLDER
        for pattern in patterns
    )


def _fit(pattern: str, path: str, anchored: bool) -> int:
    """Return how well a path or glob fits a file. A text may name only the end of a path."""
    parts, wanted = path.split("/"), pattern.strip("/").split("/")
    if not any(wildcard in pattern for wildcard in "*?") and wanted[-1] not in parts:
        return UNRELATED
    starts = range(1 if anchored and len(wanted) > 1 else len(parts))
    if pattern == path or any(_matches(wanted, parts[start:]) for start in starts):
        if "*" in pattern:
            return BY_FOLDER
        return BY_PATH if anchored or len(wanted) > 1 else BY_NAME
    is_inside = any(_matches([*wanted, "*", "**"], parts[start:]) for start in starts)
    return BY_FOLDER if is_inside else UNRELATED


def _matches(wanted: list[str], parts: list[str]) -> bool:
    """Match a glob part by part; `**` stands for any number of folders."""
    reached = {0}
    for name in wanted:
        if name == "**":
            reached = set(range(min(reached), len(parts) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(parts) and _is_named(parts[at], name)}
        if not reached:
            return False
    return len(parts) in reached


def _is_named(part: str, name: str) -> bool:
    """Tell whether one part of a path has this name, which may hold wildcards."""
    if "*" not in name and "?" not in name:  # which spares compiling a pattern
        return part == name
    # Routes such as `[id].tsx` are names, not character classes.
    return name == "*" or fnmatchcase(part, name.replace("[", "[[]"))
