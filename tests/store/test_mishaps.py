"""What killed processes, other users and editors leave behind."""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from memidx import Memory
from memidx.errors import WriteError
from memidx.store import files
from tests.support import eventually, read, rename_over, write


@pytest.mark.parametrize("tidy", ["forget", "wipe", "maintain"])
def test_what_a_killed_hook_was_writing_does_not_stay(tidy, memory, project, home):
    memory.save("port", "The port is 8080.")
    memory.capture("session", "Hello.")
    folders = home / "memory" / "shortterm", home / "memidx" / "conversations"
    left = [write(folder / ".killed.md.tmp", "The port is 8080.") for folder in folders]
    {
        "forget": lambda: memory.forget("m001"),
        "wipe": lambda: memory.projects_remove(project, wipe=True),
        "maintain": memory.maintain,
    }[tidy]()
    assert [path for path in left if path.exists()] == []


def test_a_turn_is_captured_though_the_index_is_deleted_in_the_middle(memory, home, monkeypatch):
    make_folder = files.make_folder

    def make_and_lose(path, private):
        make_folder(path, private)
        if path.endswith("written"):
            shutil.rmtree(home / "memidx" / "index")

    monkeypatch.setattr(files, "make_folder", make_and_lose)
    memory.capture("session", "Hello.")
    assert [turn.user for turn in memory.turns()] == ["Hello."]


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
def test_a_lock_file_that_is_another_users_is_refused_and_not_ignored(project):
    project.chmod(0o777)
    write(project / files.LOCK_NAME, "").chmod(0o444)
    script = "import os; from memidx.store import files; files.t('store.unwritable', path='', cause='')\n"
    script += "os.getuid() or os.setuid(65534)\nwith files.locked('.'): pass"
    done = subprocess.run([sys.executable, "-c", script], cwd=project, capture_output=True, encoding="utf-8")
    assert "WriteError" in done.stderr
    assert f"{files.LOCK_NAME}: Permission denied" in done.stderr


@pytest.mark.parametrize("space", ["\u00a0", "\u3000"])
def test_an_entry_is_read_whatever_space_follows_its_bullet(space, memory, memory_file):
    memory.save("port", "The port is 8080.")
    clean = memory.list()
    write(memory_file, read(memory_file).replace("- The port", f"-{space}The{space}port"))
    assert memory.list() == clean
    assert memory.verify().ok
    assert memory.save("port", "The port is 9090.", "update").action == "updated"


@pytest.mark.parametrize(("old", "new"), [("\n", "\r"), ("\t", "    ")], ids=["cr", "tabs as spaces"])
def test_an_ignored_project_stays_ignored_however_the_list_is_saved(old, new, memory, project, home):
    odd = project.with_name("not  shared")
    odd.mkdir()
    memory.projects_add(odd)
    memory.projects_ignore(project)
    path, clean = home / "memidx" / "projects.txt", memory.projects()
    write(path, read(path).replace(old, new))
    assert memory.projects() == clean
    assert {(x.path, x.shared, x.ignored) for x in clean} == {
        (str(odd), False, False),
        (str(project), False, True),
    }


def test_an_entry_never_drops_out_while_an_editor_saves_by_rename(memory, memory_file, project):
    memory.save("port", "The port is 8080.")
    memory.projects_add(project.parent)
    text = read(memory_file)

    def edit():
        for number in range(100):
            rename_over(write(memory_file.with_name("MEMORY.md~"), f"{text}- Line {number}.\n"), memory_file)
            time.sleep(0.005)

    with Memory(project.parent, watch=True) as elsewhere, ThreadPoolExecutor() as pool:
        assert elsewhere.find("8080", "all")
        editing = pool.submit(edit)
        while not editing.done():
            assert len(memory.find("8080")) == len(elsewhere.find("8080", "all")) == 1
        editing.result()
        eventually(lambda: elsewhere.find('"Line 99"', "all"))


def test_front_matter_that_a_save_would_break_is_left_alone(memory, memory_file):
    text = '---\nnote: "one\naliases: two"\n---\nTyped.\n'
    path = write(memory_file.with_name("knowledge") / "Release.md", text)
    with pytest.raises(WriteError, match="front matter"):
        memory.page_save("Release", "New.", "knowledge")
    assert read(path) == text
