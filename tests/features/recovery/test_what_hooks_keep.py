"""What hooks keep of a memory is used again only while the files, the journals and git are as they were."""

import time

from memidx.features.briefing import candidates
from memidx.features.conversations import old_sentences
from memidx.features.conversations.outdated import outdated_facts
from memidx.features.recovery.suspects import suspect_projects
from memidx.texts import t
from tests.support import git


def given(repo):
    time.sleep(0.04)  # nothing is kept of a file that is younger than the clock's grain
    return {fact.content: fact.marks for fact in candidates.gather(repo.memory.context).facts.values()}


def test_a_later_hook_reads_no_journal(repo, monkeypatch):
    repo.memory.save("db", "Use Postgres.", "update")
    facts, said = given(repo), outdated_facts(repo.memory.context).corrected("We use MySQL.")
    assert "Postgres" in said
    monkeypatch.setattr(candidates, "_in_force", lambda *_: {})
    monkeypatch.setattr(old_sentences, "replacements_in", None)
    assert (given(repo), outdated_facts(repo.memory.context).corrected("We use MySQL.")) == (facts, said)


def test_a_new_branch_is_seen_though_no_memory_file_changes(repo):
    repo.memory.archive("m001", obsolete=True)
    repo.git("reset", "-q", "--hard")
    repo.git("clean", "-qfd")
    assert given(repo) == {"Use tabs.": ()}
    repo.git("switch", "-qc", "other")
    mark = t("recovery.mark_obsolete", place=t("recovery.on_branch", branch="main"))
    assert given(repo) == {"Use MySQL.": (mark,), "Use tabs.": ()}


def test_a_new_branch_is_seen_in_the_repository_of_the_users_memory(repo):
    dotfiles = repo.home
    git(dotfiles, "init", "-q", "-b", "main")
    repo.memory.save("shell", "Use zsh.", scope="user")
    git(dotfiles, "add", repo.memory.context.folder("user").memory)
    git(dotfiles, "commit", "-qm", "work")
    repo.memory.archive("m001", scope="user", obsolete=True)
    git(dotfiles, "reset", "-q", "--hard")
    assert "Use zsh." not in given(repo)
    git(dotfiles, "switch", "-qc", "other")
    assert given(repo)["Use zsh."]


def test_a_change_in_another_worktree_is_seen(repo):
    repo.git("worktree", "add", "-q", side := repo.root.parent / "side")
    assert not given(repo)["Use MySQL."]
    repo.memory.at(side).save("db", "Use Postgres.", "update")
    assert given(repo)["Use MySQL."]


def test_a_change_of_the_settings_is_seen(repo):
    repo.swap("Use tabs. <!-- id:m002 topic:indent", "hunter2Xq9 <!-- id:m002 topic:db-password")
    assert "hunter2Xq9" not in given(repo)
    repo.memory.config_set("sensitiveScan", False)
    assert "hunter2Xq9" in given(repo)


def test_a_fact_that_was_only_moved_is_not_looked_up_in_the_journal(repo):
    repo.memory.save("jobs", "The nightly job is obsolete.")
    repo.memory.archive("m003")
    assert not suspect_projects(repo.memory.context, repo.memory.list(archived=True))
    repo.memory.archive("m001", obsolete=True)
    assert suspect_projects(repo.memory.context, repo.memory.list(archived=True))
