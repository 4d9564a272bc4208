"""Qwen Code's hook events."""

from memidx.hosts.hook_events import EventKind, HostHooks, Json, Subscription, first_text, own_tools

_TOOLS = "read_file|write_file|edit|notebook_edit|" + own_tools("mcp__memidx__")


class QwenHooks(HostHooks):
    """Qwen Code has Claude Code's events, and Gemini CLI's tools and escaping.

    It reports a subagent's start too, but does not give the subagent the reply.
    """

    subscriptions = (
        Subscription("SessionStart"),
        Subscription("UserPromptSubmit"),
        Subscription("PostToolUse", f"^({_TOOLS})$"),
        Subscription("PostToolUseFailure", "run_shell_command"),
        Subscription("Stop"),
    )
    writing_tools = ("write_file", "edit", "notebook_edit")
    reading_tools = ("read_file",)
    shell_tools = ("run_shell_command",)
    project_variable = "QWEN_PROJECT_DIR"
    client_name = "qwen"
    resumes_without_briefing = True
    escapes_brackets = True

    def kind_of(self, payload: Json) -> EventKind | None:
        """Ignore the empty prompt that Qwen Code reports with every tool's result."""
        kind = super().kind_of(payload)
        return None if kind == "prompt" and not first_text(payload, "prompt") else kind


HOOKS = QwenHooks()
