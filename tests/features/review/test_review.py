import os
import select
import subprocess

import pytest

from memidx import ChangedError, InputError, Memory
from tests.features.outdated.support import commit, start_repository
from tests.support import MEMIDX, git, read, write

REPEATS = {
    "retries": "Failed uploads are retried 3 times with exponential backoff",
    "uploads": "Failed uploads are retried with exponential backoff, 3 times in all",
}


@pytest.fixture
def outdated(memory, project):
    """The fact m001 has lost one of its two names."""
    start_repository(project)
    memory.save("config", "parse_config caps at MAX_SIZE")
    commit(project, {"src/config.py": "MAX_SIZE = 1\n"})


def save_repeats(memory):
    for topic, content in REPEATS.items():
        memory.save(topic, content, files=[f"{topic}.md"])


def kinds(memory):
    return [item.kind for item in memory.review()]


def test_still_true_is_remembered_can_be_undone_and_leaves_other_names_watched(memory, project, outdated):
    (item,) = memory.review()
    assert item[:4] == ("outdated", "m001", "project", "outdated: `parse_config` is gone")
    assert memory.settle(item, "still-true").action == "updated"
    assert memory.list()[0].marks == () and kinds(memory) == [] and not memory.verify().findings
    assert memory.still_true("m001").action == "unchanged"
    memory.undo()
    assert kinds(memory) == ["outdated"]
    memory.still_true("m001")
    commit(project, {"src/config.py": ""})
    assert memory.review()[0].reason == "outdated: `MAX_SIZE` is gone"


def test_still_true_works_on_a_typed_fact_in_a_full_memory(project, memory_file):
    commit(start_repository(project), {"src/config.py": ""})
    write(memory_file, "- parse_config is strict " + "x" * 1000 + " <!-- at:2025-02-01 -->\n")
    with Memory(project, config={"projectMaxBytes": 1024}) as memory:
        assert kinds(memory) == ["outdated", "full"]
        assert memory.settle(memory.review()[0], "still-true").action == "updated"
        assert kinds(memory) == ["full"]


@pytest.mark.parametrize(("action", "left"), [("edit", ["It caps at MAX_SIZE"]), ("archive", [])])
def test_an_outdated_fact_is_edited_or_archived(memory, outdated, action, left):
    memory.settle(memory.review()[0], action, "It caps at MAX_SIZE")
    assert [hit.content for hit in memory.find("caps")] == left and kinds(memory) == []


def test_an_item_is_not_settled_wrongly(memory, outdated):
    (item,) = memory.review()
    for action in ("merge", "edit"):
        with pytest.raises(InputError):
            memory.settle(item, action)
    with pytest.raises(InputError):
        memory.as_model().still_true("m001")
    memory.edit("m001", content="Something else")
    with pytest.raises(ChangedError):
        memory.settle(item, "archive")


def test_a_conflict_is_settled(memory):
    memory.save("manager", "Use pnpm", scope="user")
    memory.save("manager", "Tabs are wide", scope="user")
    (item,) = memory.review()
    assert (item.kind, item.id, item.scope) == ("conflict", "m002", "user")
    assert memory.review("project") == []
    memory.settle(item, "keep-b")
    assert [entry.content for entry in memory.list()] == ["Tabs are wide"]


def test_not_the_same_lasts_until_either_is_reworded(memory):
    save_repeats(memory)
    (item,) = memory.review()
    assert (item.kind, [entry.id for entry in item.entries]) == ("similar", ["m001", "m002"])
    memory.settle(item, "not-the-same")
    assert kinds(memory) == [] and memory.not_the_same("m001", "m002").action == "unchanged"
    memory.edit("m001", content=REPEATS["retries"].replace("3", "5"))
    assert kinds(memory) == ["similar"]


def test_a_merge_is_one_step(memory, memory_file):
    save_repeats(memory)
    before = read(memory_file)
    with pytest.raises(InputError):
        memory.merge_facts("m001", "m001")
    assert memory.merge_facts("m001", "m002", " ").action == "rejected"
    memory.settle(memory.review()[0], "merge", "Uploads get 3 retries")
    (entry,) = memory.list()
    assert (entry.id, entry.content, entry.files) == (
        "m002",
        "Uploads get 3 retries",
        ("uploads.md", "retries.md"),
    )
    assert not memory.verify().findings
    memory.undo()
    assert read(memory_file) == before


