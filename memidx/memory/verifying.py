"""The three-way check of journal, files and index, and mending what git has left."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from memidx.errors import InputError, ReadError, WriteError
from memidx.index.index import Need
from memidx.memory.changing import Changing
from memidx.store.files import LOCK_NAME
from memidx.store.folder import Folder
from memidx.texts import t
from memidx.types import ReadScope, Result, Scope

if TYPE_CHECKING:
    from memidx.rules.journal.comparing import Difference
    from memidx.rules.journal.replay import Version

_WRITE_SECONDS = 1.0


class Finding(NamedTuple):
    kind: str  # missing, orphan, changed, duplicate, stale; or unmerged, unreadable for a whole file
    id: str | None
    path: str
    advice: str


class Replayed(NamedTuple):
    """An entry as the journal has it. `content` is None where the journal holds no text."""

    id: str
    topic: str | None
    content: str | None
    state: str  # active, pending or archived
    scope: Scope
    project: str | None


class Report(NamedTuple):
    ok: bool
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]
    records: int  # replayed
    skipped: int  # lines of the journal that are torn or foreign
    entries: tuple[Replayed, ...]  # only with `at`: what memory held then


class Verifying(Changing):
    def verify(
        self,
        scope: ReadScope = "both",
        at: str | datetime | None = None,
        accept: bool = False,
        *,
        index: bool = True,
    ) -> Report:
        """Replays the journal against the files, and checks the index, which is repaired if need be.

        With `at`, replay stops there, so the findings are what has changed since. `accept` first journals
        the edits made by hand. With `index=False` the index is left alone. Raises InputError, WriteError.
        """
        from memidx.rules.journal.records import parse_time

        if accept and at is not None:
            raise InputError(t("history.accept_now"))
        if accept or at is not None:
            self._for_a_person("accept" if accept else "history")
        until = None if at is None else parse_time(at, end_of_day=True)
        folders, audited = self._folders(scope), self.settings.audit_enabled
        parts = [self._verify_folder(folder, until, accept and audited) for folder in folders]
        findings = [finding for part in parts for finding in part.findings]
        findings += self._verify_index(scope, folders) if index else ()
        notes = [note for part in parts for note in part.notes] + [t("history.no_journal")] * (not audited)
        counts = sum(part.records for part in parts), sum(part.skipped for part in parts)
        entries = tuple(entry for part in parts for entry in part.entries)
        return Report(not findings, tuple(findings), tuple(notes), *counts, entries)

    def merge(self) -> Result:
        """Mends conflict markers and shared ids, here and in the user's memory: `merged` or `unchanged`.

        Raises ReadError, WriteError.
        """
        from memidx.store.history.merging import mend_markers, mend_pages

        notes = []
        for folder in self._folders("both"):
            if any(map(os.path.exists, (folder.memory, folder.archive, folder.journal))):
                notes.append(self._change(folder, mend_markers, budgeted=False, mending=True).message)
            notes += mend_pages(self._home, folder)
        message = "\n".join(filter(None, notes))
        return Result("merged" if message else "unchanged", None, message or t("merge.nothing"))

    def _verify_folder(self, folder: Folder, until: str | None, accept: bool) -> Report:
        try:
            report = self._replay(folder, until)
            if report.findings and not until and _may_have_a_writer(folder):
                with suppress(WriteError), folder.locked(_WRITE_SECONDS):
                    report = self._replay(folder, until)
        except ReadError as error:
            return _of_one_file("unreadable", folder.memory, str(error))
        if not (accept and report.findings) or report.findings[0].kind == "unmerged":
            return report
        from memidx.store.history.mending import accept as accept_edits

        accepted = self._change(folder, accept_edits, budgeted=False)
        report = self._replay(folder, None)
        return report._replace(notes=(f"{folder.memory}: {accepted.message}", *report.notes))

    def _replay(self, folder: Folder, until: str | None) -> Report:
        from memidx.rules.journal.comparing import Comparison
        from memidx.rules.journal.replay import Replay
        from memidx.store import journal

        memory, archive = self._home.documents(folder)
        for document, path in ((memory, folder.memory), (archive, folder.archive)):
            if document.unmerged:
                return _of_one_file("unmerged", path, t("store.unmerged", path=path))
        if not self.settings.audit_enabled:
            duplicates = (
                x for x in Comparison(Replay(), memory, archive).differences() if x.kind == "duplicate"
            )
            findings = tuple(_finding(x, folder, past=False) for x in duplicates)
            return Report(not findings, findings, (), 0, 0, ())
        (records, skipped, _), replay = journal.replayed(folder, until)
        differences = Comparison(replay, memory, archive).differences()
        findings = tuple(_finding(x, folder, past=bool(until)) for x in differences)
        notes = (t("history.skipped", path=folder.journal, count=skipped),) if skipped else ()
        then = tuple(_replayed(x, folder) for x in replay.versions if not x.doubted) if until else ()
        return Report(not findings, findings, notes, len(records), skipped, then)

    def _verify_index(self, scope: ReadScope, folders: Sequence[Folder]) -> list[Finding]:
        from memidx.index.checking import COMPARED_FEEDS, damaged_file, differing

        def compare() -> list[str]:
            reach = self._reach(scope)  # not through `_ask`, which would warn of what is a finding here
            need = Need(COMPARED_FEEDS, reach.near, reach.everywhere)
            return self._index.ask(need, lambda database: differing(database, self._home, folders))

        if damaged := damaged_file(self._index.generations):
            findings = [Finding("stale", None, damaged, t("history.damaged"))]
        else:
            # A file that changed between the sync and the comparison is taken in by the second look.
            stale = compare() and compare()
            findings = [Finding("stale", None, path, t("history.stale")) for path in stale]
        if findings:
            self._index.discard()
            compare()
        return findings


def _may_have_a_writer(folder: Folder) -> bool:
    """For a moment in each write, the file is ahead of the journal."""
    lock = os.path.join(os.path.dirname(os.path.realpath(folder.memory)), LOCK_NAME)
    with suppress(OSError):
        return os.path.exists(lock) and time.time() - os.path.getmtime(folder.memory) < _WRITE_SECONDS
    return False


def _of_one_file(kind: str, path: str, advice: str) -> Report:
    return Report(False, (Finding(kind, None, path, advice),), (), 0, 0, ())


def _finding(difference: "Difference", folder: Folder, past: bool) -> Finding:
    kind, entry_id, archived, _, _ = difference
    key = f"{kind}_then" if past and kind != "duplicate" else kind
    advice = t(f"history.{key}", id=entry_id, scope=folder.scope)
    return Finding(kind, entry_id, folder.archive if archived else folder.memory, advice)


def _replayed(version: "Version", folder: Folder) -> Replayed:
    from memidx.rules.document import entry_in

    record = version.record
    content = record.text and entry_in(record.text).content
    return Replayed(version.id, record.topic, content, version.state, folder.scope, folder.project)
