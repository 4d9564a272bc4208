"""Worktrees, monorepos, and repositories that are renamed, replaced or copied."""

import os
import shutil

import pytest

from memidx import Memory
from memidx.agent import tools
from memidx.agent.conversation import Conversation
from memidx.errors import AmbiguousError, NotFoundError, ProjectError
from memidx.store import discovery
from tests.support import git, read, write


def repository(path):
    path.mkdir(parents=True, exist_ok=True)
    git(path, "init", "-q", "-b", "main")
    git(path, "commit", "-q", "--allow-empty", "-m", "Start")
    return path


def commit(path):
    git(path, "add", ".")
    git(path, "commit", "-qm", "Remember")


def contents(entries):
    return sorted(entry.content for entry in entries)


def prompts(path):
    return [turn.user for turn in Memory(path).turns()]


@pytest.mark.parametrize("bare", ["shop.git", "tree/.bare", "tree/.git"])
def test_the_worktrees_of_a_bare_repository_share_one_memory(bare, project, tmp_path):
    tree = tmp_path / "tree"
    git(tmp_path, "clone", "-q", "--bare", repository(project), bare)
    for name in ("one", "two"):
        git(tmp_path / bare, "worktree", "add", "-q", tree / name)
    if bare == "tree/.bare":
        write(tree / ".git", "gitdir: ./.bare\n")
    Memory(tree / "one").save("a", "From one.")
    git(tmp_path / bare, "worktree", "remove", tree / "one")
    for folder in (tree / "two", tmp_path / bare, tree if bare != "shop.git" else tree / "two"):
        assert contents(Memory(folder).list()) == ["From one."]


@pytest.fixture
def feature(project, tmp_path):
    """A second worktree of a repository whose memory is committed."""
    Memory(repository(project)).save("zebra-food", "The zebra eats hay.")
    commit(project)
    git(project, "worktree", "add", "-q", "-b", "fix/stripes", tmp_path / "feature")
    return tmp_path / "feature"


def test_a_search_finds_what_was_saved_in_another_worktree_with_its_branch(project, feature, cli):
    Memory(feature).save("zebra-paint", "The zebra is repainted weekly.")
    Memory(project).save("zebra-pen", "The zebra pen is locked.")
    for scope in ("project", "both", "all"):
        hits = Memory(project).search("zebra", scope)
        assert len(hits) == 3
        assert [hit.content for hit in hits if "fix/stripes" in "".join(hit.marks)] == [
            "The zebra is repainted weekly."
        ]
    assert "branch main" in tools.call(Memory(feature), "memory_search", {"query": "pen"}).text
    assert "branch fix/stripes" in cli("search", "repainted").stdout
    assert Memory(project).search("zebra", "user") == []
    with pytest.raises(NotFoundError):  # m002 is the pen here
        Memory(project).archive(Memory(project).search("repainted")[0].handle)


def test_another_worktrees_facts_are_never_volunteered(project, feature):
    Memory(feature).save("zebra-paint", "The zebra is repainted weekly.")
    memory = Memory(project)
    assert "repainted" not in memory.read() + memory.read("all") + memory.briefing().text


def test_another_worktree_gives_nothing_frozen_retired_foreign_or_corrected_here(project, feature, tmp_path):
    there, here = Memory(feature), Memory(project)
    there.save("zebra-food", "The zebra eats cake.")
    there.archive(there.save("zebra-age", "The zebra is three.").id, obsolete=True)
    Memory(feature, tmp_path / "teammate").save("zebra-name", "The zebra is called Dot.")
    here.save("zebra-food", "The zebra eats oats.", "update")
    assert contents(here.as_model().search("zebra")) == ["The zebra eats oats."]
    here.forget("m001")
    assert here.as_model().search("zebra") == []


def test_facts_that_both_worktrees_have_take_no_places_in_the_answer(project, feature):
    for number in range(6):
        for root in (project, feature):
            Memory(root).save(f"zebra-{number}", f"Zebra zebra {number}.")
    Memory(feature).save("paint", "Somebody said that a zebra gets a new coat of paint each week.")
    assert len(set(contents(Memory(project).search("zebra", limit=8)))) == 8


@pytest.fixture
def package(project):
    """A package with a memory of its own, in a repository that has one too. Both have an m001."""
    Memory(repository(project)).save("tool", "The root uses pnpm.")
    (project / "packages" / "api" / ".dsh-memory").mkdir(parents=True)
    Memory(project / "packages" / "api").save("port", "The api uses port 81.")
    return project / "packages" / "api"


