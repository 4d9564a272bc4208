"""verify: the journal, the files and the index."""

import json
import sqlite3
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from memidx import MemidxWarning, Memory
from memidx.core.text import fact_hash
from memidx.errors import InputError
from memidx.store.files import UNSETTLED, signature
from tests.support import eventually, lay_out_older_plugins, needs_data, read, write


def found(memory, *args, **options):
    return sorted((x.kind, x.id) for x in memory.verify(*args, **options).findings)


def swap(path, old, new):
    assert old in read(path)
    write(path, read(path).replace(old, new))


def older(memory_file, lines, *records):
    """Files as the older plugin writes them; a record's `says` stands for its hash."""
    write(memory_file, "".join(f"- {line} -->\n" for line in lines))
    for day, record in enumerate(records, 1):
        record.setdefault("at", f"2026-01-{day:02}T00:00:00.000Z")
        if "says" in record:
            record["hash"] = fact_hash(record["topic"], record.pop("says"))
    write(memory_file.with_name("runs.jsonl"), "".join(json.dumps(record) + "\n" for record in records))


def saved(entry_id, topic, says, op="save", mode="new"):
    return {"op": op, "id": entry_id, "topic": topic, "says": says, "mode": mode}


def index_file(home):
    folder = home / "memidx" / "index"
    return folder / read(folder / "current").strip()


@pytest.fixture
def edited_by_hand(memory, memory_file):
    for topic in "abcd":
        memory.save(topic, f"Fact {topic}.")
    swap(memory_file, "Fact a.", "Reworded.")
    lines = [line for line in read(memory_file).splitlines() if "Fact b." not in line]
    lines += [
        "- Added. <!-- id:m009 topic:x -->",
        "- Copied. <!-- id:m003 topic:y -->",
        "- No id, no finding.",
    ]
    write(memory_file, "\n".join(lines))


def test_each_kind_of_hand_edit_is_found_with_advice(memory, memory_file, edited_by_hand):
    before = read(memory_file)
    assert found(memory) == [
        ("changed", "m001"),
        ("duplicate", "m003"),
        ("missing", "m009"),
        ("orphan", "m002"),
    ]
    assert all(x.path == str(memory_file) and "memidx " in x.advice for x in memory.verify().findings)
    assert read(memory_file) == before


def test_accepted_edits_are_the_persons_and_can_be_undone(memory, edited_by_hand):
    assert memory.verify(accept=True).ok
    assert memory.verify().ok
    latest = memory.history("m001")[0]
    assert (latest.by, latest.was, latest.content) == ("user", "Fact a.", "Reworded.")
    memory.undo()
    assert [memory.list(topic=topic)[0].content for topic in "ab"] == ["Fact a.", "Fact b."]
    assert memory.verify().ok


def test_editing_through_memidx_after_a_hand_edit_leaves_no_finding(memory, memory_file):
    memory.save("a", "one")
    swap(memory_file, "- one", "- two")
    memory.edit("m001", content="three")
    assert found(memory) == []


def test_a_lost_archive_is_found(memory, memory_file):
    memory.save("a", "one")
    memory.archive("m001")
    memory_file.with_name("ARCHIVE.md").unlink()
    assert [x[:3] for x in memory.verify().findings] == [
        ("orphan", "m001", str(memory_file.with_name("ARCHIVE.md")))
    ]
    assert memory.verify(accept=True).ok


def test_at_a_past_time_shows_what_was_there_and_what_changed_since(memory, memory_file):
    memory.save("a", "one")
    memory.save("b", "two")
    then = memory.history()[0].at
    while memory.save("a", "one") and memory.history()[0].at == then:
        pass
    memory.edit("m001", content="changed")
    memory.delete("m002")
    memory.save("c", "three")
    assert [(x.id, x.content) for x in memory.verify(at=then).entries] == [("m001", "one"), ("m002", "two")]
    assert found(memory, at=then) == [("changed", "m001"), ("missing", "m003"), ("orphan", "m002")]
    assert memory.verify(at="1d").entries == ()
    for wrong in ({"at": "last tuesday"}, {"at": then, "accept": True}):
        with pytest.raises(InputError):
            memory.verify(**wrong)


def test_all_projects_are_verified_and_an_unreadable_one_does_not_stop_the_rest(memory, tmp_path):
    for name in ("gbk", "edited"):
        (tmp_path / name).mkdir()
        memory.at(tmp_path / name).save("a", "one")
    (tmp_path / "gbk/.dsh-memory/MEMORY.md").write_bytes("- 中文".encode("gbk"))
    swap(tmp_path / "edited/.dsh-memory/MEMORY.md", "- one", "- two")
    assert found(memory) == []
    assert found(memory, "all") == [("changed", "m001"), ("unreadable", None)]


