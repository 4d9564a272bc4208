"""What git discards is told once and can be brought back; what it merely puts aside raises no alarm."""

import subprocess

import pytest

from memidx.agent import startup
from memidx.errors import InputError, NotFoundError
from memidx.features.recovery.corrections import with_corrections, without_forgotten
from memidx.features.recovery.notice import new_losses
from memidx.store import files
from memidx.store.git import GitTooSlowError, time_limit
from memidx.store.git_state import reference_signatures
from tests.features.recovery.repositories import Clone
from tests.support import eventually, git, read, write

LOCKS = "This approach deadlocks; do not retry."
DISCARDS = {
    "reset": [("reset", "--hard")],
    "checkout": [("checkout", ".")],
    "clean": [("checkout", "."), ("clean", "-fdx")],
    "dropped stash": [("stash", "-u"), ("stash", "drop")],
    "dropped commit": [("add", "-A"), ("commit", "-m", "x"), ("reset", "--hard", "HEAD~")],
    "deleted branch": [
        ("switch", "-c", "x"),
        ("add", "-A"),
        ("commit", "-m", "x"),
        ("switch", "main"),
        ("branch", "-D", "x"),
    ],
}


def for_a_model(repo):
    context, entries = repo.memory.context, repo.memory.list("project")
    return {x.content: x.marks for x in with_corrections(context, without_forgotten(context, entries))}


@pytest.mark.parametrize("discard", DISCARDS)
@pytest.mark.parametrize("journal", ["ignored", "committed"])
def test_a_save_a_correction_and_a_retirement_come_back(repo, discard, journal):
    if journal == "committed":
        repo.git("add", "-f", ".dsh-memory/runs.jsonl")
        repo.commit()
    repo.memory.as_model("s").save("locks", LOCKS, section="Pitfalls")
    repo.memory.edit("m001", content="Use MariaDB.")
    repo.memory.edit("m001", content="Use PostgreSQL.")
    repo.memory.archive("m002", obsolete=True)
    before = read(repo.file)
    for command in DISCARDS[discard]:
        repo.git(*command)

    assert repo.lost() == [
        ("m003", "save", None, LOCKS),
        ("m001", "correction", "Use MariaDB.", "Use PostgreSQL."),
        ("m002", "retirement", "Use tabs.", "Use tabs."),
    ]
    findings = repo.memory.verify(index=False).findings
    assert sorted((x.id, x.lost) for x in findings) == [("m001", True), ("m002", True), ("m003", True)]
    ((reverted, (mark,)),) = for_a_model(repo).items()
    assert reverted == "Use MySQL." and "Use PostgreSQL." in mark
    assert repo.memory.history("m003")[0].session == "s"
    assert repo.memory.save("next", "A new fact.").id == "m004"
    repo.memory.undo()

    assert repo.memory.recover().action == "recovered"
    assert read(repo.file).split("## Unsorted")[0].strip() == before.strip()
    assert repo.contents(archived=True) == ["Use tabs."] and repo.is_at_peace()
    assert not any(for_a_model(repo).values())
    repo.memory.delete("m003")
    assert repo.is_at_peace()


def test_a_memory_that_was_never_committed_outlives_clean(project, home, memory):
    memory.save("early", "Saved before there was a repository.")
    git(project, "init", "-q")
    memory.save("locks", LOCKS)
    git(project, "clean", "-fdx")
    assert [x.kind for x in memory.verify().findings] == ["orphan", "orphan"]
    assert list(project.iterdir()) == [project / ".git"]
    memory.recover()
    assert len(memory.list()) == 2 and memory.verify().ok


def test_a_removed_worktrees_changes_are_offered_in_the_main_checkout(repo, tmp_path):
    repo.git("worktree", "add", "-q", "-b", "try", tmp_path / "try")
    there = repo.memory.at(tmp_path / "try")
    there.save("locks", LOCKS)
    there.edit("m001", content="Use SQLite.")
    there.delete("m002")
    assert repo.is_at_peace() and "SQLite" not in repr(for_a_model(repo))
    repo.git("worktree", "remove", "--force", tmp_path / "try")
    assert [(x.id, x.branch) for x in repo.memory.lost()] == [(x, "try") for x in ("m003", "m001", "m002")]
    repo.memory.recover()
    assert repo.contents() == [LOCKS, "Use SQLite."] and repo.is_at_peace()


