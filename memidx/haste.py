"""When a hook must stop catching up on what can wait, in order to reply before its deadline."""

import time
from contextvars import ContextVar

# By `time.monotonic`. Only a hook sets it.
catch_up_until: ContextVar[float] = ContextVar("catch_up_until", default=float("inf"))


def has_deadline() -> bool:
    """Tell whether this process is a hook."""
    return catch_up_until.get() != float("inf")


def is_time_short() -> bool:
    """Tell whether work that a later event can go on with must be left to it."""
    return time.monotonic() > catch_up_until.get()
