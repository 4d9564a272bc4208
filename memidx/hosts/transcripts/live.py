"""Reading on in the transcripts of conversations that are under way, in the time that a hook has."""

import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from memidx.api import Memory
from memidx.context import Context
from memidx.core.journal.records import timestamp
from memidx.core.transcript import Transcript
from memidx.features.conversations.following import follow
from memidx.features.conversations.recording import ending_of
from memidx.hosts.transcripts import AllReaders, reader_for
from memidx.store.unread import TranscriptSource, mark_read, mark_unread

_TURN_SECONDS = 0.5  # of a hook's 1.5; what is left of a huge transcript waits for the next hook
_CATCH_UP_SECONDS = 0.2  # a start must still make its briefing
_PAUSES = (0.02, 0.04, 0.08, 0.16)  # for a host that writes an answer down only after it has reported it
_IDLE = timedelta(hours=1)


def transcript_of(source: TranscriptSource) -> Transcript | None:
    """Return the transcript that a hook names, or else the one that the host keeps for the session."""
    reader = reader_for(source.host)
    if source.path and Path(source.path).is_file():
        return next(iter(reader.in_file(Path(source.path))), None)
    return reader.of_session(source.session, source.directory)


def capture_turn(
    context: Context, source: TranscriptSource, transcript: Transcript, answer: str, was_prompted: bool
) -> bool:
    """Store what is new as a turn has ended with this answer, and tell whether the transcript has turns.

    The conversation stays marked as unread unless the transcript was seen to end so. Raises MemidxError.
    """
    deadline, has_grown = time.monotonic() + _TURN_SECONDS, not was_prompted
    folder = context.project or source.directory
    mark_unread(context.home, source)
    for pause in (*_PAUSES, None):
        followed = follow(context, AllReaders(), transcript, deadline, folder)
        if followed.is_too_long:
            _hand_over(context, source, folder)
            return True
        has_grown = has_grown or followed.has_grown
        has_ended = followed.to_the_end and has_grown and followed.ending is not None
        if has_ended or not answer or pause is None or time.monotonic() + pause > deadline:
            break
        time.sleep(pause)
    if has_ended and (not answer or followed.ending == ending_of(answer)):
        mark_read(context.home, source)
    return followed.has_turns or not followed.to_the_end


def catch_up(context: Context, sources: list[TranscriptSource]) -> None:
    """Store what is new in these conversations, as far as time allows. Raises MemidxError."""
    deadline = time.monotonic() + _CATCH_UP_SECONDS
    for source in sources:
        if time.monotonic() > deadline:
            break
        mark_read(context.home, source)  # first, so that a transcript that fails troubles only one start
        if transcript := transcript_of(source):
            followed = follow(context, AllReaders(), transcript, deadline)
            if followed.is_too_long:
                _hand_over(context, source)
            if not followed.to_the_end or transcript.modified > timestamp(datetime.now(UTC) - _IDLE):
                mark_unread(context.home, source)


def follow_as_process(home: str, folder: str | None, *fields: str) -> None:
    """Store all that is new in the `TranscriptSource` with these fields, however long that takes.

    `folder` is where its last turn ran, if that is known.
    """
    with Memory(None, home) as memory:
        if transcript := transcript_of(TranscriptSource(*fields)):
            follow(memory.context, AllReaders(), transcript, float("inf"), folder)


def _hand_over(context: Context, source: TranscriptSource, folder: str | None = None) -> None:
    """Leave the conversation to a process that has no deadline. If that fails, the next hook tries again."""
    from memidx.background import start_process  # slow to import, and seldom needed

    with suppress(OSError):
        start_process(
            follow_as_process, context.home.path, folder, *source, directory=context.home.own_folder
        )