@pytest.mark.parametrize(
    "commands",
    [
        [("stash", "-u")],
        [("add", "-A"), ("stash",)],
        [("switch", "-c", "x"), ("add", "-A"), ("commit", "-m", "x"), ("switch", "main")],
        [("add", "-A"), ("commit", "-m", "x"), ("switch", "--detach", "HEAD~")],
        [("add", "-A"), ("commit", "-m", "x"), ("revert", "--no-edit", "HEAD")],
    ],
)
def test_putting_changes_aside_or_reverting_them_raises_no_alarm(repo, commands):
    repo.memory.save("db", "Use SQLite.")
    repo.memory.resolve("m003", "keep-b")
    repo.memory.archive("m002")
    for command in commands:
        repo.git(*command)
    assert repo.contents() == ["Use MySQL.", "Use tabs."]
    assert repo.is_at_peace() and startup.check(repo.memory) is None
    assert any(for_a_model(repo).values()) == (commands[-1][0] != "revert")


def test_a_model_is_told_what_another_branch_made_of_a_fact(repo):
    repo.git("switch", "-c", "next")
    repo.memory.edit("m001", content="Use SQLite.")
    repo.memory.archive("m002", obsolete=True)
    repo.commit()
    repo.git("switch", "main")
    assert for_a_model(repo) == {
        "Use MySQL.": ("Outdated: this was corrected, on the branch next, to: Use SQLite.",),
        "Use tabs.": ("Outdated: this was retired as no longer true on the branch next.",),
    }


def test_a_cherry_pick_and_a_repeated_save_leave_no_finding_and_a_clean_tree(repo):
    repo.git("switch", "-c", "x")
    for topic, section in (("a", "Conventions"), ("b", "Pitfalls")):
        repo.memory.save(topic, f"Fact {topic}.", section=section)
        repo.commit()
    repo.git("switch", "main")
    repo.git("cherry-pick", "x")
    assert repo.memory.save("b", "Fact b.").action == "deduped"
    assert repo.is_at_peace() and not repo.git("status", "--porcelain").stdout


def test_a_line_deleted_or_reworded_on_purpose_stays_so(repo):
    for topic in "abc":
        repo.memory.save(topic, f"Fact {topic}.")
    repo.memory.delete("m003")
    repo.swap("Fact b.", "Reworded.")
    repo.commit()
    repo.drop_line("Fact c.")
    repo.commit()
    repo.memory.save("next", "Any write.")
    assert repo.memory.recover().action == "unchanged"
    assert repo.findings() == [("changed", "m004"), ("orphan", "m005")]


def test_a_loss_is_told_once_and_git_runs_only_after_a_change(repo, monkeypatch):
    repo.memory.save("locks", LOCKS)
    repo.git("reset", "--hard")
    assert "m003 locks" in startup.check(repo.memory)
    eventually(lambda: files.UNSETTLED not in reference_signatures(repo.memory.context.location.checkout))
    assert startup.check(repo.memory) is None
    with monkeypatch.context() as without_git:
        without_git.setattr(subprocess, "run", None)
        assert startup.check(repo.memory) is None
        for_a_model(repo)
    repo.memory.save("other", "Another fact.")
    repo.git("reset", "--hard")
    told = new_losses(repo.memory.context)
    assert "m004" in told and "m003" not in told


def test_git_that_is_too_slow_is_not_taken_for_a_loss(repo):
    repo.memory.save("locks", LOCKS)
    repo.git("stash")
    with time_limit(0):
        assert new_losses(repo.memory.context) is None
        with pytest.raises(GitTooSlowError):
            repo.memory.lost()


def test_the_command_lists_recovers_and_dismisses(repo, cli):
    repo.memory.save("locks", LOCKS)
    repo.memory.edit("m001", content="Use PostgreSQL.")
    repo.git("reset", "--hard")
    assert "memidx recover" in cli("list").stderr and not cli("list").stderr
    assert "- Use MySQL.\n    + Use PostgreSQL." in cli("recover").stdout
    assert cli.json("recover", "m003")["action"] == "recovered"
    cli("recover", "--dismiss", status=2)
    cli("recover", "--dismiss", "--yes")
    assert cli.json("recover") == [] and repo.is_at_peace()
    assert for_a_model(repo) == {"Use MySQL.": (), "Use tabs.": (), LOCKS: ()}


def test_recovering_is_for_a_person_and_for_known_ids(repo):
    with pytest.raises(NotFoundError, match="m009"):
        repo.memory.recover("m009")
    for call in (repo.memory.as_model().lost, repo.memory.as_model().recover):
        with pytest.raises(InputError):
            call()


