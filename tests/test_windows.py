"""Where files behave differently on Windows. What can run on other systems too, does."""

import os
import shutil
import threading
from pathlib import Path

import pytest

from memidx import ChangedError, Memory
from memidx.index import build_worker
from memidx.index.watch import background
from memidx.store import files
from memidx.store.git import git, git_program
from tests.support import WINDOWS, eventually, read, write

windows_only = pytest.mark.skipif(not WINDOWS, reason="only Windows behaves so")


@pytest.fixture
def other(tmp_path, memory):
    """Another project's MEMORY.md."""
    file = write(tmp_path / "other" / ".dsh-memory" / "MEMORY.md", "- Old fact.\n")
    memory.projects_add(file.parent.parent)
    return file


def facts(memory):
    return [hit.content for hit in memory.find("fact", "all")]


def settle(path):
    eventually(lambda: files.signature(str(path)) != files.UNSETTLED)


def index_files(home):
    """The names of the builds that have any file left."""
    return {file.name.partition(".")[0] for file in (home / "memidx" / "index").glob("*.db*")}


def test_a_settled_edit_that_keeps_size_and_time_is_seen(memory, other):
    settle(other)
    assert facts(memory) == ["Old fact."]
    before = other.stat()
    with other.open("r+b") as file:
        file.write(b"- New")
    os.utime(other, ns=(before.st_atime_ns, before.st_mtime_ns))
    settle(other)
    assert facts(memory) == ["New fact."]


def test_an_unchanged_file_or_folder_keeps_its_signature(other):
    for path in (other, other.parent):
        settle(path)
        seen = files.signature(str(path))
        assert read(other) and files.is_unchanged(seen, files.signature(str(path)))


def test_the_last_to_close_a_replaced_index_removes_it(project, other, home):
    with Memory(project) as first, Memory(project) as second:
        assert facts(first) == facts(second) == ["Old fact."]
        second.rebuild()
        assert facts(first) == ["Old fact."]
    assert len(index_files(home)) == 1


def test_an_idle_server_lets_go_of_a_replaced_index(project, other, memory, home, monkeypatch):
    monkeypatch.setattr(background, "SWEEP_SECONDS", 0.1)
    with Memory(project, watch=True) as server:
        assert facts(server) == ["Old fact."]
        memory.rebuild()
        eventually(lambda: len(index_files(home)) == 1)
        assert facts(server) == ["Old fact."]


def as_share(path):
    """The same folder, by the name under which Windows shares its drive."""
    shared = Path(rf"\\localhost\{path.drive[0].lower()}$", *path.parts[1:])
    if not shared.is_dir():
        pytest.skip("this account cannot reach the drive's own share")
    return shared


@pytest.mark.parametrize("named", [Path, pytest.param(as_share, marks=windows_only)])
def test_a_home_on_a_share_or_with_a_uris_signs_in_its_name(named, tmp_path, monkeypatch):
    home, project = named(tmp_path) / "100%25 #家", named(tmp_path) / "work"
    project.mkdir()
    monkeypatch.setenv("MEMIDX_HOME", str(home))
    monkeypatch.setattr(build_worker, "MIN_PROJECTS", 1)
    monkeypatch.setattr(build_worker.os, "cpu_count", lambda: 2)
    outcomes, wait = [], build_worker.BuildWorker.wait
    monkeypatch.setattr(
        build_worker.BuildWorker, "wait", lambda self: outcomes.append(wait(self)) or outcomes[-1]
    )
    with Memory(project) as memory:
        memory.save("port", "One fact.")
        memory.rebuild()
        assert outcomes == [{"journals": 1}]
        assert facts(memory) == ["One fact."]
        assert memory.audit_sql("SELECT count(*) FROM runs").rows == [(1,)]
        assert memory.verify("all").ok
    assert len(index_files(home)) == 1


@pytest.mark.parametrize("put_away", [os.remove, lambda path: os.rename(path, f"{path}~")])
def test_an_editor_or_git_swaps_a_file_that_is_being_read(put_away, other):
    new = write(other.with_name("new"), "- New fact.\n")
    with files.open_to_read(str(other)) as reading:
        put_away(other)
        assert reading.read() == b"- Old fact.\n"
    os.rename(new, other)
    assert files.read_text(str(other)) == "- New fact.\n"


def test_a_save_waits_for_a_program_that_has_the_file_open(memory, memory_file):
    memory.save("port", "Old fact.")
    with memory_file.open("rb") as held:
        closing = threading.Timer(0.3, held.close)
        closing.start()
        memory.save("host", "New fact.")
        closing.join()
    assert "New fact." in read(memory_file)


def test_what_is_typed_while_a_write_waits_is_not_overwritten(other, monkeypatch):
    replace = os.replace

    def held_by_an_editor(*_):
        monkeypatch.setattr(os, "replace", replace)
        write(other, "- Typed fact.\n")
        raise PermissionError

    monkeypatch.setattr(os, "replace", held_by_an_editor)
    with pytest.raises(ChangedError):
        files.write_text(str(other), "- Saved fact.\n", replacing="- Old fact.\n")
    assert read(other) == "- Typed fact.\n"


@windows_only
def test_a_git_exe_that_came_with_the_project_is_never_run(project, tmp_path, monkeypatch):
    """A program that only prints the computer's name stands in for git."""
    stand_in = Path(os.environ["SYSTEMROOT"], "System32", "hostname.exe")
    shutil.copyfile(stand_in, project / "git.exe")
    monkeypatch.chdir(project)
    monkeypatch.delenv("NoDefaultCurrentDirectoryInExePath", raising=False)
    monkeypatch.setenv("PATH", ".")
    assert git(str(project)) is None
    shutil.copyfile(stand_in, tmp_path / "git.exe")
    monkeypatch.setenv("PATH", f".;{tmp_path}")
    assert git_program() == str(tmp_path / "git.exe")
    assert git(str(project))
