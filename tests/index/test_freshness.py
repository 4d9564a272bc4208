"""The index follows the files, and survives whatever happens to it."""

import errno
import json
import os
import shutil
import sqlite3
import subprocess
import threading
import time
import warnings
from contextlib import closing

import pytest

from memidx import MemidxWarning, Memory, limits
from memidx.index import database, sync
from memidx.index.generations import Generations
from memidx.index.watch import background, follower, watches
from memidx.store import files
from memidx.store.home import Home
from tests.support import MEMIDX, WINDOWS, eventually, write


@pytest.fixture
def other(tmp_path, memory):
    """Another project's MEMORY.md."""
    lines = "".join(f"- Filler number {n} of many. <!-- id:m{n:03} topic:t{n} -->\n" for n in range(2, 600))
    file = write(tmp_path / "other" / ".dsh-memory" / "MEMORY.md", "- Old fact.\n" + lines)
    memory.projects_add(file.parent.parent)
    return file


@pytest.fixture(params=["native", "portable", "polled"])
def server(request, project, other, monkeypatch):
    if request.param != "native":
        monkeypatch.setattr(follower, "start_watches", watches.ObserverWatches)
    if request.param == "polled":
        monkeypatch.setattr(watches, "_MOST_THREADS", 0)
    with Memory(project, watch=True) as memory:
        assert facts(memory) == ["Old fact."]
        yield memory


def facts(memory):
    return [hit.content for hit in memory.find("fact", "all")]


def database_file(home):
    (file,) = (home / "memidx" / "index").glob("*.db")
    return file


def rows(home):
    with closing(sqlite3.connect(database_file(home))) as connection:
        return dict(connection.execute("SELECT content, number FROM items"))


def test_only_the_changed_entries_are_rewritten(memory, other, home):
    facts(memory)
    before = rows(home)
    write(other, "- New fact.\n\n" + other.read_text().replace("- Old fact.\n", ""))
    assert facts(memory) == ["New fact."]
    assert {content for content, _ in before.items() ^ rows(home).items()} == {"Old fact.", "New fact."}
    assert memory.find('"number 2 "', "all", 1)[0].line == 3


