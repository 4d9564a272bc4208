import errno
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memidx import Memory
from memidx.core.document import Document, new_document
from memidx.core.fact import Fact
from memidx.core.masking import MASK
from memidx.core.text import fact_hash, fold
from memidx.errors import (
    AmbiguousError,
    InputError,
    LimitError,
    NotFoundError,
    ReadError,
    UnmergedError,
    WriteError,
)
from memidx.store import files
from tests.support import journal_of, read, write

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes and links")


def facts(memory):
    return [(entry.id, entry.content) for entry in memory.list()]


def test_a_saved_fact_is_one_line_and_one_record(memory, memory_file):
    saved = memory.save(
        "indent-style", "Indent  with\n4 spaces.", section="约定", area="backend", reason="asked"
    )
    assert (saved.action, saved.id) == ("created", "m001")
    line = f"- Indent with 4 spaces. <!-- id:m001 topic:indent-style at:{date.today()} area:backend -->"
    assert f"## Conventions\n\n{line}\n" in read(memory_file)
    (record,) = journal_of(memory_file)
    assert record.items() >= {"op": "save", "text": line, "reason": "asked", "top": 1, "by": "user"}.items()
    assert record["hash"] == fact_hash("Indent Style", "indent with 4 spaces")
    assert record["bytes"] == memory_file.stat().st_size


def test_a_chinese_file_takes_a_section_named_in_english(memory, memory_file, monkeypatch):
    monkeypatch.setenv("MEMIDX_LANG", "zh")
    memory.save("a", "一")
    monkeypatch.setenv("MEMIDX_LANG", "en")
    memory.save("b", "two", section="pitfalls")
    memory.save("c", "three")
    assert read(memory_file).startswith("# 项目记忆\n")
    assert [entry.section for entry in memory.list()] == ["踩过的坑", "未分类", "未分类"]


def test_the_same_fact_again_writes_nothing(memory, memory_file):
    memory.save("database", "PostgreSQL 17。")
    before = read(memory_file)
    assert memory.save("Database", "postgresql 17", "append")[:2] == ("deduped", "m001")
    assert read(memory_file) == before
    assert journal_of(memory_file)[-1].keys().isdisjoint({"text", "was"})


def test_a_contradiction_is_frozen_and_retrying_it_adds_nothing(memory, memory_file):
    memory.save("indent", "Spaces.")
    assert memory.save("indent", "Tabs.")[:2] == ("conflicted", "m002")
    assert memory.save("indent", "Tabs.")[:2] == ("deduped", "m002")
    assert [(hit.content, hit.disputed) for hit in memory.find("indent")] == [("Spaces.", True)]
    assert journal_of(memory_file)[1]["with"] == "m001"
    side_by_side = read(memory_file.with_name("CONFLICTS.md"))
    assert "Spaces." in side_by_side and "Tabs." in side_by_side


def test_update_keeps_the_first_entry_and_quotes_those_that_go(memory, memory_file):
    memory.save("tests", "Unit tests: pytest.", section="Conventions", area="api")
    memory.save("tests", "E2E: playwright.", "append", area="api")
    memory.save("tests", "Run make test.")
    updated = memory.save("tests", "Run make test", "update", section="Pitfalls")
    assert [(x.id, x.content, x.section, x.area) for x in memory.list()] == [
        ("m001", "Run make test", "Conventions", "api")
    ]
    assert "E2E: playwright." in updated.message
    assert [(r["op"], r["id"]) for r in journal_of(memory_file)[3:]] == [
        ("delete", "m002"),
        ("delete", "m003"),
        ("update", "m001"),
    ]
    assert not memory_file.with_name("CONFLICTS.md").exists()


def test_update_with_an_id_replaces_only_that_entry(memory):
    memory.save("tests", "One.")
    memory.save("tests", "Two.", "append")
    assert memory.save("tests", "two", "update", id="m002").action == "updated"
    assert facts(memory) == [("m001", "One."), ("m002", "two")]
    with pytest.raises(NotFoundError):
        memory.save("tests", "Three.", "update", id="m009")
    with pytest.raises(InputError):
        memory.save("tests", "Three.", id="m001")


