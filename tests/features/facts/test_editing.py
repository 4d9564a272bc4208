"""edit, delete, archive, restore, conflicts and resolve."""

import pytest

from memidx.errors import AmbiguousError, ChangedError, InputError, NotFoundError
from tests.support import journal_of, read, write

TYPED = """\
# Notes

## Conventions

* Typed by hand,
  over two lines.
- Use pnpm. <!-- id:m001 topic:tool at:2026-01-05 area:web owner:platform -->

| a | table |
|---|---|

## Decisions

- PostgreSQL 16. <!-- id:m002 topic:db at:2026-02-01 area:backend -->
"""
THREE_WAY = """\
## Decisions

- Middle. <!-- id:m002 topic:db at:2026-02-01 -->
- Earliest. <!-- id:m007 topic:db at:2026-01-01 area:backend -->

## Pitfalls

- [待裁决] Latest. <!-- id:m003 topic:db at:2026-03-01 area:ops conflict-with:m002,m007,m099 -->
"""


@pytest.fixture
def typed(memory, memory_file):
    write(memory_file, TYPED)
    return memory.list()[0].handle


def contents(memory, **options):
    return [entry.content for entry in memory.list(**options)]


@pytest.mark.parametrize("dress", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_an_edit_changes_that_line_alone_and_keeps_its_date_and_unknown_keys(memory, memory_file, dress):
    write(memory_file, dress(TYPED))
    assert memory.edit("M001", content="Use  bun.").action == "updated"
    assert read(memory_file) == dress(TYPED.replace("pnpm", "bun"))
    (record,) = journal_of(memory_file)
    assert (record["op"], record["by"]) == ("update", "user")
    assert "pnpm" in record["was"] and "bun" in record["text"]


def test_an_edit_moves_an_entry_and_clears_its_area(memory, typed):
    memory.edit("m001", section="已定方案", area="", topic="package manager")
    moved = memory.list()[-1]
    assert (moved.id, moved.section, moved.area, moved.topic) == (
        "m001",
        "Decisions",
        None,
        "package manager",
    )


def test_editing_a_hand_typed_bullet_gives_it_an_id(memory, typed):
    assert memory.edit(typed, topic="style").id == "m003"
    assert memory.list()[0][:3] == ("m003", "style", "Typed by hand, over two lines.")


@pytest.mark.parametrize("content", ["", "...", "ghp_" + "a1B2" * 9, "x" * 11_000])
def test_an_edit_is_held_to_the_rules_of_a_save(memory, memory_file, typed, content):
    assert memory.edit("m001", content=content).action == "rejected"
    assert read(memory_file) == TYPED


def test_an_edit_that_changes_nothing_is_not_journaled(memory, memory_file, typed):
    assert memory.edit("m001", content="Use pnpm.", section="Conventions").action == "unchanged"
    assert not memory_file.with_name("runs.jsonl").exists()


def test_deleting_a_wrapped_bullet_takes_its_lines_and_no_others(memory, memory_file, typed):
    memory.delete(typed, reason="noise")
    assert read(memory_file) == TYPED.replace("* Typed by hand,\n  over two lines.\n", "")
    assert journal_of(memory_file)[0]["reason"] == "noise"


def test_archiving_makes_room_in_a_full_memory_and_the_fact_is_still_found(memory):
    memory.config_set("projectMaxBytes", 700)
    memory.save("a", "kept " * 60)
    assert memory.save("b", "more " * 60).action == "rejected"
    memory.archive("m001")
    assert memory.save("b", "more " * 60).action == "created"
    assert [(hit.id, hit.kind) for hit in memory.find("kept")] == [("m001", "archived")]
    assert memory.restore("m001").action == "rejected"
    assert [entry.id for entry in memory.list(archived=True)] == ["m001"]


def test_a_restored_fact_is_as_it_was_and_no_longer_obsolete(memory, typed):
    before = memory.list()[2]
    memory.archive("m002", obsolete=True)
    assert memory.as_model().find("postgresql") == []
    memory.restore("m002")
    assert memory.list()[2]._replace(line=0) == before._replace(line=0)
    assert len(memory.as_model().find("postgresql")) == 1


def test_a_hand_typed_bullet_is_archived_under_an_id_and_can_be_deleted_there(memory, typed):
    archived = memory.archive(typed).id
    assert contents(memory, archived=True) == ["Typed by hand, over two lines."]
    memory.delete(archived)
    assert contents(memory, archived=True) == []


def test_an_unfinished_move_counts_in_memory_and_the_next_write_tidies_it(memory, memory_file, typed):
    archive = write(memory_file.with_name("ARCHIVE.md"), "## Decisions\n\n" + TYPED.splitlines()[-1] + "\n")
    assert [hit.kind for hit in memory.find("postgresql")] == ["fact"]
    with pytest.raises(NotFoundError):
        memory.restore("m002")
    memory.archive("m002")
    assert read(archive).count("PostgreSQL") == 1
    assert memory.list(archived=True)[0].id == "m002"


def test_an_id_in_both_scopes_is_refused_showing_both(memory):
    memory.save("a", "of the project")
    memory.save("a", "of the user", scope="user")
    with pytest.raises(AmbiguousError, match=r"(?s)of the project.*of the user"):
        memory.delete("m001")
    memory.delete("m001", scope="user")
    assert contents(memory) == ["of the project"]


def test_a_shared_id_is_refused_until_the_next_write_renumbers_it(memory, memory_file):
    write(memory_file, "- One. <!-- id:m001 topic:a -->\n- Two. <!-- id:m001 topic:b -->\n")
    with pytest.raises(AmbiguousError, match=r"(?s)One.*Two"):
        memory.delete("m001")
    memory.save("c", "Three.")
    assert "- Two. <!-- id:m003 topic:b was-id:m001 -->" in read(memory_file)
    assert memory.undo().action == "undone"
    assert [entry.id for entry in memory.list()] == ["m001", "m003"]


@pytest.mark.parametrize("method", ["edit", "delete", "archive"])
def test_nothing_is_done_to_an_entry_that_changed_since_it_was_seen(memory, memory_file, typed, method):
    seen = memory.list()[1]
    write(memory_file, TYPED.replace("pnpm", "npm"))
    with pytest.raises(ChangedError, match="Use npm"):
        getattr(memory, method)("m001", seen=seen)
    write(memory_file, "\n\n" + TYPED)
    assert getattr(memory, method)("m001", seen=seen).id == "m001"


def test_a_conflict_of_three_has_the_earliest_as_a_and_the_latest_as_b(memory, memory_file):
    write(memory_file, THREE_WAY)
    (conflict,) = memory.conflicts()
    assert (conflict.a.id, conflict.b.id, len(conflict.others)) == ("m007", "m003", 2)


@pytest.mark.parametrize(
    ("action", "left"),
    [
        ("keep-a", [("m007", "Decisions", "backend")]),
        ("keep-b", [("m003", "Pitfalls", "ops")]),
        (
            "keep-both",
            [("m002", "Decisions", None), ("m007", "Decisions", "backend"), ("m003", "Pitfalls", "ops")],
        ),
    ],
)
def test_what_a_resolution_keeps_stays_in_its_place_and_undo_reopens_it(memory, memory_file, action, left):
    write(memory_file, THREE_WAY)
    memory.resolve("m003", action)
    assert [(x.id, x.section, x.area) for x in memory.list() if not x.pending] == left
    assert "conflict-with" not in read(memory_file)
    assert not memory_file.with_name("CONFLICTS.md").exists()
    memory.undo()
    assert read(memory_file) == THREE_WAY
    assert "Latest." in read(memory_file.with_name("CONFLICTS.md"))


def test_later_writes_nothing_at_all(memory, memory_file):
    write(memory_file, THREE_WAY)
    assert memory.resolve("m003", "later").action == "later"
    assert [path.name for path in memory_file.parent.iterdir()] == ["MEMORY.md"]


@pytest.mark.parametrize("action", ["keep-a", "later"])
def test_only_a_pending_entry_can_be_resolved(memory, memory_file, action):
    write(memory_file, THREE_WAY)
    with pytest.raises(InputError, match="not pending"):
        memory.resolve("m002", action)


def test_a_pending_entry_whose_other_side_is_gone_stays_frozen_until_it_is_kept(memory):
    memory.save("db", "MySQL")
    memory.save("db", "SQLite")
    memory.delete("m001")
    assert [(x.pending.id, x.others) for x in memory.conflicts()] == [("m002", ())]
    assert memory.find("sqlite") == []
    memory.resolve("m002", "keep-b")
    assert [hit.id for hit in memory.find("sqlite")] == ["m002"]


def test_keeping_a_side_that_is_gone_is_refused_and_does_not_keep_the_other(memory):
    memory.save("db", "MySQL")
    memory.save("db", "SQLite")
    memory.delete("m001")
    assert memory.resolve("m002", "keep-a").action == "rejected"
    assert memory.list()[0].pending


def test_a_conflict_that_changed_since_it_was_seen_is_not_resolved(memory, memory_file):
    write(memory_file, THREE_WAY)
    (seen,) = memory.conflicts()
    memory.edit("m002", content="Important now.")
    with pytest.raises(ChangedError, match="Important now"):
        memory.resolve("m003", "keep-b", seen=seen)
    assert len(memory.list()) == 3


def test_a_second_pending_entry_then_contests_the_winner_of_the_first(memory):
    for content in ("MySQL", "SQLite", "PostgreSQL"):
        memory.save("db", content)
    memory.resolve("m002", "keep-b")
    (conflict,) = memory.conflicts()
    assert (conflict.a.content, conflict.b.content) == ("SQLite", "PostgreSQL")
    memory.undo()
    assert [x.others[0].id for x in memory.conflicts()] == ["m001", "m001"]


def test_removing_the_marker_by_hand_resolves_a_conflict(memory, memory_file):
    memory.save("db", "MySQL")
    memory.save("db", "SQLite")
    write(memory_file, read(memory_file).replace("- [待裁决] ", "- "))
    assert memory.conflicts() == []
    (finding,) = memory.verify().findings
    assert (finding.kind, finding.before, finding.after) == ("changed", "[待裁决] SQLite", "SQLite")


def test_a_model_cannot_touch_a_pending_entry(memory, memory_file):
    write(memory_file, THREE_WAY)
    with pytest.raises(NotFoundError):
        memory.as_model().archive("m003")


def test_restoring_a_fact_that_was_saved_again_adds_no_twin(memory):
    memory.archive(memory.save("database", "PostgreSQL 17.").id)
    again = memory.save("database", "postgresql 17")
    assert memory.restore("m001")[:2] == ("deduped", again.id)
    assert [entry.id for entry in memory.list()] == [again.id]
    assert [entry.id for entry in memory.list(archived=True)] == ["m001"]


def test_giving_a_users_fact_an_area_is_refused_with_the_reason(memory):
    saved = memory.save("editor", "Helix.", scope="user")
    with pytest.raises(InputError, match="Only a project's facts have an area"):
        memory.edit(saved.id, area="backend")


def test_a_session_id_that_is_not_unicode_does_not_cost_the_record(memory, memory_file):
    assert memory.as_model("half-\ud83d").save("database", "PostgreSQL 17.").action == "created"
    assert [record["session"] for record in journal_of(memory_file)] == ["half-?"]
