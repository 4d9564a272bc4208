"""Codex's transcripts: `sessions/<year>/<month>/<day>/rollout-<time>-<session>.jsonl`.

A "paginated" one records each finished item. An older one has only messages, and the model's calls.
"""

import json
import re
import shlex
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import BinaryIO

from memidx.core.patches import patched_files
from memidx.core.transcript import Transcript
from memidx.hosts.transcripts.events import Record, Time, optional_text, text_of
from memidx.hosts.transcripts.logs import Call, LogReader, Parser
from memidx.hosts.transcripts.reader import host_folder

_BOOKKEEPING = ("turn_context", "world_state", "token_usage_record", "compacted")
_SHELLS = ("shell", "shell_command", "exec_command", "container.exec")
_SCRIPT_OPTIONS = ("-c", "-lc", "-Command", "/c")
_EDITOR_CONTEXT = ("# Context from my IDE setup:", "# Files mentioned by the user:")
_NOT_TYPED = ("<subagent_notification>", "<turn_aborted>", "<user_instructions>", "<hook_prompt")
_EXIT_CODE = re.compile(r"(?m)^(?:Exit code:|Process exited with code) (-?\d+)$")


class _Parser(Parser):
    def take(self, record: Record) -> bool:
        match record["type"]:
            case "session_meta":
                self._take_meta(record["payload"])
            case "event_msg":
                self._take_event(record["payload"], record["timestamp"])
            case "response_item":
                if not self.notes.get("paginated"):
                    self._take_response(record["payload"], record["timestamp"])
            case other:
                return other in _BOOKKEEPING
        return True

    def _take_meta(self, meta: Record) -> None:
        if "origin" not in self.notes:
            source = meta.get("source")
            self.notes["paginated"] = meta.get("history_mode") == "paginated"
            self.header = self.header._replace(
                session=str(meta.get("session_id") or meta["id"]),
                cwd=optional_text(meta.get("cwd")),
                branch=optional_text((meta.get("git") or {}).get("branch")),
                scripted=source == "exec",
                subagent=isinstance(source, dict) and "subagent" in source,
            )
        # An older fork copies its parent's records, this one included, and gives them new times.
        self.notes["origin"] = meta["id"]

    def _take_event(self, event: Record, at: Time) -> None:
        paginated = self.notes.get("paginated")
        match event["type"]:
            case "task_started":
                self.events.begin_turn()
            case "thread_name_updated":
                self.header = self.header._replace(title=optional_text(event.get("thread_name")))
            case "item_completed" if paginated:
                self._take_item(event["item"], at)
            case "user_message" if not paginated:
                self.events.prompt(self._key(event["message"]), at, _as_typed(event["message"]))
            case "agent_message" if not paginated:
                self.events.answer(self._key(event["message"]), at, event["message"])

    def _key(self, message: str) -> str:
        return self.chained_key(self.notes["origin"], message)

    def _take_item(self, item: Record, at: Time) -> None:
        match item["type"]:
            case "UserMessage":
                self.events.prompt(item["id"], at, _as_typed(text_of(item["content"])))
            case "AgentMessage":
                self.events.answer(item["id"], at, text_of(item["content"]))
            case "Plan":
                self.events.answer(item["id"], at, item["text"])
            case "CommandExecution" if item["status"] != "declined":
                failed = item["status"] == "failed" or bool(item.get("exit_code"))
                output = item.get("aggregated_output") or ""
                self.events.command(item["id"], at, _script(item["command"]), failed, output)
            case "FileChange" if item["status"] == "completed":
                moved = [x["move_path"] for x in item["changes"].values() if x.get("move_path")]
                self.events.files(item["id"], at, [*item["changes"], *moved], self.header.cwd)

    def _take_response(self, item: Record, at: Time) -> None:
        match item["type"]:
            case "custom_tool_call" if item["name"] == "apply_patch":
                self.wait_for(item["call_id"], Call(at, paths=patched_files(item["input"])))
            case "function_call" if item["name"] in _SHELLS:
                given = json.loads(item["arguments"])
                script = _script(given.get("cmd") or given["command"])
                paths = patched_files(script) if script.startswith("apply_patch") else None
                self.wait_for(item["call_id"], Call(at, script, paths))
            case "function_call_output" | "custom_tool_call_output" if item["call_id"] in self.waiting:
                failed, output = _outcome(text_of(item["output"]))
                self.finish(item["call_id"], self.waiting.pop(item["call_id"]), failed, output)


def _as_typed(text: str) -> str:
    if text.lstrip().startswith(_EDITOR_CONTEXT):
        return text.rpartition("## My request for Codex:")[2]
    return "" if text.startswith(_NOT_TYPED) else text


def _script(command: str | list[str]) -> str:
    """Return a command as the model wrote it, without the shell that Codex starts for it."""
    if isinstance(command, str):
        return command
    if len(command) >= 3 and command[-2] in _SCRIPT_OPTIONS and command[1].startswith(("-", "/")):
        return command[-1]
    return shlex.join(command)


def _outcome(result: str) -> tuple[bool | None, str]:
    """Return whether a call failed, if its result says, and what it printed."""
    if result.startswith('{"output"'):
        parsed = json.loads(result)
        return parsed["metadata"]["exit_code"] != 0, parsed["output"]
    preamble, _, output = result.partition("\nOutput:\n")
    exit_code = _EXIT_CODE.search(preamble)
    return (exit_code[1] != "0" if exit_code else None), output


class _Reader(LogReader):
    host = "codex"
    parser = _Parser
    suffixes = (".jsonl", ".zst")

    def files(self) -> Iterable[Path]:
        folders = (_home() / name for name in ("sessions", "archived_sessions"))
        return [x for folder in folders for x in folder.rglob("rollout-*") if x.suffix in self.suffixes]

    def opened(self, path: str) -> AbstractContextManager[BinaryIO]:
        if not path.endswith(".zst"):
            return super().opened(path)
        # Only idle transcripts are compressed, so a hook never pays for this import.
        from memidx.hosts.transcripts.compression import decompressed

        return decompressed(path)

    def is_own(self, record: Record) -> bool:
        return record["type"] == "session_meta" and "id" in record["payload"]

    def of_session(self, session: str, cwd: str) -> Transcript | None:
        return self.newest(_home(), "sessions/*/*/*/rollout-*-{}.jsonl", session)


def _home() -> Path:
    return host_folder("CODEX_HOME", ".codex")


READER = _Reader()
