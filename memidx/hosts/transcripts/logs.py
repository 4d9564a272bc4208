"""Reading on in a transcript that is a log: a file of JSON records, to which the host only appends."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from glob import escape
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple
from zlib import crc32

from memidx.core.transcript import Header, Position, Reading, Transcript
from memidx.hosts.transcripts.events import Events, Record, Time, checksum, journal_time
from memidx.hosts.transcripts.reader import MALFORMED, Reader, unreadable
from memidx.store.files import open_to_read

LONGEST_RECORD = 64 << 20  # bytes; a longer one is skipped
DAMAGED = b"?"  # stands for a record that cannot be read

_BUFFER_BYTES = 1 << 18
_READING_BYTES = 8 << 20  # so that a hook always gets to the end of a reading
_CHECKED_BYTES = 1024  # at each end of what was read, to notice that it was rewritten
_MOST_WAITING = 64  # a call that was cut off by a crash waits for ever
_CHUNKS_TO_RECOGNISE = 50


class Chunk(NamedTuple):
    """The least that can be read from a log at once."""

    lines: list[bytes]
    end: int  # the offset of the next chunk


class Call(NamedTuple):
    """Something that has begun, and whose outcome a later record gives."""

    at: Time
    text: str = ""  # the command, if it is one
    paths: list[str] | None = None  # the files, if it is an edit
    background: bool = False  # whether its result says only that it was started


class Parser(ABC):
    """Takes a log's records in order. Only `header`, `notes` and `waiting` outlast a reading."""

    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self.header = Header(transcript.host, Path(transcript.path).stem)
        self.events = Events()
        self.notes: dict[str, Any] = {}  # part of the position, so never the conversation's words
        self.waiting: dict[str, Call] = {}
        self.offsets: dict[str, int] = {}  # of the chunk in which each waiting call began
        self.offset = 0  # of the chunk being taken

    @abstractmethod
    def take(self, record: Record) -> bool:
        """Add the record's events, and tell whether its type is known. Raises one of `MALFORMED`."""

    def take_line(self, line: bytes) -> bool:
        """Do as `take` does, for a record that is not parsed yet."""
        return self.take(json.loads(line))

    def wait_for(self, name: str, call: Call) -> None:
        """Keep a call in `waiting`, for later readings too."""
        self.waiting[name] = call
        self.offsets[name] = self.offset
        if len(self.waiting) > _MOST_WAITING:
            del self.waiting[next(iter(self.waiting))]

    def finish(self, name: str, call: Call, failed: bool | None, output: str) -> None:
        """Add the events of a command or an edit whose result has come."""
        if call.paths is None:
            outcome = None if call.background and not failed else failed
            self.events.command(name, call.at, call.text, outcome, output)
        elif failed is False:
            self.events.files(name, call.at, call.paths, self.header.cwd)

    def chained_key(self, origin: str, text: str) -> str:
        """Return a key for a message that has no id, made of its text and of all the messages before it."""
        self.notes["chain"] = checksum(f"{text}\n", self.notes.get("chain", 0))
        return f"{origin}:{self.notes['chain']:08x}"


