"""Reading the instruction files that a host gives its model by itself, such as CLAUDE.md and AGENTS.md."""

import os
from collections.abc import Iterable

from memidx.core.instructions import statement_key, statements_in
from memidx.errors import ReadError
from memidx.store import files

_MOST_BYTES = 200_000  # a hook has no time for more, and giving a fact twice does little harm


def already_stated(texts: Iterable[str], paths: Iterable[str]) -> set[str]:
    """Return those of the facts' texts that one of these files states, word for word."""
    stated = {key for path in paths for key in statements_in(instruction_text(path))}
    return {text for text in texts if statement_key(text) in stated} if stated else set()


def instruction_text(path: str) -> str:
    """Return the file's text; empty if it is no ordinary file, cannot be read, or is very large."""
    try:
        return files.read_plain(path) if os.path.isfile(path) and os.path.getsize(path) <= _MOST_BYTES else ""
    except (OSError, ReadError):
        return ""
