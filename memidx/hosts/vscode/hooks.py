"""VS Code's hook events, including those that it sends to the hooks of Claude Code and Copilot CLI."""

import os

from memidx.agent.tool_use import ToolUse
from memidx.hosts.copilot.hooks import CopilotProtocol
from memidx.hosts.hook_events import Event, Json, Subscription, first_text

MANY_EDITS_TOOL = "multi_replace_string_in_file"


class VsCodeHooks(CopilotProtocol):
    """VS Code has its own names for tools, and reports every call of one, whatever the matcher."""

    subscriptions = (
        Subscription("SessionStart"),
        Subscription("UserPromptSubmit"),
        Subscription("PostToolUse"),
        Subscription("SubagentStart"),
        Subscription("Stop"),
        Subscription("PreCompact"),
    )
    writing_tools = (
        "create_file",
        "replace_string_in_file",
        "insert_edit_into_file",
        "edit_notebook_file",
        "apply_patch",
    )
    reading_tools = ("read_file",)
    shell_tools = ("run_in_terminal",)
    path_keys = ("filePath",)
    client_name = "visual studio code"
    may_have_no_folder = True

    def to_event(self, payload: Json) -> Event:
        """Add the tool that edits several files, and drop the many tools that mean nothing here."""
        event = super().to_event(payload)
        if event.kind == "tool" and payload.get("tool_name") == MANY_EDITS_TOOL:
            paths = [os.path.join(event.directory, x) for x in replaced_files(payload.get("tool_input"))]
            event = event._replace(tool=ToolUse(written=paths))
        return event._replace(kind=None) if event.kind == "tool" and event.tool == ToolUse() else event

    def command_outcome(self, payload: Json) -> tuple[bool | None, str]:
        """Return the output alone, since VS Code does not say how the command ended."""
        return None, first_text(payload, "tool_response")


def replaced_files(arguments: object) -> list[str]:
    """Return the paths that a call of `MANY_EDITS_TOOL` names."""
    edits = arguments.get("replacements") if isinstance(arguments, dict) else None
    if not isinstance(edits, list):
        return []
    paths = (first_text(edit, "filePath") for edit in edits if isinstance(edit, dict))
    return list(dict.fromkeys(filter(None, paths)))


HOOKS = VsCodeHooks()
