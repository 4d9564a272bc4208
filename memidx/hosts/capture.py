"""Capturing a conversation as it goes on: from its host's transcript or, without one, from the payloads.

Every prompt's hook loads this module, so the readers and the ledger are imported only where they are needed.
"""

import warnings

from memidx.agent.conversation import Conversation
from memidx.context import Context
from memidx.errors import MemidxError, MemidxWarning
from memidx.haste import is_time_short
from memidx.hosts.hook_events import Keeping
from memidx.store import files
from memidx.store.unread import TranscriptSource, mark_read, mark_unread, unread_sources


class Capture:
    """Takes one conversation's events to the digests. Its methods raise MemidxError."""

    def __init__(
        self, conversation: Conversation, source: TranscriptSource, keeping: Keeping = "anyhow"
    ) -> None:
        self._conversation, self._source, self._keeping = conversation, source, keeping

    def started(self) -> None:
        """Store what no hook reported of any conversation, such as a turn that was cut off by its end."""
        context = self._conversation.context
        if context.settings.capture and (sources := unread_sources(context.home)):
            from memidx.hosts.transcripts.live import catch_up

            waiting = files.is_cancelled.set(is_time_short)  # an import may hold the digests' lock for long
            try:
                catch_up(context, sorted(sources, key=lambda source: source.session != self._source.session))
            except MemidxError as error:  # the briefing is due all the same
                warnings.warn(str(error), MemidxWarning, stacklevel=1)
            finally:
                files.is_cancelled.reset(waiting)

    def prompted(self, text: str, steering: bool = False) -> None:
        """Begin a turn, or with `steering` add to the one under way."""
        self._conversation.prompted("" if self._keeping == "never" else text, steering)
        if self._may_capture(context := self._conversation.context):
            mark_unread(context.home, self._source)

    def finished(self, answer: str, completed: bool, continued: bool = False) -> None:
        """End the turn, and store all that is new."""
        was_prompted = self._conversation.is_in_turn()
        from_payload = self._may_capture(context := self._conversation.context)
        if from_payload:
            from memidx.hosts.transcripts.live import capture_turn, transcript_of

            if transcript := transcript_of(self._source):
                awaited = answer if completed else ""
                from_payload = not capture_turn(context, self._source, transcript, awaited, was_prompted)
            else:
                mark_read(context.home, self._source)
                from_payload = self._keeping == "anyhow"
        self._conversation.finished(answer, completed and from_payload, continued)

    def _may_capture(self, context: Context) -> bool:
        """Tell whether this turn is to be kept. What is said while capture is off stays out for good."""
        if self._keeping == "never":
            return False
        if context.settings.capture and not context.ignored:
            return True
        from memidx.features.conversations.capture import keep_out

        keep_out(context, self._source.session)
        return False
