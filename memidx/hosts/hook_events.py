"""The events that each host must send to `memidx hook HOST`, for the installers to register."""

from typing import NamedTuple

HOST_TIMEOUT_SECONDS = 10  # for the host's config; the hook gives up well before


class Subscription(NamedTuple):
    event: str
    matcher: str | None = None  # the tools, or the trigger, that it is for


SUBSCRIPTIONS: dict[str, tuple[Subscription, ...]] = {
    "claude-code": (
        Subscription("SessionStart"),
        Subscription("UserPromptSubmit"),
        Subscription("PostToolUse", "Write|Edit|MultiEdit|NotebookEdit"),
        Subscription("Stop"),
    ),
    "codex": (
        Subscription("SessionStart"),
        Subscription("UserPromptSubmit"),
        Subscription("PostToolUse", "apply_patch|Edit|Write"),
        Subscription("Stop"),
    ),
    "gemini": (
        Subscription("SessionStart"),
        Subscription("BeforeAgent"),
        Subscription("AfterTool", "^(write_file|replace)$"),
        Subscription("AfterAgent"),
        Subscription("PreCompress", "manual"),  # "auto" comes before every request
    ),
    "cursor": (
        Subscription("sessionStart"),
        Subscription("beforeSubmitPrompt"),
        Subscription("afterFileEdit"),
        Subscription("postToolUse", "Write|Delete"),
        Subscription("afterAgentResponse"),
        Subscription("stop"),
        Subscription("preCompact"),
    ),
    "opencode": (),  # it has no command hooks: a plugin sends the events
}
