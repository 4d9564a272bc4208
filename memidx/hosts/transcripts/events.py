"""Turning what a host recorded into events, by the rules that all hosts share."""

import os
from datetime import UTC, datetime
from typing import Any
from zlib import crc32

from memidx.core.journal.records import timestamp
from memidx.core.shell_text import telling_lines, without_written_files
from memidx.core.speech import without_injected
from memidx.core.transcript import Event, Kind

Record = dict[str, Any]
Time = str | float  # in ISO form, or milliseconds since 1970

_FULL_CHARS = 1_000_000
_EVENT_OVERHEAD_CHARS = 300


class Events:
    """Collects the events of one reading."""

    def __init__(self, unprompted: bool = False) -> None:
        self.found: list[Event] = []
        self.unprompted = unprompted  # whether a turn has begun in which nothing was typed or said yet
        self._size = 0

    @property
    def full(self) -> bool:
        """Tell whether the reading should end here, to bound its memory."""
        return self._size >= _FULL_CHARS

    def begin_turn(self) -> None:
        """Note a new turn, so that what the agent does next is never taken to answer an earlier prompt."""
        self.unprompted = True

    def prompt(self, key: str, at: Time, text: str) -> None:
        """Add what the person typed, unless all of the text was injected."""
        self._add("prompt", key, at, _own_words(text))

    def answer(self, key: str, at: Time, text: str) -> None:
        """Add what the agent said, unless that is nothing."""
        self._add("answer", key, at, _own_words(text))

    def command(self, key: str, at: Time, command: str, failed: bool | None, output: str = "") -> None:
        """Add a command, with the telling part of its output if it failed."""
        error = telling_lines(output) if failed else ""
        self._add("command", key, at, without_written_files(command), failed, error)

    def files(self, key: str, at: Time, paths: list[str], cwd: str | None) -> None:
        """Add the files that one edit changed, whose paths may be relative to `cwd`."""
        for number, path in enumerate(paths):
            self._add("file", f"{key}:{number}", at, os.path.join(cwd or "", path))

    def _add(
        self, kind: Kind, key: str, at: Time, text: str, failed: bool | None = None, error: str = ""
    ) -> None:
        if not (text := text.strip()):
            return
        event = Event(kind, encodable(key), journal_time(at), encodable(text), failed, encodable(error))
        if self.unprompted and kind != "prompt":
            self.found.append(Event("wake", f"{event.key}:wake", event.at))
        self.unprompted = False
        self.found.append(event)
        self._size += len(text) + _EVENT_OVERHEAD_CHARS


def _own_words(text: str) -> str:
    return without_injected(text) if "<" in text or "&lt;" in text else text  # asking first is much quicker


def encodable(text: str) -> str:
    """Return the text without the halves of characters that JavaScript leaves when it cuts a string."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def optional_text(value: object) -> str | None:
    """Return a header's field if it is a text that says something."""
    return encodable(value) if value and isinstance(value, str) else None


def journal_time(at: Time) -> str:
    """Return a host's time as the journal writes times. Raises ValueError."""
    if isinstance(at, str):
        return timestamp(datetime.fromisoformat(at))
    return timestamp(datetime.fromtimestamp(at / 1000, UTC))


def text_of(content: str | list[Record] | None) -> str:
    """Return the text of a message, which is a string or a list of blocks, without thinking or images."""
    if isinstance(content, str):
        return content
    blocks = (block for block in content or () if block.get("type", "text").lower() == "text")
    return "\n".join(block["text"] for block in blocks if "text" in block and not block.get("thought"))


def inside(tag: str, text: str) -> str:
    """Return what stands between a tag's first opening and its last closing, or nothing."""
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0]


def checksum(text: str, before: int = 0) -> int:
    """Return a number that stands for the text, and for those whose checksum is `before`."""
    return crc32(text.encode(errors="replace"), before)