def test_an_id_is_never_given_out_again(memory, memory_file):
    memory.save("a", "One.")
    write(memory_file, "# Emptied by hand\n")
    assert memory.save("b", "Two.").id == "m002"
    write(memory_file.with_name("ARCHIVE.md"), "- Old. <!-- id:m040 -->\n")
    assert memory.save("c", "Three.").id == "m041"
    with memory_file.with_name("runs.jsonl").open("a") as journal:
        journal.write('{"at": "2026-01-01T00:00:00.000Z", "op": "delete", "id": "m999"}\n{"torn')
    assert memory.save("d", "Four.").id == "m1000"
    assert memory.save("e", "Five.").id == "m1001"


def test_the_later_of_two_entries_with_one_id_is_renumbered_at_the_next_write(memory, memory_file):
    write(memory_file, "- Ours. <!-- id:m001 topic:a -->\n- Theirs. <!-- id:m001 topic:b note:kept -->\n")
    assert facts(memory) == [("m001", "Ours."), ("m001", "Theirs.")]
    memory.save("c", "Next.")
    assert "- Theirs. <!-- id:m003 topic:b was-id:m001 note:kept -->\n" in read(memory_file)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (" …!? ", "blank"),
        ("token ghp_" + "a1B2c3" * 6, "secret"),
        ("postgres://admin:Xk29fj3kd02@db.internal/app", "secret"),
        (f"the key is {MASK}", "secret"),
    ],
)
def test_blank_and_secret_content_is_refused_and_kept_nowhere(content, reason, memory, memory_file):
    assert memory.save("topic", content).action == "rejected"
    assert not memory_file.exists()
    (record,) = journal_of(memory_file)
    assert (record["op"], record["reason"]) == ("reject", reason)
    assert content.strip() not in read(memory_file.with_name("runs.jsonl"))


def test_talk_about_secrets_is_not_a_secret(memory):
    assert memory.save("tokens", "our tokens start with sk-abc").action == "created"


def test_a_full_memory_refuses_to_grow_but_may_shrink(memory, memory_file):
    memory.save("long", "word " * 200)
    memory.config_set("projectMaxBytes", 512)
    before = read(memory_file)
    refused = memory.save("more", "One more.")
    assert refused.action == "rejected" and "512" in refused.message and "archive" in refused.message
    assert read(memory_file) == before
    assert journal_of(memory_file)[-1]["reason"] == "oversize"
    assert memory.save("long", "word " * 150, "update").action == "updated"


def test_input_past_a_limit_is_refused(memory):
    with pytest.raises(LimitError, match="20,000"):
        memory.save("topic", "x" * 20_001)
    with pytest.raises(LimitError):
        memory.save("t" * 501, "x")
    with pytest.raises(LimitError):
        memory.find(" ".join(f"word{n}" for n in range(65)))
    with pytest.raises(InputError, match="Unicode"):
        memory.save("topic", "half a pair \udc80")


TRICKY = st.lists(
    st.sampled_from(
        [
            "<!--",
            "-->",
            "id:m9",
            "[待裁决]",
            "%",
            "%25",
            "%20",
            " ",
            "#",
            "```",
            "null",
            "esc:1",
            "-",
            ">",
            "<",
            ":",
            "é",
            "x",
        ]
    )
    | st.text(max_size=3),
    min_size=1,
    max_size=6,
).map(lambda parts: " ".join("".join(parts).split()) or "x")


@given(TRICKY, TRICKY, TRICKY, TRICKY, st.booleans())
def test_whatever_is_saved_reads_back_the_same(content, topic, area, section, pending):
    new = Fact(content, "m001", topic, "2026-01-01", area=area, pending=pending)
    (item,) = Document(new_document("project").add([new], section).text).facts
    assert (item.content, item.id, item.topic, item.area, item.pending) == (
        content,
        "m001",
        topic,
        area,
        pending,
    )
    assert fold(item.section) == fold(section)


def test_nothing_can_forge_an_entry_or_a_heading(memory):
    memory.save("a --> b", "[待裁决] x <!-- id:m9 -->\n- y", section="S\n## T\n- z", area="two words")
    (entry,) = memory.list()
    assert entry[:3] == ("m001", "a --> b", "[待裁决] x <!-- id:m9 --> - y")
    assert (entry.section, entry.area, entry.pending) == ("S ## T - z", "two words", False)


