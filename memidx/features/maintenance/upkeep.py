"""The daily upkeep. It writes only under the home folder, and never changes a fact."""

import os
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from memidx.context import Context
from memidx.core.journal.records import timestamp
from memidx.core.masking import mask_secrets
from memidx.errors import (
    MemidxError,
)
from memidx.features.conversations.newest import newest_sessions
from memidx.features.history.verify import verify
from memidx.features.maintenance.indexing import rebuild
from memidx.features.maintenance.receipts import TimerState, read_state, record_run, timer_folder
from memidx.features.maintenance.schedule import is_due, latest_boundary
from memidx.features.pages.saving import reindex_pages
from memidx.index.index import Index
from memidx.store import files
from memidx.store.conflicts_file import refresh_conflicts_file
from memidx.store.conversation_state import remove_old_states
from memidx.store.digests import digest_folder
from memidx.texts import t

_WAIT_SECONDS = 900.0


class Maintained(NamedTuple):
    ok: bool
    message: str  # as in the receipt
    findings: int  # of replaying the journals


def maintain(context: Context, dry_run: bool) -> Maintained:
    """Do the upkeep now, once no other process is doing it."""
    with _timer_lock(context):
        return _maintain(context, datetime.now(UTC), dry_run)


def maintain_if_due(context: Context, now: datetime | None = None) -> Maintained | None:
    """Do the upkeep if no process has done it since the time of day that is set for it."""
    now = (now or datetime.now(UTC)).astimezone(UTC)
    if not _is_due(context, now):
        return None
    with _timer_lock(context):
        return _maintain(context, now, context.settings.timer_dry_run) if _is_due(context, now) else None


def _timer_lock(context: Context) -> AbstractContextManager[None]:
    return files.locked(timer_folder(context.home), seconds=_WAIT_SECONDS, name=".timer.lock")


def _boundary(context: Context, now: datetime) -> datetime:
    """Return the last time at which the upkeep fell due."""
    return latest_boundary(now, context.settings.timer_hour, context.settings.timer_minute)


def _is_due(context: Context, now: datetime) -> bool:
    return context.settings.timer_enabled and is_due(
        read_state(context.home).last_run, _boundary(context, now), now
    )


def _maintain(context: Context, now: datetime, dry_run: bool) -> Maintained:
    """Take the steps, and write the receipt and the state. Hold the timer's lock."""
    done, errors, findings = ([t("upkeep.dry_run")], [], 0) if dry_run else _take_steps(context)
    error = " ".join(mask_secrets(" ".join(dict.fromkeys(errors))).split()) or None
    if error:
        done.append(t("upkeep.failed", cause=error))
    message = "; ".join(done)
    failures = read_state(context.home).consecutive_failures + 1 if error else 0
    result, boundary = "error" if error else "ok", timestamp(_boundary(context, now))
    record_run(context.home, TimerState(timestamp(now), result, boundary, failures, error), message)
    return Maintained(not error, message, findings)


def _take_steps(context: Context) -> tuple[list[str], list[str], int]:
    """Take every step; return what was done, what went wrong, and the number of findings."""
    findings = 0
    # With an index of its own, so that none of the caller's other threads waits for it.
    own = Context(context.home, Index(context.home), None)

    def compact() -> str:
        context.register_project_if_used()
        return t("upkeep.indexed", **rebuild(own)._asdict())

    def replay() -> str:
        nonlocal findings
        findings = len(verify(own, "all", at=None, accept=False, index=True).findings)
        return t("upkeep.replayed", count=findings)

    def list_pages() -> str:
        return t("upkeep.pages", count=reindex_pages(own, "user"))

    done, errors = [], []
    for step in (compact, replay, list_pages, partial(_tidy, context)):
        try:
            done.append(step())
        except Exception as error:  # nobody is watching, so even a bug must end up in the receipt
            errors.append(str(error) if isinstance(error, MemidxError) else repr(error))
    own.index.close()
    return done, errors, findings


def _tidy(context: Context) -> str:
    """Clear away old working files, and refresh what is derived from the user's memory."""
    remove_old_states(context.home)
    files.remove_unfinished_turns(digest_folder(context.home))
    sessions = newest_sessions(context.home, lambda _: True)  # spares the next hook reading them
    if os.path.exists((user := context.home.folder(None)).memory):
        with user.locked():
            refresh_conflicts_file(user, context.home.document(user))
    return t("upkeep.sessions", count=len(sessions))
