"""Claude Code's hook events."""

import os

from memidx.hosts.hook_events import HostHooks, Json, Keeping, Subscription, own_tools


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

    def keeping(self, payload: Json) -> Keeping:
        """Respect `--no-session-persistence`, under which the transcript is named but never written."""
        if os.environ.get("CLAUDE_CODE_STARTER_SAVES_NOTHING") == "1":
            return "never"
        return "from_transcript" if payload.get("transcript_path") else "anyhow"


HOOKS = ClaudeCodeHooks()
