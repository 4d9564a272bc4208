"""Recovery, merging, importing and forgetting, where they meet overflow, pages, nesting and monorepos."""

import json

import pytest

from memidx import Memory
from memidx.agent.tools import call
from memidx.features.recovery.notice import new_losses
from tests.features.recovery.repositories import Clone
from tests.support import Cli, read, write

DOOR = "The platypus door opens with the red badge."


def overflow(clone, content, topic="retry"):
    clone.memory.config_set("projectMaxBytes", 512)
    assert "overflow" in clone.memory.as_model().save(topic, content, files=["long" * 40]).message


def disputes(clone):
    return [(x.pending.content, [other.content for other in x.others]) for x in clone.memory.conflicts()]


def run(clone, *args, **options):
    return Cli(clone.root)(*args, env={"MEMIDX_HOME": str(clone.home)}, **options).stdout


def worktree(repo):
    repo.git("worktree", "add", "-q", "-b", "side", root := repo.root.parent / "side")
    return Clone(root, repo.home)


@pytest.fixture
def package(repo):
    (root := repo.root / "pkg").joinpath(".dsh-memory").mkdir(parents=True)
    clone = Clone(root, repo.home)
    clone.memory.save("size", "The package is small.")
    repo.commit()
    return clone


def test_a_lost_overflow_fact_is_a_save_and_is_frozen_against_a_newer_one(repo):
    overflow(repo, "Retry three times.")
    repo.git("clean", "-fdx")
    overflow(repo, "Retry nine times.")
    assert repo.lost() == [("m003", "save", None, "Retry three times.")]
    repo.memory.recover()
    assert disputes(repo) == [("Retry three times.", ["Retry nine times."])]
    assert repo.is_at_peace()


def test_the_driver_freezes_one_of_two_overflow_facts(repo):
    run(repo, "install", "git")
    overflow(repo, "Shave yaks on Fridays.", "yaks")
    repo.commit()
    ada = repo.teammate()
    for clone, content in ((repo, "Retry three times."), (ada, "Retry nine times.")):
        overflow(clone, content)
        clone.commit()
    repo.pull(ada)
    assert disputes(repo) == [("Retry nine times.", ["Retry three times."])]
    assert repo.is_at_peace()


def test_a_merge_freezes_overflow_against_a_fact_in_memory(repo):
    ada = repo.teammate()
    overflow(ada, "Retry nine times.")
    ada.commit()
    repo.memory.save("retry", "Retry three times.")
    repo.commit()
    repo.pull(ada)
    ada.pull(repo)
    for clone in (repo, ada):
        clone.memory.merge()
        assert disputes(clone) == [("Retry nine times.", ["Retry three times."])]
        assert clone.is_at_peace()


def test_a_backup_contests_an_overflow_fact(repo, tmp_path):
    ada = repo.teammate()
    ada.memory.save("retry", "Retry nine times.")
    overflow(repo, "Retry three times.")
    repo.memory.import_(write(tmp_path / "backup.jsonl", ada.memory.export()))
    assert disputes(repo) == [("Retry nine times.", ["Retry three times."])]


def test_a_search_finds_another_worktrees_overflow(repo):
    overflow(worktree(repo), "Retry three times.")
    assert [hit.handle for hit in repo.memory.search("retry")] == ["m003@side"]


def test_the_names_found_stay_only_in_their_own_project(repo, tmp_path):
    ada = repo.teammate()
    write(repo.root / "pay.py", "def charge_card(): pass\n")
    repo.commit()
    repo.memory.save("pay", "`charge_card` lives in pay.py.")
    backup, line = write(tmp_path / "backup.jsonl", repo.memory.export()), read(repo.file).splitlines()[-1]
    ada.memory.import_(backup)
    assert "charge_card" in read(ada.file) and ada.memory.review() == []
    repo.memory.delete("m003")
    repo.memory.import_(backup)
    assert "found:" in line and line in read(repo.file)


def test_a_backup_does_not_bring_back_what_was_forgotten(repo, tmp_path):
    repo.memory.save("door", DOOR)
    backup = write(tmp_path / "backup.jsonl", repo.memory.export())
    repo.memory.forget("m003")
    assert repo.memory.import_(backup).counts == {"deduped": 2, "skipped": 1}
    assert repo.files_holding("platypus") == []


@pytest.mark.parametrize("by_hook", [True, False])
def test_a_teammates_forget_reaches_the_turns_of_this_project_only(repo, tmp_path, by_hook):
    repo.memory.save("door", DOOR)
    repo.commit()
    ada = repo.teammate()
    ada.memory.capture("s1", "How does the door open?", DOOR)
    assert ada.memory.search("door")
    (other := tmp_path / "other").mkdir()
    ada.memory.at(other).capture("s2", "And here?", DOOR)
    repo.memory.forget("m003")
    repo.commit()
    ada.pull(repo)
    if by_hook:
        start = {"hook_event_name": "SessionStart", "session_id": "s3", "cwd": str(ada.root)}
        recall = run(ada, "hook", "claude-code", input=json.dumps(start | {"source": "startup"}))
        assert "How does the door open?" in recall and "platypus" not in recall
    else:
        run(ada, "list")
    assert [name[:2] for name in ada.files_holding("platypus")] == ["s2"]


