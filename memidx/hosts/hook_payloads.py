"""Translating each host's hook payloads into one kind of event, and the reply into the host's shape."""

import os
import re
from contextlib import suppress
from typing import Any, NamedTuple

Json = dict[str, Any]

_KINDS = {
    "start": ("sessionstart", "start"),
    "prompt": ("userpromptsubmit", "beforeagent", "beforesubmitprompt", "prompt"),
    "tool": ("posttooluse", "aftertool", "tool"),
    "edit": ("afterfileedit",),  # a tool event that cannot be answered
    "answer": ("afteragentresponse",),
    "stop": ("stop", "afteragent"),
    "compacting": ("precompact", "precompress"),
}
_WRITING_TOOLS = (
    *("write", "edit", "multiedit", "notebookedit", "delete"),
    *("write_file", "replace", "apply_patch", "patch"),
)
_PATH_KEYS = ("file_path", "notebook_path", "filePath", "path")
_PATCHED_PATHS = r"(?m)^\*\*\* (?:Add|Update|Delete) File: (.*\S)"
_TRANSCRIPT_TAIL = 1 << 18


class Event(NamedTuple):
    host: str
    name: str  # the host's own
    kind: str | None  # a key of `_KINDS`; None if there is nothing to do
    session: str
    directory: str
    source: str  # of a start
    text: str  # the prompt or the answer
    paths: list[str]
    completed: bool
    continued: bool  # another hook sent the model back to work after an earlier stop
    in_subagent: bool
    context_tokens: int | None


def _text(payload: Json, *keys: str) -> str:
    return next((value for key in keys if isinstance(value := payload.get(key), str) and value), "")


def to_event(host: str, payload: Json) -> Event:
    """Unknown fields, and fields of the wrong type, are ignored."""
    if "cursor_version" in payload:  # Cursor also runs the hooks that were installed for Claude Code
        host = "cursor"
    name = _text(payload, "hook_event_name")
    kind = next((kind for kind, names in _KINDS.items() if name.lower() in names), None)
    if kind == "compacting" and not _will_compact(host, payload):
        kind = None
    directory = _directory(payload)
    text_keys = ("prompt",) if kind == "prompt" else ("last_assistant_message", "prompt_response", "text")
    paths = [os.path.join(_text(payload, "cwd") or directory, path) for path in _written(kind, payload)]
    return Event(
        host,
        name,
        kind,
        _text(payload, "conversation_id", "session_id"),
        directory,
        _text(payload, "source") or "startup",
        _text(payload, *text_keys),
        paths,
        _text(payload, "status") in ("", "completed"),
        payload.get("stop_hook_active") is True,
        bool(payload.get("agent_id")),
        _gemini_tokens(_text(payload, "transcript_path")) if (host, kind) == ("gemini", "prompt") else None,
    )


def _will_compact(host: str, payload: Json) -> bool:
    """Gemini CLI announces an automatic compression before every request, and then seldom makes one."""
    return host == "cursor" or (host == "gemini" and payload.get("trigger") == "manual")


def _gemini_tokens(transcript: str) -> int | None:
    """The size of its last request."""
    with suppress(OSError, ValueError, IndexError), open(transcript, "rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TRANSCRIPT_TAIL))
        return int(re.findall(rb'"tokens":\s*\{\s*"input":\s*([1-9]\d*)', file.read())[-1])
    return None


def _directory(payload: Json) -> str:
    roots = payload.get("workspace_roots")
    if not (isinstance(roots, list) and roots and isinstance(roots[0], str)):
        return _text(payload, "cwd")
    is_url_path = os.name == "nt" and roots[0][:1] == "/" and roots[0][2:3] == ":"  # `/c:/work`
    return roots[0][is_url_path:]


def _written(kind: str | None, payload: Json) -> list[str]:
    arguments, response = payload.get("tool_input"), payload.get("tool_response")
    if kind == "edit":
        arguments = payload
    elif kind != "tool" or _text(payload, "tool_name").lower() not in _WRITING_TOOLS:
        return []
    if not isinstance(arguments, dict) or (isinstance(response, dict) and response.get("error")):
        return []
    if path := _text(arguments, *_PATH_KEYS):
        return [path]
    return re.findall(_PATCHED_PATHS, _text(arguments, "command", "patchText"))


def to_reply(event: Event, context: str, message: str) -> Json:
    """`context` is for the model and `message` for the person. Either may be empty."""
    reply: Json
    if event.host == "opencode":
        reply = {"context": context, "message": message}
    elif event.host == "cursor":  # it cannot show a message, so the model is left to mention it
        both = "\n".join(filter(None, (context, message)))
        reply = {"continue": event.kind == "prompt", "additional_context": both}
    else:
        added = context and {"hookEventName": event.name, "additionalContext": context}
        reply = {"hookSpecificOutput": added, "systemMessage": message}
    return {key: value for key, value in reply.items() if value}
