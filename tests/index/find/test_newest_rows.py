"""A watching process answers from the rows that it holds, and they follow the files."""

import sqlite3
from contextlib import closing

import pytest

from memidx import Memory
from memidx.index.find import newest_rows, row_cache
from tests.support import eventually, write

LINES = [f"- Cache rule {n}. <!-- id:m{n:03} topic:rules at:2026-01-{30 - n:02} -->\n" for n in range(1, 21)]


@pytest.fixture
def file(memory, tmp_path):
    file = tmp_path / "other" / ".dsh-memory" / "MEMORY.md"
    write(file, "".join(LINES))
    memory.projects_scan(tmp_path / "other", share=True)
    memory.rebuild()
    return file


@pytest.fixture
def rows_read(monkeypatch):
    """Return a function that counts the rows which a query takes from SQLite."""
    numbers, read_columns = [], row_cache.read_columns

    def counting(connection, wanted, *columns):
        numbers.extend(wanted)
        return read_columns(connection, wanted, *columns)

    def count(memory):
        numbers.clear()
        memory.find("cache", "all", None)
        return len(numbers)

    monkeypatch.setattr(row_cache, "read_columns", counting)
    return count


def test_held_rows_follow_edits_moves_and_deletions(memory, file, rows_read):
    with Memory(None, watch=True) as watching:
        eventually(lambda: rows_read(watching) == 0)
        assert watching.find("cache", "all", None) == memory.find("cache", "all", None)
        write(file, "\n\n\n" + "".join(LINES[1:]).replace("rule 7.", "rule seven."))
        expected = memory.find("cache", "all", None)
        assert [(hit.id, hit.line) for hit in expected[:2]] == [("m002", 4), ("m003", 5)]
        assert watching.find("cache", "all", None) == expected
        assert rows_read(watching) == 0


def test_rows_that_changed_before_they_were_held_are_right(memory, file, rows_read):
    write(file, "".join(LINES[::2]))
    expected = memory.find("cache", "all", None)
    with Memory(None, watch=True) as watching:
        eventually(lambda: rows_read(watching) == 0)
        assert len(expected) == 10 and watching.find("cache", "all", None) == expected


def test_rows_past_the_budget_are_read_from_the_index(memory, file, rows_read, monkeypatch):
    monkeypatch.setattr(newest_rows, "_STEP", 5)
    monkeypatch.setattr(newest_rows, "_HELD_BYTES", 5000)  # two steps, and not three
    with Memory(None, watch=True) as watching:
        eventually(lambda: rows_read(watching) == 10)
        assert watching.find("cache", "all", None) == memory.find("cache", "all", None)


def test_a_damaged_row_found_while_holding_rebuilds_the_index(memory, file, rows_read):
    expected = memory.find("cache", "all", None)
    damaged = memory.context.index.generations.current_path()
    with closing(sqlite3.connect(damaged)) as connection, connection:
        connection.execute("UPDATE items SET content = x'ff00' WHERE id = 'm020'")
    with Memory(None, watch=True) as watching:
        assert watching.find("cache", "all", 1) == expected[:1]
        eventually(lambda: memory.context.index.generations.current_path() not in (None, damaged))
        assert watching.find("cache", "all", None) == expected
