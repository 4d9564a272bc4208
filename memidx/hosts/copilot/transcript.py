"""Copilot CLI's transcripts: `session-state/<id>/events.jsonl`. VS Code writes the same records."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from memidx.core.patches import patched_files
from memidx.core.transcript import Transcript
from memidx.hosts.copilot.hooks import EXIT_CODE
from memidx.hosts.transcripts.events import Record, optional_text
from memidx.hosts.transcripts.logs import Call, LogReader, Parser
from memidx.hosts.transcripts.reader import host_folder


class CopilotParser(Parser):
    """Takes the main agent's records. A subagent's are in the same log, and are left out."""

    shell_tools: tuple[str, ...] = ("bash", "powershell")

    def take(self, record: Record) -> bool:
        kind, data, key, at = record["type"], record["data"], record["id"], record["timestamp"]
        if record.get("agentId") or data.get("parentToolCallId"):
            return True
        if kind in ("session.start", "session.resume", "session.context_changed"):
            self._take_place(data)
        elif kind == "session.title_changed":
            self.header = self.header._replace(title=optional_text(data["title"]))
        elif kind == "user.message":
            self.events.begin_turn()
            if data.get("source") in (None, "user"):  # else a skill, an agent or the host wrote it
                self.events.prompt(key, at, data["content"])
        elif kind == "assistant.message":
            self.events.answer(key, at, data.get("content") or "")
        elif kind == "tool.execution_start":
            self._take_call(at, data)
        elif kind == "tool.execution_complete" and (call := self.waiting.pop(data["toolCallId"], None)):
            self._take_result(call, data)
        return True  # it has dozens of other types, and adds more with each version

    def edited_files(self, tool: str, arguments: Any) -> list[str]:
        """Return the paths that a tool's call changes; none, if it is no edit."""
        if tool == "apply_patch":
            return patched_files(arguments if isinstance(arguments, str) else arguments["input"])
        if tool in ("create", "edit", "str_replace_editor") and arguments.get("command") != "view":
            return [arguments["path"]]
        return []

    def _take_place(self, data: Record) -> None:
        context = data.get("context") or data
        self.header = self.header._replace(
            session=optional_text(data.get("sessionId")) or self.header.session,
            cwd=self.header.cwd or optional_text(context.get("cwd")),
            branch=optional_text(context.get("branch")) or self.header.branch,
        )

    def _take_call(self, at: str, data: Record) -> None:
        tool, arguments = data["toolName"], data.get("arguments")
        if tool in self.shell_tools:
            self.wait_for(data["toolCallId"], Call(at, data["arguments"]["command"]))
        elif paths := self.edited_files(tool, arguments):
            self.wait_for(data["toolCallId"], Call(at, paths=paths))

    def _take_result(self, call: Call, data: Record) -> None:
        failed: bool | None = not data["success"]
        output = (data.get("result") or {}).get("content") or (data.get("error") or {}).get("message") or ""
        if call.paths is None and not failed:
            ending = re.search(EXIT_CODE, output)
            failed = ending[1] != "0" if ending else None
            output = output[: ending.start()] if ending else output  # hooks' texts follow it
        self.finish(data["toolCallId"], call, failed, output)


class _Reader(LogReader):
    host = "copilot"
    parser = CopilotParser

    def files(self) -> Iterable[Path]:
        return _sessions().glob("*/events.jsonl")

    def is_own(self, record: Record) -> bool:
        return record["type"] == "session.start" and "vscodeVersion" not in record["data"]

    def of_session(self, session: str, cwd: str) -> Transcript | None:
        return self.newest(_sessions(), "{}/events.jsonl", session)


def _sessions() -> Path:
    return host_folder("COPILOT_HOME", ".copilot") / "session-state"


READER = _Reader()
