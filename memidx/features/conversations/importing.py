"""Importing past conversations from the hosts' transcripts."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import chain
from typing import NamedTuple

from memidx.context import Context
from memidx.core.journal.records import parse_time
from memidx.core.transcript import Readers, Reading, Transcript
from memidx.errors import InputError, MemidxWarning, ReadError
from memidx.features.conversations.cleaning import stretches_of
from memidx.features.conversations.expiry import kept_since
from memidx.features.conversations.placing import Place, place_of
from memidx.features.conversations.recording import Added, Progress, ReadyPart, progress_of, record
from memidx.features.maintenance.indexing import sync
from memidx.store.ledger import Ledger, open_ledger
from memidx.texts import t
from memidx.types import PathLike

# One write is of so much: enough to share its waits for the disk, and too little to hold a hook up.
_BATCH_PIECES = 40
_BATCH_CHARS = 1_000_000


class ProjectConversations(NamedTuple):
    """The conversations that an import adds, or adds to, in one project."""

    project: str | None  # None for those that ran in no project
    conversations: int
    turns: int
    hosts: tuple[str, ...]
    gone: bool  # whether its folder is no longer there


class ImportedConversations(NamedTuple):
    """What an import of conversations did, or would do."""

    dry_run: bool
    transcripts: int  # that were found
    conversations: int
    turns: int
    projects: tuple[ProjectConversations, ...]  # the one with most conversations first
    left_out: dict[str, int]  # transcripts, by the reason: ignored, excluded, old, unplaced or unreadable
    skipped_records: int  # that were damaged, or of an unknown type


def import_conversations(
    context: Context,
    readers: Readers,
    path: PathLike | None = None,
    since: str | datetime | None = None,
    without: Sequence[PathLike] = (),
    dry_run: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> ImportedConversations:
    """Store and index what is new in the transcripts at a path, or on this machine. Raises MemidxError."""
    if not context.settings.capture:
        raise InputError(t("talks.capture_off"))
    earliest = max(parse_time(since) if since else "", kept_since(context))
    source = None if path is None else os.path.expanduser(path)
    transcripts = sorted(readers.find(source), key=_parents_first)
    if source is not None and not transcripts:
        raise InputError(t("talks.no_transcripts", path=source))
    with open_ledger(context.home, dry_run) as ledger:
        run = _Import(context, readers, ledger, earliest, without, dry_run)
        for done, transcript in enumerate(transcripts, 1):
            run.take(transcript)
            if done == len(transcripts):
                run.write()
            if progress:
                progress(done, len(transcripts))
    if run.added and not dry_run:
        sync(context)  # or the first hook to search would have to, and run out of time
    projects = _by_project(run.added)
    conversations, turns = sum(x.conversations for x in projects), sum(x.turns for x in projects)
    return ImportedConversations(
        dry_run, len(transcripts), conversations, turns, projects, dict(run.left_out), run.skipped_records
    )


def projects_to_import(context: Context, readers: Readers) -> list[ProjectConversations]:
    """Return the projects that have conversations to import; none while capture is off."""
    if not context.settings.capture:
        return []
    return list(import_conversations(context, readers, dry_run=True).projects)


class _Import:
    """One run through the transcripts, which writes what it has read in batches."""

    def __init__(
        self,
        context: Context,
        readers: Readers,
        ledger: Ledger,
        earliest: str,
        without: Sequence[PathLike],
        dry_run: bool,
    ) -> None:
        self._context, self._readers, self._ledger = context, readers, ledger
        self._earliest, self._dry_run = earliest, dry_run
        self._places: dict[str | None, Place | None] = {}
        excluded = (self._place(os.path.abspath(os.path.expanduser(path))) for path in without)
        self._excluded = {place.project for place in excluded if place}
        self._batch: list[ReadyPart] = []
        self._batch_chars = 0
        self._unreadable: set[Transcript] = set()
        self.added: list[Added] = []
        self.left_out = Counter[str]()
        self.skipped_records = 0

    def take(self, transcript: Transcript) -> None:
        """Read what is new in a transcript. One that cannot be read is warned of."""
        progress = progress_of(self._ledger, transcript)
        if progress.signature == transcript.signature:
            return
        try:
            for part in self._parts(transcript, progress):
                self._batch.append(part)
                self._batch_chars += sum(len(event.text) for event in part.reading.events)
                self.skipped_records += part.reading.skipped
                if len(self._batch) >= _BATCH_PIECES or self._batch_chars >= _BATCH_CHARS:
                    self.write()
        except ReadError as error:
            self._give_up(transcript, error)

    def write(self) -> None:
        """Store what has been read. Raises WriteError."""
        batch, self._batch, self._batch_chars = self._batch, [], 0
        try:
            self._record(batch)
        except ReadError:  # of one digest, which must not keep the others out
            for part in batch:
                try:
                    self._record([part])
                except ReadError as error:
                    self._give_up(part.transcript, error)

    def _record(self, parts: list[ReadyPart]) -> None:
        if parts:
            self.added += record(self._context, self._ledger, parts, self._dry_run)

    def _give_up(self, transcript: Transcript, error: ReadError) -> None:
        if transcript not in self._unreadable:
            warnings.warn(str(error), MemidxWarning, stacklevel=1)
            self._unreadable.add(transcript)
            self.left_out["unreadable"] += 1

    def _parts(self, transcript: Transcript, progress: Progress) -> Iterator[ReadyPart]:
        """Yield the transcript's new readings, or count why it is left out. Raises ReadError."""
        if transcript.modified < self._earliest:
            self.left_out["old"] += 1
            return
        readings = self._readers.read_all(transcript, progress.position)
        first = next(readings)
        if first.header.subagent or not (first.events or first.more or progress.turn):
            yield ReadyPart(transcript, progress, first._replace(more=False, events=[]), None, [])
            return
        place = self._place(progress.folder or first.header.cwd)
        if place is None:
            self.left_out["unplaced"] += 1
        elif place.ignored or place.project in self._excluded:
            self.left_out["ignored" if place.ignored else "excluded"] += 1
        elif self._is_old(transcript, first):
            self.left_out["old"] += 1
        else:
            scan = self._context.settings.sensitive_scan and not self._dry_run  # which only counts
            for reading in chain([first], readings):
                stretches = stretches_of(reading.events, transcript.host, place, scan)
                yield ReadyPart(transcript, progress, reading, place, stretches)

    def _is_old(self, transcript: Transcript, first: Reading) -> bool:
        """Tell whether all that is new happened too early. A copied file's own time says nothing."""
        if not (self._earliest and first.events):
            return False
        rest = self._readers.read_all(transcript, first.position) if first.more else ()
        return all(event.at < self._earliest for reading in chain([first], rest) for event in reading.events)

    def _place(self, folder: str | None) -> Place | None:
        if folder not in self._places:
            self._places[folder] = place_of(self._context, self._ledger, folder)
        return self._places[folder]


def _parents_first(transcript: Transcript) -> tuple[int, str]:
    """Return a key that puts a conversation before the fork which repeats it, so that it keeps its turns.

    The size tells that best: a file's time is lost when it is copied.
    """
    with suppress(OSError):
        return os.path.getsize(transcript.path), transcript.modified
    return 0, transcript.modified


def _by_project(added: list[Added]) -> tuple[ProjectConversations, ...]:
    groups: dict[str | None, list[Added]] = {}
    for one in added:
        groups.setdefault(one.place.project, []).append(one)
    projects = (
        ProjectConversations(
            project,
            conversations=len({x.path for x in group}),
            turns=sum(x.turns for x in group),
            hosts=tuple(sorted({x.host for x in group})),
            gone=project is not None and not os.path.isdir(project),
        )
        for project, group in groups.items()
    )
    return tuple(sorted(projects, key=lambda x: (-x.conversations, x.project or "")))