def test_a_package_reads_its_own_memory_and_the_roots(package, project):
    memory, both = Memory(package), ["The api uses port 81.", "The root uses pnpm."]
    for scope in ("project", "both", "all"):
        model = memory.as_model()
        assert contents(model.list(scope)) == contents(model.find("uses", scope)) == both
        assert contents(model.search("uses", scope)) == both
        assert model.left_out(scope) == 0
    for text in (memory.read(), memory.read("all"), memory.briefing().text):
        assert "[here:m001]" in text and "[root:m001]" in text
    assert contents(Memory(project).list()) == ["The root uses pnpm."]
    assert "pnpm" not in memory.export()


def test_an_id_that_a_package_and_its_root_both_have_changes_only_what_is_named(package, memory_file):
    memory = Memory(package)
    memory.save("tone", "Be brief.", scope="user")
    for slip in (memory.delete, memory.archive, memory.forget, memory.history, memory.pin):
        with pytest.raises(AmbiguousError, match="root:m001: The root uses pnpm"):
            slip("m001")
    update = {"topic": "tool", "content": "The root uses yarn.", "mode": "update"}
    assert tools.call(memory, "memory_save", update | {"id": "m001"}).is_error
    assert not tools.call(memory, "memory_save", update | {"id": "root:m001"}).is_error
    assert "yarn" in read(memory_file)
    memory.pin("root:m001")
    assert contents(memory.briefing().pinned) == ["The root uses yarn."]
    for entry in memory.list("project"):
        memory.archive(entry.handle, seen=entry)
    assert contents(memory.list()) == ["Be brief."]
    assert memory.undo().action == "undone"


def test_a_save_goes_to_the_nearest_memory_of_three(package, project):
    (package / "v2" / ".dsh-memory").mkdir(parents=True)
    memory = Memory(package / "v2")
    memory.save("a", "Of v2.")
    assert [(x.handle, x.project) for x in memory.list()] == [
        ("here:m001", str(package / "v2")),
        ("up1:m001", str(package)),
        ("root:m001", str(project)),
    ]


def test_a_package_does_not_open_an_ignored_root(package, project):
    Memory(project).projects_ignore()
    Memory(project).projects_add(package)
    assert contents(Memory(package).as_model().list()) == ["The api uses port 81."]


@pytest.fixture
def used(project):
    """A shared repository with a fact and a turn."""
    memory = Memory(repository(project))
    memory.pin(memory.save("a", "An old fact.").id)
    memory.capture("session", "An old prompt.")
    memory.projects_share()
    return project


def test_a_new_repository_at_an_old_path_inherits_nothing(used, tmp_path):
    renamed = used.rename(tmp_path / "renamed")
    write(repository(used) / ".dsh-memory" / "MEMORY.md", "- A new fact.\n")
    assert Memory(None).as_model().find("fact", "all") == []  # even before it is first opened
    assert prompts(used) == [] and Memory(used).search("prompt") == []
    Memory(used).capture("other", "A new prompt.")
    assert prompts(renamed) == ["An old prompt."] and prompts(used) == ["A new prompt."]
    assert {x.path: x.shared for x in Memory(None).projects()} == {str(used): False, str(renamed): True}
    Memory(None).projects_move(used, renamed)  # it has followed already
    assert prompts(used) == ["A new prompt."]


def test_a_renamed_repository_keeps_its_turns_marks_and_pins_with_no_git_process(used, tmp_path, monkeypatch):
    renamed = used.rename(tmp_path / "renamed")
    monkeypatch.setenv("PATH", "")
    assert prompts(renamed) == ["An old prompt."]
    assert contents(Memory(None).as_model().find("fact", "all")) == ["An old fact."]
    assert contents(Memory(renamed).briefing().pinned) == ["An old fact."]


def test_two_repositories_that_swap_folders_keep_their_turns(used, tmp_path):
    other = repository(tmp_path / "other")
    Memory(other).capture("second", "Another prompt.")
    used.rename(tmp_path / "aside"), other.rename(used), (tmp_path / "aside").rename(other)
    assert (prompts(used), prompts(other)) == (["Another prompt."], ["An old prompt."])


@pytest.mark.parametrize("change", [os.rename, shutil.copytree])
def test_an_ignored_repository_stays_ignored_wherever_it_goes(change, package, project, tmp_path):
    Memory(project).projects_ignore()
    change(project, tmp_path / "elsewhere")
    for folder in (tmp_path / "elsewhere" / "packages" / "api", tmp_path / "elsewhere"):
        assert not Memory(folder).capture("session", "A private prompt.")
    Memory(tmp_path / "elsewhere").projects_add()
    assert not Memory(tmp_path / "elsewhere").ignored


