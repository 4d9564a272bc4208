"""The paths and globs that a fact is about, in the form in which they are stored."""

import os
import posixpath
from collections.abc import Iterable

from memidx import limits
from memidx.errors import InputError
from memidx.features.facts.admission import one_line
from memidx.texts import t


def stored_paths(given: str | Iterable[str], root: str | None) -> tuple[str, ...]:
    """Return the paths or globs from the project's root, with `/`, each once.

    `root` is None for the user's memory, where a path stays absolute or relative as it was given.
    Raises InputError for a path outside the project.
    """
    typed = list(filter(None, map(one_line, [given] if isinstance(given, str) else given)))
    limits.check("fact", sum(map(len, typed)), limits.FACT_CHARS)
    return tuple(dict.fromkeys(_stored_path(path, root) for path in typed))


def _stored_path(typed: str, root: str | None) -> str:
    path = typed
    if root and os.path.isabs(absolute := os.path.expanduser(typed)):
        path = _relative_to(root, absolute) or _relative_to(root, os.path.realpath(absolute)) or os.pardir
    path = posixpath.normpath(path.replace("\\", "/"))
    if root and path.partition("/")[0] == os.pardir:
        raise InputError(t("facts.file_outside", path=typed, root=root))
    return path


def _relative_to(root: str, path: str) -> str | None:
    """Return the absolute path as seen from the root, or None if it does not lie in it."""
    inside = os.path.normcase(os.path.join(os.path.normpath(path), ""))
    return (
        os.path.relpath(path, root) if inside.startswith(os.path.normcase(os.path.join(root, ""))) else None
    )
