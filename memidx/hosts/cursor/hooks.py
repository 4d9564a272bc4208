"""Cursor's hook events, including those that it sends to the hooks installed for Claude Code."""

import os
from collections.abc import Mapping

from memidx.hosts.hook_events import Event, EventKind, HostHooks, Json, Subscription, own_tools


class CursorHooks(HostHooks):
    """Cursor has events, payload fields and a reply shape of its own."""

    subscriptions = (
        Subscription("sessionStart"),
        Subscription("beforeSubmitPrompt"),
        Subscription("afterFileEdit"),
        Subscription("postToolUse", "Read|Write|Delete|Shell|" + own_tools("MCP:")),
        Subscription("postToolUseFailure", "Shell"),
        Subscription("afterAgentResponse"),
        Subscription("stop"),
        Subscription("preCompact"),
    )
    event_kinds: Mapping[str, EventKind] = {
        **HostHooks.event_kinds,
        "beforesubmitprompt": "prompt",
        "afterfileedit": "edit",
        "afteragentresponse": "answer",
        "precompact": "compacting",
    }
    writing_tools = (*HostHooks.writing_tools, "delete")
    session_keys = ("conversation_id", *HostHooks.session_keys)
    answer_keys = (*HostHooks.answer_keys, "text")
    response_keys = ("tool_output", *HostHooks.response_keys)
    project_variable = "CURSOR_PROJECT_DIR"
    client_name = "cursor"
    may_have_no_folder = True

    def directory_of(self, payload: Json) -> str:
        """Return the first root of the workspace, or else the working directory."""
        roots = payload.get("workspace_roots")
        if not (isinstance(roots, list) and roots and isinstance(roots[0], str) and roots[0]):
            return super().directory_of(payload)
        root = roots[0]
        if os.name == "nt" and root[2:3] == ":":  # written as in a URL: `/c:/work`
            return root.removeprefix("/")
        return root

    def reply_fields(self, event: Event, context: str, message: str) -> Json:
        """Give the person's message to the model to mention, since Cursor cannot show one."""
        both = "\n".join(filter(None, (context, message)))
        return {"continue": event.kind == "prompt", "additional_context": both}


HOOKS = CursorHooks()
