"""history, undo and forget."""

import json

import pytest

from memidx import Memory
from memidx.core.document import Document
from memidx.errors import AmbiguousError, InputError, NotFoundError
from tests.support import journal_of, read, write

PRIVATE = 'The "zebrafinch" door code is 4821'
TYPED = "Intro.\n\n* before any heading\n\n## Ops\n\n"
TYPED += "1.  first,\n    wrapped\n2.  parent\n    - child\n\t- tabbed\n3.  last\n"


def story(memory, entry_id=None, **options):
    return [(x.op, x.id, x.was, x.content) for x in reversed(memory.history(entry_id, **options))]


def files_holding(word, *folders):
    paths = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return [path.name for path in paths if word.encode() in path.read_bytes().lower()]


def test_history_tells_where_a_fact_went_and_who_did_it(memory):
    memory.as_model("s1").save("db", "MySQL", reason="asked")
    memory.save("other", "Unrelated")
    memory.edit("m001", content="MariaDB")
    memory.save("db", "SQLite")
    memory.resolve("m003", "keep-b")
    assert story(memory, "m001") == [
        ("save", "m001", None, "MySQL"),
        ("update", "m001", "MySQL", "MariaDB"),
        ("delete", "m001", "MariaDB", None),
    ]
    last, *_, first = memory.history("m001")
    assert (first.by, first.session, first.reason, last.by, last.action) == (
        None,
        "s1",
        "asked",
        "user",
        "keep-b",
    )


def test_history_shows_refusals_and_both_scopes_newest_first(memory):
    memory.save("a", "one")
    memory.save("a", "one", scope="user")
    memory.save("a", "...")
    assert [(x.op, x.scope) for x in memory.history(limit=2)] == [("reject", "project"), ("save", "user")]
    with pytest.raises(AmbiguousError):
        memory.history("m001")
    with pytest.raises(NotFoundError):
        memory.history("m009")


def test_a_hand_typed_bullet_has_a_history_under_its_handle(memory, memory_file):
    write(memory_file, "- typed\n")
    handle = memory.list()[0].handle
    assert memory.history(handle) == []
    memory.delete(handle)
    assert story(memory, handle) == [("delete", None, "typed", None)]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("which", range(6))
@pytest.mark.parametrize("method", ["delete", "archive", "edit"])
def test_undo_gives_back_the_very_bytes_that_were_typed(memory, memory_file, newline, which, method):
    write(memory_file, TYPED.replace("\n", newline))
    getattr(memory, method)(memory.list()[which].handle, **({"topic": "t"} if method == "edit" else {}))
    assert memory.undo().action == "undone"
    assert read(memory_file) == TYPED.replace("\n", newline)
    assert memory.list(archived=True) == []


def test_undo_puts_back_everything_that_one_update_removed(memory, memory_file):
    for content, section in (("one", "Decisions"), ("two", "Pitfalls"), ("three", "Decisions")):
        memory.save("db", content, "append", section=section)
    before = read(memory_file)
    memory.save("db", "only", "update")
    undone = memory.undo()
    assert read(memory_file) == before
    assert {x.undoes for x in undone.changes} == {memory.history(limit=4)[-1].txn}


def test_undo_finds_the_section_after_the_file_was_rearranged(memory, memory_file):
    memory.save("a", "stays", section="Conventions")
    memory.save("b", "goes", section="Pitfalls")
    memory.delete("m002")
    write(memory_file, "## New\n\n- x\n- y\n\n" * 4 + read(memory_file))
    memory.undo()
    assert memory.list(topic="b")[0].section == "Pitfalls"


def test_each_undo_goes_further_back_across_scopes_and_redo_comes_forward(memory):
    memory.save("a", "one")
    memory.save("b", "two", scope="user")
    memory.save("a", "one")
    assert memory.undo(redo=True).action == "rejected"
    counts = []
    for redo in (False, False, False, True, True, True):
        memory.undo(redo=redo)
        counts.append(len(memory.list()))
    assert counts == [1, 0, 0, 1, 2, 2]


