"""Gemini CLI's hook events."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress

from memidx.hosts.hook_events import EventKind, HostHooks, Json, Subscription, first_text, own_tools
from memidx.store.files import open_to_read

_TOOLS = "read_file|write_file|replace|run_shell_command|" + own_tools("mcp_memidx_")
_TRANSCRIPT_TAIL_BYTES = 1 << 18


class GeminiHooks(HostHooks):
    """Gemini CLI has its own names for events and tools, and does not say when it really compacts."""

    subscriptions = (
        Subscription("SessionStart"),
        Subscription("BeforeAgent"),
        Subscription("AfterTool", f"^({_TOOLS})$"),
        Subscription("AfterAgent"),
        Subscription("PreCompress", "manual"),
    )
    event_kinds: Mapping[str, EventKind] = {
        **HostHooks.event_kinds,
        "beforeagent": "prompt",
        "aftertool": "tool",
        "afteragent": "stop",
        "precompress": "compacting",
    }
    writing_tools = (*HostHooks.writing_tools, "write_file", "replace")
    reading_tools = (*HostHooks.reading_tools, "read_file")
    shell_tools = (*HostHooks.shell_tools, "run_shell_command")
    answer_keys = (*HostHooks.answer_keys, "prompt_response")
    project_variable = "GEMINI_PROJECT_DIR"
    client_name = "gemini"
    resumes_without_briefing = True
    escapes_brackets = True

    def kind_of(self, payload: Json) -> EventKind | None:
        """Ignore automatic compression, which is announced before every request and then seldom made."""
        kind = super().kind_of(payload)
        if kind == "compacting" and payload.get("trigger") != "manual":
            return None
        return kind

    def command_outcome(self, payload: Json) -> tuple[bool | None, str]:
        """Read the outcome from the text for the model, which names the exit code unless it is 0."""
        response = payload.get("tool_response")
        output = first_text(response, "llmContent") if isinstance(response, dict) else ""
        return bool(re.search(r"(?m)^Exit Code: -?[1-9]", output)), output

    def context_tokens(self, payload: Json) -> int | None:
        """Return the size of the last request, from the end of the transcript; None if it is not there."""
        transcript = first_text(payload, "transcript_path")
        with suppress(OSError, ValueError, IndexError), open_to_read(transcript) as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _TRANSCRIPT_TAIL_BYTES))
            return int(re.findall(rb'"tokens":\s*\{\s*"input":\s*([1-9]\d*)', file.read())[-1])
        return None


HOOKS = GeminiHooks()