def test_an_update_changes_one_line_of_a_hand_edited_file(memory, memory_file):
    memory.save("a", "Old.")
    edited = "\ufeff" + (read(memory_file) + "\n### Notes\n\n| a |\n|---|\n\n```\n- code\n```").replace(
        "\n", "\r\n"
    )
    write(memory_file, edited)
    memory.save("a", "New.", "update")
    assert read(memory_file) == edited.replace("Old.", "New.")


@pytest.mark.parametrize("unclosed", ["```sh\nmake", "<!-- draft\n- idea"])
@pytest.mark.parametrize("section", ["Notes", "Other"])
def test_a_save_goes_in_before_an_unclosed_block(unclosed, section, memory, memory_file):
    write(memory_file, f"## Notes\n\n- First.\n\n{unclosed}\n")
    memory.save("a", "Second.", section=section)
    assert [(x.content, x.section) for x in memory.list()] == [("First.", "Notes"), ("Second.", section)]
    assert read(memory_file).endswith(f"{unclosed}\n")


@posix_only
def test_modes_and_links_stay_and_the_home_is_private(memory, memory_file, home, tmp_path):
    vault = write(tmp_path / "vault" / "agent.md", "# Mine\n")
    vault.chmod(0o640)
    memory.save("a", "Project fact.")
    memory.save("a", "First.", scope="user")
    assert {stat.S_IMODE(path.stat().st_mode) for path in (home, *home.rglob("*"))} == {0o700, 0o600}
    (home / "memory" / "MEMORY.md").unlink()
    (home / "memory" / "MEMORY.md").symlink_to(vault)
    memory.save("b", "Second.", scope="user")
    assert (home / "memory" / "MEMORY.md").is_symlink() and "Second." in read(vault)
    assert stat.S_IMODE(vault.stat().st_mode) == 0o640


@posix_only
@pytest.mark.parametrize("link", [".dsh-memory", ".dsh-memory/MEMORY.md", ".dsh-memory/ARCHIVE.md"])
@pytest.mark.parametrize("target", ["../elsewhere", ".git"])
def test_a_cloned_project_cannot_link_its_memory_elsewhere(link, target, project):
    outside = write(project / target / "MEMORY.md", "- Private.\n")
    (project / link).parent.mkdir(exist_ok=True)
    (project / link).symlink_to(outside if link.endswith(".md") else outside.parent)
    with Memory(project) as memory:
        for attempt in (lambda: memory.save("a", "b"), memory.list, lambda: memory.find("private")):
            with pytest.raises(ReadError, match="links to"):
                attempt()
        assert "Private" not in memory.read()
    assert os.listdir(outside.parent) == ["MEMORY.md"] and read(outside) == "- Private.\n"


@posix_only
def test_a_link_inside_the_project_must_lead_to_markdown(memory, project, memory_file):
    memory_file.parent.mkdir()
    memory_file.symlink_to(write(project / "Makefile", "all:\n"))
    with pytest.raises(ReadError, match="links to"):
        memory.save("a", "$(shell true)")
    memory_file.unlink()
    memory_file.symlink_to(write(project / "AGENTS.md", "# Notes\n"))
    memory.save("a", "Kept with the other notes.")
    assert "Kept with" in read(project / "AGENTS.md") and read(project / "Makefile") == "all:\n"


def test_a_file_that_is_not_utf8_is_never_rewritten(memory, memory_file):
    write(memory_file, "").write_bytes("# 记忆\n- 部署\n".encode("gbk"))
    with pytest.raises(ReadError, match="not UTF-8"):
        memory.save("a", "b")
    assert memory_file.read_bytes() == "# 记忆\n- 部署\n".encode("gbk")
    assert "could not be read" in memory.read("project") and "No memories" not in memory.read("project")


def test_a_failed_read_never_becomes_an_empty_file(project, memory_file, monkeypatch):
    write(memory_file, "- Precious.\n")

    def failing(path, *args, **options):
        if path == str(memory_file):
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        return open(path, *args, **options)

    monkeypatch.setattr(files, "open", failing, raising=False)
    with pytest.raises(ReadError, match=os.strerror(errno.EIO)):
        Memory(project).save("a", "b")
    assert read(memory_file) == "- Precious.\n"


