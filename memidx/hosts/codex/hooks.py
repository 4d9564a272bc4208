"""Codex's hook events."""

from memidx.hosts.hook_events import HostHooks, Subscription


class CodexHooks(HostHooks):
    """Codex speaks the shared protocol, but writes files by applying patches."""

    subscriptions = (
        Subscription("SessionStart"),
        Subscription("UserPromptSubmit"),
        Subscription("PostToolUse", "apply_patch|Edit|Write"),
        Subscription("Stop"),
    )
    writing_tools = (*HostHooks.writing_tools, "apply_patch")
    patch_keys = ("command",)


HOOKS = CodexHooks()