def test_forget_finds_the_words_under_other_markup(repo):
    repo.memory.save("door", DOOR)
    repo.memory.capture("s1", "Which badge?", "The **platypus door** opens with the `red` badge.")
    repo.memory.forget("m003")
    assert repo.files_holding("platypus") == []


@pytest.mark.parametrize("more", ["", " and so on" * 60])
def test_forget_wipes_a_parents_words_from_a_child_that_has_moved(repo, more):
    write(repo.file, read(repo.file) + f"- The platypus door{more}: <!-- id:m009 -->\n  - ask first\n")
    repo.memory.verify(accept=True)
    repo.memory.archive(repo.memory.find("ask first")[0].handle)
    repo.memory.forget("m009")
    assert repo.files_holding("platypus") == []
    assert repo.contents(archived=True) == ["ask first"] and repo.is_at_peace()


def test_a_bare_password_is_not_repeated_with_its_child(repo):
    write(repo.file, read(repo.file) + "- Kp9zzw1x <!-- id:m009 topic:smtp-password -->\n  - ask first\n")
    assert "Kp9zz" not in call(repo.memory, "memory_read", {}).text
    repo.memory.archive(repo.memory.find("ask first")[0].handle)
    assert [name for name in repo.files_holding("Kp9zz") if ".db" not in name] == ["MEMORY.md"]


def test_a_bare_password_does_not_reach_a_model_as_a_correction(repo):
    write(repo.file, read(repo.file) + "- Kp9zzw1x <!-- id:m009 topic:smtp-password -->\n")
    repo.memory.capture("s1", "Run it with REDIS_PASSWORD=Qz7!kd9 please.", "Done.")
    repo.memory.edit("m009", section="Decisions")
    assert "REDIS_PASSWORD=[memidx:masked]" in repo.memory.recent()


def test_a_forgotten_page_leaves_the_journals_of_worktrees_and_teammates(repo):
    repo.memory.page_save("Vault", "Behind the stairs.", "knowledge")
    repo.commit()
    ada, side = repo.teammate(), worktree(repo)
    for clone in (ada, side):
        for content in ("In the wombat room.", "Upstairs.", "Behind the stairs."):
            clone.memory.page_save("Vault", content, "knowledge")
        clone.git("checkout", ".")
        assert clone.files_holding("wombat") == ["runs.jsonl"]
    repo.memory.page_forget("vault")
    repo.commit()
    ada.pull(repo)
    run(ada, "list")
    assert ada.files_holding("wombat") == side.files_holding("wombat") == []
    assert repo.memory.undo().action == "rejected" and repo.memory.page_list() == []
    for content in ("New.", "Newer."):
        repo.memory.page_save("Vault", content, "knowledge")
    repo.memory.undo()
    assert repo.memory.page_show("Vault").content == "New."


def test_a_package_recovers_what_it_changed_in_the_roots_memory(repo, package):
    package.memory.edit("root:m001", content="Use SQLite.")
    package.memory.edit("here:m001", content="The package is large.")
    repo.git("checkout", ".")
    assert "m001 size, root:m001 db" in new_losses(package.memory.context)
    assert [x.id for x in package.memory.lost()] == ["m001", "root:m001"]
    assert [x.id for x in package.memory.review()] == ["here:m001", "root:m001"]
    package.memory.recover("root:m001")
    assert "Use SQLite." in read(repo.file) and "small" in read(package.file)
    package.memory.recover("here:m001")
    assert "large" in read(package.file) and package.is_at_peace()


def test_a_models_update_in_a_package_does_not_go_beside_the_roots_fact(package):
    before = read(package.file)
    reply = call(package.memory, "memory_save", {"topic": "db", "content": "Use SQLite.", "mode": "update"})
    assert reply.is_error and "root:m001" in reply.text and read(package.file) == before


@pytest.mark.parametrize("topic", ["cache", "another"])
def test_a_saves_reply_quotes_a_reverted_fact_only_with_its_correction(repo, topic):
    repo.memory.save("cache", "The cache lives in memcached on port 11211.")
    repo.commit()
    repo.memory.edit("m003", content="The cache lives in redis.")
    repo.git("checkout", ".")
    told = repo.memory.as_model().save(topic, "The cache lives in memcached on port 9.").message
    assert told.count("11211") == 1 and "The cache lives in redis." in told


def test_an_imported_heading_ends_with_the_tag_around_it(project, tmp_path):
    rules = "<rules>\n## Never\n- inline styles\n</rules>\n\nTag each release.\n"
    with Memory(project) as memory:
        memory.import_(write(tmp_path / "notes.md", rules))
        assert [entry.content for entry in memory.list()] == ["Never: inline styles", "Tag each release."]
