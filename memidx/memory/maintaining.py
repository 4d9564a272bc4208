"""The daily upkeep. It writes only under the home folder, and never changes a fact."""

import os
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, NamedTuple

from memidx.errors import MemidxError
from memidx.index.index import Index
from memidx.memory.housekeeping import Housekeeping
from memidx.memory.pages import Pages
from memidx.memory.verifying import Verifying
from memidx.store import files
from memidx.texts import t
from memidx.types import Actor

if TYPE_CHECKING:
    from datetime import datetime

    from memidx.store.timer import TimerState

_WAIT_SECONDS = 900.0


class Maintained(NamedTuple):
    ok: bool
    message: str  # as in the receipt
    findings: int  # of replaying the journals


class Maintaining(Verifying, Pages, Housekeeping):
    def maintain(self, *, dry_run: bool = False) -> Maintained:
        """Does the upkeep now; a `dry_run` writes only the receipt and the state.

        A step that fails is reported in the result, and the others are still taken. Raises WriteError.
        """
        from datetime import UTC, datetime

        with self._timer_lock():
            return self._maintain(datetime.now(UTC), dry_run)

    def maintain_if_due(self, now: "datetime | None" = None) -> Maintained | None:
        """What the timer calls: one run a day among all processes. Raises WriteError."""
        from datetime import UTC, datetime

        now = (now or datetime.now(UTC)).astimezone(UTC)
        if not self._is_due(now):
            return None
        with self._timer_lock():
            return self._maintain(now, self.settings.timer_dry_run) if self._is_due(now) else None

    def timer_state(self) -> "TimerState":
        from memidx.store.timer import read_state

        return read_state(self._home)

    def _timer_lock(self) -> AbstractContextManager[None]:
        from memidx.store.timer import timer_folder

        return files.locked(timer_folder(self._home), seconds=_WAIT_SECONDS, name=".timer.lock")

    def _boundary(self, now: "datetime") -> "datetime":
        from memidx.rules.schedule import latest_boundary

        return latest_boundary(now, self.settings.timer_hour, self.settings.timer_minute)

    def _is_due(self, now: "datetime") -> bool:
        from memidx.rules.schedule import is_due

        return self.settings.timer_enabled and is_due(self.timer_state().last_run, self._boundary(now), now)

    def _maintain(self, now: "datetime", dry_run: bool) -> Maintained:
        from memidx.rules.journal.records import timestamp
        from memidx.rules.masking import mask_secrets
        from memidx.store.timer import TimerState, record_run

        done, errors, findings = ([t("upkeep.dry_run")], [], 0) if dry_run else self._upkeep()
        error = " ".join(mask_secrets(" ".join(dict.fromkeys(errors))).split()) or None
        message = "; ".join(done + [t("upkeep.failed", cause=error)] * bool(error))
        failures = self.timer_state().consecutive_failures + 1 if error else 0
        result, boundary = "error" if error else "ok", timestamp(self._boundary(now))
        record_run(self._home, TimerState(timestamp(now), result, boundary, failures, error), message)
        return Maintained(not error, message, findings)

    def _upkeep(self) -> tuple[list[str], list[str], int]:
        """What was done, what went wrong, and the number of findings."""
        findings = 0
        # With an index of its own, so that none of the caller's other threads waits for it.
        own = self.at(None)
        own.actor, own._index = Actor(), Index(self._home)

        def compact() -> str:
            self._note_project()
            return t("upkeep.indexed", **own.rebuild()._asdict())

        def replay() -> str:
            nonlocal findings
            findings = len(own.verify("all").findings)
            return t("upkeep.replayed", count=findings)

        def list_pages() -> str:
            return t("upkeep.pages", count=own.page_reindex("user"))

        done, errors = [], []
        for step in (compact, replay, list_pages, self._tidy):
            try:
                done.append(step())
            except Exception as error:  # nobody is watching, so even a bug must end up in the receipt
                errors.append(str(error) if isinstance(error, MemidxError) else repr(error))
        own.close()
        return done, errors, findings

    def _tidy(self) -> str:
        from memidx.store.conflicts_file import refresh_conflicts_file
        from memidx.store.turns.digests import digest_folder
        from memidx.store.turns.newest import newest_sessions
        from memidx.store.turns.states import remove_old_states

        remove_old_states(self._home)
        files.remove_unfinished_turns(digest_folder(self._home))
        sessions = newest_sessions(self._home, lambda _: True)  # spares the next hook reading them
        if os.path.exists((user := self._home.folder(None)).memory):
            with user.locked():
                refresh_conflicts_file(user, self._home.document(user))
        return t("upkeep.sessions", count=len(sessions))
