"""The index of the journals says what the files say, however they change."""

import json
import os
import sqlite3
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memidx import MemidxWarning, Memory
from memidx.core.journal.display import local_time
from memidx.core.journal.records import parse_fields
from memidx.core.text import fact_hash, topic_key
from memidx.index.audit import tallies
from memidx.index.loaders import journals
from memidx.store import bookmark

AT = "2026-10-01T08:30:00.000Z"


def line(**fields):
    return json.dumps({"at": AT, "op": "save"} | fields).encode() + b"\n"


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


@pytest.fixture
def journal(memory_file):
    memory_file.parent.mkdir()
    return memory_file.with_name("runs.jsonl")


def ids(memory):
    return [run.id for run in reversed(memory.audit_log(limit=None))]


ODD_LINES = [
    b"\n",
    b" \r\n",
    b"<<<<<<< HEAD\n",
    b"[1]\n",
    b'"save"\n',
    b'{"op":"sa',
    b'{"op":"save"}',
    b'{"op":"save"},{"op":"save"}\n',
    b'{"op":"save"}\0junk\n',
    b'{"op":"save","topic":"\xff"}\n',
    b'{"op":"save","topic":"half \\ud83d"}\n',
    b'{"op":"save","size":NaN}\n',
    b'\xef\xbb\xbf{"op":"delete","topic":"bom"}\r\n',
    line(op="teleport"),
    line(op=7),
    line(id=7, topic=True, session=1.5, by=3),
    line(at="2026-10-02 10:00:00+02:00"),
    line(at="soon"),
    line(at=5),
]
records = st.builds(
    line,
    at=st.sampled_from([AT, "2026-10-02T00:00:00.000Z", "2025-01-01T23:59:59.999Z"]),
    op=st.sampled_from(["save", "update", "reject", "forget"]),
    topic=st.sampled_from([None, "", "a-b", "A B", "部署🎉", "?"]),
    by=st.sampled_from([None, "user"]),
    session=st.sampled_from([None, "s1", "s2"]),
)
texts = st.lists(records | st.sampled_from(ODD_LINES), max_size=6).map(b"".join)
changes = st.tuples(st.sampled_from(["append", "append", "prepend", "replace", "cut", "remove"]), texts)


