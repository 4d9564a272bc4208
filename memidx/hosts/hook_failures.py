"""Each host's last hook failure, for `doctor`: a hook itself must keep quiet."""

import json
import os
import time
from contextlib import suppress
from typing import NamedTuple

from memidx.core.journal.records import timestamp
from memidx.core.masking import mask_secrets
from memidx.errors import MemidxError
from memidx.store import files
from memidx.store.home import Home

_KEPT_SECONDS = 7 * 86400
_MESSAGE_CHARS = 500


class HookFailure(NamedTuple):
    """Why a host's hook failed, and when."""

    host: str
    at: str
    event: str
    message: str


def _failures_folder(home: str | None) -> str:
    return os.path.join(Home(home).own_folder, "hook-failures")


def record_failure(home: str | None, host: str, event: str, message: str) -> None:
    """Store the host's latest failure, masked. It raises nothing and takes no lock, which may have failed."""
    failure = HookFailure(host, timestamp(), mask_secrets(event)[:50], mask_secrets(message)[:_MESSAGE_CHARS])
    with suppress(MemidxError):
        files.write_text(os.path.join(_failures_folder(home), f"{host}.json"), json.dumps(failure._asdict()))


def last_failures(home: str | None) -> list[HookFailure]:
    """Return each host's latest failure, if it happened within the last week."""
    folder, failures = _failures_folder(home), []
    if not os.path.isdir(folder):
        return []
    for name in sorted(os.listdir(folder)):
        path = os.path.join(folder, name)
        with suppress(MemidxError, OSError, ValueError, TypeError):
            if name.endswith(".json") and os.path.getmtime(path) > time.time() - _KEPT_SECONDS:
                failures.append(HookFailure(**json.loads(files.read_text(path) or "")))
    return failures
