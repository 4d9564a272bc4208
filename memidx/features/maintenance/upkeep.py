"""The daily upkeep. It writes only under the home folder, and never changes a fact."""

import os
from contextlib import AbstractContextManager
from datetime import UTC, date, datetime, time, timedelta
from functools import partial
from typing import NamedTuple

from memidx.context import Context
from memidx.core.document import facts_in_use
from memidx.core.journal.records import timestamp
from memidx.core.masking import mask_secrets
from memidx.errors import MemidxError
from memidx.features.conversations.expiry import expire
from memidx.features.conversations.newest import newest_sessions
from memidx.features.history.verify import verify
from memidx.features.maintenance.indexing import rebuild
from memidx.features.maintenance.timer_state import TimerState, read_state, record_run, timer_folder
from memidx.features.outdated.refreshing import refresh_known_projects
from memidx.features.pages.saving import reindex_pages
from memidx.store import files
from memidx.store.conflicts_file import refresh_conflicts_file
from memidx.store.conversation_state import remove_old_states
from memidx.store.digests import digest_folder
from memidx.store.given import remove_old_ledgers
from memidx.texts import t

_WAIT_SECONDS = 900.0
_DAY = timedelta(days=1)


class Maintained(NamedTuple):
    """The result of one run of the upkeep."""

    ok: bool
    message: str  # as in the receipt
    findings: int  # of replaying the journals


class _Outcome(NamedTuple):
    done: list[str]  # a few words on each step that succeeded
    errors: list[str]
    findings: int


def maintain(context: Context, dry_run: bool) -> Maintained:
    """Do the upkeep now, once no other process is doing it."""
    with _timer_lock(context):
        return _run_and_record(context, datetime.now(UTC), dry_run)


def maintain_if_due(context: Context, now: datetime | None = None) -> Maintained | None:
    """Do the upkeep if no process has done it since the time of day that is set for it."""
    now = (now or datetime.now(UTC)).astimezone(UTC)
    if not _is_due(context, now):
        return None
    with _timer_lock(context):
        return (
            _run_and_record(context, now, context.settings.timer_dry_run) if _is_due(context, now) else None
        )


def _timer_lock(context: Context) -> AbstractContextManager[None]:
    return files.locked(timer_folder(context.home), seconds=_WAIT_SECONDS, name=".timer.lock")


def _last_due_time(context: Context, now: datetime) -> datetime:
    """Return the last time that the local clock passed the time of day that is set for the upkeep.

    Each local day has exactly one, even if daylight saving skips that time or repeats it.
    """
    time_of_day = time(context.settings.timer_hour, context.settings.timer_minute)

    def due_on(day: date) -> datetime:
        return datetime.fromtimestamp(datetime.combine(day, time_of_day).timestamp(), UTC)

    day = now.astimezone().date()
    while due_on(day) > now:
        day -= _DAY
    return due_on(day)


def _is_due(context: Context, now: datetime) -> bool:
    """Tell whether the timer is on and the upkeep has not run since it last fell due.

    A last run far in the future was made by a wrong clock, and counts as none.
    """
    if not context.settings.timer_enabled:
        return False
    last_run, due = read_state(context.home).last_run, _last_due_time(context, now)
    try:
        return not due <= datetime.fromisoformat(last_run or "").astimezone() <= now + _DAY
    except (ValueError, OverflowError):
        return True


def _run_and_record(context: Context, now: datetime, dry_run: bool) -> Maintained:
    """Take the steps, and write the receipt and the state. Hold the timer's lock."""
    outcome = _Outcome([t("upkeep.dry_run")], errors=[], findings=0) if dry_run else _take_steps(context)
    error = " ".join(mask_secrets(" ".join(dict.fromkeys(outcome.errors))).split()) or None
    if error:
        outcome.done.append(t("upkeep.failed", cause=error))
    message = "; ".join(outcome.done)
    failures = read_state(context.home).consecutive_failures + 1 if error else 0
    result, boundary = "error" if error else "ok", timestamp(_last_due_time(context, now))
    record_run(context.home, TimerState(timestamp(now), result, boundary, failures, error), message)
    return Maintained(not error, message, outcome.findings)


def _take_steps(context: Context) -> _Outcome:
    """Take every step; return what was done, what went wrong, and the number of findings."""
    findings = 0
    # With an index of its own, so that none of the caller's other threads waits for it.
    own = Context(context.home, None)

    def compact() -> str:
        context.register_project_if_used()
        expire(own)  # first, so that the new index holds none of their words
        return t("upkeep.indexed", **rebuild(own)._asdict())

    def replay() -> str:
        nonlocal findings
        findings = len(verify(own, "all", at=None, accept=False, index=True).findings)
        return t("upkeep.replayed", count=findings)

    def list_pages() -> str:
        return t("upkeep.pages", count=reindex_pages(own, "user"))

    def check_code() -> str:
        return t("outdated.upkeep", count=refresh_known_projects(own))

    done, errors = [], []
    for step in (compact, replay, list_pages, check_code, partial(_tidy, context)):
        try:
            done.append(step())
        except Exception as error:  # nobody is watching, so even a bug must end up in the receipt
            errors.append(str(error) if isinstance(error, MemidxError) else repr(error))
    own.close()
    return _Outcome(done, errors, findings)


def _tidy(context: Context) -> str:
    """Clear away old working files, and refresh what is derived from the user's memory."""
    remove_old_states(context.home)
    remove_old_ledgers(context.home)
    files.remove_unfinished_turns(digest_folder(context.home))
    sessions = newest_sessions(context.home, lambda _: True)  # spares the next hook reading them
    if os.path.exists((user := context.home.folder(None)).memory):
        with user.locked():
            refresh_conflicts_file(user, facts_in_use(*context.home.documents(user)))
    return t("upkeep.sessions", count=len(sessions))
