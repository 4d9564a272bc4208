"""Claude Code's hook events."""

from memidx.hosts.hook_events import HostHooks, Json, Subscription, own_tools


class ClaudeCodeHooks(HostHooks):
    """Claude Code speaks the shared protocol as it is."""

    subscriptions = (
        Subscription("SessionStart"),
        Subscription("UserPromptSubmit"),
        Subscription("PostToolUse", "Read|Write|Edit|MultiEdit|NotebookEdit|" + own_tools("mcp__memidx__")),
        Subscription("PostToolUseFailure", "Bash|PowerShell"),
        Subscription("SubagentStart"),
        Subscription("Stop"),
    )
    windows_shell = "sh"  # it brings Git Bash
    project_variable = "CLAUDE_PROJECT_DIR"

    def other_sender(self, payload: Json) -> str | None:
        """Recognise Cursor, which also runs the hooks that were installed for Claude Code."""
        return "cursor" if "cursor_version" in payload else None


HOOKS = ClaudeCodeHooks()
