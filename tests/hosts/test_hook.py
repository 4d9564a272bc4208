import json
import subprocess

import pytest

from memidx.hosts.hook_failures import last_failures
from memidx.store.files import locked_for_turns
from tests.hosts.hook_senders import PATIENT, ClaudeCode, Codex, Cursor, Gemini, OpenCode, run
from tests.support import MEMIDX, git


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


def test_a_subagents_writes_count_but_the_reminder_waits_for_its_parent(project, memory):
    memory.config_set("remindAfterToolWrites", 1)
    assert ClaudeCode(project).write("a", agent_id="child") == ""
    assert "invent nothing" in ClaudeCode(project).prompt("next")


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
        if event != "SessionStart":
            assert imported.isdisjoint({"hashlib", "memidx.index.index"})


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


def test_what_the_host_loads_from_its_own_instructions_is_not_given_again(project, memory):
    (project / "CLAUDE.md").write_text("# Rules\n\n- Install dependencies with pnpm.\n")
    memory.import_(project / "CLAUDE.md")
    memory.save("git", "Never force-push.")
    told = ClaudeCode(project).start() + ClaudeCode(project).prompt("Install the dependencies")
    assert "force-push" in told and "pnpm" not in told
    assert "pnpm" in Gemini(project, "session-2").start()
