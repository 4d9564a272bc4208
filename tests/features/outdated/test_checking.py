import os
import shutil

import pytest

from memidx import Memory, ReadError
from memidx.agent import tools
from memidx.features.outdated import checkout, tree
from memidx.features.outdated.repository import Repository
from tests.features.outdated.support import commit, start_repository
from tests.support import eventually, git, read, write

GONE = "outdated: `parse_config` is gone"
WITHOUT = {"src/config.py": "def load():\n    return MAX_SIZE\n"}


@pytest.fixture(autouse=True)
def repository(project):
    return start_repository(project)


@pytest.fixture
def large(monkeypatch):
    """Makes every repository count as a large one."""
    monkeypatch.setattr(tree, "SMALL_FILES", 0)
    monkeypatch.setattr(checkout, "SMALL_FILES", 0)


@pytest.fixture
def git_commands(monkeypatch):
    commands, run = [], Repository.run
    monkeypatch.setattr(Repository, "run", lambda self, *a, **k: commands.append(a[0]) or run(self, *a, **k))
    return commands


def marks(memory):
    return [mark for item in memory.outdated() for mark in item.entries[0].marks]


def settle_clock(memory):
    """Waits until no file is so new that its times cannot be trusted."""
    paths = [os.path.join(d, x) for d, folders, names in os.walk(memory.project) for x in folders + names]
    eventually(lambda: all(tree.files.signature(path) != tree.files.UNSETTLED for path in paths))


def test_every_reader_sees_what_is_gone(memory, project, cli):
    memory.save("config", "parse_config caps at MAX_SIZE, as on GitHub")
    assert marks(memory) == []
    commit(project, WITHOUT)
    for command in (["list"], ["find", "caps"], ["find", "caps", "--all"], ["search", "caps"], ["read"]):
        assert cli(*command).stdout.count("outdated") == 1
        assert GONE in cli(*command).stdout
    for name, arguments in {"memory_read": {}, "memory_search": {"query": "caps"}}.items():
        assert GONE in tools.call(memory, name, arguments).text


def test_a_name_that_was_not_there_at_the_save_is_not_outdated(memory, project):
    memory.save("first", "open_pool is slow")
    write(project / "src/config.py", WITHOUT["src/config.py"])
    write(project / ".gitignore", "dist/\n")
    write(project / "dist/out.js", "builtThing")
    memory.save("config", "parse_config was removed; never_was is in dist/out.js as builtThing")
    shutil.rmtree(project / "dist")
    commit(project)
    assert marks(memory) == []


def test_uncommitted_files_count_both_ways(memory, project):
    memory.save("config", "parse_config is strict")
    write(project / "src/draft.py", "def draft_only(): parse_config()")
    memory.save("draft", "draft_only is in draft.py")
    commit_only = ["commit", "-qm", "x", "src/config.py"]
    write(project / "src/config.py", WITHOUT["src/config.py"])
    git(project, *commit_only)
    assert marks(memory) == []
    (project / "src/draft.py").unlink()
    assert sorted(marks(memory)) == ["outdated: `draft.py` is gone", "outdated: `draft_only` is gone", GONE]


def test_case_and_word_ends_tell_names_apart(memory, project):
    memory.save("pool", "`Pool` has open_pool")
    commit(project, {"src/db/pool.py": "pool = open_pool_v2()"})
    assert marks(memory) == ["outdated: `Pool` is gone", "outdated: `open_pool` is gone"]


def test_renames_are_followed(memory, project):
    memory.save("places", "See config.py and src/db/", files=["src/db/*.py"])
    git(project, "mv", "src/config.py", "src/settings.py")
    assert marks(memory) == ["outdated: `config.py` is now at `src/settings.py`"]
    commit(project)
    git(project, "mv", "src", "lib")
    commit(project)
    assert marks(memory) == [
        "outdated: `src/db/*.py` is now at `lib/db/pool.py`",
        "outdated: `config.py` is now at `lib/settings.py`",
        "outdated: `src/db` is now at `lib/db`",
    ]


