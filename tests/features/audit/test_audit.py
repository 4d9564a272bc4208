import json
import os
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from memidx import Memory, limits
from memidx.errors import InputError, LimitError, NotFoundError, ProjectError, WriteError
from memidx.features.audit.recipes import QUERIES, QUICK_QUERIES
from memidx.index.audit import tallies
from memidx.index.generations import Generations
from memidx.store import journal
from tests.support import ROOT, delete_index, git, journal_of, lay_out_older_plugins, needs_data, read, write


@pytest.fixture
def other(memory, tmp_path):
    """A second project, after a model worked in the first and the person in both."""
    (tmp_path / "blog").mkdir()
    model, blog = memory.as_model("s1"), memory.at(tmp_path / "blog")
    model.save("indent-style", "Spaces.")
    model.save("Indent Style", "Spaces.")
    memory.save("indent-style", "Tabs.", "update")
    blog.save("theme", "Dark.")
    memory.save("editor", "Vim.", scope="user")
    return blog


def test_the_timeline_shows_who_changed_what_newest_first(memory, other):
    log = memory.audit_log()
    assert [run.at for run in log] == sorted((run.at for run in log), reverse=True)
    assert Counter(run.project for run in log) == {memory.project: 3, other.project: 1, None: 1}
    update = memory.audit_log("project")[0]
    assert (update.op, update.actor, update.id) == ("update", "user", "m001")
    assert "Spaces." in update.was and "Tabs." in update.text
    assert memory.audit_log(limit=2) + memory.audit_log(offset=2) == log


@pytest.mark.parametrize(
    ("filters", "count"),
    [
        ({"op": "SAVE"}, 3),
        ({"actor": "model"}, 2),
        ({"op": "save", "actor": "user"}, 2),
        ({"topic": "indent_style"}, 3),
        ({"topic": "indent_style", "op": "dedupe", "session": "s1"}, 1),
        ({"topic": "' OR 1 --"}, 0),
        ({"session": "s1"}, 2),
        ({"id": "m001", "op": None, "topic": ""}, 5),
        ({"since": "1h"}, 5),
        ({"until": "1h"}, 0),
    ],
)
def test_filters_narrow_the_timeline_and_the_counts_alike(memory, other, filters, count):
    assert len(memory.audit_log(**filters)) == count
    for by in ("op", "project", "topic"):
        assert sum(n for _, n in memory.audit_stats(by, **filters)) == count


def test_a_project_is_named_by_any_folder_in_it(memory, other, tmp_path):
    (tmp_path / "blog" / "src").mkdir()
    git(tmp_path / "blog", "init")
    assert [run.topic for run in memory.audit_log(project=tmp_path / "blog" / "src")] == ["theme"]
    with pytest.raises(ProjectError, match="not a known project"):
        memory.audit_log(project=tmp_path / "nowhere")


def test_until_includes_its_whole_day_and_days_end_with_the_latest(memory, memory_file):
    times = [f"2026-10-0{day}T12:00:00.000Z" for day in (1, 2, 2, 3)]
    lines = "".join(json.dumps({"at": at, "op": "save"}) + "\n" for at in times)
    write(memory_file.with_name("runs.jsonl"), lines)
    assert len(memory.audit_log(since="2026-10-02", until="2026-10-02")) == 2
    assert memory.audit_stats("day", limit=2) == [("2026-10-02", 2), ("2026-10-03", 1)]


@pytest.mark.parametrize(
    "wrong", [{"op": "sav"}, {"actor": "cat"}, {"since": "then"}, {"limit": 0}, {"offset": -1}]
)
def test_a_wrong_filter_is_an_error_and_not_an_empty_answer(memory, wrong):
    with pytest.raises(InputError, match=str(*wrong.values())):
        memory.audit_log(**wrong)


def test_a_topics_spellings_count_together(memory, other):
    assert memory.audit_stats("topic") == [("indent-style", 3), ("editor", 1), ("theme", 1)]
    assert memory.audit_stats("session") == [(None, 3), ("s1", 2)]
    assert memory.audit_stats("project", "both") == [(memory.project, 3), (None, 1)]


@pytest.mark.parametrize("long_journal", [1, 2000])
def test_a_repository_counts_once_though_a_worktree_has_its_journal(
    memory, other, project, tmp_path, monkeypatch, long_journal
):
    monkeypatch.setattr(tallies, "LONG_JOURNAL", long_journal)
    for command in (["init"], ["add", "."], ["commit", "-m", "x"], ["worktree", "add", tmp_path / "tree"]):
        git(project, *command)
    memory.at(tmp_path / "tree").save("branch", "Only here.")
    assert other.audit_stats("op") == [("save", 3), ("dedupe", 1), ("update", 1)]
    assert len(other.audit_log()) == other.usage_totals("all").runs == 5
    assert "branch" not in dict(other.audit_stats("topic"))
    assert other.audit_sql("select count(*) from runs").rows == [(5,)]


