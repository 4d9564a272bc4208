"""Claude Code's transcripts: `projects/<folder>/<session>.jsonl`, with its subagents' beneath them."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from memidx.core.transcript import Transcript
from memidx.hosts.transcripts.events import Record, Time, checksum, inside, optional_text, text_of
from memidx.hosts.transcripts.logs import Call, LogReader, Parser
from memidx.hosts.transcripts.reader import host_folder

_SHELLS = ("Bash", "PowerShell")
_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_BOOKKEEPING = frozenset(
    {
        *("system", "progress", "file-history-snapshot", "last-prompt", "pr-link", "tag", "agent-name"),
        *("mode", "permission-mode", "atis-latch", "tools-used", "call-started", "cost-state"),
        *("api-request", "api-request-blob", "api-request-route", "api-request-shape"),
    }
)
# How the texts begin that the host writes in the person's name.
_NOTIFICATIONS = ("<task-notification>", "<agent-notification>", "<bash-notification>", "<teammate-message")
_NOT_TYPED = (
    *("<local-command-", "<bash-stdout>", "<bash-stderr>", "<user-prompt-submit-hook>"),
    *("[Request interrupted by user", "Operation stopped by hook:", "Stop hook feedback:"),
    "The user wants to clarify these questions.",
    "This session is being continued from a previous conversation",
)
_QUEUED = "queued:"
_SLASH_COMMAND = re.compile(r"/[\w:-]+(?:\s|$)")
_REFUSAL = "The user doesn't want to proceed"
_REASON_FOR_REFUSAL = re.compile(r"(?s)the user said:\n(.*?)(?:\n\nNote: The user's next message.*)?\Z")
_CHOICE = re.compile(r'(?s)"="(.*?)"(?=, "|\. | user notes:|\Z)')
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code -?\d+\n?")
_SESSION_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_HEAD_BYTES = 1000  # of a record: enough to see what it is


class _Parser(Parser):
    def __init__(self, transcript: Transcript) -> None:
        super().__init__(transcript)
        self._summaries: dict[str, str] = {}  # by the last message that each covers
        self._answers: set[str] = set()

    def take_line(self, line: bytes) -> bool:
        # Most of a transcript is tools' results, each written twice. No string can hold these bare quotes.
        if line.find(b'"type":"tool_result"', 0, _HEAD_BYTES) >= 0:
            if not self.waiting and line.find(_REFUSAL.encode(), 0, 2 * _HEAD_BYTES) < 0:
                return True
            if (copy := line.find(b',"toolUseResult":')) >= 0:
                with suppress(json.JSONDecodeError, KeyError):
                    record = json.loads(line[:copy] + b"}")
                    self._take_results(record["message"]["content"], record["timestamp"])
                    return True
        return super().take_line(line)

    def take(self, record: Record) -> bool:
        match record["type"]:
            case "user" | "assistant":
                self._take_message(record)
            case "queue-operation":
                self._take_queue_operation(record)
            case "attachment":
                self._take_attachment(record)
            case "summary":  # it may be another conversation's
                self._summaries[record["leafUuid"]] = record["summary"]
                if record["leafUuid"] in self._answers:
                    self._suggest_title(record["summary"])
            case "custom-title":
                self.notes["named"] = True
                self.header = self.header._replace(title=optional_text(record["customTitle"]))
            case "ai-title":
                self._suggest_title(record["aiTitle"])
            case other:
                return other in _BOOKKEEPING
        return True

    def _suggest_title(self, title: str) -> None:
        if not self.notes.get("named"):
            self.header = self.header._replace(title=optional_text(title))

    def _take_message(self, record: Record) -> None:
        if self.header.cwd is None:
            self._begin(record)
        if record.get("isSidechain") and not self.header.subagent:
            return
        if record["uuid"] in self._summaries:
            self._suggest_title(self._summaries[record["uuid"]])
        content = record["message"]["content"]
        if record["type"] == "assistant":
            self._answers.add(record["uuid"])
            self._take_assistant(record, content)
        elif isinstance(content, list) and any(block["type"] == "tool_result" for block in content):
            self._take_results(content, record["timestamp"])
            return
        else:
            self._take_user(record, text_of(content))
        branch = record.get("gitBranch")
        if branch != self.header.branch and branch not in (None, "", "HEAD"):
            self.header = self.header._replace(branch=optional_text(branch))

    def _begin(self, record: Record) -> None:
        session = self.header.session
        if not _SESSION_ID.fullmatch(session):  # a fork's first records may carry its parent's id
            session = optional_text(record.get("sessionId")) or session
        cwd, subagent = optional_text(record.get("cwd")), bool(record.get("isSidechain"))
        self.header = self.header._replace(session=session, cwd=cwd, subagent=subagent)

    def _take_user(self, record: Record, text: str) -> None:
        key, at = record["uuid"], record["timestamp"]
        self._leave_queue(text)
        if _is_from_host(record) or text.lstrip().startswith(_NOTIFICATIONS):
            self.events.begin_turn()
        elif record.get("planContent"):  # the agent's plan, which the host carries into a new conversation
            self.events.begin_turn()
            self.events.answer(key, at, _carried_plan(text))
        elif not record.get("isMeta") and not record.get("isCompactSummary"):
            self.header = self.header._replace(scripted=record.get("entrypoint") == "sdk-cli")
            if typed := _as_typed(text):
                self.events.begin_turn()
                self.events.prompt(key, at, typed)
            elif not text:  # only an image
                self.events.begin_turn()

    def _take_assistant(self, record: Record, content: str | list[Record]) -> None:
        if record["message"].get("model") == "<synthetic>" or record.get("isApiErrorMessage"):
            return
        at = record["timestamp"]
        self.notes.pop("refused", None)
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        for number, block in enumerate(blocks):
            if block["type"] == "text":
                self.events.answer(f"{record['uuid']}:{number}", at, block["text"])
            elif block["type"] == "tool_use":
                self._take_call(block["id"], block["name"], block["input"], at)

    def _take_call(self, name: str, tool: str, given: Record, at: Time) -> None:
        if tool in _SHELLS:
            self.wait_for(name, Call(at, given["command"], background=bool(given.get("run_in_background"))))
        elif tool in _EDITORS:
            self.wait_for(name, Call(at, paths=[given.get("file_path") or given["notebook_path"]]))
        elif tool == "ExitPlanMode":
            self.events.answer(f"{name}:plan", at, given.get("plan", ""))
        elif tool == "AskUserQuestion":
            self.events.answer(f"{name}:asked", at, "\n".join(x["question"] for x in given["questions"]))
            self.wait_for(name, Call(at))

    def _take_results(self, blocks: list[Record], at: Time) -> None:
        for block in blocks:
            if block["type"] != "tool_result":
                continue
            name, failed = block["tool_use_id"], bool(block.get("is_error"))
            call = self.waiting.pop(name, None)
            output = text_of(block.get("content"))
            if failed and output.startswith(_REFUSAL):
                self._take_refusal(name, at, output)
            elif call is None:
                continue
            elif not call.text and call.paths is None:
                self.events.prompt(name, at, "\n".join(_CHOICE.findall(output)))
            elif not failed:
                self.finish(name, call, False, "")
            elif exit_code := _EXIT_CODE.match(output):
                self.finish(name, call, True, output[exit_code.end() :])
            elif not output.startswith(("<tool_use_error>", "Permission ", "The user ", "[Request ")):
                self.finish(name, call, True, output)  # a timeout, say; those others never ran

    def _take_refusal(self, name: str, at: Time, output: str) -> None:
        """Add the reason that the person typed, once although each call that it stopped repeats it."""
        reason = _REASON_FOR_REFUSAL.search(output)
        if reason and self.notes.get("refused") != checksum(reason[1]):
            self.notes["refused"] = checksum(reason[1])
            self.events.prompt(name, at, _as_typed(reason[1]))

    def _take_queue_operation(self, record: Record) -> None:
        """Follow the queue of prompts, in which alone older versions record one that is typed mid-turn."""
        operation, text, at = record["operation"], text_of(record.get("content")), record["timestamp"]
        if operation == "enqueue":
            # Notifications and slash commands do not leave the queue in their turn.
            if _as_typed(text) and not _SLASH_COMMAND.match(text):
                self.wait_for(_queued_key(at, text), Call(at, text))
        elif operation == "popAll":  # taken back to be edited
            for name in self._queue():
                del self.waiting[name]
        elif operation == "remove":
            name = next((x for x in self._queue() if not text or self.waiting[x].text == text), "")
            queued = self.waiting.pop(name, None)
            if queued and "reason" not in record:  # versions that give a reason write an attachment too
                self.notes["delivered"] = [*self.notes.get("delivered", [])[-7:], checksum(queued.text)]
                self.events.prompt(name, queued.at, queued.text)

    def _queue(self) -> list[str]:
        return [name for name in self.waiting if name.startswith(_QUEUED)]

    def _leave_queue(self, delivered: str) -> None:
        """Forget the queued prompts that have now been recorded in a message, alone or together."""
        for name in self._queue():
            if self.waiting[name].text.strip() in delivered:
                del self.waiting[name]

    def _take_attachment(self, record: Record) -> None:
        attachment = record["attachment"]
        if attachment["type"] != "queued_command" or attachment.get("commandMode", "prompt") != "prompt":
            return
        text, at = text_of(attachment["prompt"]), record["timestamp"]
        typed_here = not _is_from_host(attachment) and not attachment.get("isMeta")
        self._leave_queue(text)
        if typed_here and checksum(text) not in self.notes.get("delivered", ()):
            self.events.prompt(_queued_key(at, text), at, _as_typed(text))


def _queued_key(at: str, text: str) -> str:
    return f"{_QUEUED}{at}:{checksum(text):08x}"


def _is_from_host(message: Record) -> bool:
    origin = message.get("origin") or {}
    return message.get("promptSource") == "system" or origin.get("kind", "human") != "human"


def _as_typed(text: str) -> str:
    """Return a prompt as the person typed it, or nothing if the host wrote it."""
    text = text.strip()
    if text.startswith(_NOT_TYPED + _NOTIFICATIONS):
        return ""
    if text.startswith(("<command-name>", "<command-message>")):
        name = inside("command-name", text).removeprefix("/")
        return f"/{name} {inside('command-args', text)}" if name else ""
    if text.startswith("<bash-input>"):
        return "!" + inside("bash-input", text)
    return text


def _carried_plan(text: str) -> str:
    plan = text.removeprefix("Implement the following plan:")
    return plan.partition("If you need specific details from before exiting plan mode")[0]


class _Reader(LogReader):
    host = "claude-code"
    parser = _Parser

    def files(self) -> Iterable[Path]:
        return [*_projects().glob("*/*.jsonl"), *_projects().glob("*/*/subagents/**/agent-*.jsonl")]

    def is_own(self, record: Record) -> bool:
        is_message = record["type"] in ("user", "assistant") and {"uuid", "sessionId"} <= record.keys()
        return is_message and "content" in record["message"]  # Qwen Code's have `parts`

    def of_session(self, session: str, cwd: str) -> Transcript | None:
        return self.newest(_projects(), "*/{}.jsonl", session)


def _projects() -> Path:
    return host_folder("CLAUDE_CONFIG_DIR", ".claude") / "projects"


READER = _Reader()