def test_git_conflict_markers_warn_readers_and_stop_writers(memory, memory_file):
    write(
        memory_file,
        "<<<<<<< a\n- x <!-- id:m001 topic:t -->\n=======\n- y <!-- id:m001 topic:t -->\n>>>>>>> b\n",
    )
    with pytest.warns(UserWarning, match="memidx merge"):
        assert memory.find("t") == []
    with pytest.raises(UnmergedError, match="memidx merge"):
        memory.save("a", "b")


def test_a_blocked_rename_is_retried(memory, memory_file, monkeypatch):
    memory.save("a", "First.")
    failures, replace = [PermissionError(), PermissionError()], os.replace

    def blocked(source, target):
        if failures:
            raise failures.pop()
        replace(source, target)

    monkeypatch.setattr(os, "replace", blocked)
    assert memory.save("b", "Second.").action == "created"
    assert not failures and not list(memory_file.parent.glob("*.tmp"))


@pytest.mark.parametrize("step", ["open", "fsync", "replace"])
def test_a_full_disk_leaves_the_old_file_whole(step, memory, memory_file, monkeypatch):
    memory.save("a", "First.")
    before, real = read(memory_file), getattr(os, step)

    def full(first, *rest, **options):
        if step == "open" and not str(first).endswith(".tmp"):
            return real(first, *rest, **options)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, step, full)
    with pytest.raises(WriteError, match="No space left"):
        memory.save("b", "Second.")
    assert read(memory_file) == before and not list(memory_file.parent.glob("*.tmp"))
    assert facts(memory) == [("m001", "First.")]


def test_a_journal_failure_never_blocks_a_save_and_is_reported(memory, memory_file):
    memory_file.with_name("runs.jsonl").mkdir(parents=True)
    saved = memory.save("a", "Kept.")
    assert saved.action == "created" and "journal" in saved.message
    assert facts(memory) == [("m001", "Kept.")]


def test_an_editor_that_saves_during_a_save_loses_nothing(memory, memory_file, monkeypatch):
    memory.save("a", "First.")
    fsync = os.fsync

    def editor_gets_in(descriptor):
        monkeypatch.setattr(os, "fsync", fsync)
        write(memory_file, read(memory_file) + "- Typed meanwhile.\n")

    monkeypatch.setattr(os, "fsync", editor_gets_in)
    memory.save("b", "Second.")
    assert [entry.content for entry in memory.list()] == ["First.", "Second.", "Typed meanwhile."]


@pytest.mark.parametrize("move", ["archive", "restore"])
def test_an_editor_that_saves_in_the_middle_of_a_move_does_not_stop_it(
    move, memory, memory_file, monkeypatch
):
    memory.save("a", "First.")
    if move == "restore":
        memory.archive("m001")
    source, replace = memory_file.with_name("ARCHIVE.md") if move == "restore" else memory_file, os.replace

    def editor_gets_in(*paths):
        monkeypatch.setattr(os, "replace", replace)
        replace(*paths)
        write(source, read(source) + "\nTyped meanwhile.\n")

    monkeypatch.setattr(os, "replace", editor_gets_in)
    assert getattr(memory, move)("m001").action == f"{move}d"
    assert "Typed meanwhile." in read(source) and "First." not in read(source)
    assert len(memory.find("first")) == 1 and memory.history("m001")[0].op == move
    assert memory.verify(index=False).ok


def test_eight_processes_with_different_homes_lose_nothing(memory, project, memory_file, tmp_path):
    write(memory_file.with_name("config.toml"), "projectMaxBytes = 100000\n")
    script = (
        "import sys; from memidx import Memory; m = Memory(sys.argv[1], sys.argv[2])\n"
        "for n in range(25): assert m.save(f'{sys.argv[3]}x{n}', 'Fact.').action == 'created'"
    )
    writers = [
        subprocess.Popen([sys.executable, "-c", script, project, tmp_path / f"home{n % 2}", str(n)])
        for n in range(8)
    ]
    assert [writer.wait() for writer in writers] == [0] * 8
    entries = memory.list()
    assert (
        len({x.id for x in entries}) == len({x.topic for x in entries}) == len(journal_of(memory_file)) == 200
    )


def test_one_memory_may_be_shared_between_threads(memory):
    def work(n):
        memory.save(f"topic{n}x", f"Fact {n}.")
        return [hit.content for hit in memory.find(f"topic{n}x", "all")]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(40))) == [[f"Fact {n}."] for n in range(40)]


