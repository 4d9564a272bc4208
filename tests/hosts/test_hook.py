import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from memidx.hosts.hook_events import SUBSCRIPTIONS
from memidx.hosts.hook_failures import last_failures
from memidx.store.files import locked_for_turns
from tests.support import MEMIDX, git, write

# Only the tests of the deadline itself may meet it, however busy the machine is.
PATIENT = [
    MEMIDX[0],
    "-c",
    "import memidx.hosts.hook as h, memidx.__main__ as m; h.DEADLINE_SECONDS = 60; m.main()",
]


def run(*arguments, data, command=PATIENT):
    done = subprocess.run([*command, "hook", *arguments], input=data, capture_output=True, timeout=60)
    assert done.returncode == 0 and b"Traceback" not in done.stderr
    return json.loads(done.stdout)


class ClaudeCode:
    name = "claude-code"

    def __init__(self, project, session="session-1"):
        self.project, self.session = project, session

    def base(self):
        return {"session_id": self.session, "transcript_path": None, "cwd": str(self.project)}

    def send(self, event, **fields):
        subscribed = [x.event for x in SUBSCRIPTIONS[self.name]]
        assert event in subscribed or not subscribed
        payload = self.base() | {"hook_event_name": event} | fields
        return self.context(event, run(self.name, data=json.dumps(payload).encode()))

    def context(self, event, reply):
        assert reply.keys() <= {"hookSpecificOutput", "systemMessage"}
        self.message = reply.get("systemMessage")
        added = reply.get("hookSpecificOutput", {"hookEventName": event, "additionalContext": ""})
        assert added["hookEventName"] == event
        return added["additionalContext"]

    def start(self, source="startup"):
        return self.send("SessionStart", source=source)

    def prompt(self, text):
        return self.send("UserPromptSubmit", prompt=text)

    def write(self, name, **fields):
        arguments = {"file_path": str(self.project / name), "content": "x"}
        return self.send("PostToolUse", tool_name="Write", tool_input=arguments, tool_response={}, **fields)

    def stop(self, text):
        return self.send("Stop", stop_hook_active=False, last_assistant_message=text)

    def compact(self):
        return self.start("compact") + self.prompt("go on")


class Codex(ClaudeCode):
    name = "codex"

    def write(self, name):
        patch = f"*** Begin Patch\n*** Add File: {name}\n+*** Add File: not-this\n*** End Patch\n"
        return self.send("PostToolUse", tool_name="apply_patch", tool_input={"command": patch})


class Gemini(ClaudeCode):
    name = "gemini"

    def prompt(self, text, **fields):
        return self.send("BeforeAgent", prompt=text, **fields)

    def write(self, name):
        return self.send("AfterTool", tool_name="write_file", tool_input={"file_path": name})

    def stop(self, text):
        return self.send("AfterAgent", prompt="…", prompt_response=text, stop_hook_active=False)

    def compact(self):
        return self.send("PreCompress", trigger="manual") + self.prompt("go on")


class Cursor(ClaudeCode):
    name = "cursor"

    def base(self):
        about = {"cursor_version": "3.20", "user_email": "someone@example.invalid", "transcript_path": None}
        return about | {"conversation_id": self.session, "workspace_roots": [str(self.project)]}

    def context(self, event, reply):
        assert reply.pop("continue", False) == (event == "beforeSubmitPrompt")
        assert reply.keys() <= {"additional_context"}
        self.message = reply.get("additional_context", "")
        return self.message

    def start(self):
        return self.send("sessionStart")

    def prompt(self, text):
        return self.send("beforeSubmitPrompt", prompt=text)

    def write(self, name):
        assert not self.send("afterFileEdit", file_path=str(self.project / name), edits=[])
        return self.send("postToolUse", tool_name="Write", tool_input={"file_path": name})

    def stop(self, text, status="completed"):
        return self.send("afterAgentResponse", text=text) + self.send("stop", status=status, loop_count=0)

    def compact(self):
        return self.send("preCompact", trigger="auto") + self.prompt("go on")


class OpenCode(ClaudeCode):
    name = "opencode"

    def context(self, event, reply):
        self.message = reply.get("message")
        return reply.get("context", "")

    def start(self, source="startup"):
        return self.send("start", source=source)

    def prompt(self, text):
        return self.send("prompt", prompt=text)

    def write(self, name):
        return self.send("tool", tool_name="edit", tool_input={"filePath": name})

    def stop(self, text):
        return self.send("stop", last_assistant_message=text, status="completed")


@pytest.mark.parametrize("host", [ClaudeCode, Codex, Gemini, Cursor, OpenCode])
def test_a_conversation_is_reminded_captured_and_recalled(host, project, home, memory):
    git(project, "init")
    first, second = host(project), host(project, "session-2")
    assert first.prompt("Why is Độ 中文 🎉 slow?") == ""
    assert ["invent nothing" in first.write(name) for name in "abc"] == [False, False, True]
    assert first.stop("The cache key.") == ""
    assert git(project, "status", "--ignored", "--porcelain").stdout == ""
    memory.save("indent", "Spaces.")
    memory.save("indent", "Tabs.")
    assert "[user] Why is Độ 中文 🎉 slow? [assistant] The cache key." in second.start()
    assert "memidx conflicts" in second.message
    assert second.compact().count("<memidx-recall>") == 1
    assert second.prompt("and then") == ""
    assert last_failures(home) == []


