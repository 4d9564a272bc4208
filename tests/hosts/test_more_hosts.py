"""What differs in the hooks of Copilot CLI, VS Code, Qwen Code, Gemini CLI and Cursor, by their payloads."""

import html
import json

import pytest

from memidx.hosts.hook_failures import last_failures
from memidx.hosts.registry import hooks_of
from memidx.hosts.transcripts import reader_for, transcripts_at
from memidx.hosts.vscode.folders import workspaces_folder
from memidx.texts import t
from tests.hosts.hook_senders import Cursor, Gemini, run
from tests.hosts.transcripts.samples import AT, append, lines, read_as_it_grows, story
from tests.support import read, write

HOOKS_THAT_BOTH_RUN = ("claude-code", "copilot", "vscode")


def record(kind, key, **data):
    return {"type": kind, "data": data, "id": key, "timestamp": AT}


def call(key, tool, arguments, success=True):
    return [
        record("tool.execution_start", f"{key}-start", toolCallId=key, toolName=tool, arguments=arguments),
        record("tool.execution_complete", f"{key}-end", toolCallId=key, success=success),
    ]


@pytest.fixture
def vscode_transcript(project, home):
    workspace = home.parent / workspaces_folder() / "0a1b"
    write(workspace / "workspace.json", json.dumps({"folder": project.as_uri()}))
    return workspace / "GitHub.copilot-chat" / "transcripts" / "chat-1.jsonl"


def to_each_hook(event, **fields):
    """The replies that say something, when all the hooks that the host finds get the event."""
    data = json.dumps({"hook_event_name": event, "timestamp": AT} | fields).encode()
    return [reply for host in HOOKS_THAT_BOTH_RUN if (reply := run(host, data=data))]


def test_each_event_of_vs_code_counts_once_and_the_answer_is_kept(vscode_transcript, project, memory, home):
    memory.save("git", "NEVER force-push to main.")
    memory.archive(memory.save("locks", "Hold no lock across an await in pool.py.").id)
    base = {"session_id": "chat-1", "cwd": str(project), "transcript_path": str(vscode_transcript)}

    def given(event, **fields):
        return [x["hookSpecificOutput"]["additionalContext"] for x in to_each_hook(event, **base, **fields)]

    assert given("UserPromptSubmit", prompt="Why?") + given("SessionStart", source="new") != []
    assert [x.reason for x in memory.given()] == ["briefing"]
    edits = {"replacements": [{"filePath": str(project / name)} for name in ("pool.py", "b.py", "c.py")]}
    (text,) = given("PostToolUse", tool_name="multi_replace_string_in_file", tool_input=edits)
    assert "Hold no lock" in text and t("sessions.reminder") in text
    assert len(given("SubagentStart", agent_id="child")) == 1
    start = record("session.start", "0", sessionId="chat-1", vscodeVersion="1.120")
    said = [record("user.message", "1", content="Why?"), record("assistant.message", "2", content="Because.")]
    append(vscode_transcript, lines(start, *said))
    assert given("Stop", stop_hook_active=False) == []
    assert [(turn.user, turn.assistant) for turn in memory.turns()] == [("Why?", "Because.")]
    assert last_failures(home) == []


def test_a_start_counts_once_though_copilot_delivers_a_prompt_in_between(project, memory):
    memory.save("git", "NEVER force-push to main.")
    base = {"session_id": "talk-1", "cwd": str(project), "timestamp": AT}
    start = json.dumps(base | {"hook_event_name": "SessionStart", "source": "resume"}).encode()
    assert "force-push" in run("claude-code", data=start)["additionalContext"]
    run("copilot", data=json.dumps(base | {"hook_event_name": "UserPromptSubmit", "prompt": "Hi"}).encode())
    assert run("copilot", data=start) == {}


def test_a_subagent_of_copilot_is_briefed_and_its_task_is_no_prompt(project, memory):
    memory.save("git", "NEVER force-push to main.")
    ids = {"cwd": str(project), "agent_id": "child", "parent_agent_id": "talk-1"}
    start = ids | {"sessionId": "talk-1", "agentName": "explore", "timestamp": 1}
    assert "force-push" in run("copilot", data=json.dumps(start).encode())["additionalContext"]
    for event in ("UserPromptSubmit", "Stop"):
        task = ids | {"hook_event_name": event, "session_id": "child", "prompt": "Look around."}
        assert run("copilot", data=json.dumps(task).encode()) == {}
    assert memory.turns() == []


def test_claude_code_started_from_copilots_shell_is_still_claude_code(monkeypatch):
    monkeypatch.setenv("COPILOT_CLI", "1")
    payload = {"transcript_path": "/me/.claude/projects/shop/talk.jsonl"}
    assert hooks_of("claude-code").other_sender(payload) is None
    assert hooks_of("claude-code").other_sender(payload | {"timestamp": AT}) is None


def test_a_transcript_of_vs_code(vscode_transcript, project, home):
    patch = "*** Begin Patch\n*** Update File: b.py\n*** End Patch"
    records = [
        record("session.start", "0", sessionId="chat-1", vscodeVersion="1.120"),
        record("user.message", "1", content="Build it"),
        *call("a", "run_in_terminal", {"command": "make all"}),
        *call("b", "create_file", {"filePath": str(project / "a.py")}),
        *call("c", "replace_string_in_file", {"filePath": "refused.py"}, success=False),
        *call("d", "apply_patch", {"input": patch}),
        record("assistant.message", "2", content="A subagent's words") | {"agentId": "child"},
        record("assistant.message", "3", content="Built."),
    ]
    reading = read_as_it_grows("vscode", vscode_transcript, map(lines, records))
    assert story(reading.events) == [
        ("prompt", "Build it"),
        ("command", "make all", None, ""),
        ("file", str(project / "a.py")),
        ("file", str(project / "b.py")),
        ("answer", "Built."),
    ]
    assert (reading.header.session, reading.header.cwd, reading.skipped) == ("chat-1", str(project), 0)
    found = reader_for("vscode").of_session("chat-1", str(project))
    assert [found] == reader_for("vscode").on_machine() == list(transcripts_at(home.parent))


def test_cursor_with_no_folder_open_gets_the_users_memory_and_is_no_failure(project, memory, home):
    memory.save("tone", "Prefers short answers.", scope="user")
    memory.save("git", "NEVER force-push to main.")
    cursor = Cursor(project)
    briefing = cursor.send("sessionStart", workspace_roots=[])
    assert "short answers" in briefing and "force-push" not in briefing
    cursor.send("beforeSubmitPrompt", workspace_roots=[], prompt="Why?")
    cursor.send("stop", workspace_roots=[], status="completed")
    assert last_failures(home) == []
    assert "Why?" in read(home / "memory" / "shortterm" / "session-1.md")


@pytest.mark.parametrize("fact", ["Return Vec<T> if a && b.", "The page has to say &lt; there.", "Use tabs."])
def test_what_gemini_escapes_can_be_read_back(fact, project, memory):
    memory.save("style", fact)
    received = Gemini(project).start().replace("<", "&lt;").replace(">", "&gt;")
    assert fact in html.unescape(received)
    assert received.endswith(t("install.escaped")) == (fact != "Use tabs.")
