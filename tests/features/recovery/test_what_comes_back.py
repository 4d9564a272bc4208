"""Corrected, forgotten and ignored things, where git, a rename or the clock would bring them back."""

import subprocess

import pytest

from memidx import Memory
from memidx.agent.tools import call
from memidx.errors import NotFoundError
from memidx.store import transaction
from tests.features.conversations.talks import Talk, is_stored
from tests.features.recovery.repositories import Clone
from tests.support import read, write

OLD, NEW = "Staging listens on port 8080.", "Staging listens on port 9090."
RULES = "## Pitfalls\n\n- Never do these on Fridays:\n  - force-push\n    - to main\n  - drop tables\n"


@pytest.fixture
def discussed(repo):
    repo.memory.save("port", OLD)
    repo.commit()
    talk = Talk(repo.root).turn("Where is staging reachable?", f"I checked. {OLD}")
    repo.memory.import_conversations(talk.file)
    assert "8080" in past_turns(repo)
    return repo


def past_turns(clone):
    return call(clone.memory, "memory_search", {"query": "staging", "kind": "turn"}).text


def corrected_by_teammate(repo):
    ada = repo.teammate()
    ada.memory.save("port", NEW, mode="update")
    ada.commit()
    repo.pull(ada)


def test_a_teammates_correction_reaches_past_turns_and_git_is_asked_once(discussed, monkeypatch):
    corrected_by_teammate(discussed)
    assert "8080" not in (text := past_turns(discussed)) and NEW in text
    discussed.commit()
    monkeypatch.setattr(subprocess, "run", None)
    assert past_turns(discussed) == text


def test_forget_wipes_the_note_of_a_teammates_correction(discussed):
    corrected_by_teammate(discussed)
    past_turns(discussed)
    discussed.memory.forget("m003")
    past_turns(discussed)
    assert not is_stored(discussed.home, "port 8080")


@pytest.mark.parametrize("is_retired", [True, False])
def test_a_change_that_git_discarded_still_reaches_past_turns(discussed, is_retired):
    if is_retired:
        discussed.memory.archive("m003", obsolete=True)
    else:
        discussed.memory.save("port", NEW, mode="update")
    discussed.git("reset", "--hard")
    discussed.git("clean", "-fdx")
    assert "8080" not in (text := past_turns(discussed)) and ("withheld" if is_retired else NEW) in text
    discussed.memory.recover(dismiss=True)
    assert "8080" in past_turns(discussed)


@pytest.mark.parametrize("back_to", ["HEAD", "HEAD~1"])
def test_a_forgotten_page_that_git_brings_back_reaches_no_model(repo, back_to):
    ada = repo.teammate()
    for content in ("The platypus key is under the mat.", "The platypus key is in the shed."):
        ada.memory.page_save("Shed", content, "execution")
        ada.commit()
    repo.pull(ada)
    repo.memory.page_forget("Shed")
    repo.git("reset", "--hard", back_to)
    repo.git("clean", "-fdx")
    model = repo.memory.as_model()
    assert not model.search("platypus") and not model.page_list() and "Shed" not in model.read()
    assert "Shed" not in str(model.briefing()) and not is_stored(repo.home, "platypus")
    with pytest.raises(NotFoundError):
        model.page_show("Shed")
    model.page_save("Shed", "It holds the mower.", "execution")
    assert "mower" in model.page_show("Shed").content and repo.files_holding("platypus") == []


def test_a_forgotten_page_can_be_saved_again(repo):
    repo.memory.page_save("Shed", "It holds the mower.", "execution")
    repo.memory.page_forget("Shed")
    repo.memory.page_save("Shed", "It holds the mower.", "execution")
    assert repo.memory.as_model().search("mower")


def test_removing_a_forgotten_fact_again_leaves_no_trace_in_the_index(repo):
    repo.memory.save("door", "The platypus door opens with the red badge.")
    repo.commit()
    repo.memory.forget("m003")
    repo.git("reset", "--hard")
    assert repo.memory.search("badge")
    repo.memory.save("lint", "Use ruff.")
    assert not repo.memory.search("badge") and not is_stored(repo.home, "platypus")


def test_a_deleted_prohibition_stays_with_its_children(memory, memory_file):
    write(memory_file, RULES)
    memory.delete(memory.list()[0].handle)
    lines = [x for x in memory.read().splitlines() if "force-push" in x or "drop tables" in x]
    assert len(lines) == 3 and all("Never do these on Fridays:" in line for line in lines)
    assert memory.undo().action == "undone" and read(memory_file) == RULES


@pytest.mark.parametrize("is_deleted_first", [False, True])
def test_the_children_of_a_forgotten_prohibition_are_no_things_to_do(memory, memory_file, is_deleted_first):
    write(memory_file, RULES)
    handle = memory.list()[0].handle
    if is_deleted_first:
        memory.delete(handle)
    memory.forget(handle)
    assert memory.read().count("may have ruled this out") == 3
    assert not is_stored(memory_file.parent, "Fridays")
    assert not memory.verify(index=False).findings


def test_an_ignored_folder_outside_git_stays_ignored_under_another_name(memory, project):
    (project / "src").mkdir()
    memory.projects_ignore()
    renamed = project.rename(project.with_name("renamed"))
    (other := project.with_name("other")).mkdir()
    assert Memory(renamed).ignored and Memory(renamed / "src").ignored and not Memory(other).ignored
    Memory(renamed).projects_add()
    assert not Memory(renamed).ignored and not (renamed / ".memidx-ignored").exists()


def test_undo_refuses_a_forget_once_and_passes_over_what_it_wiped(memory):
    memory.save("lint", "Use ruff.")
    memory.save("port", OLD)
    memory.save("port", NEW, mode="update")
    memory.forget("m002")
    assert [memory.undo().action for _ in range(2)] == ["rejected", "undone"]
    assert not memory.list()


def test_forget_takes_the_handle_of_a_fact_in_another_worktree(repo):
    repo.git("worktree", "add", "-q", "-b", "side", root := repo.root.parent / "side")
    side = Clone(root, repo.home)
    side.memory.save("door", "The platypus door opens with the red badge.")
    (hit,) = repo.memory.search("platypus")
    assert hit.handle == "m003@side" and repo.memory.forget(hit.handle).action == "forgotten"
    assert side.files_holding("platypus") == []


def test_an_id_shared_with_overflow_is_shown_as_two_handles_that_work(memory, memory_file):
    write(memory_file, "- Retry the upload. <!-- id:m001 -->\n")
    write(memory_file.with_name("ARCHIVE.md"), "- Retry the build. <!-- id:m001 overflow:1 -->\n")
    handles = {hit.content: hit.handle for hit in memory.search("retry")}
    assert len(set(handles.values())) == 2
    assert all(x in call(memory, "memory_search", {"query": "retry"}).text for x in handles.values())
    memory.delete(handles["Retry the build."])
    assert [hit.content for hit in memory.search("retry")] == ["Retry the upload."]


@pytest.mark.parametrize("scopes", [("user", "project", "user"), ("project", "user", "project")])
def test_undo_goes_back_through_both_journals_while_the_clock_steps_back(memory, monkeypatch, scopes):
    for number, scope in enumerate(scopes):
        monkeypatch.setattr(transaction, "timestamp", lambda n=number: f"2026-05-0{9 - n}T08:00:00.000Z")
        memory.save(f"topic {number}", f"Fact number {number}.", scope=scope)
    assert [memory.undo().changes[0].topic for _ in scopes] == ["topic 2", "topic 1", "topic 0"]
