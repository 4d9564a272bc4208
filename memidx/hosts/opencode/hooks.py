"""The events that `plugin.js` sends. OpenCode has no command hooks, so there is nothing to subscribe to."""

from collections.abc import Mapping

from memidx.hosts.hook_events import Event, EventKind, HostHooks, Json, first_text


class OpenCodeHooks(HostHooks):
    """The plugin uses memidx's own names for events, and OpenCode's for tools and their arguments."""

    event_kinds: Mapping[str, EventKind] = {
        **HostHooks.event_kinds,
        "start": "start",
        "prompt": "prompt",
        "tool": "tool",
    }
    writing_tools = (*HostHooks.writing_tools, "apply_patch", "patch")
    client_name = "opencode"
    path_keys = ("filePath", *HostHooks.path_keys)
    patch_keys = ("patchText",)

    def command_outcome(self, payload: Json) -> tuple[bool | None, str]:
        """Read the exit status and the output that the plugin passes on."""
        return bool(payload.get("exit")), first_text(payload, "tool_response")

    def reply_fields(self, event: Event, context: str, message: str) -> Json:
        """Return both texts as they are, for the plugin to place."""
        return {"context": context, "message": message}


HOOKS = OpenCodeHooks()
