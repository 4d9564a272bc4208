"""The journal's texts count, not only their hashes; and undo is never stuck."""

import json

import pytest

from memidx.core.masking import MASK
from tests.support import journal_of, read, write


@pytest.mark.parametrize(
    ("before", "after"),
    [("Wait 1.5 s.", "Wait 15 s."), ("a != b", "a = b"), ("rm ./build", "rm /build"), ("Use -d", "Use -D")],
)
def test_an_edit_that_the_hash_ignores_is_reported_with_both_texts(memory, memory_file, cli, before, after):
    memory.save("rule", before)
    write(memory_file, read(memory_file).replace(before, after))
    assert [(x.kind, x.before, x.after) for x in memory.verify().findings] == [("changed", before, after)]
    assert f"    - {before}\n    + {after}" in cli("verify", status=1).stdout
    assert memory.verify(accept=True).ok


def test_a_removed_pending_mark_is_reported(memory, memory_file):
    memory.save("db", "One.")
    memory.save("db", "Two.")
    write(memory_file, read(memory_file).replace("[待裁决] Two.", "Two."))
    assert [(x.kind, x.before, x.after) for x in memory.verify().findings] == [
        ("changed", "[待裁决] Two.", "Two.")
    ]
    assert memory.verify(accept=True).ok


def test_a_new_bullet_is_a_note_until_it_is_accepted(memory, memory_file):
    memory.save("a", "One.")
    write(memory_file, read(memory_file) + "- Typed.\n")
    report = memory.verify()
    assert report.ok and '"Typed."' in report.notes[0]
    memory.verify(accept=True)
    assert memory.verify().notes == ()


def test_a_dismissed_record_still_guards_its_fact(memory, memory_file):
    memory.save("a", "One.")
    memory.audit_clear(memory.audit_log()[0].name)
    write(memory_file, read(memory_file).replace("One.", "Two."))
    assert [x.kind for x in memory.verify().findings] == ["changed"]


def test_forget_leaves_a_text_that_differs_only_in_punctuation(memory):
    memory.delete(memory.save("timeout", "Timeout is 15 s.").id)
    memory.forget(memory.save("timeout", "Timeout is 1.5 s.").id)
    assert [x.content or x.was for x in memory.history("m001")] == ["Timeout is 15 s."] * 2
    assert "1.5 s" not in repr(memory.history())


def test_undo_takes_back_the_last_save_though_the_clock_stepped_back(memory, memory_file):
    memory.save("a", "First.")
    first = journal_of(memory_file)[0]
    journal = memory_file.with_name("runs.jsonl")
    write(journal, read(journal).replace(json.dumps(first["at"]), '"2999-01-01T00:00:00.000Z"'))
    memory.save("b", "Last.")
    assert memory.undo().id == "m002"


def test_undo_removes_an_entry_that_the_journal_has_only_masked(memory, memory_file):
    write(memory_file, "- password = hunter2hunter2 <!-- id:m001 topic:a -->\n")
    memory.verify(accept=True)
    assert "hunter2" not in read(memory_file.with_name("runs.jsonl"))
    assert memory.undo().action == "undone" and memory.list() == []


def test_undo_passes_over_what_it_has_refused(memory, memory_file):
    memory.save("a", "One.")
    write(memory_file, read(memory_file) + "- password = hunter2hunter2 <!-- id:m002 -->\n")
    memory.delete("m002")
    assert "masked" in memory.undo().message
    assert memory.undo().id == "m001"


def test_a_bare_password_under_its_topic_is_masked_in_the_journal(memory, memory_file):
    write(memory_file, "- Tr0ub4dor3xyz <!-- id:m001 topic:db-password -->\n")
    memory.edit("m001", area="api")
    assert memory.verify().ok
    memory.delete("m001")
    assert "Tr0ub4dor" not in read(memory_file.with_name("runs.jsonl"))


def test_a_text_that_an_earlier_version_masked_differently_still_verifies(memory, memory_file):
    memory.save("a", "Log in with one two three, then wait 1.5 s.")
    journal = memory_file.with_name("runs.jsonl")
    write(journal, read(journal).replace("one two three", MASK).replace('"op"', '"masked":true,"op"'))
    assert memory.verify().ok
    write(memory_file, read(memory_file).replace("1.5", "15"))
    assert not memory.verify().ok


def test_a_note_under_a_password_topic_comes_back_by_undo(memory):
    memory.delete(memory.save("db-password", "Kept in the team vault.").id)
    memory.undo()
    assert [x.content for x in memory.list()] == ["Kept in the team vault."]