def test_torn_and_foreign_lines_are_counted_and_stop_nothing(memory, memory_file):
    memory.save("a", "one")
    journal = memory_file.with_name("runs.jsonl")
    junk = [b"[1]", b'{"op":"dance"}', b'{"op":[]}', b"\xff\xfe", b"[" * 5000, b'{"op":"save","id":"m0']
    odd = b'{"op":"delete","id":7,"at":{},"keep":3,"topic":"\\ud83d"}\n\n'
    journal.write_bytes(
        b"\xef\xbb\xbf" + journal.read_bytes().replace(b"\n", b"\r\n") + odd + b"\n".join(junk)
    )
    memory.save("b", "two")
    report = memory.verify()
    assert (report.findings, report.records, report.skipped) == ((), 3, len(junk))
    assert [memory.undo().id, memory.undo().id] == ["m002", "m001"]


def test_a_teammates_slow_clock_causes_no_finding(memory, memory_file):
    memory.save("a", "one")
    memory.edit("m001", content="two")
    memory.delete("m001")
    journal = memory_file.with_name("runs.jsonl")
    records = [
        json.loads(line) | {"at": f"{2030 - n}-01-01"} for n, line in enumerate(read(journal).splitlines())
    ]
    write(journal, "".join(json.dumps(record) + "\n" for record in records))
    assert found(memory) == []
    assert [x.op for x in memory.history("m001")] == ["delete", "update", "save"]


def test_with_no_journal_verify_says_so(memory):
    memory.config_set("auditEnabled", False)
    memory.save("a", "one")
    report = memory.verify()
    assert report.ok and "auditEnabled" in report.notes[0]


@pytest.mark.parametrize("statement", ["UPDATE items SET content = 'wrong'", "DELETE FROM records"])
def test_an_index_that_differs_from_the_files_is_repaired_at_once(memory, memory_file, home, statement):
    memory.save("a", "one")
    # A file that has only just been written is read again anyway, which would hide the fault.
    eventually(lambda: signature(str(memory_file.with_name("runs.jsonl"))) != UNSETTLED)
    memory.rebuild()
    with closing(sqlite3.connect(index_file(home))) as connection, connection:
        connection.execute(statement)
    assert found(memory) == [("stale", None)]
    assert found(memory) == []
    assert [hit.content for hit in memory.find("one")] == ["one"]


