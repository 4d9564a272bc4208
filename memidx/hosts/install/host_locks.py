"""Taking the lock that a host holds while it rewrites one of its own files: a folder beside the file."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from memidx.errors import WriteError
from memidx.store import files
from memidx.texts import t

WAIT_SECONDS = 20.0
_ABANDONED_SECONDS = 60  # a holder touches its lock every few seconds
_PAUSE_SECONDS = 0.05


@contextmanager
def holding(lock: str) -> Iterator[None]:
    """Hold the lock during the block, after waiting for the host to let it go. Raises WriteError."""
    if not os.path.isdir(os.path.dirname(lock)):  # the host has never run
        yield
        return
    deadline = time.monotonic() + WAIT_SECONDS
    with files.writing(lock):
        while not _take(lock):
            if time.monotonic() > deadline:
                raise WriteError(t("install.host_lock", path=lock))
            time.sleep(_PAUSE_SECONDS)
    try:
        yield
    finally:
        with suppress(OSError):
            os.rmdir(lock)


def _take(lock: str) -> bool:
    """Try once to take the lock, and tell whether that worked. Raises OSError."""
    with suppress(OSError):
        if os.path.getmtime(lock) < time.time() - _ABANDONED_SECONDS:
            os.rmdir(lock)
    try:
        os.mkdir(lock)
    except FileExistsError:
        return False
    return True
