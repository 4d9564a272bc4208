import json
from concurrent.futures import ThreadPoolExecutor

from tests.hosts.hook_senders import Cursor, run


def test_an_event_that_cursor_sends_to_both_hooks_counts_once(project, memory):
    memory.capture("earlier", "zeppelin")

    def twice(event, **fields):
        data = json.dumps(Cursor(project).base() | {"hook_event_name": event} | fields).encode()
        with ThreadPoolExecutor() as pool:
            replies = pool.map(
                lambda host: run(host, data=b"\xef\xbb\xbf" * 2 + data), ("cursor", "claude-code")
            )
        return sum("additional_context" in reply for reply in replies)

    assert twice("sessionStart") == 1
    twice("beforeSubmitPrompt", prompt="question")
    assert [twice("postToolUse", tool_name="Write", tool_input={"path": x}) for x in "abc"] == [0, 0, 1]
    twice("stop", status="completed")
    assert [turn.user for turn in memory.turns()] == ["question", "zeppelin"]


def test_an_aborted_turn_is_not_captured(project, memory):
    Cursor(project).prompt("question")
    Cursor(project).stop("half", "aborted")
    assert memory.turns() == []
