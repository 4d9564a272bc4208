"""The daily timer, which every long-running process has."""

import threading
from collections.abc import Callable
from contextlib import suppress

from memidx.api import Memory
from memidx.errors import MemidxError

_FIRST_SECONDS = 5.0  # the process's own start comes first
_POLL_SECONDS = 60.0  # it looks at the clock, since a long wait would not count the time spent asleep


def start_timer(memory: Memory, first_seconds: float = _FIRST_SECONDS) -> Callable[[], None]:
    """Do the upkeep in the background whenever it is due, and return the function that stops it."""
    stopped = threading.Event()

    def keep_time() -> None:
        pause = first_seconds
        while not stopped.wait(pause):
            pause = _POLL_SECONDS
            with suppress(MemidxError):  # wrong settings, or a read-only home, may yet be mended
                memory.maintain_if_due()

    threading.Thread(target=keep_time, name="memidx-timer", daemon=True).start()
    return stopped.set