@pytest.mark.parametrize(("action", "left"), [("recover", ["Use pnpm"]), ("dismiss", [])])
def test_a_change_that_git_dropped_is_recovered_or_dismissed(memory, project, action, left):
    start_repository(project)
    memory.save("manager", "Use pnpm")
    git(project, "clean", "-fdxq")
    (item,) = memory.review()
    assert (item.kind, item.id, item.entries[0].content) == ("lost", "m001", "Use pnpm")
    memory.settle(item, action)
    assert [entry.content for entry in memory.list()] == left and kinds(memory) == []


def test_a_package_reviews_the_roots_memory_too(memory, project, outdated):
    save_repeats(memory)
    (project / "src" / ".dsh-memory").mkdir()
    package = memory.at(project / "src")
    package.save("pool", "It opens lazily", files=["db/pool.py"])
    commit(project, {"src/db/pool.py": None})
    package.refresh_marks()
    assert [len(entry.marks) for entry in package.list()].count(1) == 2
    items = package.review()
    assert [(x.kind, x.id) for x in items] == [
        ("outdated", "here:m001"),
        ("outdated", "root:m001"),
        ("similar", "root:m003"),
    ]
    package.still_true("root:m001")
    package.settle(items[0], "archive")
    package.settle(items[2], "merge")
    assert [entry.handle for entry in package.list()] == ["root:m001", "root:m003"] and kinds(package) == []


def test_a_full_memory_offers_room(project):
    with Memory(project, config={"projectMaxBytes": 1024}) as memory:
        for letter in "abcd":
            memory.save(letter, letter * 160)
        (item,) = memory.review()
        assert (item.kind, item.id) == ("full", None)
        memory.settle(item, "archive")
        assert kinds(memory) == [] and len(memory.list(archived=True)) == 3


def test_the_prompt_has_only_what_a_model_may_see(memory, memory_file, outdated):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    memory.save("config", "Frozen words about MAX_SIZE")
    write(memory_file, read(memory_file).replace("caps at", f"with {token} caps at"))
    prompt = memory.review_prompt()
    assert "[m001]" in prompt and "`parse_config` is gone" in prompt
    assert token not in prompt and "Frozen" not in prompt


def test_check_fails_on_outdated_facts_or_if_it_cannot_check(cli, outdated, tmp_path):
    assert [(x["kind"], x["id"]) for x in cli.json("review")] == [("outdated", "m001")]
    assert "memidx review --still-true m001" in cli("review", "--check", status=1).stdout
    cli("review", "--still-true", "m001")
    cli("review", "--check")
    without_git = {"PATH": "", "MEMIDX_HOME": str(tmp_path / "new-home")}
    assert "git failed" in cli("review", "--check", status=1, env=without_git).stderr
    (tmp_path / "plain").mkdir()
    assert "not in a git repository" in cli("review", "--check", status=1, cwd=tmp_path / "plain").stderr


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_a_terminal_is_walked_through(memory, project, outdated):
    memory.save("manager", "Use pnpm")
    memory.save("manager", "Tabs are wide")
    save_repeats(memory)
    ours, theirs = os.openpty()
    dialogue = [
        ("keep A", "s"),
        ("still true", "e"),
        ("MAX_SIZE", " still"),
        ("not the same", "n"),
        ("later: 1", ""),
    ]
    with subprocess.Popen(
        [*MEMIDX, "review"], cwd=project, stdin=theirs, stdout=theirs, stderr=theirs
    ) as process:
        try:
            for awaited, typed in dialogue:
                shown = b""
                while awaited.encode() not in shown:
                    assert select.select([ours], [], [], 30)[0], shown
                    shown += os.read(ours, 65536)
                os.write(ours, f"{typed}\n".encode())
            assert process.wait(30) == 0
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)
    assert memory.list()[0].content == "parse_config caps at MAX_SIZE still"
    assert kinds(memory) == ["conflict"]


def test_repeats_are_one_item_that_shrinks_or_is_kept_whole(memory, memory_file, cli):
    texts = [*REPEATS.values(), "Failed uploads are retried with exponential backoff, 5 times in all"]
    texts += ["Uploads that failed are retried 3 times with backoff and jitter", "Use pnpm"]
    for number, text in enumerate(texts):
        memory.save(f"topic{number}", text)
    (item,) = memory.review()
    assert {entry.id for entry in item.entries} == {"m001", "m002", "m003", "m004"}
    assert (item.entries[0].id, item.entries[-1].id) == ("m001", "m002")
    memory.settle(item, "merge")
    (item,) = memory.review()
    assert [entry.id for entry in item.entries] == ["m002", "m004", "m003"]
    before = read(memory_file)
    assert "--not-the-same m003 m002 m004" in cli("review").stdout
    cli("review", "--not-the-same", "m003", "m002", "m004")
    assert kinds(memory) == []
    memory.undo()
    assert read(memory_file) == before
