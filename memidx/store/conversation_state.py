"""What is remembered of a conversation between its events, each of which may reach a new process."""

import json
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from zlib import crc32

from memidx.errors import ReadError
from memidx.store import files
from memidx.store.home import Home

_KEPT_SECONDS = 30 * 86400
_NAME_CHARS = 100


class ConversationState(SimpleNamespace):
    """One conversation's progress.

    Losing it costs at most the turn under way, so a broken file is taken for a new conversation.
    """

    project: str | None = None
    started: str = ""  # how it last started, until anything else happens
    started_at: float = 0.0
    start_stamp: str = ""  # the host's time of that start, which is the same for each hook that gets it
    prompt: str = ""
    answer: str = ""
    captured: bool = False  # whether the last turn that ended is in the digest
    written: Sequence[str] = ()
    reminded: bool = False
    saves: str = ""  # what the memory looked like when `written` was last empty
    checked: Sequence[str] = ()  # the files as the last start-up check saw them
    notes: Sequence[str] = ()  # and what it found


def file_stem(session: str) -> str:
    """Return a file name for a session's id that is safe on every system, and differs for different ids."""
    safe = "".join(char if char.isascii() and (char.isalnum() or char in "-_") else "_" for char in session)
    is_reserved = len(session) < 5 or session.lower() == "compile_candidates"  # `NUL`, `COM1`
    if safe == session and len(session) <= _NAME_CHARS and not is_reserved:
        return session
    return f"{safe[:_NAME_CHARS]}-{crc32(session.encode(errors='backslashreplace')):08x}"


def has_types_of(stored: Mapping[str, object], defaults: Mapping[str, object]) -> bool:
    """Tell whether each value from a JSON file has its default's type. None stands for a text."""

    def fits(value: object, default: object) -> bool:
        if isinstance(default, list | tuple):
            return isinstance(value, list) and set(map(type, value)) <= {str}
        return isinstance(value, str | None if default is None else type(default))

    return all(fits(value, defaults[name]) for name, value in stored.items() if name in defaults)


@contextmanager
def changing_state(home: Home, session: str) -> Iterator[ConversationState]:
    """Yield the session's state, to be changed in place.

    It is locked meanwhile, as hosts run hooks side by side. Raises WriteError.
    """
    path = os.path.join(_states_folder(home), f"{file_stem(session)}.json")
    with files.locked_for_turns(_states_folder(home)), _editing_state(path) as state:
        yield state


def change_states(home: Home, change: Callable[[ConversationState], None], stem: str | None = None) -> None:
    """Let `change` edit every conversation's state in place, or the one named `stem`. Raises WriteError."""
    for path in _locked_state_paths(home):
        if stem is None or os.path.basename(path) == f"{stem}.json":
            with _editing_state(path) as state:
                change(state)


def remove_old_states(home: Home) -> None:
    """Delete the states that have not changed for 30 days. Raises WriteError."""
    for path in _locked_state_paths(home):
        with suppress(FileNotFoundError):
            if os.path.getmtime(path) < time.time() - _KEPT_SECONDS:
                files.remove(path)


def _states_folder(home: Home) -> str:
    return os.path.join(home.own_folder, "conversations")


@contextmanager
def _editing_state(path: str) -> Iterator[ConversationState]:
    """Yield the state in this file, and write it back if it was changed. Hold the lock."""
    state = ConversationState()
    with suppress(ReadError, ValueError, TypeError):
        stored = dict(json.loads(files.read_text(path) or "{}"))
        if has_types_of(stored, vars(ConversationState)):
            state = ConversationState(**stored)
    before = vars(state).copy()
    yield state
    if vars(state) != before:
        files.write_text(path, json.dumps(vars(state)))


def _locked_state_paths(home: Home) -> Iterator[str]:
    """Yield each state file's path, holding the lock until the next one is asked for."""
    files.remove_unfinished_turns(folder := _states_folder(home))
    for name in files.names_in(folder):
        if name.endswith(".json"):
            with files.locked_for_turns(folder):
                yield os.path.join(folder, name)
