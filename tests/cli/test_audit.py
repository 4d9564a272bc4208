import csv
import json
import subprocess
import sys

from tests.support import journal_of, write

TOKEN = "ghp_" + "a1B2c3D4e5" * 4


def test_usage_draws_each_memory_and_section(cli, memory_file):
    write(memory_file, "## Style\n- " + "x" * 5388 + "\n")
    shown = cli("usage").stdout
    assert "█" * 10 + "·" * 10 + "   50%  5,400 of 10,800 bytes" in shown
    assert "50%  Style" in shown
    fullest = cli.json("usage", "--all")[0]
    assert fullest["sections"] == [{"name": "Style", "bytes": 5400, "entries": 1, "pending": 0}]
    assert "合计" in cli("usage", "--all", env={"MEMIDX_LANG": "zh"}).stdout


def test_the_timeline_shows_before_and_after_and_a_name_to_dismiss(cli, memory, memory_file):
    memory.save("indent", "Spaces.")
    memory.save("indent", "Tabs.", "update")
    page = cli("audit", "log", "--limit", "1")
    assert "- Spaces.\n    + Tabs." in page.stdout and "--offset 1" in page.stderr
    assert cli.json("audit", "clear", page.stdout.split()[0])["action"] == "cleared"
    clear, save = cli.json("audit", "log")
    assert (clear["origOp"], save["hash"]) == ("update", journal_of(memory_file)[0]["hash"])
    assert "No record" in cli("audit", "clear", "m001", status=1).stderr


def test_stats_cover_all_projects_unless_narrowed(cli, memory, tmp_path):
    (tmp_path / "blog").mkdir()
    memory.save("a", "One.")
    for content in ("Two.", "Two."):
        memory.at(tmp_path / "blog").save("b", content)
    assert cli("audit", "stats").stdout == f"{'█' * 30} 2  save\n{'█' * 15:<30} 1  dedupe\n"
    assert cli.json("audit", "stats", "--by", "topic", "--scope", "both") == [{"key": "a", "count": 1}]


def test_skipped_lines_are_mentioned(cli, memory_file):
    write(memory_file.with_name("runs.jsonl"), '<<<<<<< HEAD\n{"op":"save"}\n{"op":"sa')
    for args in (["usage"], ["audit", "log"], ["audit", "stats"], ["audit", "sql", "select 1"]):
        assert "skipped: 2" in cli(*args).stderr


def test_what_a_journal_holds_is_masked_and_sends_no_escape_codes(cli, memory_file):
    record = {"op": "save", "topic": f"{TOKEN}\x1b]0;x\x07", "text": f"- use {TOKEN}"}
    write(memory_file.with_name("runs.jsonl"), json.dumps(record) + "\n")
    query = ["sql", "select topic from runs"]
    for args in (["log"], ["log", "--json"], ["stats", "--by", "topic"], query, [*query, "--csv"]):
        shown = cli("audit", *args).stdout
        assert "masked" in shown and TOKEN not in shown and "\x1b" not in shown
    assert TOKEN in cli("audit", *query, "--raw").stdout


def test_sql_gives_objects_or_csv_that_opens_as_text(cli, memory):
    memory.save("sum", "=1+1")
    query = "select content, -1 as n from entries"
    assert cli.json("audit", "sql", "-", input=query) == [{"content": "=1+1", "n": -1}]
    shown = cli("audit", "sql", query, "--csv").stdout
    assert list(csv.reader(shown.splitlines())) == [["content", "n"], ["'=1+1", "-1"]]
    assert cli.json("audit", "sql", "model-and-person") == [{"op": "save", "model": 0, "person": 1}]
    assert "only read" in cli("audit", "sql", "delete from items", status=1).stderr


def test_sql_masks_the_bare_passwords_of_every_project_unless_raw(cli, memory, tmp_path):
    write(tmp_path / "blog" / ".dsh-memory" / "MEMORY.md", "- Tr0ub4dor&3xK9 <!-- topic:db-password -->\n")
    memory.projects_add(tmp_path / "blog")
    query = ("audit", "sql", "select 'is ' || content as said from entries")
    assert cli.json(*query) == [{"said": "is [memidx:masked]"}]
    assert "Tr0ub" not in cli(*query, "--csv").stdout
    assert "Tr0ub4dor&3xK9" in cli(*query, "--raw").stdout


def test_sqlite_utils_gives_the_same_rows(cli, memory):
    memory.save("indent", "Spaces.")
    path = cli("audit", "database").stdout.strip()
    for view in ("entries", "runs", "projects"):
        command = [sys.executable, "-m", "sqlite_utils", "rows", path, view]
        (row,) = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        assert [tuple(row.values())] == memory.audit_sql(f"select * from {view}").rows


def test_a_query_may_start_with_a_comment(cli):
    assert cli.json("audit", "sql", "-- the answer\nselect 42 as x") == [{"x": 42}]
