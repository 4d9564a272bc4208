import json
import time
from contextvars import copy_context
from pathlib import Path

import pytest

from benchmarks.recall import write_transcript
from memidx import Memory, haste
from memidx.agent.briefer import Briefer
from memidx.features.briefing import relevance, stored_rows
from memidx.features.conversations.newest import newest_conversations
from memidx.hosts.hook_failures import last_failures
from memidx.store import derived, files
from memidx.store.digests import digest_folder
from memidx.store.unread import TranscriptSource, mark_unread
from memidx.texts import t
from tests.features.conversations.digests import write_digest
from tests.hosts import hook_senders
from tests.support import read, write

FACT = "- The zeppelin hangar opens with the brass lever. <!-- id:m900 topic:zeppelin at:2026-01-01 -->\n"
PROMPT = "how does the zeppelin hangar open?"


@pytest.fixture
def archive(project):
    path = project / ".dsh-memory" / "ARCHIVE.md"
    lines = (
        f"- Service{n} listens on port {n}. <!-- id:m{n:03} topic:s{n} at:2026-01-01 -->\n"
        for n in range(1, 400)
    )
    settled(path, "".join(lines) + FACT)
    return path


def settled(path, text):
    write(path, text)
    time.sleep(0.05)  # nothing is kept of a file that is younger than the clock's grain


def given_for_prompt(project, session):
    with Memory(project) as memory:
        return "".join(Briefer(memory.context, session).prompted(PROMPT))


def kept_files(home):
    return [x for x in Path(home, "memidx", "index", "derived").iterdir() if not x.name.startswith(".")]


def test_a_later_hook_neither_parses_nor_stems_the_archive(archive, project, monkeypatch):
    first = given_for_prompt(project, "a")
    assert "brass lever" in first
    parsed = stored_rows._parsed
    monkeypatch.setattr(stored_rows, "_parsed", lambda home, x: None if x.project else parsed(home, x))
    monkeypatch.setattr(relevance, "_weighted_words", None)
    assert given_for_prompt(project, "b") == first


def test_a_hand_edit_is_seen_at_once(archive, project):
    given_for_prompt(project, "a")
    settled(archive, read(archive).replace("brass", "steel"))
    assert "steel lever" in given_for_prompt(project, "b")


def test_damage_to_what_was_kept_changes_nothing(archive, project, home):
    first = given_for_prompt(project, "a")
    for path in kept_files(home):
        path.write_bytes(path.read_bytes().replace(b"zeppelin", b"zeppelim"))
    assert given_for_prompt(project, "b") == first


def test_forget_wipes_what_was_kept(archive, project, home, memory):
    given_for_prompt(project, "a")
    assert [b"zeppelin" in path.read_bytes() for path in kept_files(home)] == [True] * 3
    memory.forget("m900")
    assert kept_files(home) == []


def test_nothing_is_kept_of_what_changed_meanwhile(memory, home):
    assert derived.remembered(memory.store, "name", "key", lambda: "old", is_current=lambda: False) == "old"
    assert kept_files(home) == []


def test_hooks_that_are_short_of_time_list_the_conversations_between_them(memory, home, project):
    for number in range(60):
        write_digest(home, project, f"talk-{number}", f"[user] Fix bug {number}.")
    time.sleep(0.05)

    def list_in_haste():
        haste.catch_up_until.set(0)
        return len(newest_conversations(memory.store, lambda _: True))

    assert [copy_context().run(list_in_haste) for _ in range(3)] == [25, 50, 60]


def test_a_start_does_not_wait_for_an_import_to_let_it_catch_up(memory, home, project, tmp_path):
    memory.save("git", "Never force-push to main.")
    write_transcript(transcript := tmp_path / "earlier.jsonl", "earlier", project)
    mark_unread(memory.store, TranscriptSource("claude-code", "earlier", str(project), str(transcript)))
    python, option, program = hook_senders.PATIENT
    hurried = [python, option, program.replace("m.main()", "h._CATCH_UP_SHARE = 0; m.main()")]
    payload = json.dumps({"hook_event_name": "SessionStart", "session_id": "new", "cwd": str(project)})
    with files.locked_for_turns(digest_folder(memory.store)):
        reply = hook_senders.run("claude-code", data=payload.encode(), command=hurried)
    assert "Never force-push" in reply["hookSpecificOutput"]["additionalContext"]
    assert [failure.message for failure in last_failures(str(home))] == [t("projects.cancelled")]