def test_a_dismissed_record_is_hidden_and_stays_in_the_journal(memory, other, memory_file):
    name, before = memory.audit_log(op="dedupe")[0].name, journal_of(memory_file)
    delete_index(memory)
    assert other.audit_clear(name).action == "cleared"
    assert other.audit_clear(name).action == "unchanged"
    *kept, clear = journal_of(memory_file)
    assert kept == before
    assert (clear["op"], clear["origOp"], clear["id"], clear["by"]) == ("clear", "dedupe", "m001", "user")
    memory.rebuild()
    assert [run.op for run in memory.audit_log("project")] == ["clear", "update", "save"]
    assert memory.audit_sql("select op from runs where dismissed").rows == [("dedupe",)]


def test_a_name_never_comes_to_mean_another_record(memory, other, memory_file):
    name, path = memory.audit_log(op="update")[0].name, memory_file.with_name("runs.jsonl")
    write(path, '{"op":"delete"}\n' + read(path))
    for wrong in (name, "m001", ""):
        with pytest.raises(NotFoundError):
            memory.audit_clear(wrong)


def test_a_dismissal_that_was_not_journaled_is_not_reported_as_done(memory, other, monkeypatch):
    def fail(*_):
        raise WriteError("disk full")

    name = memory.audit_log()[0].name
    monkeypatch.setattr(journal, "append", fail)
    with pytest.raises(WriteError, match="disk full"):
        memory.audit_clear(name)
    memory.config_set("auditEnabled", False)
    assert memory.audit_clear(name).action == "rejected"


def test_forgotten_text_is_in_no_answer(memory, other):
    memory.audit_log()
    memory.forget("m001", scope="project")
    shown = repr([memory.audit_log(), memory.audit_sql("select * from runs")])
    assert "Tabs." not in shown and "Spaces." not in shown and "Dark." in shown


def test_a_dismissal_leaves_verify_clean(memory, other):
    memory.audit_clear(memory.audit_log(op="update")[0].name)
    assert memory.verify("all").ok


def test_a_model_gets_no_audit(memory):
    model = memory.as_model()
    calls = [model.audit_log, model.audit_stats, model.audit_database]
    for call in [*calls, lambda: model.audit_sql("select 1"), lambda: model.audit_clear("x")]:
        with pytest.raises(InputError, match="Only a person"):
            call()


def test_the_views_follow_the_scope_and_the_files(memory, other, memory_file):
    query = "select content from entries order by 1"
    assert memory.audit_sql(query).rows == [("Dark.",), ("Tabs.",), ("Vim.",)]
    write(memory_file, "- By hand.\n")
    assert memory.audit_sql(query, "project") == (("content",), [("By hand.",)])


def test_the_lines_past_a_long_journals_first_join_the_timeline_in_order(memory, memory_file, monkeypatch):
    monkeypatch.setattr(tallies, "LONG_JOURNAL", 2)
    days = [3, 5, 1, 4, 2]
    lines = (json.dumps({"at": f"2026-10-0{day}T12:00:00.000Z", "op": "save"}) + "\n" for day in days)
    write(memory_file.with_name("runs.jsonl"), "".join(lines))
    assert [run.line for run in memory.audit_log("project", limit=3, offset=1)] == [4, 1, 5]


def test_odd_values_and_repeated_names_come_through(memory):
    table = memory.audit_sql("select x'00ff' a, 1e999 a, cast(x'ff' as text) a, null b; -- done")
    assert table == (("a", "a_2", "a_3", "b"), [("00ff", "inf", "\ufffd", None)])


def test_sql_cannot_write_attach_or_configure(memory, other, tmp_path):
    target = tmp_path / "copy.db"
    for query in (
        "delete from records",
        "delete from runs",
        "with x as (select 1) update items set content = ''",
        "drop view runs",
        "create temp table x (a)",
        f"attach '{target}' as copy",
        f"vacuum into '{target}'",
        "pragma query_only = off",
        "pragma hard_heap_limit = 0",
        "begin immediate",
    ):
        with pytest.raises(InputError, match="only read"):
            memory.audit_sql(query)
    assert not target.exists()
    assert len(memory.audit_log()) == 5


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("select 1; delete from records", "one statement"),
        ("select load_extension('x')", "only read"),
        ("select nope from runs", "no such column: nope"),
        (" -- nothing", "empty"),
        ("select '\0'", "null character"),
    ],
)
def test_a_wrong_query_names_its_cause(memory, query, cause):
    with pytest.raises(InputError, match=cause):
        memory.audit_sql(query)


