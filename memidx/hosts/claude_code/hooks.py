"""Claude Code's hook events."""

import os

from memidx.hosts.hook_events import HostHooks, Json, Keeping, Subscription, copilot_or_vscode, own_tools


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
    client_name = "claude-code"
    project_variable = "CLAUDE_PROJECT_DIR"

    def other_sender(self, payload: Json) -> str | None:
        """Recognise Cursor, Copilot CLI and VS Code, which also run the hooks installed for Claude Code."""
        if "cursor_version" in payload:
            return "cursor"
        if "timestamp" not in payload:
            return None
        return copilot_or_vscode(payload) or (None if "transcript_path" in payload else "copilot")

    def keeping(self, payload: Json) -> Keeping:
        """Respect `--no-session-persistence`, under which the transcript is named but never written."""
        if os.environ.get("CLAUDE_CODE_STARTER_SAVES_NOTHING") == "1":
            return "never"
        return "from_transcript" if payload.get("transcript_path") else "anyhow"


HOOKS = ClaudeCodeHooks()
