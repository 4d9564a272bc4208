"""Live capture through `memidx hook`, from transcripts."""

import json
import os
import sys
import threading

import pytest

from memidx.agent.conversation import Conversation
from memidx.hosts.capture import Capture
from memidx.hosts.hook_failures import last_failures
from memidx.hosts.transcripts import live, logs
from memidx.store import files
from memidx.store.unread import TranscriptSource
from tests.features.conversations.talks import Talk, is_stored, said
from tests.hosts.hook_senders import PATIENT, ClaudeCode, Codex, run
from tests.support import eventually, write


class Host(ClaudeCode):
    def __init__(self, project, session="session-1"):
        super().__init__(project, session)
        self.talk = Talk(project, session, days_ago=None)

    def base(self):
        return super().base() | {"transcript_path": str(self.talk.file)}

    def ask(self, text):
        self.prompt(text)
        self.talk.ask(text)

    def turn(self, prompt, answer="Done."):
        self.ask(prompt)
        self.talk.say(answer)
        self.stop(answer)


@pytest.fixture
def host(project):
    return Host(project)


def capture_of(memory, talk):
    return Capture(
        Conversation(memory, talk.session), TranscriptSource("claude-code", talk.session, memory.project)
    )


def test_missed_late_and_repeated_hooks_lose_and_double_nothing(host, memory, home):
    host.talk.turn("no hook ran")
    host.ask("interrupted")
    host.turn("first", "One.")
    host.talk.ask("<task-notification>done</task-notification>").say("Woken.")
    host.ask("second")
    host.stop("Woken.")
    host.talk.say("Two.")
    host.stop("Two.")
    host.stop("Two.")
    expected = [
        ("no hook ran", "Done."),
        ("interrupted", ""),
        ("first", "One."),
        ("", "Woken."),
        ("second", "Two."),
    ]
    assert said(memory) == expected and last_failures(home) == []
    assert memory.import_conversations().conversations == 0
    assert list((home / "memidx" / "unread").iterdir()) == []


def test_a_turn_cut_off_by_the_end_is_stored_at_the_next_start(host, project, memory):
    host.ask("Migrate the zeppelin tables to the new schema")
    host.talk.say("Starting.")
    assert "zeppelin" in Host(project, "session-2").start()
    assert len(said(memory)) == 1


def test_an_answer_that_is_written_after_its_hook_is_waited_for(memory, project):
    talk = Talk(project).ask("question")
    threading.Timer(0.05, talk.say, ["Late."]).start()
    capture_of(memory, talk).finished("Late.", completed=True)
    assert said(memory) == [("question", "Late.")]


def test_a_conversation_that_the_host_does_not_keep_is_not_kept(host, project, home, monkeypatch):
    host.prompt("zeppelin")
    host.stop("zeppelin")
    codex = Codex(project, "ephemeral")
    codex.send("UserPromptSubmit", prompt="zeppelin", transcript_path=None)
    assert not is_stored(home, "zeppelin")
    codex.send("Stop", last_assistant_message="zeppelin", transcript_path=None)
    monkeypatch.setenv("CLAUDE_CODE_STARTER_SAVES_NOTHING", "1")
    host.prompt("zeppelin")
    assert not is_stored(home, "zeppelin") and last_failures(home) == []


def test_the_payload_stands_in_for_a_transcript_that_is_not_understood(host, memory):
    write(host.talk.file, '{"format": "of the future"}\n')
    host.prompt("question")
    host.stop("Answer.")
    assert said(memory) == [("question", "Answer.")]
    host.talk.turn("question", "Looking. Answer.")
    host.turn("next")
    assert said(memory) == [("question", "Looking. Answer."), ("next", "Done.")]


@pytest.mark.parametrize("switch", ["capture", "ignore"])
def test_what_is_said_while_capture_is_off_stays_out(switch, host, memory, home):
    host.turn("before")
    memory.config_set("capture", False) if switch == "capture" else memory.projects_ignore()
    host.turn("zeppelin")
    memory.config_set("capture", True) if switch == "capture" else memory.projects_add()
    host.turn("after")
    memory.import_conversations()
    assert [user for user, _ in said(memory)] == ["before", "after"] and not is_stored(home, "zeppelin")


def test_a_conversation_that_moves_gets_a_second_digest(host, memory, tmp_path):
    host.talk.turn("in the shop")
    host.project = tmp_path / "blog"
    host.project.mkdir()
    host.turn("in the blog")
    host.talk.turn("still there")
    memory.import_conversations()
    assert said(memory) == [("in the shop", "Done.")]
    assert said(memory.at(host.project)) == [("in the blog", "Done."), ("still there", "Done.")]


def test_a_turn_too_long_for_a_hook_goes_to_the_project_in_which_it_ran(host, memory, tmp_path):
    host.talk.turn("in the shop")
    host.project = tmp_path / "blog"
    host.project.mkdir()
    host.talk.turn(log := "line of a log\n" * 20_000 + "Why?")
    host.stop("Done.")
    assert eventually(lambda: said(memory.at(host.project))) == [(log, "Done.")]
    assert said(memory) == [("in the shop", "Done.")]


def test_a_huge_transcript_is_taken_in_parts_and_then_neither_file_is_read_again(
    memory, project, monkeypatch
):
    monkeypatch.setattr(logs, "_READING_BYTES", 20_000)
    monkeypatch.setattr(live, "_TURN_SECONDS", 0)
    talk = Talk(project)
    for number in range(100):
        talk.turn(f"question {number}")
    capture, counts = capture_of(memory, talk), []
    for _ in range(5):
        capture.finished("Done.", completed=True)
        counts.append(len(said(memory)))
    assert 0 < counts[0] < counts[1] < counts[-1] == 100
    talk.turn("last")
    with monkeypatch.context() as spying:
        paths, records, read_text, loads = [], [], files.read_text, json.loads
        spying.setattr(files, "read_text", lambda path: paths.append(path) or read_text(path))
        spying.setattr(json, "loads", lambda text: records.append(text) or loads(text))
        capture.finished("Done.", completed=True)
    assert not any(path.endswith(".md") for path in paths) and len(records) < 20
    assert said(memory)[-2:] == [("question 99", "Done."), ("last", "Done.")]


def test_the_person_is_told_of_a_wrong_setting(host, home):
    write(home / "memidx" / "config.toml", "keepDays = 'long'\n")
    host.start()
    assert "keepDays" in host.message
    host.turn("question")
    assert "not keeping this conversation" in host.message


@pytest.mark.skipif(os.name == "nt", reason="needs a limit on the size of files")
def test_the_person_is_told_of_a_full_disk_and_nothing_is_lost(host, memory, home):
    host.turn("first")
    host.ask("second")
    host.talk.say("Two.")
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)); "
    stop = json.dumps(host.base() | {"hook_event_name": "Stop"}).encode()
    reply = run("claude-code", data=stop, command=[sys.executable, "-B", "-c", full + PATIENT[2]])
    assert "not keeping this conversation" in reply["systemMessage"]
    host.turn("third")
    assert [user for user, _ in said(memory)] == ["first", "second", "third"]


def test_a_text_too_long_for_a_hook_is_stored_whole_and_masked(host, memory):
    half = "line of a log\n" * 40_000
    host.talk.turn(f"{half}DB_PASSWORD=hunter22\n{half}Why?")
    host.stop("Done.")
    assert eventually(lambda: said(memory)) == [(f"{half}DB_PASSWORD=[memidx:masked]\n{half}Why?", "Done.")]