ENDLESS = "with recursive n(i) as (select 1 union all select i + 1 from n)"


@pytest.mark.parametrize(
    ("query", "limit", "value", "message"),
    [
        (f"{ENDLESS} select count(*) from n", "SQL_SECONDS", 0.3, "seconds"),
        ("select instr(hex(zeroblob(9e6)), hex(zeroblob(4e6)) || 1)", "SQL_SECONDS", 0.3, "seconds"),
        (f"{ENDLESS} select i from n", "SQL_ROWS", 1000, "rows"),
        (f"{ENDLESS} select hex(zeroblob(1000)) from n", "SQL_CHARS", 100_000, "characters"),
        (f"{ENDLESS} select randomblob(1e5) from n order by 1", "SQL_MEMORY_BYTES", 32 << 20, "32 MB"),
    ],
)
def test_sql_cannot_run_or_grow_without_end(memory, monkeypatch, query, limit, value, message):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(LimitError, match=message):
        memory.audit_sql(query)


def test_sql_on_a_damaged_index_rebuilds_it(memory, other, project):
    memory.rebuild()
    path = memory.audit_database()
    size = memory.audit_sql("select length(content) from entries").rows
    memory.close()
    with open(path, "r+b") as file:
        data = file.read()
        file.seek(data.index(b"Tabs. <!--") // 4096 * 4096 - 4096)
        file.write(os.urandom(12288))
    with Memory(project) as again:
        assert again.audit_sql("select count(text) from runs").rows == [(4,)]
        assert again.audit_sql("select length(content) from entries").rows == size


def test_sql_works_where_the_index_cannot_be_written(memory, other, project, monkeypatch):
    def refuse(*_):
        raise WriteError("read-only")

    memory.audit_database()
    memory.close()
    monkeypatch.setattr(Generations, "open", refuse)
    with Memory(project) as sandboxed:
        assert sandboxed.audit_sql("select count(*) from runs").rows == [(5,)]
        with pytest.raises(WriteError, match="no file"):
            sandboxed.audit_database()


def test_the_recipes_answer_their_questions(memory, other):
    memory.save("indent-style", "Both.", scope="project")
    memory.resolve("m002", "keep-a")
    memory.save("indent-style", "Neither.")
    memory.save("blank", "...")
    memory.config_set("userMaxBytes", 512)
    memory.save("padding", "x" * (450 - memory.usage("user")[0].bytes - 50), scope="user")
    rows = {recipe.name: memory.audit_sql(recipe.sql).rows for recipe in memory.audit_recipes()}
    assert [row[:3] for row in rows["most-rewritten"]] == [(memory.project, "indent-style", 1)]
    assert rows["dedupe-and-reject"][0] == (memory.project, 6, 16.7, 16.7)
    assert rows["model-and-person"][0] == ("save", 1, 3)
    assert [(row[2], row[5]) for row in rows["time-to-resolve"]] == [("m002", 0), ("m003", None)]
    assert [(row[0], row[2]) for row in rows["near-budget"]] == [(None, 512)]


@pytest.mark.parametrize("scope", ["all", "project"])
def test_a_quick_recipe_gives_what_the_same_query_gives_under_the_limits(memory, other, scope):
    for query in QUICK_QUERIES:
        assert memory.audit_sql(query, scope) == memory.audit_sql(f"{query};", scope)


def test_another_program_sees_each_entrys_project_and_path(memory, other):
    memory.archive("m001", scope="project")
    entries = memory.list("all") + memory.list("all", archived=True)
    with closing(sqlite3.connect(memory.audit_database())) as connection:
        rows = connection.execute("select scope, project, path, content from entries").fetchall()
    assert Counter(rows) == Counter((x.scope, x.project, x.path, x.content) for x in entries)
    assert len({path for _, _, path, _ in rows}) >= 3


def test_the_manual_has_every_recipe_and_column(memory):
    manual = read(ROOT / "docs" / "audit.md")
    assert all(query in manual for query in QUERIES.values())
    for view in ("entries", "runs", "activity", "rewrites", "projects"):
        assert ", ".join(f"`{x}`" for x in memory.audit_sql(f"select * from {view}").columns) in manual


@needs_data
def test_the_older_plugins_journal_is_counted_whole(memory, project, home, memory_file):
    lay_out_older_plugins(project, home)
    assert dict(memory.audit_stats("op", "project")) == Counter(x["op"] for x in journal_of(memory_file))
    assert len(memory.audit_log("project")) == len(journal_of(memory_file))
    hours = {row[2]: row[5] for row in memory.audit_sql(QUERIES["time-to-resolve"], "project").rows}
    assert hours == {"m010": 150.6, "m016": 125.1, "m013": 45.4, "m022": None, "m024": None}