def test_a_home_that_cannot_be_written_stops_only_what_needs_it(project, tmp_path):
    home = write(tmp_path / "a-file", "") / "home"
    with Memory(project, home) as memory:
        assert memory.save("a", "Works.").action == "created"
        assert [hit.content for hit in memory.find("works", "all")] == ["Works."]
        with pytest.raises(WriteError, match="a-file"):
            memory.save("a", "Needs the home.", scope="user")


def test_an_update_by_id_does_not_hit_the_other_scopes_fact(memory):
    memory.save("database", "Use PostgreSQL 16.")
    memory.save("editor", "Prefers vim.", scope="user")
    with pytest.raises(AmbiguousError, match="scope user"):
        memory.save("editor", "Prefers helix.", "update", id="m001")
    memory.save("editor", "Prefers helix.", "update", id="m001", scope="user")
    with pytest.raises(AmbiguousError, match="which scope"):
        memory.save("db", "Use PostgreSQL 17.", "update", id="m001")
    memory.save("database", "Use PostgreSQL 17.", "update", id="m001")
    assert [entry.content for entry in memory.list()] == ["Use PostgreSQL 17.", "Prefers helix."]


def test_a_password_that_only_its_topic_gives_away_is_refused(memory):
    assert memory.save("db-password", "Tr0ub4dor3xyz1").action == "rejected"
    assert memory.edit(memory.save("x", "Tr0ub4dor3xyz1").id, topic="root-password").action == "rejected"
    for harmless in (
        "In the vault, entry 42.",
        "DB_ADMIN_PASSWORD",
        "Vault2/Team/Database",
        "PBKDF2PasswordHasher",
    ):
        assert memory.save("db-password", harmless, "append").action == "created"


def test_what_would_be_masked_is_refused(memory):
    assert memory.save("a", "The token = abcdefghijkl123 is a sample.").action == "rejected"
    assert memory.save("b", "The token is in the vault.").action == "created"


@pytest.mark.parametrize("typed", [" (ask the team)", ".", " see `a<b`"])
def test_words_typed_after_the_comment_do_not_cost_an_entry_its_id(memory, memory_file, typed):
    memory.save("indent", "Use `<tab>`, not `")
    write(memory_file, read(memory_file).replace("-->\n", f"-->{typed}\n"))
    assert facts(memory) == [("m001", f"Use `<tab>`, not `{typed}")]
    assert memory.save("indent", "Only tabs.").action == "conflicted"


def test_a_comment_in_backticks_is_only_an_example(memory, memory_file):
    write(memory_file, f"- {(text := 'Lines end in `<!-- id:m001 topic:a at:2026-01-01 -->` here.')}\n")
    assert facts(memory) == [(None, text)]


@pytest.mark.parametrize("marker", ["**[待裁决]**", "`[待裁决]`", "［待裁决］", "【待裁决】", r"\[待裁决\]"])
def test_a_restyled_marker_keeps_an_entry_frozen(memory, memory_file, marker):
    memory.save("indent", "Spaces.")
    memory.save("indent", "Tabs.")
    write(memory_file, read(memory_file).replace("- [待裁决]", f"- {marker}"))
    assert "Tabs" not in memory.read() and memory.conflicts()[0].pending.content == "Tabs."


def test_restoring_names_the_fact_that_took_its_place(memory):
    memory.archive(memory.save("db", "Use pg.").id)
    memory.save("db", "Use mysql.")
    assert "m002: Use mysql." in memory.restore("m001").message


@pytest.mark.parametrize("change", [{"section": "Release"}, None])
def test_an_entry_that_leaves_does_not_hand_its_children_to_another(change, memory, memory_file):
    before = read(write(memory_file, "- Never do these:\n- Before a release:\n  - run the migrations\n"))
    parent = memory.list()[1].handle
    assert (memory.edit(parent, **change) if change else memory.delete(parent)).action != "rejected"
    assert memory.list()[-1].under == "Before a release:"
    kept = "- Never do these:\n- <!-- -->\n  - run the migrations <!-- id:m001 was-under:"
    assert change or read(memory_file).startswith(kept)
    memory.undo()
    assert read(memory_file).startswith(before)


def test_archiving_a_pending_entry_does_not_claim_that_it_is_found(memory):
    memory.save("a", "One.")
    assert "stays frozen" in memory.archive(memory.save("a", "Two.").id).message
