"""Copilot CLI's hook events, including those that it sends to the hooks of Claude Code and VS Code."""

import re
from collections.abc import Mapping

from memidx.hosts.hook_events import (
    Event,
    EventKind,
    HostHooks,
    Json,
    Subscription,
    copilot_or_vscode,
    first_text,
    own_tools,
)

EXIT_CODE = r"<[^<>\n]*exit code (-?\d+)>"  # the line that the shell tool puts after a command's output


class CopilotProtocol(HostHooks):
    """What Copilot CLI and VS Code share: each other's hook files and the names of events."""

    event_kinds: Mapping[str, EventKind] = {**HostHooks.event_kinds, "precompact": "compacting"}
    patch_keys = ("input", "patch")

    def other_sender(self, payload: Json) -> str | None:
        """Tell the two hosts apart, since both run every file in the same folders."""
        return copilot_or_vscode(payload)

    def to_event(self, payload: Json) -> Event:
        """Accept a patch as a tool's whole input."""
        if isinstance(patch := payload.get("tool_input"), str):  # `apply_patch` has no named arguments
            payload = payload | {"tool_input": {"input": patch}}
        return super().to_event(payload)


class CopilotHooks(CopilotProtocol):
    """Copilot CLI gives its tools Claude Code's names, and has a reply shape of its own."""

    subscriptions = (
        Subscription("SessionStart"),
        Subscription("UserPromptSubmit"),
        Subscription("PostToolUse", "Read|Write|Edit|Bash|" + own_tools("memidx-")),
        Subscription("SubagentStart"),
        Subscription("Stop"),
        Subscription("PreCompact"),
    )
    session_keys = ("parent_agent_id", "session_id", "sessionId")  # a subagent's session is its own id
    response_keys = ("tool_result",)
    project_variable = "COPILOT_PROJECT_DIR"
    client_name = "copilot"
    resumes_without_briefing = True
    drops_server_rules = True

    def kind_of(self, payload: Json) -> EventKind | None:
        """Recognise a subagent's start, the one payload that does not name its event."""
        if "agentName" in payload and "hook_event_name" not in payload:
            return "subagent"
        return super().kind_of(payload)

    def command_outcome(self, payload: Json) -> tuple[bool | None, str]:
        """Read the outcome from the text for the model: a command that fails is a tool that succeeded."""
        result = payload.get("tool_result")
        if not isinstance(result, dict):
            return super().command_outcome(payload)
        output = first_text(result, "text_result_for_llm")
        codes = re.findall(EXIT_CODE, output)
        return (codes[-1] != "0" if codes else None), output

    def reply_fields(self, event: Event, context: str, message: str) -> Json:
        """Give the person's message to the model to mention, since Copilot CLI cannot show one."""
        return {"additionalContext": "\n".join(filter(None, (context, message)))}


HOOKS = CopilotHooks()
