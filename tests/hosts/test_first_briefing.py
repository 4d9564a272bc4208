"""An MCP client that runs no hooks gets the briefing with its first tool reply."""

import pytest
from mcp import types

from tests.hosts.hook_senders import Codex
from tests.hosts.test_mcp import connect

RULE = "NEVER force-push to main."


def reply(agent, tool, **arguments):
    return "\n".join(block.text for block in agent.run(agent.client.call_tool, tool, arguments).content)


@pytest.mark.parametrize(
    ("client", "hooks_ran", "briefings"),
    [("Zed", True, 1), ("codex-mcp-client", False, 1), ("codex-mcp-client", True, 0)],
)
def test_it_comes_once_and_never_on_top_of_a_hooks(client, hooks_ran, briefings, project, memory):
    memory.save("git", RULE)
    if hooks_ran:
        assert RULE in Codex(project).start()
    with connect(project, client_info=types.Implementation(name=client, version="1")) as agent:
        first = reply(agent, "memory_save", topic="indent", content="Use tabs.")
        second = reply(agent, "memory_search", query="zeppelin")
    assert first.startswith("Saved m002") and "Use tabs." not in first
    assert (first.count(RULE), second.count(RULE)) == (briefings, 0)


def test_it_does_not_repeat_what_the_first_call_read(project, memory):
    memory.save("git", RULE)
    with connect(project, mode="legacy") as agent:
        assert reply(agent, "memory_read").count(RULE) == 1
