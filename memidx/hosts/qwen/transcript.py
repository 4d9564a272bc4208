"""Qwen Code's transcripts: `projects/<folder>/chats/<id>.jsonl`, and `subagents/<id>/*.jsonl` beside it."""

import re
from collections.abc import Iterable
from pathlib import Path

from memidx.core.transcript import Transcript
from memidx.hosts.install.folders import from_variable
from memidx.hosts.transcripts.events import Record, optional_text, text_of
from memidx.hosts.transcripts.logs import Call, LogReader, Parser
from memidx.hosts.transcripts.reader import host_folder

_EDITORS = ("write_file", "edit", "notebook_edit")
_FAILURE = re.compile(r"(?m)^Exit Code: -?[1-9]\d*$")


class _Parser(Parser):
    def take(self, record: Record) -> bool:
        self.header = self.header._replace(
            session=str(record["sessionId"]),
            cwd=self.header.cwd or optional_text(record.get("cwd")),
            branch=optional_text(record.get("gitBranch")) or self.header.branch,
            subagent=record.get("isSidechain") is True,
        )
        kind, details = record["type"], record.get("systemPayload") or {}
        if kind == "user":
            self._take_user(record, details)
        elif kind == "assistant":
            self._take_assistant(record)
        elif kind == "tool_result":
            for part in record["message"]["parts"]:
                if "functionResponse" in part:
                    self._take_result(part["functionResponse"])
        elif record.get("subtype") == "custom_title":
            self.header = self.header._replace(title=optional_text(details.get("customTitle")))
        return kind in ("user", "assistant", "tool_result", "system")

    def _take_user(self, record: Record, details: Record) -> None:
        """Take what was typed, which is also kept apart from the parts that hooks and files added."""
        if record.get("subtype") != "mid_turn_user_message":
            self.events.begin_turn()
        is_typed = record.get("subtype") in (None, "mid_turn_user_message")
        if is_typed and record.get("provenance", "real_user") == "real_user":
            typed = details.get("displayText") or text_of(record["message"]["parts"][:1])
            self.events.prompt(record["uuid"], record["timestamp"], typed)

    def _take_assistant(self, record: Record) -> None:
        at, parts = record["timestamp"], record["message"]["parts"]
        self.events.answer(record["uuid"], at, text_of(parts))
        for call in (part["functionCall"] for part in parts if "functionCall" in part):
            given = call.get("args", {})
            if call["name"] in _EDITORS:
                self.wait_for(call["id"], Call(at, paths=[given.get("file_path") or given["notebook_path"]]))
            elif call["name"] == "run_shell_command":
                background = given.get("is_background") is True
                self.wait_for(call["id"], Call(at, given["command"], background=background))

    def _take_result(self, result: Record) -> None:
        if call := self.waiting.pop(result["id"], None):
            response = result["response"]
            text = response.get("error") or response.get("output") or ""
            failed = "error" in response or (call.paths is None and bool(_FAILURE.search(text)))
            output = text.partition("\nOutput: ")[2].rpartition("\nError: ")[0] or text
            self.finish(result["id"], call, failed, "" if output.strip() == "(empty)" else output)


class _Reader(LogReader):
    host = "qwen"
    parser = _Parser

    def files(self) -> Iterable[Path]:
        return [*_projects().glob("*/chats/*.jsonl"), *_projects().glob("*/subagents/*/*.jsonl")]

    def is_own(self, record: Record) -> bool:
        return {"uuid", "sessionId"} <= record.keys() and "parts" in record["message"]

    def of_session(self, session: str, cwd: str) -> Transcript | None:
        return self.newest(_projects(), "*/chats/{}.jsonl", session)


def _projects() -> Path:
    return Path(from_variable("QWEN_RUNTIME_DIR") or host_folder("QWEN_HOME", ".qwen"), "projects")


READER = _Reader()
