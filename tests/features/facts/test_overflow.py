import pytest

from memidx import InputError
from tests.support import read, write

LONG = "Deploys go through the staging cluster first. " * 3


@pytest.fixture
def model(memory, memory_file):
    for number in range(4):
        memory.save(f"topic-{number}", f"Fact {number}: " + f"word{number} " * 12)
    write(memory_file.with_name("config.toml"), f"projectMaxBytes = {memory_file.stat().st_size}\n")
    return memory.as_model()


def overflow(memory):
    return [(x.id, x.content, x.pending) for x in memory.list("project", archived=True) if x.overflow]


def undoes_cleanly(memory, memory_file, change):
    def state():
        return read(memory_file), [x._replace(line=0) for x in memory.list(archived=True)]

    before = state()
    change()
    after = state()
    assert after != before and not memory.verify().findings
    assert memory.undo().action == "undone"
    assert state() == before and not memory.verify().findings
    assert memory.undo(redo=True).action == "undone"
    assert state() == after and not memory.verify().findings


def test_a_models_save_that_does_not_fit_is_kept_as_overflow(memory, model, memory_file):
    before = read(memory_file)
    saved = model.save("deploy", "Use staging.", section="New")
    assert saved.action == "created" and "overflow" in saved.message and "m001 (topic-0)" in saved.message
    assert read(memory_file) == before
    assert overflow(memory) == [("m005", "Use staging.", False)]
    assert model.save("deploy", "use staging").action == "deduped"
    undoes_cleanly(memory, memory_file, lambda: model.save("deploy", "Use canary.", "update"))
    undoes_cleanly(memory, memory_file, lambda: memory.edit("m005", content="Use prod.", section="Other"))
    assert overflow(memory) == [("m005", "Use prod.", False)]
    undoes_cleanly(memory, memory_file, lambda: model.save("other", "Another."))


def test_a_persons_save_is_refused_and_the_teams_file_named(memory, model, memory_file):
    refused = memory.save("deploy", "Use staging.")
    assert refused.action == "rejected" and str(memory_file.with_name("config.toml")) in refused.message
    assert "config set" not in refused.message and not overflow(memory)


def test_a_correction_that_does_not_fit_retires_the_old_text(memory, model, memory_file):
    undoes_cleanly(memory, memory_file, lambda: model.save("topic-1", LONG, "update"))
    assert overflow(memory) == [("m002", LONG.strip(), False)]
    assert not model.find("word1")


@pytest.mark.parametrize("topic", ["topic-1", "deploy"])
@pytest.mark.parametrize("action", ["keep-a", "keep-b", "keep-both"])
def test_overflow_that_contradicts_is_frozen_and_can_be_settled(memory, model, memory_file, topic, action):
    model.save("deploy", "Use staging.")
    assert model.save(topic, "Use canary.").action == "conflicted"
    assert not model.find("canary") and model.find(topic=topic)[0].disputed
    assert "Use canary." in read(memory_file.with_name("CONFLICTS.md"))
    (conflict,) = memory.conflicts()
    undoes_cleanly(memory, memory_file, lambda: memory.resolve("m006", action, seen=conflict))
    assert not memory.conflicts()
    assert bool(model.find("canary")) == (action != "keep-a")
    assert len(model.find(topic=topic)) == (2 if action == "keep-both" else 1)


def test_archive_and_restore_clear_the_mark(memory, model, memory_file):
    model.save("a", "First.")
    model.save("b", "Second.")
    undoes_cleanly(memory, memory_file, lambda: model.archive("m005"))
    memory.archive("m001")
    undoes_cleanly(memory, memory_file, lambda: memory.restore("m006"))
    assert not overflow(memory) and "overflow" not in read(memory_file)
    assert [x.id for x in memory.list(archived=True)] == ["m005", "m001"]


def test_files_are_stored_from_the_root_and_added_to_a_known_fact(memory, project):
    memory.save("db", "Migrate first.", files=[str(project / "db" / "a b.py"), "./db\\*.sql", "db/*.sql"])
    assert memory.list()[0].files == ("db/a b.py", "db/*.sql")
    assert memory.save("db", "Migrate first.", files=["db/*.sql"]).action == "deduped"
    memory.save("db", "migrate first", files=["Makefile"])
    memory.save("db", "Migrate last.", "update")
    assert memory.find("migrate")[0].files == ("db/a b.py", "db/*.sql", "Makefile")
    memory.edit("m001", files=[])
    assert memory.list()[0].files == ()
    for outside in ("../other/a.py", str(project) + "2/a.py"):
        with pytest.raises(InputError, match="outside the project"):
            memory.save("x", "Text.", files=[outside])


def test_the_command_takes_a_file_from_the_working_directory(cli, project):
    write(project / "src" / "a.py", "")
    cli("save", "first", "Start here.")
    cli("save", "a", "Mind a.", "--file", "a.py", "--file", "docs/*.md", cwd=project / "src")
    assert "(src/a.py, docs/*.md)" in cli("list").stdout
    cli("edit", "m002", "--file", "b.py")
    assert "(b.py)" in cli("find", "mind").stdout