def test_a_project_below_the_root_names_files_from_its_own_folder(project):
    (project / "src" / ".dsh-memory").mkdir()
    with Memory(project / "src") as memory:
        memory.save("config", "It is strict", files=["config.py"])
        git(project, "mv", "src/config.py", "src/db/config.py")
        assert marks(memory) == ["outdated: `config.py` is now at `db/config.py`"]


def test_a_name_on_another_branch_is_not_outdated_until_it_has_come_and_gone(memory, project):
    git(project, "checkout", "-qb", "feature")
    commit(project, {"src/new.py": "def new_thing(): ..."})
    memory.save("new", "new_thing is in src/new.py")
    git(project, "checkout", "-q", "main")
    assert marks(memory) == []
    git(project, "merge", "--squash", "feature")
    commit(project)
    commit(project, {"src/new.py": None})
    assert len(marks(memory)) == 2


def test_branches_that_predate_the_removal_hide_nothing(memory, project):
    memory.save("config", "parse_config is strict")
    git(project, "branch", "merged")
    git(project, "checkout", "-qb", "old")
    commit(project, {"src/use.py": "parse_config()"})
    git(project, "checkout", "-q", "main")
    commit(project, WITHOUT)
    assert marks(memory) == [GONE]
    git(project, "checkout", "-qb", "revival")
    commit(project, {"src/back.py": "parse_config()"})
    git(project, "checkout", "-q", "main")
    assert marks(memory) == []


def test_a_worktree_that_shares_the_memory_has_its_own_code(memory, project, tmp_path):
    memory.save("config", "parse_config is strict")
    git(project, "worktree", "add", "-q", tmp_path / "linked")
    write(tmp_path / "linked/src/config.py", "def unsaved_work(): ...")
    linked = memory.at(tmp_path / "linked")
    linked.save("work", "unsaved_work is half done")
    assert (marks(linked), marks(memory)) == ([GONE], [])
    assert [[x.marks for x in view.list()] for view in (linked, memory)] == [[(GONE,), ()], [(), ()]]


def test_older_facts_are_checked_by_their_dates(memory, project, memory_file):
    commit(project, WITHOUT, "2025-03-01")
    days = ["2024-12-01", "2025-02-01", "2025-03-01", "2025-04-01", "2025-99-99", "0001-01-01"]
    write(
        memory_file,
        "".join(f"- parse_config, never_was <!-- id:m{n} at:{x} -->\n" for n, x in enumerate(days)),
    )
    assert [(x.id, x.entries[0].marks) for x in memory.outdated()] == [("m1", (GONE,))]
    write(memory_file, "- open_pool is in db/pool.py <!-- id:m1 at:2025-02-01 -->\n")
    (project / "src/db/pool.py").unlink()
    assert marks(memory) == ["outdated: `open_pool` is gone", "outdated: `db/pool.py` is gone"]


def test_a_shallow_clone_checks_by_the_comment_or_says_that_it_cannot(memory, project, tmp_path):
    memory.save("config", "parse_config is strict")
    memory.save("other", "never_was is elsewhere")
    git(project, "add", ".dsh-memory")
    commit(project, WITHOUT)
    git(tmp_path, "clone", "-q", "--depth=1", project.as_uri(), "clone")
    with Memory(tmp_path / "clone", tmp_path / "teammate") as teammate:
        assert marks(teammate) == [GONE]
        teammate.still_true("m001")
        assert marks(teammate) == []
        write(tmp_path / "clone/.dsh-memory/MEMORY.md", "- parse_config <!-- id:m1 at:2025-02-01 -->\n")
        with pytest.raises(ReadError, match="unshallow"):
            teammate.outdated()
        git(tmp_path / "clone", "fetch", "-q", "--unshallow")
        assert marks(teammate) == [GONE]


def test_a_sparse_checkout_claims_nothing(memory, project):
    memory.save("pool", "open_pool is slow")
    git(project, "sparse-checkout", "set", "docs")
    with pytest.raises(ReadError, match="sparse"):
        memory.outdated()