class LogReader(Reader):
    """A reader for a host that keeps each conversation in a log of its own."""

    parser: type[Parser]
    suffixes: tuple[str, ...] = (".jsonl",)

    @abstractmethod
    def is_own(self, record: Record) -> bool:
        """Tell whether a record near the start of a file shows that this host wrote it."""

    def opened(self, path: str) -> AbstractContextManager[BinaryIO]:
        """Open a log for reading. Raises OSError."""
        return open_to_read(path, _BUFFER_BYTES)

    def chunks(self, file: BinaryIO) -> Iterator[Chunk]:
        """Yield the chunks from the file's offset on, but not a last one that is still being written."""
        end = file.tell()
        while line := file.readline(LONGEST_RECORD):
            end += len(line)
            if not line.endswith(b"\n") and not is_whole(line):
                while not line.endswith(b"\n"):
                    if len(line) < LONGEST_RECORD:
                        return
                    line = file.readline(LONGEST_RECORD)
                line, end = DAMAGED, file.tell()
            yield Chunk([line], end)

    def recognises(self, file: Path) -> bool:
        if file.suffix not in self.suffixes:
            return False
        with suppress(OSError), self.opened(str(file)) as opened:
            for chunk in islice(self.chunks(opened), _CHUNKS_TO_RECOGNISE):
                with suppress(*MALFORMED):
                    if self.is_own(json.loads(chunk.lines[0])):
                        return True
        return False

    def in_file(self, file: Path) -> list[Transcript]:
        try:
            status = file.stat()
        except FileNotFoundError:
            return []
        except OSError as error:
            raise unreadable(file, error) from error
        signature = f"{status.st_size}:{status.st_mtime_ns}"
        return [Transcript(self.host, str(file), "", signature, journal_time(status.st_mtime * 1000))]

    def newest(self, folder: Path, pattern: str, session: str) -> Transcript | None:
        """Return the latest transcript that matches a glob pattern, in which `{}` stands for the session."""
        if not session.strip(".") or os.path.basename(session) != session:
            return None
        found = (x for file in folder.glob(pattern.format(escape(session))) for x in self.in_file(file))
        return max(found, key=lambda transcript: transcript.modified, default=None)

    def read(self, transcript: Transcript, position: Position | None = None) -> Reading:
        try:
            with self.opened(transcript.path) as file:
                return self._read_on(file, self._resumed(file, transcript, position))
        except OSError as error:
            raise unreadable(transcript.path, error) from error

    def _read_on(self, file: BinaryIO, parser: Parser) -> Reading:
        skipped, more = 0, False
        start = file.seek(parser.offset)
        for chunk in self.chunks(file):
            skipped += _take(parser, chunk)
            parser.offset = chunk.end
            if more := parser.events.full or parser.offset - start >= _READING_BYTES:
                break
        position = {
            "offset": parser.offset,
            "check": _check(file, parser.offset),
            "header": parser.header._replace(title=None)._asdict(),
            "notes": parser.notes,
            "unprompted": parser.events.unprompted,
            "waiting": {name: parser.offsets[name] for name in parser.waiting},
        }
        return Reading(parser.header, parser.events.found, position, skipped, more)

    def _resumed(self, file: BinaryIO, transcript: Transcript, position: Position | None) -> Parser:
        """Return a parser as it was at the position, or a new one if that does not fit the file."""
        with suppress(*MALFORMED):
            if position and position["offset"] >= 0 and position["check"] == _check(file, position["offset"]):
                parser = self._parser_at(transcript, position)
                # The position says only where the waiting calls began, so their words are read again.
                again = self._parser_at(transcript, position)
                for offset in sorted(set(position["waiting"].values())):
                    file.seek(offset)
                    for chunk in islice(self.chunks(file), 1):
                        _take(again, chunk)
                parser.offsets = dict(position["waiting"])
                parser.waiting = {
                    name: call for name, call in again.waiting.items() if name in parser.offsets
                }
                return parser
        return self.parser(transcript)

    def _parser_at(self, transcript: Transcript, position: Position) -> Parser:
        parser = self.parser(transcript)
        parser.offset = position["offset"]
        parser.header = Header(**position["header"])
        parser.notes = dict(position["notes"])
        parser.events.unprompted = position["unprompted"]
        return parser


def is_whole(line: bytes) -> bool:
    """Tell whether a record with no line end after it has been written to its end."""
    try:
        return isinstance(json.loads(line), dict)
    except MALFORMED:
        return False


def _take(parser: Parser, chunk: Chunk) -> int:
    """Give the parser a chunk, and return how many of its records were skipped."""
    skipped = 0
    for line in chunk.lines:
        try:
            if not line.isspace() and not parser.take_line(line):
                skipped += 1
        except MALFORMED:
            skipped += 1
    return skipped


def _check(file: BinaryIO, offset: int) -> int:
    """Return a checksum of both ends of the file's first `offset` bytes."""
    size = min(offset, _CHECKED_BYTES)
    file.seek(0)
    start = file.read(size)
    file.seek(offset - size)
    return crc32(start + file.read(size))
