import sqlite3
import sys
from contextlib import closing

import pytest

from memidx import Memory
from memidx.index import build_worker
from memidx.index.row_table import checksum


def everything(memory):
    questions = (
        memory.find("fact 3", "all"),
        memory.search("which fact is about project 3?", "all"),
        memory.audit_log(topic="topic-1"),
        memory.audit_stats("op"),
        memory.usage("all"),
    )
    assert all(questions)
    return questions


@pytest.mark.parametrize("second_process", ["works", "cannot start", "fails"])
def test_a_build_in_two_processes_gives_what_one_gives(second_process, memory, tmp_path, home, monkeypatch):
    for number in range(6):
        (tmp_path / str(number)).mkdir()
        for topic in range(3):
            memory.at(tmp_path / str(number)).save(f"topic-{topic}", f"Fact {topic} of project {number}.")
    assert memory.rebuild()[:3] == (6, 18, 18)
    expected, outcomes, wait = everything(memory), [], build_worker.BuildWorker.wait
    monkeypatch.setattr(build_worker, "MIN_PROJECTS", 2)
    monkeypatch.setattr(build_worker.os, "cpu_count", lambda: 2)
    monkeypatch.setattr(
        build_worker.BuildWorker, "wait", lambda self: outcomes.append(wait(self)) or outcomes[-1]
    )
    if second_process == "cannot start":
        monkeypatch.setattr(sys, "executable", str(tmp_path / "no-python"))
    elif second_process == "fails":
        monkeypatch.setattr(build_worker, "_PROGRAM", "raise SystemExit(1)")

    assert memory.rebuild()[:3] == (6, 18, 18)

    assert outcomes == [{"journals": 18} if second_process == "works" else None]
    assert everything(memory) == expected
    assert not list((home / "memidx" / "index").glob("*-half*"))
    memory.at(tmp_path / "0").save("later", "One more fact.")
    assert memory.verify("all").ok and memory.audit_stats("op")[0].count == 19


def test_a_rebuild_keeps_the_vectors_of_live_rows_only(memory, home):
    def connect():
        return closing(sqlite3.connect(next((home / "memidx" / "index").glob("*.db")), isolation_level=None))

    memory.save("a", "Live.")
    memory.rebuild()
    rows = [(7, checksum("Live."), b"\1\2"), (8, checksum("Deleted."), b"\3\4")]
    with connect() as old:
        old.executemany("INSERT INTO vectors VALUES (?, ?, ?)", rows)
    Memory(None).rebuild()
    with connect() as new:
        assert new.execute("SELECT * FROM vectors").fetchall() == rows[:1]
