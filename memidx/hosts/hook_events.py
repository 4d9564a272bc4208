"""The one kind of event that every hook payload becomes, and the hook protocol that most hosts share."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from memidx.agent.tool_use import CHANGING_TOOLS, OWN_TOOLS, ToolUse
from memidx.core.patches import patched_files
from memidx.texts import t

Json = dict[str, Any]
# An "edit" is a "tool" event that the host takes no reply to.
EventKind = Literal["start", "subagent", "prompt", "tool", "edit", "answer", "stop", "compacting"]
# Whether a conversation may be stored: a host may have been told to keep no transcript of it.
Keeping = Literal["anyhow", "from_transcript", "never"]

PING_EVENT = "memidx-doctor"  # the hook answers it with "pong", which shows that the payload arrived


class Subscription(NamedTuple):
    """An event that the installer asks the host to send to `memidx hook`."""

    event: str
    matcher: str | None = None  # the tools, or the trigger, that it is for


class Event(NamedTuple):
    """Something that happened in a conversation, in the same form whichever host reported it."""

    name: str  # the host's own name for it
    kind: EventKind | None  # None if there is nothing to do
    session: str
    directory: str
    source: str  # why a conversation starts: startup, new, resume, reopen, fork, clear or compact
    stamp: str  # when the host says that it happened, if it does
    text: str  # the prompt or the answer
    tool: ToolUse
    completed: bool  # the turn was not aborted
    continued: bool  # another hook sent the model back to work after an earlier stop
    subagent: str  # its id, if the event is a subagent's
    context_tokens: int | None  # the size of the model's context, from a host that hides its compactions
    transcript: str  # its path, if the host names one
    keeping: Keeping


def own_tools(prefix: str) -> str:
    """Return the part of a matcher that names memidx's own tools, which a host calls by this prefix."""
    return "|".join(prefix + name for name in OWN_TOOLS)


def first_text(payload: Json, *keys: str) -> str:
    """Return the first non-empty string under one of these keys, or "" if there is none."""
    return next((value for key in keys if isinstance(value := payload.get(key), str) and value), "")


def copilot_or_vscode(payload: Json) -> str | None:
    """Return which of these two hosts the payload shows signs of, if either."""
    folder, name = os.path.split(first_text(payload, "transcript_path", "transcriptPath"))
    if os.path.basename(folder) == "transcripts":
        return "vscode"
    is_copilot = name == "events.jsonl" if name else "COPILOT_CLI" in os.environ
    return "copilot" if is_copilot else None