def test_a_copy_takes_nothing_from_the_original(used, tmp_path):
    copy = shutil.copytree(used, tmp_path / "copy")
    assert prompts(copy) == [] and prompts(used) == ["An old prompt."]


def test_a_new_clone_from_the_same_remote_is_the_same_repository(project, tmp_path):
    git(tmp_path, "clone", "-q", repository(project), "clone")
    Memory(tmp_path / "clone").capture("session", "An old prompt.")
    (tmp_path / "clone").rename(tmp_path / "broken")
    git(tmp_path, "clone", "-q", project, "clone")
    assert prompts(tmp_path / "clone") == ["An old prompt."]


def test_a_sandbox_that_hides_the_git_folder_changes_nothing(used, tmp_path):
    (used / ".git").rename(tmp_path / "hidden")
    (used / ".git").mkdir()
    assert prompts(used) == ["An old prompt."]


def test_git_init_in_a_project_keeps_its_turns(project):
    Memory(project).capture("session", "An old prompt.")
    assert prompts(repository(project)) == ["An old prompt."]


def test_marks_survive_an_editor_that_turns_tabs_into_spaces(used, home):
    before, listing = Memory(None).projects(), home / "memidx" / "projects.txt"
    write(listing, read(listing).replace("\t", "    ").replace("\n", "  ignored\n"))
    assert Memory(None).projects() == [before[0]._replace(ignored=True)]


@pytest.mark.parametrize("old", ["/Users/ann/code/shop", "C:\\code\\shop"])
def test_turns_copied_from_another_machine_follow_a_move(old, memory, project, home, cli):
    memory.capture("session", "An old prompt.")
    (digest,) = (home / "memory" / "shortterm").glob("*.md")
    write(digest, read(digest).replace(str(project), old))
    memory.projects_share()
    cli("projects", "move", old + "/", ".")
    assert prompts(project) == ["An old prompt."] and memory.projects()[0].shared
    with pytest.raises(ProjectError):
        memory.projects_move("/no/such/project", project)


def test_outside_git_one_save_does_not_join_the_folders_below(tmp_path):
    code = tmp_path / "code"
    for name in ("acme", "globex"):
        (code / name).mkdir(parents=True)
    Memory(code).save("a", "Of all code.")
    Memory(code / "acme").save("b", "Of acme.")
    Memory(code / "acme").capture("session", "About acme.")
    assert Memory(code / "globex").list() == prompts(code / "globex") == []
    assert contents(Memory(code).list()) == ["Of all code."]


@pytest.mark.parametrize("sign", ["package.json", "src/main.c", "Shop.sln", ".dsh-memory/config.toml"])
def test_outside_git_the_folders_of_one_project_share_its_memory(sign, project):
    for name in (sign, "docs/a.md", "lib/b.js"):
        write(project / name, "")
    Memory(project).save("a", "Of the shop.")
    assert contents(Memory(project / "docs").list()) == ["Of the shop."]


def test_a_dotfiles_repository_is_offered_the_users_memory_and_nothing_that_was_said(memory, home):
    repository(home.parent)
    memory.save("tone", "Be brief.", scope="user")
    conversation = Conversation(memory, "session")
    conversation.prompted("A private prompt.")
    conversation.finished("A private answer.")
    assert memory.search("private")
    offered = git(home.parent, "status", "--porcelain", "-uall").stdout
    assert ".dsh/memory/MEMORY.md" in offered
    assert "shortterm" not in offered and "memidx/" not in offered


@pytest.mark.skipif(os.name == "nt", reason="`realpath` gives the stored case there")
def test_one_folder_typed_in_two_letter_cases_is_one_project(project, monkeypatch):
    def exists_in_any_case(folder, name):
        return os.path.isdir(folder) and name.lower() in map(str.lower, os.listdir(folder))

    monkeypatch.setattr(discovery, "_contains", exists_in_any_case)
    assert Memory(project.with_name("SHOP")).project == str(project)


def test_two_folders_that_differ_only_in_case_are_two_projects(project):
    if project.with_name("SHOP").exists():
        pytest.skip("this disk ignores case")
    project.with_name("SHOP").mkdir()
    assert [Memory(project.with_name(x)).project[-4:] for x in ("shop", "SHOP")] == ["shop", "SHOP"]
