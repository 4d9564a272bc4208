"""Keeping up with the transcript of a conversation that is under way."""

import time
from typing import NamedTuple

from memidx.context import Context
from memidx.core.transcript import Readers, Transcript
from memidx.features.conversations.cleaning import stretches_of
from memidx.features.conversations.placing import place_of
from memidx.features.conversations.recording import ReadyPart, progress_of, record
from memidx.haste import has_deadline
from memidx.store.ledger import open_ledger

_LONGEST_IN_HOOK = 250_000  # characters of one text, which at worst take half a second to mask


class Followed(NamedTuple):
    """How far following a transcript got."""

    to_the_end: bool  # False if the time ran out
    has_turns: bool  # False if the transcript is empty so far, or in a format that is not understood
    has_grown: bool  # whether there were events that had not been read
    ending: int | None  # the `ending_of` the last event, if that is an answer
    is_too_long: bool = False  # whether it stopped before a text that a hook has no time to mask


def follow(
    context: Context, readers: Readers, transcript: Transcript, deadline: float, folder: str | None = None
) -> Followed:
    """Store what is new in a transcript, reading by reading, until `time.monotonic()` passes the deadline.

    `folder` is where its last turn ran, if that is known. Raises ReadError, WriteError.
    """
    scan, to_the_end, has_grown = context.settings.sensitive_scan, True, False
    with open_ledger(context.home) as ledger:
        progress, here = progress_of(ledger, transcript), place_of(context, ledger, folder)
        for reading in readers.read_all(transcript, progress.position):
            before = place_of(context, ledger, progress.folder or reading.header.cwd)
            if here and not before:
                progress.folder, before = folder, here
            if before is None or reading.header.subagent:
                break
            if has_deadline() and any(len(event.text) > _LONGEST_IN_HOOK for event in reading.events):
                return Followed(False, True, True, None, is_too_long=True)
            has_grown = has_grown or bool(reading.events)
            parts = [(before, reading.events)]
            if here and here.project != before.project and reading.events and not reading.more:
                starts = [n for n, event in enumerate(reading.events) if event.kind in ("prompt", "wake")]
                last = max(starts, default=len(reading.events))
                parts = [(before, reading.events[:last]), (here, reading.events[last:])]
                progress.folder = folder
            ready = [
                ReadyPart(
                    transcript, progress, reading, place, stretches_of(events, transcript.host, place, scan)
                )
                for place, events in parts
            ]
            record(context, ledger, ready)
            if reading.more and time.monotonic() > deadline:
                to_the_end = False
                break
    return Followed(to_the_end, bool(progress.turn), has_grown, progress.ending)
