"""The upkeep's state and receipts, in the older plugin's formats."""

import json
import os
from contextlib import suppress
from typing import NamedTuple

from memidx.errors import ReadError
from memidx.store import files
from memidx.store.home import Home

_KEYS = ("lastRun", "lastResult", "lastBoundary", "consecutiveFailures", "lastError")
_STATE_NAME = "timer-state.json"


class TimerState(NamedTuple):
    """When the upkeep last ran, and how that went."""

    last_run: str | None = None
    last_result: str | None = None  # `ok` or `error`
    last_boundary: str | None = None
    consecutive_failures: int = 0
    last_error: str | None = None


def timer_folder(home: Home) -> str:
    """Return the folder that holds the upkeep's state, log and lock."""
    return home.inside(home.settings().dir, "memory")


def read_state(home: Home) -> TimerState:
    """Return the stored state, with defaults for what is missing or broken."""
    stored = {}
    with suppress(ReadError, ValueError, TypeError):
        stored = dict(json.loads(files.read_plain(os.path.join(timer_folder(home), _STATE_NAME))))
    valid = {
        field: stored[key]
        for field, key in zip(TimerState._fields, _KEYS, strict=True)
        if type(stored.get(key)) is (int if field == "consecutive_failures" else str)
    }
    return TimerState(**valid)


def record_run(home: Home, state: TimerState, what: str) -> None:
    """Store the state, and add a receipt that says `what` was done to the log.

    The state comes first, so that a log which cannot be written does not repeat the run. Hold the timer's
    lock. Raises WriteError.
    """
    stored = {key: value for key, value in zip(_KEYS, state, strict=True) if value is not None}
    text = json.dumps(stored, ensure_ascii=False, indent=2) + "\n"
    files.write_text(os.path.join(timer_folder(home), _STATE_NAME), text)
    receipt = f"- {state.last_run} [memory-timer] {what} (boundary {state.last_boundary})\n"
    with files.appending(os.path.join(timer_folder(home), "_log.md")) as log:
        log.write(receipt.encode())
