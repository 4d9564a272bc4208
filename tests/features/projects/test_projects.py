import shutil
import sys

import pytest

from memidx import Memory
from memidx.errors import MemidxError, ProjectError
from memidx.store import discovery
from tests.support import git, read, write


def repository(path):
    path.mkdir(parents=True, exist_ok=True)
    git(path, "init", "-q", "-b", "main")
    git(path, "commit", "-q", "--allow-empty", "-m", "Start")
    return path


def found(memory, keywords="fact"):
    return sorted(hit.content for hit in memory.find(keywords, "all"))


@pytest.fixture
def others(tmp_path):
    roots = [tmp_path / "code" / name for name in ("a", "b")]
    for root in roots:
        write(root / ".dsh-memory" / "MEMORY.md", f"- Fact of {root.name}.\n")
    return roots


def test_a_fact_is_seen_only_from_within_its_project(tmp_path):
    for name in ("x/api/web", "y/api", "新聞", "暫存"):
        (tmp_path / name).mkdir(parents=True)
    Memory(tmp_path / "x/api").save("a", "Of x.")
    Memory(tmp_path / "新聞").save("a", "Of news.")
    seen = [[x.content for x in Memory(tmp_path / name).list()] for name in ("x/api/web", "y/api", "暫存")]
    assert seen == [["Of x."], [], []]


def test_the_project_is_the_nearest_memory_or_else_the_git_top(tmp_path):
    (tmp_path / ".dsh-memory").mkdir()
    top = repository(tmp_path / "repo")
    (top / "lib" / ".dsh-memory").mkdir(parents=True)
    (top / "lib" / "src").mkdir()
    (top / "docs").mkdir()
    assert Memory(top / "docs").project == str(top)
    assert Memory(top / "lib" / "src").project == str(top / "lib")


def test_the_walk_never_ends_in_the_users_home_folder(home):
    repository(home.parent)
    (home.parent / ".dsh-memory").mkdir()
    (home.parent / "scratch").mkdir()
    assert Memory(home.parent / "scratch").project == str(home.parent / "scratch")


@pytest.mark.parametrize("planted", [".git", ".dsh-memory"])
def test_the_walk_never_ends_in_the_temp_folder(planted, project, tmp_path, monkeypatch):
    monkeypatch.setattr(discovery, "_SHARED_FOLDERS", [str(tmp_path)])
    (tmp_path / planted).mkdir()
    assert Memory(project).project == str(project)
    assert Memory(tmp_path).project == str(tmp_path)


def test_a_worktree_without_a_memory_saves_into_the_main_checkout(project, memory_file, tmp_path):
    git(repository(project), "worktree", "add", "-q", tmp_path / "feature")
    Memory(tmp_path / "feature").save("a", "Outlives the worktree.")
    git(project, "worktree", "remove", tmp_path / "feature")
    assert "Outlives the worktree." in read(memory_file)


def test_a_worktree_with_its_own_memory_says_so_and_counts_once(project, memory, tmp_path, others):
    repository(project)
    memory.save("a", "Committed fact.")
    git(project, "add", ".")
    git(project, "commit", "-qm", "Remember")
    git(project, "worktree", "add", "-q", tmp_path / "feature")
    with Memory(tmp_path / "feature") as worktree, Memory(others[0]) as elsewhere:
        assert "branch" in worktree.save("b", "Branch fact.").message
        assert found(worktree) == ["Branch fact.", "Committed fact."]
        assert found(elsewhere) == ["Committed fact.", "Fact of a."]


def test_only_the_facts_are_left_for_git(project, memory):
    repository(project)
    memory.save("a", "One.")
    memory.save("a", "Two.")
    names = git(project, "status", "--porcelain", "-uall").stdout.split()[1::2]
    assert names == [".dsh-memory/.gitignore", ".dsh-memory/MEMORY.md"]


def test_a_project_becomes_known_when_its_memory_is_first_read(memory, others):
    assert found(memory) == []
    Memory(others[0]).list()
    assert found(memory) == ["Fact of a."]
    assert [project.path for project in memory.projects()] == [str(others[0])]


def test_a_model_reaches_only_what_was_shared(memory, others, tmp_path):
    assert len(memory.projects_scan(tmp_path / "code")) == 2
    assert found(memory.as_model()) == []
    assert "not shared them: 2" in memory.read("all", keywords="fact")
    memory.projects_share(others[1])
    assert found(memory.as_model()) == ["Fact of b."]
    assert str(others[1]) in memory.read("all") and "Fact of a." not in memory.read("all")
    memory.projects_unshare(others[1])
    assert found(memory.as_model()) == []


def test_an_ignored_project_stays_out_of_the_index_and_the_tools(memory, others, home, tmp_path):
    memory.projects_add(*others)
    assert len(found(memory)) == 2
    memory.projects_ignore(others[0])
    memory.projects_scan(tmp_path / "code")
    assert found(memory) == found(memory.at(others[0])) == ["Fact of b."]
    assert not any(b"Fact of a." in path.read_bytes() for path in home.rglob("*") if path.is_file())
    with pytest.raises(ProjectError):
        memory.at(others[0]).as_model().save("a", "b")
    memory.projects_add(others[0])
    assert len(found(memory)) == 2


def test_a_missing_project_drops_out_and_stays_known_until_pruned(memory, others):
    memory.projects_add(*others)
    assert len(found(memory)) == 2
    shutil.rmtree(others[0])
    assert found(memory) == ["Fact of b."] and len(memory.projects()) == 2
    assert [project.path for project in memory.projects_prune()] == [str(others[0])]