def test_what_was_recovered_can_be_lost_and_recovered_again(repo):
    repo.memory.edit("m001", content="Use PostgreSQL.")
    for _ in range(2):
        repo.git("reset", "--hard")
        assert repo.memory.recover("m001").action == "recovered"
    assert repo.contents() == ["Use PostgreSQL.", "Use tabs."] and repo.is_at_peace()


def test_a_return_to_earlier_words_is_lost_though_an_old_commit_has_them(repo):
    repo.memory.edit("m001", content="Use PostgreSQL.")
    repo.commit()
    repo.memory.edit("m001", content="Use MySQL.")
    repo.git("reset", "--hard")
    assert repo.lost() == [("m001", "correction", "Use PostgreSQL.", "Use MySQL.")]


def test_a_recovered_fact_never_replaces_a_newer_one(repo):
    repo.memory.edit("m001", content="Use PostgreSQL.")
    repo.git("reset", "--hard")
    repo.memory.edit("m001", content="Use SQLite.")
    assert "frozen" in repo.memory.recover().message
    (conflict,) = repo.memory.conflicts()
    assert (conflict.others[0].content, conflict.pending.content) == ("Use SQLite.", "Use PostgreSQL.")
    assert repo.is_at_peace()


def test_a_fact_whose_id_a_teammate_took_comes_back_under_another(repo):
    ada = repo.teammate()
    ada.memory.save("theirs", "Their fact.")
    ada.commit()
    repo.memory.save("locks", LOCKS)
    repo.git("reset", "--hard")
    repo.pull(ada)
    assert repo.findings() == [("orphan", "m003")]
    assert repo.memory.recover("m003").id == "m004"
    assert {"Their fact.", LOCKS} < set(repo.contents()) and repo.is_at_peace()


def test_a_fact_that_a_merge_left_out_is_offered(repo):
    repo.git("switch", "-c", "x")
    repo.memory.save("locks", LOCKS)
    repo.commit()
    repo.git("switch", "main")
    repo.git("merge", "-s", "ours", "--no-edit", "x")
    repo.git("branch", "-d", "x")
    assert repo.lost() == [("m003", "save", None, LOCKS)]


def test_forget_wipes_the_copy_and_every_worktrees_journal(repo, tmp_path):
    repo.git("worktree", "add", "-q", tmp_path / "try")
    there = Clone(tmp_path / "try", repo.home)
    there.memory.edit("m001", area="api")
    repo.memory.save("door", "The code is zebrafinch.")
    repo.git("checkout", ".")
    repo.git("clean", "-fdx")
    assert repo.files_holding("zebrafinch") and not repo.memory.search("zebrafinch")
    repo.memory.forget("m003")
    repo.memory.forget("m001")
    assert repo.files_holding("zebrafinch") == [] and repo.is_at_peace()
    assert there.files_holding("MySQL") == ["MEMORY.md"] and list(for_a_model(there)) == ["Use tabs."]


def test_a_forgotten_fact_that_git_puts_back_reaches_no_model_and_goes_at_the_next_write(repo):
    repo.memory.forget("m001")
    repo.git("checkout", ".")
    repo.git("clean", "-fdx")
    assert list(for_a_model(repo)) == ["Use tabs."]
    repo.memory.save("next", "Any write.")
    assert repo.files_holding("MySQL") == [] and repo.is_at_peace()
    assert "forgotten-" in repo.git("status", "--porcelain").stdout


def test_the_copy_follows_a_moved_project_and_goes_with_a_wipe(repo, tmp_path):
    repo.memory.save("locks", LOCKS)
    repo.git("checkout", ".")
    repo.git("clean", "-fdx")
    moved = Clone(repo.root.rename(tmp_path / "moved"), repo.home)
    moved.memory.projects_move(repo.root, moved.root)
    assert moved.lost() == [("m003", "save", None, LOCKS)]
    moved.memory.projects_remove(moved.root, wipe=True)
    assert moved.files_holding("deadlocks") == []


def test_a_new_repository_at_an_old_path_is_offered_nothing(repo):
    repo.memory.save("locks", LOCKS)
    repo.root.rename(repo.root.with_name("old"))
    repo.root.mkdir()
    repo.git("init", "-q")
    assert Clone(repo.root, repo.home).lost() == []


def test_a_home_that_cannot_keep_the_copy_blocks_no_save(project, home, memory):
    git(project, "init", "-q")
    write(home / "memidx" / "journals", "not a folder")
    assert memory.save("a", "One.").action == "created" and memory.verify().ok