def test_recall_comes_after_a_clear_but_not_on_resume(project, memory):
    memory.capture("earlier", "zeppelin")
    sources = ("resume", "fork", "something-new", "clear")
    assert [bool(ClaudeCode(project).start(source)) for source in sources] == [False, False, False, True]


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


def test_a_subagents_writes_count_but_the_reminder_waits_for_its_parent(project, memory):
    memory.config_set("remindAfterToolWrites", 1)
    assert ClaudeCode(project).write("a", agent_id="child") == ""
    assert "invent nothing" in ClaudeCode(project).prompt("next")


def test_gemini_gets_the_recall_again_only_when_its_context_has_really_shrunk(project, memory, tmp_path):
    memory.capture("earlier", "zeppelin")

    def prompt_at(tokens):
        transcript = write(
            tmp_path / "chat.jsonl", json.dumps({"type": "gemini", "tokens": {"input": tokens}})
        )
        Gemini(project).send("PreCompress", trigger="auto")
        return "zeppelin" in Gemini(project).prompt("next", transcript_path=str(transcript))

    assert [prompt_at(x) for x in (9000, 500_000, 150_000, 151_000)] == [False, False, True, False]


def test_recall_and_secrets_in_a_prompt_reach_no_file(project, memory, home):
    memory.capture("earlier", "zeppelin")
    host, token = ClaudeCode(project), "ghp_" + "a1B2" * 9

    def leaks():
        stored = b"".join(x.read_bytes() for x in home.rglob("*") if x.is_file())
        return token.encode() in stored or b":pw@" in stored

    host.prompt(f"{host.start()}\nUse {token} with postgres://u:pw@h/db \ud83d")
    assert not leaks()
    host.stop(f"Using {token}.")
    assert len(memory.search("postgres zeppelin")) == 2 and not leaks()
    assert "zeppelin" not in memory.turns()[0].user


def test_the_home_can_be_given_as_an_argument(project, memory, home, monkeypatch, tmp_path):
    memory.capture("earlier", "zeppelin")
    monkeypatch.setenv("MEMIDX_HOME", str(tmp_path / "wrong"))
    data = json.dumps(Codex(project).base() | {"hook_event_name": "SessionStart"}).encode()
    assert "zeppelin" in str(run("codex", "--home", home, data=data))
    assert not (tmp_path / "wrong").exists()


@pytest.mark.parametrize(
    "host, data, cause",
    [
        ("codex", b"", "JSON"),
        ("codex", b"[{}", "JSON"),
        ("codex", b'{"prompt": "\xff"}', "UTF-8"),
        ("codex", b'{"hook_event_name": "Stop", "cwd": 5}', "no session"),
        ("codex", b'{"hook_event_name": "Stop", "session_id": "s", "cwd": "/no/such"}', "such"),
        ("--nonsense", b"{}", "Usage"),
    ],
)
def test_bad_input_blocks_nothing_and_is_recorded(home, host, data, cause):
    assert run(host, data=data) == {}
    assert cause in last_failures(home)[0].message


def test_a_huge_payload_is_refused(home):
    assert run("codex", data=b'{"prompt": "' + b"x" * 50_000_000 + b'"}') == {}
    assert "4,194,304" in last_failures(home)[0].message


@pytest.mark.parametrize("sent, failures", [(b'{"hook_event_name": "ping"}', 0), (b'{"hook_', 1)])
def test_input_that_stays_open_does_not_hold_the_host(home, sent, failures):
    command = [*(MEMIDX if failures else PATIENT), "hook", "gemini"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as hook:
        hook.stdin.write(sent)
        hook.stdin.flush()
        assert (hook.wait(30), json.load(hook.stdout)) == (0, {})
    assert len(last_failures(home)) == failures


def test_a_lock_that_is_held_elsewhere_does_not_hold_the_host(project, home):
    data = json.dumps(Codex(project).base() | {"hook_event_name": "Stop"}).encode()
    with locked_for_turns(str(home / "memidx" / "conversations")):
        assert run("codex", data=data, command=MEMIDX) == {}
    assert "gave up" in last_failures(home)[0].message


def test_a_hook_imports_nothing_slow(project, memory):
    memory.save("a", "b")
    memory.capture("earlier", "zeppelin")
    for event in ("SessionStart", "UserPromptSubmit", "Stop"):
        data = json.dumps(Codex(project).base() | {"hook_event_name": event, "prompt": "hello"})
        command = [PATIENT[0], "-X", "importtime", *PATIENT[1:], "hook", "codex"]
        log = subprocess.run(command, input=data, capture_output=True, text=True).stderr
        imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
        assert "memidx.api" in imported
        assert imported.isdisjoint({"click", "numpy", "pydantic", "sqlite_utils"})


def test_the_answer_after_another_hook_sent_the_model_back_is_the_one_kept(project, memory):
    host = ClaudeCode(project)
    for prompt in ("Say hello", "Add retry"):
        host.send("UserPromptSubmit", prompt=prompt)
        host.send("Stop", last_assistant_message="First answer.")
    host.send("Stop", last_assistant_message="Tests pass now.", stop_hook_active=True)
    said = [(turn.user, turn.assistant) for turn in memory.turns()]
    assert said == [("Add retry", "Tests pass now."), ("Say hello", "First answer.")]


def test_a_turn_is_captured_though_its_last_folder_is_gone(project, memory):
    ClaudeCode(project).send("UserPromptSubmit", prompt="Clean the build")
    ClaudeCode(project / "build" / "gone").send("Stop", last_assistant_message="Done.")
    assert [turn.assistant for turn in memory.turns()] == ["Done."]