def test_a_change_that_keeps_size_and_time_is_seen(memory, other):
    before = other.stat()
    for word in ("Odd", "Old") * 5:
        write(other, word.join(("- ", other.read_text()[5:])))
        os.utime(other, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert facts(memory) == [f"{word} fact."]


def test_a_server_sees_its_own_project_at_once_and_others_soon(server, other, memory_file):
    write(memory_file, "- Own fact.\n")
    assert "Own fact." in facts(server)
    write(other.with_name("MEMORY.md~"), "- Renamed fact.\n").replace(other)
    eventually(lambda: facts(server) == ["Renamed fact.", "Own fact."], seconds=5)


def test_a_server_follows_a_folder_that_is_removed_and_made_again(server, other):
    for branch in ("One", "Two"):
        shutil.rmtree(other.parent)
        eventually(lambda: facts(server) == [], seconds=5)
        write(other, f"- {branch} fact.\n")
        eventually(lambda branch=branch: facts(server) == [f"{branch} fact."], seconds=5)
        write(other, "- Edited fact.\n")
        eventually(lambda: facts(server) == ["Edited fact."], seconds=5)


def test_a_server_takes_up_new_projects_and_drops_removed_ones(server, other, tmp_path):
    write(tmp_path / "new" / ".dsh-memory" / "MEMORY.md", "- New fact.\n")
    Memory(None).projects_add(tmp_path / "new")
    Memory(None).projects_remove(other.parent.parent)
    assert facts(server) == ["New fact."]


def test_the_sweep_finds_a_change_that_was_never_reported(project, other, monkeypatch):
    monkeypatch.setattr(background, "SWEEP_SECONDS", 0.2)
    monkeypatch.setattr(follower.Follower, "_report", lambda *_: None)
    with Memory(project, watch=True) as server:
        eventually(lambda: facts(server) and other.stat().st_mtime + 0.2 < time.time())
        write(other, "- Silent fact.\n")
        eventually(lambda: facts(server) == ["Silent fact."], seconds=5)


@pytest.mark.parametrize("code", [errno.EMFILE, errno.ENOSPC])
def test_checking_takes_over_when_there_are_no_watches_left(code, project, other, monkeypatch):
    def refuse(_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(follower, "start_watches", refuse)
    with Memory(project, watch=True) as server, pytest.warns(MemidxWarning) as caught:
        for word in ("One", "Two", "Three"):
            write(other, f"- {word} fact.\n")
            assert facts(server) == [f"{word} fact."]
    assert len(caught) == 1


def test_a_server_follows_an_index_that_was_replaced(server, other):
    write(other, "- Rebuilt fact.\n")
    Memory(None).rebuild()
    assert facts(server) == ["Rebuilt fact."]


@pytest.mark.skipif(WINDOWS, reason="Windows does not delete a file that SQLite has open")
def test_a_server_follows_an_index_that_was_deleted(server, other, home):
    shutil.rmtree(home / "memidx" / "index")
    write(other, "- Last fact.\n")
    assert facts(server) == ["Last fact."]
    assert "Last fact." in rows(home)


def overwrite(file, offset, data):
    with file.open("r+b") as opened:
        opened.seek(offset)
        opened.write(data)


def run_sql(file, statement):
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript(statement)


DAMAGE = {
    "emptied": lambda file: os.truncate(file, 0),
    "truncated": lambda file: os.truncate(file, file.stat().st_size // 2),
    "not a database": lambda file: overwrite(file, 0, b"garbage!" * 512),
    "deleted": lambda file: file.unlink(),
    "bad pointer": lambda file: write(file.with_name("current"), "../../x"),
    "another version": lambda file: run_sql(file, "PRAGMA user_version = 999"),
    "a table is gone": lambda file: run_sql(file, "DROP TABLE items"),
    "wrong bitmaps": lambda file: run_sql(file, "UPDATE blob_chunks SET data = zeroblob(length(data))"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_is_rebuilt_unasked(damage, project, other, home):
    with Memory(project) as memory:
        facts(memory)
    DAMAGE[damage](database_file(home))
    with Memory(project) as memory:
        assert facts(memory) == ["Old fact."]
    assert "Old fact." in rows(home)


def test_no_overwritten_page_changes_an_answer(project, other, home):
    queries = ["fact", "filler 59", "t1 many", "7"]
    with Memory(project) as memory:
        expected = [memory.find(query, "all", 1000) for query in queries]
    pristine = home.with_name("pristine")
    shutil.copytree(home / "memidx" / "index", pristine)
    for offset in range(4096, database_file(home).stat().st_size, 4096 * 3):
        shutil.rmtree(home / "memidx" / "index")
        shutil.copytree(pristine, home / "memidx" / "index")
        overwrite(database_file(home), offset, bytes([offset // 4096 % 2 * 0x41]) * 4096)
        with Memory(project) as memory:
            assert [memory.find(query, "all", 1000) for query in queries] == expected, offset


def test_sixteen_searches_at_once_with_no_index_agree(project, other):
    command = [*MEMIDX, "find", "--all", "--json", "fact"]
    searches = [subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE) for _ in range(16)]
    answers = [[hit["content"] for hit in json.loads(search.communicate()[0])] for search in searches]
    assert answers == [["Old fact."]] * 16


def test_readers_go_on_during_a_rebuild(memory, other, project):
    facts(memory)
    answers = []

    def ask():
        with Memory(project) as fresh:
            answers.append(facts(fresh))

    def ask_meanwhile(*_):
        reader = threading.Thread(target=ask)
        reader.start()
        reader.join(20)

    assert memory.rebuild(ask_meanwhile)[:2] == (1, 599)
    assert answers and all(answer == ["Old fact."] for answer in answers)


def test_one_project_is_read_while_another_process_builds(memory, other, home):
    memory.save("a", "Own fact.")
    with Generations(Home()).build_lock():
        assert [hit.content for hit in memory.find("fact")] == ["Own fact."]
    assert not (home / "memidx" / "index").exists()


def test_an_index_that_cannot_be_written_is_still_read(memory, other, home, monkeypatch):
    facts(memory)
    memory.close()
    write(other, "- Sandboxed fact.\n")
    connect = sqlite3.connect
    monkeypatch.setattr(
        sqlite3, "connect", lambda name, **more: connect(str(name).replace("mode=rw", "mode=ro"), **more)
    )
    with Memory(None) as sandboxed:
        assert facts(sandboxed) == ["Sandboxed fact."]
    assert "Old fact." in rows(home)


@pytest.mark.parametrize("fault", ["not UTF-8", "over the limit"])
def test_one_bad_project_never_fails_a_search_of_the_others(fault, memory, other, tmp_path):
    bad = write(tmp_path / "bad" / ".dsh-memory" / "MEMORY.md", "")
    bad.write_bytes("- 部署 fact\n".encode("gbk"))
    if fault == "over the limit":
        os.truncate(bad, limits.FILE_BYTES + 1)
    memory.projects_add(tmp_path / "bad")
    with pytest.warns(MemidxWarning, match=fault):
        assert facts(memory) == ["Old fact."]
    write(bad, "- Mended fact.\n")
    with warnings.catch_warnings(action="error"):
        assert facts(memory) == ["Mended fact.", "Old fact."]


@pytest.mark.parametrize("watch", [False, True])
def test_a_much_changed_index_is_compacted_but_never_by_a_save(watch, project, other, home, monkeypatch):
    monkeypatch.setattr(database, "SMALL_CHURN", 10)
    with Memory(project, watch=watch) as memory:
        facts(memory)
        first = database_file(home)
        for n in range(40):
            memory.save(f"topic-{n}", f"Another one, number {n}.")
        assert watch or database_file(home) == first
        eventually(lambda: facts(memory) == ["Old fact."] and not first.exists())


def test_a_reported_change_outlasts_an_interrupted_question(project, other, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(background, "keep_up_to_date", lambda *_: None)
    with Memory(project, watch=True) as server:
        write(other, "- Old fact.\n")
        eventually(lambda: files.signature(str(other)) != files.UNSETTLED)
        assert facts(server) == ["Old fact."]
        write(other, "- New fact.\n")
        eventually(lambda: files.signature(str(other)) != files.UNSETTLED)
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(sync, "stale_folders", interrupt)
            facts(server)
        eventually(lambda: facts(server) == ["New fact."], seconds=5)


@pytest.mark.parametrize("watch", [False, True])
def test_a_query_that_is_not_unicode_is_not_taken_for_damage(watch, project, other, home):
    with Memory(project, watch=watch) as memory:
        facts(memory)
        first = database_file(home)
        assert [hit.content for hit in memory.find("fact caf\udce9", "all")] == ["Old fact."]
        assert memory.find('"caf\udce9"', "all") == memory.find("", "all", topic="caf\udce9") == []
    assert database_file(home) == first


def test_indexing_an_unshared_project_tells_a_model_nothing_of_it(memory, other, tmp_path):
    write(other.parent / "knowledge" / "Layoffs.md", "---\ntitle: [broken\n---\nSoon.\n")
    write(other.with_name("config.toml"), "projectMaxBytes = 'private'\n")
    memory.projects_share(write(tmp_path / "open" / ".dsh-memory" / "MEMORY.md", "- Open fact.\n").parents[1])
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert facts(memory.as_model()) == ["Open fact."]
    assert [str(x.message) for x in caught] == []


def test_an_index_that_fails_to_build_leaves_no_text_behind(home):
    def fill(connection):
        connection.execute("CREATE TABLE half (done)")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Generations(Home()).publish(fill)
    assert not list((home / "memidx" / "index").iterdir())
