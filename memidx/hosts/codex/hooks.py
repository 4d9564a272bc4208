"""Codex's hook events."""

from memidx.hosts.hook_events import HostHooks, Json, Keeping, Subscription, first_text, own_tools


class CodexHooks(HostHooks):
    """Codex speaks the shared protocol, but writes files by applying patches, and reads them in its shell."""

    subscriptions = (
        Subscription("SessionStart"),
        Subscription("UserPromptSubmit"),
        Subscription("PostToolUse", "apply_patch|Edit|Write|Bash|" + own_tools("mcp__memidx__")),
        Subscription("SubagentStart"),
        Subscription("Stop"),
    )
    writing_tools = (*HostHooks.writing_tools, "apply_patch")
    patch_keys = ("command",)
    client_name = "codex"

    def keeping(self, payload: Json) -> Keeping:
        """Respect an ephemeral thread, whose transcript is null."""
        return "never" if payload.get("transcript_path", "") is None else "anyhow"

    def command_outcome(self, payload: Json) -> tuple[bool | None, str]:
        """Return the output alone, since Codex does not say how the command ended."""
        return None, first_text(payload, "tool_response")


HOOKS = CodexHooks()