def test_a_mark_ends_with_the_wording_the_branch_or_the_loss(memory, project, memory_file):
    memory.save("config", "parse_config is strict")
    git(project, "branch", "before")
    commit(project, WITHOUT)
    assert marks(memory) == [GONE]
    text = read(memory_file)
    write(memory_file, text.replace("is strict", "was strict"))
    assert memory.list()[0].marks == ()
    write(memory_file, text)
    assert memory.list()[0].marks == (GONE,)
    git(project, "checkout", "-q", "before")
    assert memory.list()[0].marks == ()
    git(project, "checkout", "-q", "main")
    write(project / "src/config.py", "parse_config")
    commit(project)
    memory.refresh_marks()
    assert memory.list()[0].marks == ()


def test_only_new_wording_clears_what_was_lost(memory, project):
    memory.save("config", "parse_config is strict")
    commit(project, WITHOUT)
    memory.edit("m001", topic="settings", files=["src/config.py"])
    assert marks(memory) == [GONE]
    memory.edit("m001", content="MAX_SIZE replaced parse_config")
    assert marks(memory) == []
    commit(project, {"src/config.py": ""})
    assert marks(memory) == ["outdated: `MAX_SIZE` is gone"]


def test_a_caller_that_may_not_wait_starts_a_process(memory, project, git_commands):
    memory.save("config", "parse_config is strict")
    commit(project, WITHOUT)
    write(project / "json.py", "raise SystemExit")
    git_commands.clear()
    memory.refresh_marks(wait=False)
    assert eventually(lambda: memory.list()[0].marks) == (GONE,)
    assert git_commands == []


def test_the_upkeep_checks_and_the_cache_is_disposable_and_holds_no_fact(memory, project, home):
    memory.save("config", "parse_config beats never_was_here")
    commit(project, WITHOUT)
    assert "outdated: 1" in memory.maintain().message
    assert memory.list()[0].marks == (GONE,)
    for path in (home / "memidx" / "code").glob("[!.]*"):
        assert b"never" not in path.read_bytes() and b"beats" not in path.read_bytes()
        path.write_bytes(b"damaged" * 1000)
    assert memory.list()[0].marks == ()
    assert marks(memory) == [GONE]


def test_a_save_starts_no_git_while_the_tree_is_unchanged(memory, git_commands):
    memory.save("first", "never_was")
    settle_clock(memory)
    memory.save("second", "nor_this")
    git_commands.clear()
    memory.save("third", "parse_config in src/config.py, and not_here")
    assert git_commands == []


def test_a_large_tree_is_not_listed_again_after_a_commit(memory, project, memory_file, large, git_commands):
    memory.save("early", "open_pool is slow")
    assert "found:? " in read(memory_file) and git_commands == []
    assert marks(memory) == []
    write(project / "src/new.py", "def just_written(): ...")
    memory.save("config", "parse_config is strict; just_written is in src/new.py")
    assert read(memory_file).count("?") == 1
    commit(project, WITHOUT)
    git_commands.clear()
    assert marks(memory) == [GONE]
    assert "ls-files" not in git_commands
    (project / "src/new.py").rename(project / "src/moved.py")
    assert marks(memory) == [GONE, "outdated: `src/new.py` is gone"]


@pytest.mark.skipif(os.name == "nt", reason="needs a shell script")
def test_the_repositorys_settings_start_no_program(memory, project, memory_file, tmp_path):
    write(
        memory_file, "- parse_config in src/config.py <!-- id:m1 at:2025-02-01 files:--output=x,:(bad) -->\n"
    )
    git(project, "checkout", "-qb", "other")
    commit(project, {"use.py": "parse_config"})
    git(project, "checkout", "-q", "main")
    git(project, "worktree", "add", "-q", tmp_path / "linked", "other")
    commit(project, {"src/config.py": None, ".gitattributes": "* filter=a=b diff=x\n"})
    program = write(tmp_path / "program", f"#!/bin/sh\ntouch {tmp_path}/ran\ncat\n")
    program.chmod(0o755)
    for key in ("core.fsmonitor", "filter.a=b.clean", "diff.x.textconv", "diff.external", "core.pager"):
        git(project, "config", key, program)
    os.utime(project / ".git/index", (1, 1))  # git now trusts no file's times, and would filter each
    assert len(marks(memory)) == 2
    memory.save("pool", "open_pool and never_was")
    assert not (tmp_path / "ran").exists() and not (project / "x").exists()