class HostHooks:
    """Translates one host's payloads into events, and memidx's replies into that host's shape.

    The defaults are what most hosts do. A host's `hooks.py` overrides whatever differs.
    """

    subscriptions: tuple[Subscription, ...] = ()
    # Names of events and of tools are in lower case here, and are matched in any case.
    event_kinds: Mapping[str, EventKind] = {
        "sessionstart": "start",
        "userpromptsubmit": "prompt",
        "subagentstart": "subagent",
        "posttooluse": "tool",
        "posttoolusefailure": "tool",
        "stop": "stop",
    }
    writing_tools: tuple[str, ...] = ("write", "edit", "multiedit", "notebookedit")
    reading_tools: tuple[str, ...] = ("read",)
    shell_tools: tuple[str, ...] = ("bash", "powershell", "shell")
    # The keys under which a payload, or a tool's arguments, may hold each value. The first found is used.
    session_keys: tuple[str, ...] = ("session_id",)
    answer_keys: tuple[str, ...] = ("last_assistant_message",)
    path_keys: tuple[str, ...] = ("file_path", "notebook_path", "path")
    patch_keys: tuple[str, ...] = ()
    response_keys: tuple[str, ...] = ("tool_response",)
    project_variable: str | None = None  # names the project's folder to the programs that the host starts
    client_name: str  # part of the name by which it greets an MCP server, in lower case
    resumes_without_briefing = False  # it restores all of the context but what came at the start
    drops_server_rules = False  # it does not give the model an MCP server's instructions
    escapes_brackets = False  # it turns `<` and `>` in a hook's text into `&lt;` and `&gt;`
    may_have_no_folder = False  # it is an editor, which also runs with no folder open

    def other_sender(self, payload: Json) -> str | None:
        """Return the name of the host that really sent the payload, if another one runs this host's hooks."""
        return None

    def to_event(self, payload: Json) -> Event:
        """Return the payload as an event. Unknown fields, and fields of the wrong type, are ignored."""
        kind, directory = self.kind_of(payload), self.directory_of(payload)
        working_directory = first_text(payload, "cwd") or directory
        text_keys = ("prompt",) if kind == "prompt" else self.answer_keys
        return Event(
            name=first_text(payload, "hook_event_name"),
            kind=kind,
            session=first_text(payload, *self.session_keys),
            directory=directory,
            source=self.source_of(payload),
            stamp=first_text(payload, "timestamp"),
            text=first_text(payload, *text_keys),
            tool=self._tool_use(kind, payload, working_directory),
            completed=first_text(payload, "status") in ("", "completed"),
            continued=payload.get("stop_hook_active") is True,
            subagent=first_text(payload, "agent_id"),
            context_tokens=self.context_tokens(payload) if kind in ("prompt", "tool") else None,
            transcript=first_text(payload, "transcript_path"),
            keeping=self.keeping(payload),
        )

    def to_reply(self, event: Event, context: str, message: str) -> Json:
        """Return the object to print. `context` is for the model and `message` for the person, if any."""
        if self.escapes_brackets:
            context = _with_escaping_explained(context)
        return {key: value for key, value in self.reply_fields(event, context, message).items() if value}

    def kind_of(self, payload: Json) -> EventKind | None:
        """Return the kind of event that the payload reports, or None if memidx has nothing to do."""
        return self.event_kinds.get(first_text(payload, "hook_event_name").lower())

    def source_of(self, payload: Json) -> str:
        """Return why a conversation starts. `reopen` is a resume in which the briefing is not restored."""
        source = first_text(payload, "source") or "startup"
        return "reopen" if self.resumes_without_briefing and source in ("resume", "branch") else source

    def directory_of(self, payload: Json) -> str:
        """Return the folder that decides the project, or "" if the payload names none."""
        return first_text(payload, "cwd") or (os.path.expanduser("~") if self.may_have_no_folder else "")

    def keeping(self, payload: Json) -> Keeping:
        """Return whether the conversation may be stored, and whether also if it has no transcript."""
        return "anyhow"

    def context_tokens(self, payload: Json) -> int | None:
        """Return the size of the model's context, if only that shows the host's compactions."""
        return None

    def reply_fields(self, event: Event, context: str, message: str) -> Json:
        """Return the fields of a reply in the host's shape. Empty ones are dropped afterwards."""
        for_model = {"hookEventName": event.name, "additionalContext": context} if context else None
        return {"hookSpecificOutput": for_model, "systemMessage": message}

    def command_outcome(self, payload: Json) -> tuple[bool | None, str]:
        """Return whether a shell command failed (None if the host does not say), and what it printed."""
        error = first_text(payload, "error", "error_message")
        return bool(error) and payload.get("is_interrupt") is not True, error

    def _tool_use(self, kind: EventKind | None, payload: Json, directory: str) -> ToolUse:
        """Return what the tool call in this payload did; nothing, for other events and other tools."""
        name, arguments = first_text(payload, "tool_name").lower(), payload.get("tool_input")
        if kind == "edit":
            name, arguments = "edit", payload
        if kind not in ("tool", "edit") or not isinstance(arguments, dict):
            return ToolUse()
        response = next(filter(None, map(payload.get, self.response_keys)), None)
        if name in self.shell_tools:
            failed, output = self.command_outcome(payload)
            command = first_text(arguments, "command")
            return ToolUse((), (), command, directory, "" if failed is False else output, bool(failed))
        if name.endswith(OWN_TOOLS):
            exchange = "\n".join(_strings_in([arguments, response]))
            return ToolUse(memory_exchange=exchange, changed_memory=name.endswith(CHANGING_TOOLS))
        if isinstance(response, dict) and response.get("error"):
            return ToolUse()
        named = first_text(arguments, *self.path_keys)
        paths = [named] if named else patched_files(first_text(arguments, *self.patch_keys))
        paths = [os.path.join(directory, path) for path in paths]
        return ToolUse(
            written=paths if name in self.writing_tools else (),
            read=paths if name in self.reading_tools else (),
        )


def _with_escaping_explained(context: str) -> str:
    """Return the text so that its meaning survives a host that escapes angle brackets but not `&`."""
    plain = re.sub(r"&(?=(?:lt|gt|amp);)", "&amp;", context)
    without_frames = re.sub(r"(?m)^</?[\w-]+>$", "", context)
    is_altered = plain != context or "<" in without_frames or ">" in without_frames
    return f"{plain}\n{t('install.escaped')}" if is_altered else context


def _strings_in(value: object) -> Iterator[str]:
    """Yield every string inside a JSON value. Each host wraps a tool's reply in its own way."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings_in(inner)
