"""Pages, the user's memory and texts with secrets come back too; what a person deleted does not."""

import pytest

from memidx.features.history.markers import follow_markers
from memidx.features.recovery.notice import new_losses
from tests.features.recovery.repositories import Clone
from tests.support import git, read, write

TOKEN = "ghp_" + "aB3dE5gH7j" * 3 + "K9mN1p"


def page(repo, content, title="发布 steps"):
    repo.memory.page_save(title, content, "execution")
    return repo.file.parent / "knowledge" / f"{title}.md"


def discard(repo):
    repo.git("checkout", ".")
    repo.git("clean", "-fdx")


def test_a_pages_save_revision_and_deletion_are_told_once_and_come_back(repo):
    page(repo, "Tag.")
    page(repo, "Stale.", "Old")
    repo.commit()
    revised = read(path := page(repo, "Tag, then wait."))
    page(repo, "Fresh.", "New")
    repo.memory.page_delete("Old")
    discard(repo)
    assert "New.md" in new_losses(repo.memory.context) and new_losses(repo.memory.context) is None
    assert repo.lost() == [
        ("发布 steps.md", "correction", "Tag.", "Tag, then wait."),
        ("New.md", "save", None, "Fresh."),
        ("Old.md", "retirement", "Stale.", None),
    ]
    assert repo.memory.settle(repo.memory.review()[1], "dismiss").action == "dismissed"
    assert repo.memory.recover().action == "recovered"
    assert read(path) == revised and len(repo.memory.page_list()) == 1 and repo.is_at_peace()
    assert repo.files_holding("Fresh") == []
    repo.memory.undo()
    assert len(repo.memory.page_list()) == 2 and repo.is_at_peace()


@pytest.mark.parametrize("edited", [False, True])
@pytest.mark.parametrize("aside", ["stash", "branch"])
def test_a_page_that_is_put_aside_or_edited_is_not_lost(repo, aside, edited):
    repo.git("switch", "-c", "x")
    path = page(repo, "Tag.")
    if edited:
        write(path, read(path) + "Mine.\n")
    assert repo.lost() == []
    if aside == "stash":
        repo.git("stash", "-u")
    else:
        repo.commit()
    repo.git("switch", "main")
    assert not path.exists() and repo.lost() == []


@pytest.mark.parametrize("how", ["page", "fact", "wipe"])
def test_the_kept_text_of_a_page_goes_with_every_way_of_forgetting(repo, how):
    repo.memory.save("pet", "The quokka feeds at noon.")
    page(repo, "The quokka feeds at noon.", "Pet")
    repo.memory.delete("m003")
    discard(repo)
    if how == "wipe":
        repo.memory.projects_remove(repo.root, wipe=True)
    elif how == "page":
        repo.memory.page_forget("Pet")
    else:
        repo.memory.forget("m003")
    assert repo.lost() == [] and not any(b"quokka" in x.read_bytes() for x in repo.home.rglob("*.pages/*"))


def test_a_lost_page_follows_a_moved_project(repo, tmp_path):
    page(repo, "Tag.", "New")
    discard(repo)
    moved = Clone(repo.root.rename(tmp_path / "moved"), repo.home)
    moved.memory.projects_move(repo.root, moved.root)
    assert moved.lost() == [("New.md", "save", None, "Tag.")]


def test_a_teammates_forget_wipes_a_page_from_past_turns(repo):
    page(repo, "The quokka feeds at noon.")
    repo.commit()
    ada = repo.teammate()
    ada.memory.capture("s", "When?", "The page says: the quokka feeds at noon.")
    repo.memory.page_forget("发布 steps")
    repo.commit()
    ada.pull(repo)
    follow_markers(ada.memory.context)
    assert ada.files_holding("quokka") == []


def test_the_users_memory_in_a_repository_comes_back_and_is_forgotten_everywhere(memory, home):
    memory.save("tone", "Answer briefly.", scope="user")
    for command in (("init",), ("add", "-A"), ("commit", "-m", "first")):
        git(home / "memory", *command)
    memory.save("pet", "Likes quokkas.", scope="user")
    memory.save("door", "The code is zebrafinch.", scope="user")
    memory.page_save("Me", "Works late.", "persona")
    git(home / "memory", "reset", "--hard")
    git(home / "memory", "clean", "-fd")
    assert [x.id for x in memory.lost()] == ["user:m002", "user:m003", "user:Me.md"]
    memory.forget("m003", scope="user")
    assert not any(b"zebrafinch" in x.read_bytes() for x in home.rglob("*") if x.is_file())
    assert memory.review()[0].id == "user:m002"
    memory.settle(memory.review()[0], "recover")
    assert memory.recover("user:Me.md").message == "Recovered user:Me.md."
    assert "quokkas" in memory.read() and memory.page_show("Me").content == "Works late."
    assert memory.lost() == [] and memory.verify(index=False).ok


