"""What is remembered of a conversation between its events, each of which may reach a new process."""

import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from zlib import crc32

from memidx.errors import ReadError
from memidx.store import files
from memidx.store.home import Home

_KEPT_SECONDS = 30 * 86400
_NAME_CHARS = 100


class State(SimpleNamespace):
    """Losing it costs at most the turn under way, so a broken file is taken for a new conversation."""

    project: str | None = None
    started: str = ""  # how it last started, until anything else happens
    started_at: float = 0.0
    recall_due: bool = False
    context_tokens: int = 0
    prompt: str = ""
    answer: str = ""
    captured: bool = False  # whether the last turn that ended is in the digest
    written: Sequence[str] = ()
    reminded: bool = False
    saves: str = ""  # what the memory looked like when `written` was last empty
    shown: Sequence[str] = ()  # the facts that came with earlier prompts
    checked: Sequence[str] = ()  # the files as the last start-up check saw them
    notes: Sequence[str] = ()  # and what it found


def file_stem(session: str) -> str:
    """A name that is safe on every system, and differs for different ids."""
    safe = "".join(char if char.isascii() and (char.isalnum() or char in "-_") else "_" for char in session)
    is_reserved = len(session) < 5 or session.lower() == "compile_candidates"  # `NUL`, `COM1`
    if safe == session and len(session) <= _NAME_CHARS and not is_reserved:
        return session
    return f"{safe[:_NAME_CHARS]}-{crc32(session.encode(errors='backslashreplace')):08x}"


def _folder(home: Home) -> str:
    return os.path.join(home.own_folder, "conversations")


@contextmanager
def _editing(path: str) -> Iterator[State]:
    state = State()
    with suppress(ReadError, ValueError, TypeError):
        state = State(**json.loads(files.read_text(path) or "{}"))
    before = vars(state).copy()
    yield state
    if vars(state) != before:
        files.write_text(path, json.dumps(vars(state)))


@contextmanager
def changing_state(home: Home, session: str) -> Iterator[State]:
    """To change in place, under a lock: hosts run hooks side by side. Raises WriteError."""
    path = os.path.join(_folder(home), f"{file_stem(session)}.json")
    with files.locked_for_turns(_folder(home)), _editing(path) as state:
        yield state


def _paths(home: Home) -> Iterator[str]:
    """Each under the lock."""
    files.remove_unfinished_turns(folder := _folder(home))
    for name in files.names_in(folder):
        if name.endswith(".json"):
            with files.locked_for_turns(folder):
                yield os.path.join(folder, name)


def change_states(home: Home, change: Callable[[State], None]) -> None:
    """Raises WriteError."""
    for path in _paths(home):
        with _editing(path) as state:
            change(state)


def remove_old_states(home: Home) -> None:
    """Raises WriteError."""
    for path in _paths(home):
        with suppress(FileNotFoundError):
            if os.path.getmtime(path) < time.time() - _KEPT_SECONDS:
                files.remove(path)
