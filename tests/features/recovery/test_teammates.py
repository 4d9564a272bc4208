"""Clones with journals of their own: commits account for teammates' changes, and carry `forget`."""

import pytest

from memidx.hosts.doctor import examine
from tests.support import git, read, write


def story(clone, entry_id=None):
    return [(x.op, x.author, x.was, x.content) for x in reversed(clone.memory.history(entry_id))]


def test_a_teammates_commits_account_for_their_changes(repo):
    ada = repo.teammate()
    assert ada.is_at_peace() and not (ada.root / ".dsh-memory" / "runs.jsonl").exists()
    ada.memory.save("cache", "Use Redis.")
    ada.memory.delete("m002")
    ada.swap("MySQL", "MariaDB")
    write(ada.file, read(ada.file) + "- Typed by Ada.\n")
    ada.commit()
    assert ada.findings() == [("changed", "m001")]
    repo.pull(ada)
    assert repo.is_at_peace()
    (note,) = repo.memory.verify().notes
    assert "Ada (3)" in note
    assert story(repo, "m001") == [
        ("save", None, None, "Use MySQL."),
        ("update", "Ada", "Use MySQL.", "Use MariaDB."),
    ]
    assert story(repo, "m002")[1:] == [("delete", "Ada", "Use tabs.", None)]
    assert repo.memory.history("m003")[0].commit == ada.git("rev-parse", "HEAD").stdout.strip()


@pytest.mark.parametrize("whose", ["own", "a teammate's"])
def test_ones_own_hand_edits_stay_findings_once_committed_until_accepted(repo, whose):
    clone = repo if whose == "own" else repo.teammate()
    clone.swap("MySQL.", "My-SQL.")
    clone.drop_line("Use tabs.")
    write(clone.file, read(clone.file) + "- Added. <!-- id:m009 topic:x -->\n")
    for _ in ("uncommitted", "committed"):
        assert sorted((x.kind, x.id, x.before, x.after) for x in clone.memory.verify().findings) == [
            ("changed", "m001", "Use MySQL.", "Use My-SQL."),
            ("missing", "m009", None, "Added."),
            ("orphan", "m002", "Use tabs.", None),
        ]
        clone.commit()
    assert clone.memory.verify(accept=True).ok and clone.is_at_peace()


def test_two_entries_with_one_id_after_a_merge_are_no_finding(repo):
    ada = repo.teammate()
    for clone, section in ((repo, "Conventions"), (ada, "Pitfalls")):
        clone.memory.save(section, f"On {section}.", section=section)
        clone.commit()
    repo.pull(ada)
    assert [x.id for x in repo.memory.list()].count("m003") == 2
    assert repo.is_at_peace() and repo.teammate("Bo").is_at_peace()
    repo.memory.save("next", "Any write.")
    assert repo.is_at_peace()
    repo.commit()
    ada.pull(repo)
    assert ada.is_at_peace()
    ada.memory.save("more", "Another write.")
    assert ada.is_at_peace()


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
def test_two_clones_conclusions_on_one_topic_are_frozen_once(repo, how):
    ada = repo.teammate()
    for clone, section in ((repo, "Conventions"), (ada, "Pitfalls")):
        clone.memory.save("cache", f"As {clone.author} says.", section=section)
        clone.commit()
    repo.pull(ada, how)
    assert "frozen" in repo.memory.save("next", "Any write.").message
    (conflict,) = repo.memory.conflicts()
    repo.memory.resolve(conflict.pending.id, "keep-both")
    repo.commit()
    for clone in (repo, repo.teammate("Bo")):
        assert clone.memory.merge().action == "unchanged" and clone.is_at_peace()


def test_a_fact_that_a_teammate_appended_is_not_frozen(repo):
    ada = repo.teammate()
    ada.memory.save("db", "With utf8mb4.", "append")
    ada.commit()
    repo.pull(ada)
    assert repo.memory.merge().action == "unchanged"


@pytest.mark.parametrize("meanwhile", ["nothing", "archive"])
def test_forget_reaches_a_clone_through_a_marker_that_holds_no_text(repo, meanwhile):
    ada = repo.teammate()
    ada.memory.forget("m001")
    ada.commit()
    assert ada.files_holding("MySQL") == [] and "MySQL" not in repr(ada.memory.history())
    if meanwhile == "archive":
        repo.memory.archive("m001")
        repo.commit()
    assert "MySQL" in repr(repo.memory.audit_log())
    repo.pull(ada)
    assert "MySQL" not in repr([repo.memory.history(), repo.memory.audit_log()]) and repo.is_at_peace()
    repo.memory.save("next", "Any write.")
    repo.memory.rebuild()
    assert repo.files_holding("MySQL") == [] and repo.is_at_peace()


@pytest.mark.parametrize("driver", [True, False])
def test_a_pull_that_git_cannot_merge_alone_ends_clean(repo, cli, driver):
    if driver:
        cli("install", "git")
        repo.commit()
    ada = repo.teammate()
    ada.memory.forget("m002")
    repo.memory.edit("m002", area="api")
    for clone in (repo, ada):
        clone.memory.save("same place", f"From {clone.author}.", "append")
        clone.memory.edit("m001", content=f"Reworded by {clone.author}.")
        clone.commit()
    repo.git("pull", "-q", "--no-rebase", "--no-edit", ada.root, "main", check=driver)
    if not driver:
        repo.memory.merge()
        assert repo.is_at_peace()
        repo.commit()
    assert repo.contents() == ["From Ada.", "From test.", "Reworded by Ada.", "Reworded by test."]
    ada.pull(repo)
    for clone in (repo, ada):
        assert clone.is_at_peace()
        for entry in clone.memory.list():
            clone.memory.delete(entry.id)
            assert clone.is_at_peace()


def test_doctor_says_what_a_committed_journal_costs(repo, monkeypatch):
    monkeypatch.chdir(repo.root)
    assert "always conflict" not in repr(examine(str(repo.home)))
    repo.git("add", "-f", ".dsh-memory/runs.jsonl")
    assert "always conflict" in repr(examine(str(repo.home)))


def test_facts_saved_before_there_was_a_repository_are_no_findings_in_a_worktree(memory, project, tmp_path):
    memory.save("early", "Saved first.")
    for command in ("init", "add -A", "commit -m work", "worktree add ../try"):
        git(project, *command.split())
    there = memory.at(tmp_path / "try")
    there.save("later", "Saved there.")
    assert there.verify().ok