def change(path, how, data):
    old = path.read_bytes() if path.exists() else b""
    if how == "append":
        append(path, data)
    elif how == "remove":
        path.unlink(missing_ok=True)
    else:
        path.write_bytes({"prepend": data + old, "replace": data, "cut": old[: len(old) // 2]}[how])


def check_against_files(memory, scope, journals):
    lines = [x for path in journals if path.exists() for x in path.read_bytes().split(b"\n") if x.strip()]
    expected = list(filter(None, map(parse_fields, lines)))
    keys = {
        "op": lambda x: x["op"],
        "day": lambda x: local_time(x.get("at"), "%Y-%m-%d"),
        "actor": lambda x: "user" if x.get("by") == "user" else "model",
        "session": lambda x: x.get("session", ""),
        "topic": lambda x: topic_key(x.get("topic")),
    }
    for by, key in keys.items():
        counts = memory.audit_stats(by, scope)
        assert counts == memory.audit_stats(by, scope, since="2000-01-01") or not all(
            "at" in x for x in expected
        )
        found = {topic_key(name) if by == "topic" else name or "": count for name, count in counts}
        assert found == Counter(map(key, expected))
    log = memory.audit_log(scope, limit=None)
    assert [run.at or "" for run in log] == sorted((x.get("at", "") for x in expected), reverse=True)
    assert (
        len(memory.audit_log(scope, topic="a_b", limit=None)) == Counter(map(keys["topic"], expected))["ab"]
    )
    assert memory.audit_skipped(scope) == len(lines) - len(expected)


RUNNING_COUNTS = {
    "select * from rewrites": """select project, min(topic), topic_key, count(*), max(day) from runs
        where op = 'update' and topic is not null group by project, topic_key""",
    "select * from day_tallies where count": """select ifnull(day, ''), op, actor, count(*) from runs
        group by 1, 2, 3""",
}


@settings(max_examples=20)
@given(st.lists(st.tuples(st.integers(0, 2), changes), min_size=1, max_size=8))
def test_answers_equal_the_files_after_any_changes_and_a_rebuild_alters_none(steps):
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(tallies, "LONG_JOURNAL", 4)
        patch.setattr(bookmark, "_BLOCK_BYTES", 200)
        roots = [Path(folder, name) for name in "abc"]
        journals = [root / ".dsh-memory" / "runs.jsonl" for root in roots]
        for path in journals:
            path.parent.mkdir(parents=True)
        with Memory(roots[0], Path(folder, "home")) as memory:
            memory.projects_add(*roots)
            for which, (how, data) in steps:
                change(journals[which], how, data)
                check_against_files(memory, "all", journals)
                check_against_files(memory, "project", journals[:1])
            grouped = Counter((run.project, run.op, run.actor) for run in memory.audit_log(limit=None))
            activity = memory.audit_sql("select project, op, actor, records from activity").rows
            assert {(project, op, actor): records for project, op, actor, records in activity} == grouped
            with closing(sqlite3.connect(memory.audit_database())) as index:
                for kept, counted in RUNNING_COUNTS.items():
                    assert Counter(index.execute(kept)) == Counter(index.execute(counted))
            before = memory.audit_log(limit=None), memory.audit_stats("topic")
            assert memory.rebuild().runs == len(before[0])
            assert (memory.audit_log(limit=None), memory.audit_stats("topic")) == before
            check_against_files(memory, "project", journals[:1])


def test_every_odd_line_is_read_as_the_parser_reads_it(memory, journal):
    journal.write_bytes(b"\n".join([*ODD_LINES, line()]))
    check_against_files(memory, "project", [journal])
    assert len(memory.audit_sql("select * from runs").rows) == len(memory.audit_log())


def test_a_record_comes_back_with_all_its_fields(memory, journal):
    whole = line(id="m001", topic='a "b" 部署', session="s1", text="- x\n", bytes=7, pending=True)
    journal.write_bytes(whole + b'{"op":"reject"}\n')
    assert [run.fields for run in memory.audit_log()] == [json.loads(whole), {"op": "reject"}]


def test_a_hash_comes_back_as_it_was_written(memory, journal):
    hashes = ["00ff" * 16, "00FF", "00 ff", "abc", "", "部署", None]
    journal.write_bytes(b"".join(line(hash=x) for x in [*hashes, 7]))
    assert [run.fields.get("hash") for run in reversed(memory.audit_log())] == [*hashes, None]
    assert memory.audit_sql("select hash from runs order by line").rows == [(x,) for x in [*hashes, None]]


def test_an_update_that_is_taken_off_the_end_takes_its_day_with_it(memory, journal):
    first = line(op="update", topic="b")
    journal.write_bytes(first + line(op="update", topic="B", at="2027-01-01T00:00:00.000Z").strip())
    query = "select topic, rewrites, last from rewrites"
    assert memory.audit_sql(query).rows == [("B", 2, "2027-01-01")]
    append(journal, b"junk\n")
    assert memory.audit_sql(query).rows == [("b", 1, AT[:10])]


def test_a_torn_line_counts_as_bad_until_it_is_finished(memory, journal):
    second = line(id="m002")
    journal.write_bytes(line(id="m001") + second[:20])
    assert (ids(memory), memory.usage()[0].skipped_lines) == (["m001"], 1)
    append(journal, second[20:])
    assert (ids(memory), memory.usage()[0].skipped_lines) == (["m001", "m002"], 0)


def test_an_appended_record_is_taken_in_without_reading_the_rest(memory, journal, monkeypatch):
    monkeypatch.setattr(bookmark, "RECENT_BYTES", 1000)
    journal.write_bytes(line(id="m001") * 5000)
    memory.audit_stats()
    taken, summed = [], []
    take_in, crc32 = journals._take_in, bookmark.crc32
    monkeypatch.setattr(journals, "_take_in", lambda *args: taken.append(args[2]) or take_in(*args))
    monkeypatch.setattr(bookmark, "crc32", lambda *args: summed.append(len(args[0])) or crc32(*args))
    append(journal, line(op="delete"))
    assert memory.audit_stats() == [("save", 5000), ("delete", 1)]
    assert taken == [line(op="delete")]
    assert sum(summed) < 5000


def test_another_branchs_longer_journal_in_the_same_inode_is_read_whole(memory, journal):
    journal.write_bytes(line(id="m001") + line(id="m002"))
    assert ids(memory) == ["m001", "m002"]
    inode = journal.stat().st_ino
    journal.write_bytes(line(id="m007") + line(id="m002") + line(id="m003"))
    assert journal.stat().st_ino == inode
    assert ids(memory) == ["m007", "m002", "m003"]


@pytest.mark.parametrize("renamed", [False, True])
def test_an_edit_far_from_the_end_of_a_long_journal_is_seen(memory, journal, monkeypatch, renamed):
    monkeypatch.setattr(bookmark, "RECENT_BYTES", 100)
    journal.write_bytes(line(id="m001") * 50)
    ids(memory)
    edited = journal.read_bytes().replace(b"m001", b"m009", 1)
    if renamed:
        journal.with_name("new").write_bytes(edited + line())
        os.replace(journal.with_name("new"), journal)
    else:
        journal.write_bytes(edited)
        os.utime(journal, (1, 1))
    assert ids(memory)[0] == "m009"


@pytest.mark.parametrize("forget_comes_first", [True, False])
def test_forgotten_text_that_a_merge_brings_back_is_not_indexed(memory, journal, home, forget_comes_first):
    digest = fact_hash("pay", "zanzibar")
    old = line(id="m001", topic="pay", hash=digest, text="- zanzibar <!-- id:m001 -->")
    forget = line(at="2026-10-02T00:00:00.000Z", op="forget", id="m001", ids="m001", hashes=digest)
    for data in (forget, old) if forget_comes_first else (old, forget):
        append(journal, data)
        memory.audit_log()
    append(journal, line(id="m002", text="- kept"))
    assert [run.text for run in memory.audit_log(op="save")] == ["- kept", None]
    memory.close()
    assert not any(b"zanzibar" in path.read_bytes() for path in (home / "memidx" / "index").iterdir())


def test_an_unreadable_journal_is_warned_of_and_stops_nothing(memory, journal):
    journal.mkdir()
    memory.save("editor", "Vim.", scope="user")
    with pytest.warns(MemidxWarning, match="runs.jsonl"):
        assert memory.audit_stats() == [("save", 1)]


def test_two_projects_whose_names_give_one_number_are_kept_apart(memory, journal, monkeypatch):
    monkeypatch.setattr(journals, "crc32", lambda _: 0xFFFFFFFF)
    journal.write_bytes(line(id="m007"))
    memory.save("editor", "Vim.", scope="user")
    assert {(run.project, run.id) for run in memory.audit_log()} == {(memory.project, "m007"), (None, "m001")}