def test_an_undone_id_is_not_given_out_again(memory):
    memory.save("a", "one")
    memory.undo()
    assert memory.save("a", "two").id == "m002"


def test_undo_takes_back_a_named_operation_once(memory, memory_file):
    write(memory_file, "- typed\n")
    memory.delete(memory.list()[0].handle)
    txn = memory.history()[0].txn
    memory.save("b", "later")
    assert memory.undo(txn=txn).action == "undone"
    assert "already" in memory.undo(txn=txn).message
    assert [entry.content for entry in memory.list()] == ["typed", "later"]


def test_undo_never_takes_back_a_teammates_change(memory, project, tmp_path):
    memory.save("a", "mine")
    with Memory(project, home=tmp_path / "theirs") as teammate:
        teammate.save("b", "theirs")
    assert memory.undo(txn=memory.history()[0].txn).action == "rejected"
    memory.undo()
    assert memory.undo().action == "rejected"
    assert [entry.content for entry in memory.list()] == ["theirs"]


def test_undo_refuses_an_entry_that_changed_since_even_if_its_hash_did_not(memory, memory_file):
    memory.save("limit", "1.5 GB")
    edited = read(write(memory_file, read(memory_file).replace("1.5", "15")))
    refused = memory.undo()
    assert (refused.action, read(memory_file)) == ("rejected", edited)
    assert "m001 has been changed" in refused.message


def test_undo_refuses_to_put_a_mask_where_real_text_was(memory, memory_file):
    write(memory_file, "- password = hunter2hunter2hunter2 <!-- id:m001 -->\n")
    memory.delete("m001")
    assert "hunter2" not in read(memory_file.with_name("runs.jsonl"))
    assert "masked" in memory.undo().message
    assert memory.list() == []


def test_undo_says_when_there_is_no_journal(memory):
    memory.save("a", "one")
    memory.config_set("auditEnabled", False)
    assert "auditEnabled" in memory.undo().message


def test_undo_in_an_empty_project_creates_nothing(memory, project):
    assert memory.undo().action == "rejected"
    assert list(project.iterdir()) == []


def test_undo_takes_back_a_page(memory):
    memory.page_save("Release", "First way.", "execution")
    memory.page_save("Release", "Second way.", "execution")
    memory.undo()
    assert memory.page_show("Release").content == "First way."
    memory.undo()
    assert memory.page_list() == []
    assert memory.verify().ok


def test_undo_takes_back_a_whole_import(memory, tmp_path):
    memory.save("a", "Was there.")
    before = memory.list()
    notes = "# Notes\n\n## Build\n\n" + "".join(f"- Rule number {n} of the build.\n" for n in range(300))
    memory.import_(write(tmp_path / "CLAUDE.md", notes))
    assert len(memory.list()) > 1 and memory.list(archived=True)
    assert memory.undo().action == "undone"
    assert (memory.list(), memory.list(archived=True)) == (before, [])
    assert memory.verify().ok


def test_forget_leaves_no_version_of_the_text_in_any_file(memory, memory_file, project, home):
    memory.save("door", "An older code, oxpecker", reason="told by oxpecker")
    memory.edit("m001", content=PRIVATE)
    memory.save("door", "There is no code.")
    memory.save("other", "Stays as it is", reason=f"not like: {PRIVATE}")
    memory.capture("s", f"Remember: {PRIVATE.upper()}", "Done.")
    write(memory_file.with_name(".MEMORY.md.tmp"), PRIVATE)
    write(memory_file.with_name(".runs.jsonl.tmp"), PRIVATE)
    journal = memory_file.with_name("runs.jsonl")
    write(journal, read(journal) + read(journal).splitlines()[1].split("door code")[0])
    assert memory.search("zebrafinch") and memory.audit_log()

    result = memory.forget("m001")

    assert "Git history" in result.message and "also part" not in result.message
    assert files_holding("zebrafinch", project, home) == files_holding("oxpecker", project, home) == []
    assert story(memory, "m003") == [("save", "m003", None, "Stays as it is")]
    assert memory.verify().ok
    assert "forgotten" in memory.undo().message


