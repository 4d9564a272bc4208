"""Gemini CLI's transcripts: `tmp/<project>/chats/session-<time>-<start of the id>.jsonl`.

Older versions keep one `.json` document instead, and write all of it again after every message.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from memidx.core.transcript import Transcript
from memidx.hosts.transcripts.events import Record, checksum, inside, optional_text, text_of
from memidx.hosts.transcripts.logs import LONGEST_RECORD, Chunk, LogReader, Parser, is_whole
from memidx.hosts.transcripts.reader import host_folder

_EDITORS = ("write_file", "replace")
_NOT_TYPED = (
    *("<session_context>", "<state_snapshot>", "System: "),
    "Here is the user's editor context as a JSON object",
    "Here is a summary of changes in the user's editor context",
)
_NOT_SAID = ("Got it. Thanks for the additional context!", "Got it. Thanks for the context!")
_ATTACHED_FILES = "--- Content from referenced files ---"
_FAILURE = re.compile(r"(?m)^(?:Exit Code: -?[1-9]\d*|Signal: \d+)$")
_NOT_OUTPUT = re.compile(
    r"(?m)^(?:Output: (?:\(empty\)$)?|(?:Exit Code|Signal|Process Group PGID): .*|.*: \(none\)$)"
)
_REMEMBERED_KEYS = 64


class _Parser(Parser):
    def take(self, record: Record) -> bool:
        if "projectHash" in record:
            self._begin(record)
        elif "$set" in record:
            self._take_title(record["$set"])
        elif "type" in record:
            return self._take_message(record)
        else:
            # What was rewound did happen, and a patch only restates messages for the model.
            return "$rewindTo" in record or "$patch" in record
        return True

    def _begin(self, record: Record) -> None:
        self.header = self.header._replace(
            session=str(record["sessionId"]),
            cwd=_project_of(Path(self.transcript.path)),
            subagent=record.get("kind") == "subagent",
        )
        self._take_title(record)
        for message in record.get("messages", ()):
            self._take_message(message)

    def _take_title(self, fields: Record) -> None:
        if title := optional_text(fields.get("summary")):
            self.header = self.header._replace(title=title)

    def _take_message(self, message: Record) -> bool:
        key, at = message["id"], message["timestamp"]
        text = text_of(message.get("displayContent") or message.get("content"))
        if message["type"] == "user":
            if text and not text.lstrip().startswith(_NOT_TYPED) and self._is_new(key):
                self.events.prompt(key, at, text.partition(_ATTACHED_FILES)[0])
        elif message["type"] == "gemini":
            if text and text not in _NOT_SAID and self._is_new(key):
                self.events.answer(key, at, text)
            for call in message.get("toolCalls", ()):
                if call["status"] in ("success", "error") and self._is_new(f"{key}:{call['id']}"):
                    self._take_call(f"{key}:{call['id']}", call)
        return message["type"] in ("user", "gemini", "info", "warning", "error")

    def _is_new(self, key: str) -> bool:
        """Tell whether this is the key's first time: a message is written again whenever it changes."""
        recent = self.notes.get("recent", [])
        if checksum(key) in recent:
            return False
        self.notes["recent"] = [*recent, checksum(key)][-_REMEMBERED_KEYS:]
        return True

    def _take_call(self, key: str, call: Record) -> None:
        at, given = call["timestamp"], call["args"]
        if call["name"] in _EDITORS and call["status"] == "success":
            self.events.files(key, at, [given["file_path"]], self.header.cwd)
        elif call["name"] == "run_shell_command":
            response = call["result"][0]["functionResponse"]["response"]
            output = response.get("output") or response.get("error") or ""
            output = inside("untrusted_context", output) or output
            failed = call["status"] == "error" or bool(_FAILURE.search(output))
            outcome = None if given.get("is_background") and not failed else failed
            self.events.command(key, at, given["command"], outcome, _NOT_OUTPUT.sub("", output))


def _project_of(file: Path) -> str | None:
    """Return the project's folder, which is noted beside `chats`."""
    for folder in file.parents:
        if folder.name == "chats":
            with suppress(OSError):
                return (folder.parent / ".project_root").read_text("utf-8", "replace").strip() or None
    return None


class _Reader(LogReader):
    host = "gemini"
    parser = _Parser
    suffixes = (".jsonl", ".json")

    def files(self) -> Iterable[Path]:
        return [file for file in _projects().glob("*/chats/**/*") if file.suffix in self.suffixes]

    def is_own(self, record: Record) -> bool:
        return {"sessionId", "projectHash"} <= record.keys()

    def of_session(self, session: str, cwd: str) -> Transcript | None:
        return self.newest(_projects(), "*/chats/session-*-{}.json*", session[:8])

    def chunks(self, file: BinaryIO) -> Iterator[Chunk]:
        if not file.name.endswith(".json"):
            yield from super().chunks(file)
        elif is_whole(document := file.read(LONGEST_RECORD)):
            yield Chunk([document], file.tell())


def _projects() -> Path:
    return host_folder("GEMINI_CLI_HOME") / ".gemini" / "tmp"


READER = _Reader()