def test_a_model_gets_no_forgotten_or_corrected_user_fact_that_git_put_back(memory, home):
    memory.save("tea", "Drinks oolong every morning.", scope="user")
    memory.save("door", "The code is zebrafinch.", scope="user")
    memory.page_save("Me", "Feeds the quokkas.", "persona")
    memory.capture("earlier", "Which tea?", "Drinks oolong every morning.")
    for command in (("init",), ("add", "-A"), ("commit", "-m", "first")):
        git(home / "memory", *command)
    memory.edit("m001", content="Drinks sencha every evening.", scope="user")
    memory.forget("m002", scope="user")
    memory.page_forget("Me")
    git(home / "memory", "reset", "--hard")
    model = memory.as_model()
    assert "zebrafinch" not in model.read() and "sencha" in model.read()
    assert model.search("zebrafinch") == model.search("quokkas") == []
    assert ["sencha" in x.content for x in model.search("which tea", kind="turn")] == [True]


def test_forget_wipes_the_copy_of_a_project_that_has_left_git(repo):
    fact = repo.memory.save("door", "The quokka door is green.")
    page(repo, "Feed the quokka first.")
    (repo.root / ".git").rename(repo.root.parent / "old.git")
    repo.memory.forget(fact.id)
    repo.memory.page_forget("发布 steps")
    assert repo.files_holding("quokka") == []


def test_a_secret_is_taken_from_the_file_that_git_put_back_or_else_stays_masked(repo):
    repo.swap("Use MySQL.", f"Use MySQL with {TOKEN} there.")
    path = page(repo, "Tag.")
    write(path, read(path) + f"\nCI uses {TOKEN}\n")
    repo.commit()
    repo.memory.edit("m001", content=f"Use MariaDB with {TOKEN} there.")
    revised = read(page(repo, "Wait."))
    write(repo.file, read(repo.file) + f"- Deploy with {TOKEN} only. <!-- id:m009 topic:deploy -->\n")
    repo.memory.edit("m009", area="ci")
    discard(repo)
    assert not any(TOKEN.encode() in x.read_bytes() for x in repo.home.rglob("*.jsonl"))
    assert repo.memory.recover().message.count("with a secret masked") == 1
    assert read(path) == revised and repo.lost() == []
    assert {f"Use MariaDB with {TOKEN} there.", "Deploy with [memidx:masked] only."} < set(repo.contents())


@pytest.mark.parametrize("deleted", ["Fact a.", "Fact b.", "Use SQLite."])
def test_a_line_deleted_by_hand_before_a_commit_is_a_finding_and_no_loss(repo, deleted):
    for topic in "ab":
        repo.memory.save(topic, f"Fact {topic}.")
    repo.memory.edit("m001", content="Use SQLite.")
    repo.drop_line(deleted)
    assert repo.lost() == [] and [kind for kind, _ in repo.findings()] == ["orphan"]


def test_nor_is_a_line_deleted_from_a_file_that_git_never_had(project, home):
    git(project, "init", "-q")
    repo = Clone(project, home)
    repo.memory.save("a", "Fact a.")
    repo.drop_line("Fact a.")
    assert repo.lost() == []
    repo.memory.save("b", "Fact b.")
    repo.git("clean", "-fdx")
    repo.memory.save("c", "Fact c.")
    assert repo.lost() == [("m002", "save", None, "Fact b.")]


def test_a_save_that_was_staged_or_recovered_does_not_hide_the_loss_of_the_next(repo):
    repo.memory.save("a", "Fact a.")
    repo.git("add", "-A")
    for topic in "bc":
        repo.memory.save(topic, f"Fact {topic}.")
    repo.git("checkout", ".")
    repo.memory.recover("m004")
    assert repo.lost() == [("m005", "save", None, "Fact c.")]
