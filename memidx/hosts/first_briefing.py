"""The briefing for an MCP client that runs no hooks. It comes with the first tool reply."""

import json
import os
from contextlib import suppress

from memidx.agent.briefer import Briefer
from memidx.agent.tool_use import CHANGING_TOOLS, ToolUse
from memidx.context import Context
from memidx.errors import MemidxError
from memidx.hosts.registry import HOOK_HOSTS, hooks_of
from memidx.hosts.service import Service
from memidx.store.given import newest_given_ledgers

SESSION_PREFIX = "mcp-"


class FirstBriefing:
    """Briefs one MCP connection once in each project, unless hooks do that."""

    def __init__(self, service: Service, session: str) -> None:
        self._service, self._session = service, session
        self._seen: set[str | None] = set()

    def claim(self, directory: str | None) -> bool:
        """Tell whether this is the first call from that folder, and note that there was one."""
        is_first = directory not in self._seen
        self._seen.add(directory)
        return is_first

    def text(self, client: str, directory: str | None, tool: str, arguments: object, reply: str) -> str:
        """Return the briefing without the facts of the call that it goes with; "" if none is due."""
        with suppress(MemidxError):  # the tool's own reply names a fault
            context = self._service.at(directory).context
            if _can_run_hooks(client) and _hooks_have_run(context):
                return ""
            briefer, exchange = Briefer(context, self._session), json.dumps(arguments, ensure_ascii=False)
            briefer.used(
                ToolUse(memory_exchange=f"{exchange}\n{reply}", changed_memory=tool in CHANGING_TOOLS)
            )
            return briefer.started("new")
        return ""


def _can_run_hooks(client: str) -> bool:
    """Tell, from its name or the variables that it set, whether the client is a host that has hooks."""
    return any(
        hooks.client_name in client.lower()
        or (hooks.project_variable and hooks.project_variable in os.environ)
        for hooks in map(hooks_of, HOOK_HOSTS)
    )


def _hooks_have_run(context: Context) -> bool:
    """Tell whether a hook has briefed a conversation in this project, as one does before any tool call.

    A server is not told which conversation calls it, so it cannot ask about that one.
    """
    return any(
        ledger.session
        and ledger.project == context.identity
        and not ledger.session.startswith(SESSION_PREFIX)
        for ledger in newest_given_ledgers(context.home)
    )
