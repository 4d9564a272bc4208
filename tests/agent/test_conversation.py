import time

import pytest

from memidx.agent.conversation import Conversation
from memidx.store.home import Home
from memidx.store.removals import blank_texts
from tests.support import read, write


@pytest.fixture
def talk(memory):
    return Conversation(memory, "session")


def said(memory):
    return [(turn.user, turn.assistant) for turn in memory.turns()]


def test_only_completed_turns_are_captured_and_once(talk, memory):
    talk.prompted("aborted")
    talk.finished("half", completed=False)
    talk.prompted("interrupted")
    talk.prompted("first")
    talk.prompted("and also", steering=True)
    talk.answered("Let me look.")
    talk.answered("Done.")
    talk.finished()
    talk.finished("Done.")
    assert said(memory) == [("first\nand also", "Done.")]


def test_the_reminder_comes_once_after_three_files(talk, project, memory_file, home):
    talk.wrote(["a.py", str(project / "a.py"), "b.py", str(memory_file), str(home / "memory" / "MEMORY.md")])
    assert talk.reminder() is None
    talk.wrote(["c.py"])
    assert "invent nothing" in talk.reminder()
    talk.wrote(["d.py", "e.py", "f.py"])
    assert talk.reminder() is None


@pytest.mark.parametrize(
    "command",
    [
        ("save", "b", "New."),
        ("save", "b", "New.", "--scope", "user"),
        ("save", "a", "Known."),
        ("page", "save", "Title", "Text.", "--domain", "knowledge"),
    ],
)
def test_a_save_by_another_process_resets_the_count(talk, memory, cli, command):
    memory.save("a", "Known.")
    talk.wrote(["a", "b", "c"])
    cli(*command)
    talk.wrote(["d", "e"])
    assert talk.reminder() is None
    talk.wrote(["a"])
    assert talk.reminder()


def test_a_refused_save_does_not(talk, memory):
    talk.wrote(["a", "b", "c"])
    assert memory.save("a", "...").action == "rejected"
    assert talk.reminder()


def test_the_reminder_follows_its_settings(talk, memory):
    memory.config_set("remindAfterToolWrites", 1)
    talk.wrote(["a"])
    memory.config_set("writeReminder", False)
    assert talk.reminder() is None
    memory.config_set("writeReminder", True)
    assert talk.reminder()


def test_the_person_hears_of_conflicts_and_findings_but_no_text(talk, memory, memory_file):
    memory.save("indent", "Spaces.")
    assert talk.check() is None
    memory.save("indent", "Tabs.")
    write(memory_file, read(memory_file) + "- By hand. <!-- id:m009 topic:b -->\n")
    told = talk.check()
    assert "memidx conflicts" in told and "m009 missing" in told and "Tabs" not in told
    memory_file.write_bytes(b"\xff")
    assert "UTF-8" in talk.check()
    memory.config_set("verifyOnStart", False)
    assert talk.check() is None


def test_a_turn_stays_with_its_project_when_the_agent_changes_folder(talk, memory, project, tmp_path):
    for folder in (project / "src", tmp_path / "blog"):
        folder.mkdir()
    talk.started("startup")
    Conversation(memory.at(project / "src"), "session").prompted("question")
    Conversation(memory.at(tmp_path / "blog"), "session").finished("answer")
    assert said(memory) == [("question", "answer")]


def test_nothing_is_kept_or_said_in_an_ignored_project(talk, memory, project, home):
    memory.capture("earlier", "before")
    memory.projects_ignore(project)
    (project / "src").mkdir()
    for conversation in (talk, Conversation(memory.at(project / "src"), "session")):
        conversation.prompted("zeppelin")
        conversation.wrote(["a", "b", "c"])
        assert (conversation.reminder(), conversation.check()) == (None, None)
        assert (
            conversation.briefer().started("startup") + "".join(conversation.briefer().prompted("before"))
            == ""
        )
        conversation.finished("zeppelin")
    assert not any(b"zeppelin" in x.read_bytes() for x in home.rglob("*") if x.is_file())


def test_forgetting_reaches_a_turn_that_is_under_way(talk, memory):
    talk.prompted("Forget that the code is zeppelin")
    blank_texts(Home(), ["The code is zeppelin."], "[gone]")
    talk.finished()
    assert said(memory) == [("Forget that [gone]", "")]


def test_the_check_of_a_long_journal_follows_the_files(talk, memory, memory_file):
    memory.save("indent", "Spaces.")
    journal = memory_file.with_name("runs.jsonl")
    write(journal, '{"at":"2020-01-01T00:00:00.000Z","op":"reject"}\n' * 2000 + read(journal))
    time.sleep(0.05)
    assert talk.check() is None
    write(memory_file, read(memory_file).replace("Spaces", "Tabs"))
    time.sleep(0.05)
    assert "m001 changed" in talk.check() == talk.check()