@pytest.mark.parametrize("first", ["delete", "archive"])
def test_what_was_deleted_or_archived_can_be_forgotten(memory, project, home, first):
    memory.save("door", PRIVATE)
    getattr(memory, first)("m001")
    memory.forget("m001")
    assert files_holding("zebrafinch", project, home) == []
    assert memory.verify().ok
    assert memory.save("next", "fact").id == "m002"


def test_a_hand_typed_bullet_can_be_forgotten_after_it_was_deleted(memory, memory_file, project):
    write(memory_file, f"- {PRIVATE}\n")
    handle = memory.list()[0].handle
    memory.delete(handle)
    memory.forget(handle)
    assert files_holding("zebrafinch", project) == []


def test_forget_reaches_an_earlier_copy_and_a_hand_edited_text(memory, memory_file, project):
    memory.save("first", PRIVATE)
    memory.delete("m001")
    memory.save("second", PRIVATE)
    write(memory_file, read(memory_file).replace("4821", "9999"))
    memory.forget("m002")
    assert files_holding("zebrafinch", project) == []


def test_forget_names_the_places_that_are_not_its_to_reword(memory):
    memory.save("door", PRIVATE)
    memory.page_save("Office", f"Come in. {PRIVATE}.", "knowledge")
    assert "Office.md" in memory.forget("m001").message


def test_the_same_words_saved_again_are_a_new_fact_with_a_history(memory, memory_file):
    memory.save("door", PRIVATE)
    memory.forget("m001")
    memory.save("door", PRIVATE)
    memory.merge()
    assert story(memory, "m002") == [("save", "m002", None, PRIVATE)]
    assert memory.list()[0].content == PRIVATE


def test_forgotten_text_that_comes_back_is_not_shown_and_is_blanked_at_the_next_write(memory, memory_file):
    memory.save("door", PRIVATE)
    old = journal_of(memory_file)[0]
    memory.forget("m001")
    journal = memory_file.with_name("runs.jsonl")
    write(journal, read(journal) + json.dumps(old) + "\n")
    assert "zebrafinch" not in repr([memory.history(), memory.audit_log()])
    assert [x.op for x in memory.history("m001")] == ["forget", "delete", "save"]
    memory.save("next", "fact")
    assert "zebrafinch" not in read(journal)


def test_forget_does_not_guess_between_a_deleted_entry_and_a_living_one(memory):
    memory.save("door", PRIVATE)
    memory.delete("m001")
    memory.save("editor", "Neovim", scope="user")
    with pytest.raises(AmbiguousError, match=r"(?s)zebrafinch.*Neovim"):
        memory.forget("m001")


def test_these_are_not_for_a_model(memory):
    memory.save("a", "one")
    model = memory.as_model()
    for call in (model.history, model.undo, lambda: model.forget("m001"), lambda: model.verify(accept=True)):
        with pytest.raises(InputError, match="person"):
            call()


def test_undo_names_a_hand_typed_entry_by_its_words(memory, memory_file):
    write(memory_file, "- Typed by hand.\n- password = hunter2hunter2\n")
    plain, secret = (entry.handle for entry in memory.list())
    memory.delete(plain)
    assert 'delete "Typed by hand."' in memory.undo().message
    memory.delete(secret)
    assert 'text of "password = ' in memory.undo().message


@pytest.mark.parametrize("typed_since", ["", "A line that moves all the others.\n\n"])
def test_undo_puts_many_entries_back_without_reading_the_file_for_each(
    typed_since, memory, memory_file, monkeypatch
):
    lines = [f"- Fact {n}. <!-- id:m{n:03} topic:{'many' if n % 3 else n} -->\n" for n in range(1, 200)]
    before = "".join(["## One\n\n", *lines[:100], "\n## Two\n\n", *lines[100:]])
    write(memory_file, before)
    memory.save("many", "The only one.", "update")
    write(memory_file, typed_since + read(memory_file))
    parsed, parse = [], Document.__init__
    monkeypatch.setattr(Document, "__init__", lambda self, text="": parsed.append(parse(self, text)))
    assert memory.undo().action == "undone"
    assert read(memory_file) == typed_since + before
    assert len(parsed) < 10