def test_a_moved_project_keeps_its_marks(memory, others, tmp_path):
    memory.projects_share(others[0])
    moved = others[0].rename(tmp_path / "moved")
    memory.projects_move(others[0], moved)
    assert [hit.project for hit in memory.as_model().find("fact", "all")] == [str(moved)]
    memory.projects_remove(moved)
    assert found(memory) == []
    with pytest.raises(ProjectError):
        memory.projects_remove(moved)


def test_the_list_of_projects_may_be_edited_by_hand(memory, others, home):
    write(home / "memidx" / "projects.txt", f"\ufeff# mine\r\n{others[0]}/ \r\n\r\n{others[1]}\tShared")
    assert [(x.path, x.shared) for x in memory.projects()] == [
        (str(others[0]), False),
        (str(others[1]), True),
    ]


def test_with_no_project_only_the_users_memory_is_there():
    memory = Memory(None)
    memory.save("a", "Mine.", scope="user")
    assert [entry.scope for entry in memory.list()] == ["user"]
    with pytest.raises(ProjectError):
        memory.save("a", "Whose?")


def test_with_no_paths_a_mark_is_this_projects(memory, project, tmp_path):
    (tmp_path / "empty").mkdir()
    assert memory.projects_scan(tmp_path / "empty", share=True) == memory.projects() == []
    assert [(x.path, x.shared) for x in memory.projects_share()] == [(str(project), True)]
    assert not memory.projects_unshare()[0].shared
    memory.projects_ignore()
    assert memory.ignored
    with pytest.raises(ProjectError):
        memory.at(None).projects_ignore()


def test_ignoring_a_folder_covers_what_is_below_it(memory, project):
    (project / "client" / "src").mkdir(parents=True)
    memory.projects_ignore(project)
    below = memory.at(project / "client" / "src")
    assert below.ignored and not below.capture("session", "A private prompt.")
    memory.projects_add(project / "client" / "src")
    assert not below.ignored


def test_comments_typed_into_the_list_of_projects_are_kept(memory, home):
    listing = write(home / "memidx" / "projects.txt", "# /mnt/usb/old-shop\tignored\n")
    memory.projects_add()
    assert listing.read_text() == f"# /mnt/usb/old-shop\tignored\n{memory.project}\n"


def test_ignoring_a_folder_covers_the_projects_that_are_known_below_it(memory, others):
    memory.projects_add(*others, share=True)
    assert len(memory.projects_ignore(others[0].parent)) == 3
    assert memory.at(others[0]).ignored and found(memory.as_model()) == []
    memory.projects_add(others[0])
    assert found(memory) == ["Fact of a."]


@pytest.mark.parametrize("command", ["scan", "unshare", "move"])
def test_only_add_and_share_take_a_project_out_of_an_ignored_folder(command, memory, project, others):
    memory.projects_share()
    memory.projects_ignore(others[0].parent)
    if command == "scan":
        memory.projects_scan(others[0].parent, share=True)
    elif command == "unshare":
        memory.projects_unshare(others[0])
    else:
        memory.projects_move(project, others[0])
    assert memory.at(others[0]).ignored and found(memory.as_model()) == found(memory) == []


@pytest.mark.parametrize("name", ["my\u00a0app", "at 9\u202fAM", "👩\u200d💻"])
def test_a_project_may_have_special_spaces_in_its_name(name, memory, tmp_path):
    (tmp_path / name).mkdir()
    memory.at(tmp_path / name).save("a", "A fact.")
    assert found(memory) == ["A fact."]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_unicode_costs_the_others_nothing(memory, home, tmp_path):
    memory.save("a", "A fact.")
    memory.rebuild()
    index = set((home / "memidx" / "index").glob("*.db"))
    write(home / "memory" / "shortterm" / "caf\udce9.md", "")
    write(tmp_path / "caf\udce9" / ".dsh-memory" / "MEMORY.md", "- A fact.\n")
    with pytest.raises(MemidxError, match="not Unicode"):
        memory.at(tmp_path / "caf\udce9").search("fact")
    assert len(memory.search("fact")) == 1 and set((home / "memidx" / "index").glob("*.db")) == index


def test_the_turns_of_a_repository_whose_memory_is_in_a_worktree_are_found(project, tmp_path):
    git(repository(tmp_path / "main"), "worktree", "add", "-q", tmp_path / "feature")
    write(tmp_path / "feature" / ".dsh-memory" / "MEMORY.md", "- A zebra.\n")
    with Memory(tmp_path / "feature") as inside, Memory(project) as outside:
        inside.list()
        inside.capture("session", "Where is the zebra?")
        assert {hit.kind for hit in outside.search("zebra", "all")} == {"fact", "turn"}


def test_ignoring_a_folder_of_worktrees_leaves_their_repositories_alone(project, tmp_path):
    git(repository(project), "worktree", "add", "-q", tmp_path / "scratch" / "feature")
    write(tmp_path / "scratch" / "feature" / ".dsh-memory" / "MEMORY.md", "- A fact.\n")
    with Memory(project) as memory:
        memory.projects_share(project, tmp_path / "scratch" / "feature")
        memory.projects_ignore(tmp_path / "scratch")
        assert not memory.ignored and memory.projects()[0].shared


def test_wiping_an_ignored_projects_turns_does_not_turn_capture_on(memory, project):
    memory.capture("session", "First plan.")
    memory.projects_ignore()
    memory.projects_remove(project, wipe=True)
    assert not memory.capture("session", "Second plan.")
    memory.projects_add()
    assert memory.turns() == []
