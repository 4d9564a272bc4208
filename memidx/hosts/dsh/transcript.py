"""DSH's transcripts: `sessions/<folder>/<session>/session.v4.jsonl.zstd`, a zstd frame for each write."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from memidx.core.transcript import Transcript
from memidx.hosts.transcripts.compression import next_frame
from memidx.hosts.transcripts.events import Record, Time, optional_text, text_of
from memidx.hosts.transcripts.logs import DAMAGED, LONGEST_RECORD, Call, Chunk, LogReader, Parser
from memidx.hosts.transcripts.reader import host_folder

_SHELLS = ("bash", "pwsh")
_EDITORS = ("write", "edit")
_BOOKKEEPING = (
    *("agent/", "approval/", "assistant/", "compaction/", "job/", "permission/", "request/", "sandbox/"),
    *("llm/", "session/", "step/", "subagent/", "system/", "todo/", "tool/", "turn/"),
)
_FAILURE = re.compile(r"(?m)^\[(?:exit code: -?[1-9]\d*|killed by signal: .+|timed out after .+)\]$")
_EXIT_CODE = re.compile(r"\[exit code: -?\d+\]$")
_FILES = "session*.jsonl*"


class _Parser(Parser):
    def take(self, record: Record) -> bool:
        if record["type"] == "session":
            cwd, subagent = optional_text(record.get("cwd")), record.get("origin") == "subagent"
            self.header = self.header._replace(session=str(record["id"]), cwd=cwd, subagent=subagent)
            return True
        data, at = record["data"], record["time"]
        match record["type"]:
            case "turn/start":
                self.events.begin_turn()
            case "user/message":
                if data["source"]["kind"] == "user":
                    self.events.prompt(data["id"], at, text_of(data["content"]))
            case "assistant/message":
                self.events.answer(data["message"]["id"], at, text_of(data["message"]["content"]))
            case "tool/call":
                self._take_call(data, at)
            case "tool/result":
                self._take_result(data)
            case "session/title" if data["source"]["kind"] != "fallback":  # that is the first prompt's start
                self.header = self.header._replace(title=optional_text(data["title"]))
            case other:
                return bool(other.startswith(_BOOKKEEPING))
        return True

    def _take_call(self, data: Record, at: Time) -> None:
        if data["name"] in _SHELLS:
            given = json.loads(data["arguments"])
            background = bool(given.get("run_in_background"))
            self.wait_for(data["callId"], Call(at, given["command"], background=background))
        elif data["name"] in _EDITORS:
            self.wait_for(data["callId"], Call(at, paths=[json.loads(data["arguments"])["file_path"]]))

    def _take_result(self, data: Record) -> None:
        result = data["message"]
        if call := self.waiting.pop(result["source"]["callId"], None):
            # The model may have moved to another folder since the session began.
            if call.paths and (path := (data.get("meta") or {}).get("path")):
                call = call._replace(paths=[path])
            output = text_of(result["content"])
            failed = bool(result.get("isError") or _FAILURE.search(output))
            self.finish(result["id"], call, failed, _EXIT_CODE.sub("", output).replace("[stderr]\n", ""))


class _Reader(LogReader):
    host = "dsh"
    parser = _Parser
    suffixes = (".zstd", ".jsonl")

    def files(self) -> Iterable[Path]:
        return [file for file in _sessions().glob(f"*/*/{_FILES}") if file.suffix in self.suffixes]

    def is_own(self, record: Record) -> bool:
        return record["type"] == "session" and {"id", "createdAt"} <= record.keys()

    def of_session(self, session: str, cwd: str) -> Transcript | None:
        project = _escaped(re.sub(r"[/\\:]+", "-", cwd)).lstrip("-") or "root"
        pattern, name = f"{{}}/{_FILES}", _escaped(session)
        here = self.newest(_sessions() / f"--{project[:251]}--", pattern, name)
        return here or self.newest(_sessions(), f"*/{pattern}", name)  # it may have begun in another folder

    def chunks(self, file: BinaryIO) -> Iterator[Chunk]:
        if not file.name.endswith(".zstd"):
            yield from super().chunks(file)
            return
        while True:
            start = file.tell()
            try:
                frame = next_frame(file, LONGEST_RECORD)
            except EOFError:
                return
            except ValueError:
                yield Chunk([DAMAGED], start)  # where the next frame begins is not known
                return
            yield Chunk([DAMAGED] if frame is None else frame.splitlines(), file.tell())


def _escaped(name: str) -> str:
    """Return a name as DSH spells it in a path: an unsafe UTF-16 unit is `~` and four hex digits."""

    def units(unsafe: re.Match[str]) -> str:
        return "~" + unsafe[0].encode("utf-16-be", "surrogatepass").hex("~", 2).upper()

    return re.sub(r"[^A-Za-z0-9._-]", units, name)


def _sessions() -> Path:
    return host_folder("DSH_HOME", ".dsh") / "sessions"


READER = _Reader()