@pytest.mark.parametrize("place", [0, 0.2, 0.35, 0.5, 0.65, 0.8, 0.99, "truncated"])
def test_a_damaged_index_is_always_found_and_repaired(project, memory_file, home, place):
    write(memory_file, "".join(f"- Fact number {n * 7919} about word{n}.\n" for n in range(600)))
    with Memory(project) as memory:
        memory.rebuild()
        answers = memory.find("word59"), memory.search("fact word17")
    path = index_file(home)
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("VACUUM")  # a free page holds nothing that could be damaged
    with open(path, "r+b") as file:
        if place == "truncated":
            file.truncate(path.stat().st_size // 2)
        else:
            file.seek(int(path.stat().st_size * place) // 4096 * 4096)
            file.write(b"\xa5" * 4096)
    with Memory(project) as memory:
        assert found(memory) == [("stale", None)]
        assert found(memory) == []
        assert (memory.find("word59"), memory.search("fact word17")) == answers


def test_the_quick_check_touches_no_index_and_loads_nothing_heavy(memory, project, home):
    memory.save("a", "one")
    code = "import sys, memidx; assert memidx.Memory().verify(index=False).ok; print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=project, capture_output=True, text=True, check=True
    )
    assert not {"sqlite_utils", "pydantic", "numpy", "dataclasses"} & set(done.stdout.split())
    assert not (home / "memidx" / "index").exists()


@needs_data
def test_the_older_plugins_files_give_their_own_verdict_and_conflicts(memory, project, home):
    expected = lay_out_older_plugins(project, home)
    assert found(memory) == [(kind, x) for kind, ids in expected["verify"].items() for x in ids]
    conflicts = [
        {"pending": x.pending.id, "with": [other.id for other in x.others]} for x in memory.conflicts()
    ]
    assert conflicts == expected["conflicts"]
    assert [(x.op, x.topic) for x in memory.history("m013")] == [("save", "css-approach")]
    assert memory.undo().action == "rejected"
    assert memory.resolve("m024", "keep-b").action == "resolved"
    assert memory.verify(accept=True).ok


def test_history_undo_and_forget_do_not_cross_a_reused_id(memory, memory_file):
    memory.save("old", "The first owner")
    memory.delete("m001")
    journal = memory_file.with_name("runs.jsonl")
    ours = read(journal)
    older(
        memory_file, ["The second <!-- id:m001 topic:new"], saved("m001", "new", "The second") | {"at": None}
    )
    write(journal, ours + read(journal))
    assert found(memory) == []
    assert [x.topic for x in memory.history("m001")] == ["new"]
    assert "Another entry has the id" in memory.undo().message
    memory.forget("m001")
    assert "The first owner" in read(journal)


def test_an_id_reused_after_a_removal_by_hand_is_no_orphan(memory, memory_file):
    older(memory_file, ["two <!-- id:m001 topic:b"], saved("m001", "a", "one"), saved("m001", "b", "two"))
    assert found(memory) == []


def test_their_update_drops_the_topics_other_entries_without_a_record(memory, memory_file):
    records = saved("m001", "db", "one"), saved("m002", "DB", "two", mode="append")
    update = saved("m001", "db", "new", "update", "update") | {"section": "Not where it is"}
    older(memory_file, ["new <!-- id:m001 topic:db"], *records, update)
    assert found(memory) == []
    assert [x.op for x in memory.history("m002")] == ["update", "save"]
    memory.forget("m002")
    assert [entry.id for entry in memory.list()] == ["m001"]


def test_their_panels_records_have_no_hash_and_drop_nothing(memory, memory_file):
    records = saved("m001", "db", "one"), saved("m002", "db", "two", mode="append")
    panel = {"op": "update", "id": "m001", "topic": "db", "area": None, "by": "user"}
    older(memory_file, ["anything <!-- id:m001 topic:db"], *records, panel)
    assert found(memory) == [("orphan", "m002")]


def test_their_nulls_and_their_topic_with_a_space_are_no_findings(memory, memory_file):
    lines = ["Tabs <!-- id:m001 topic:Indent Style at:null", "Loose <!-- id:null topic:null at:null"]
    older(
        memory_file, lines, saved("m001", "Indent Style", "Tabs"), {"op": "delete", "id": None, "topic": None}
    )
    assert found(memory) == []
    memory.edit("m001", content="Spaces")
    assert found(memory) == []


def test_their_resolve_goes_by_keep_and_drop_whatever_its_action(memory, memory_file):
    records = saved("m001", "db", "old"), saved("m002", "db", "new", "conflict")
    resolve = {"op": "resolve", "id": "m002", "action": "keep-a", "keep": "m002", "drop": "m001"}
    older(memory_file, ["new <!-- id:m002 topic:db"], *records, resolve)
    assert found(memory) == []


@pytest.mark.parametrize(
    ("cleared", "left"),
    [
        ({"id": None, "origOp": "reject"}, ["changed", "missing", "orphan"]),
        ({"id": "m001", "origOp": "update"}, ["missing", "orphan"]),
        ({"id": "m002", "origOp": "delete"}, ["changed", "missing"]),
        ({"id": "m002", "origOp": "save"}, ["changed", "missing", "orphan"]),
        ({"id": "m003", "origOp": "save"}, ["changed", "orphan"]),
        ({"id": "m003", "origOp": "delete"}, ["changed", "missing", "orphan"]),
    ],
)
def test_a_clear_silences_only_what_its_record_would_have_explained(memory, memory_file, cleared, left):
    lines = ["edited <!-- id:m001 topic:a", "unknown <!-- id:m003 topic:c"]
    older(memory_file, lines, saved("m001", "a", "one"), saved("m002", "b", "two"), {"op": "clear"} | cleared)
    assert [kind for kind, _ in found(memory)] == left


def test_verify_leaves_the_warnings_of_other_threads_alone(memory, monkeypatch):
    def differing_files(*_):
        with ThreadPoolExecutor() as pool:
            pool.submit(warnings.warn, "From another thread", MemidxWarning).result()
        return []

    monkeypatch.setattr("memidx.features.history.verify.differing_files", differing_files)
    with pytest.warns(MemidxWarning, match="another thread"):
        assert memory.verify().ok


def test_an_index_of_another_version_is_replaced_without_a_finding(memory, project, home):
    memory.save("a", "A fact.")
    memory.rebuild()
    (old,) = (home / "memidx" / "index").glob("*.db")
    with closing(sqlite3.connect(old)) as connection:
        connection.execute("PRAGMA user_version = 1")
    with Memory(project) as upgraded:
        assert upgraded.verify().ok and not old.exists()
