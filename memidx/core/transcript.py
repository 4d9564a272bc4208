"""A conversation as it is read from a host's transcript, in terms that are the same for every host."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple, Protocol

# prompt: something that the person typed.
# wake: the start of a turn that nobody typed, as when a background task ends. It has no text.
# answer: something that the agent said.
# command: a shell command that the agent ran.
# file: the path of a file that the agent changed.
Kind = Literal["prompt", "wake", "answer", "command", "file"]

# Where a read stopped: a small JSON object for the reader alone, with none of the conversation's words.
Position = dict[str, Any]


class Transcript(NamedTuple):
    """Where a host keeps one conversation."""

    host: str
    path: str
    row: str  # the conversation's id, if the file is a database of many; otherwise empty
    signature: str  # differs whenever there may be more to read
    modified: str  # as the journal writes times


class Header(NamedTuple):
    """What is known of a conversation as a whole."""

    host: str
    session: str  # as the host's hooks name it, which for a subagent may be its parent's id
    cwd: str | None = None  # where it began
    branch: str | None = None  # the latest
    title: str | None = None  # None, too, when the part that was just read names none
    scripted: bool = False
    subagent: bool = False


class Event(NamedTuple):
    """One thing that happened. It belongs to the turn of the latest `prompt` or `wake` before it.

    Its text is whole, and its secrets are not yet masked.
    """

    kind: Kind
    key: str  # the same in every fork or resume that repeats the event, and on every read
    at: str  # as the journal writes times
    text: str = ""
    failed: bool | None = None  # of a command, if its outcome is known
    error: str = ""  # the telling lines of a failed command's output


class Reading(NamedTuple):
    """The events that follow a position, oldest first, as many as are safe to hold in memory."""

    header: Header
    events: list[Event]
    position: Position
    skipped: int  # records that were damaged or of an unknown type
    more: bool  # whether to read on from `position` at once


class Readers(Protocol):
    """The hosts' readers, as the features that store conversations are handed them."""

    def find(self, path: str | None) -> Iterable[Transcript]:
        """Return the transcripts at a path, or for None all on this machine. Raises ReadError."""

    def read_all(self, transcript: Transcript, position: Position | None) -> Iterator[Reading]:
        """Yield one reading after another, from the position to the transcript's end. Raises ReadError."""
