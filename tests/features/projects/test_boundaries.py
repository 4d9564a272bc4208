"""What a model, a clone, a wrong question and another `Memory` cannot do."""

import inspect
import sqlite3

import pytest

from memidx import Memory
from memidx.agent import tools
from memidx.context import MODEL_MAY
from memidx.errors import DatabaseError, InputError
from memidx.index.index import Requirement
from tests.support import write

PUBLIC = [name for name, value in vars(Memory).items() if inspect.isfunction(value) and name[0] != "_"]


@pytest.mark.parametrize("name", sorted({*PUBLIC} - MODEL_MAY - {"at", "as_model", "close"}))
def test_a_model_is_refused_every_method_that_is_not_listed_for_it(name, memory, project, home):
    for model in (memory.as_model(), memory.as_model().at(project)):
        with pytest.raises(InputError):
            getattr(model, name)()
    assert not home.exists()


def test_a_model_may_change_no_setting_and_no_mark():
    assert {*PUBLIC} >= MODEL_MAY
    assert not [name for name in MODEL_MAY if name.startswith(("projects", "config_"))]


def test_a_repository_cannot_lift_the_cap_on_replies_but_the_person_can(memory, memory_file):
    write(memory_file.with_name("config.toml"), "projectMaxBytes = 60000000\n")
    write(memory_file, "".join(f"- Zebra {n} {'stripe ' * 100}\n" for n in range(300)))
    calls = [("memory_read", x) for x in ({}, {"keywords": "zebra"}, {"scope": "all"})]
    for call in [*calls, ("memory_search", {"query": "zebra", "limit": 50})]:
        assert len(tools.call(memory, *call).text.encode()) < 33_000
    assert memory.save("a", "The team's budget still holds for saves.").action == "created"
    memory.config_set("projectMaxBytes", 500_000)
    assert "Zebra 299" in memory.read()


def test_each_memory_speaks_its_own_language(project, tmp_path, monkeypatch):
    monkeypatch.delenv("MEMIDX_LANG")
    chinese, english = (Memory(project, tmp_path / x, config={"language": x}) for x in ("zh", "en"))
    for _ in range(2):
        assert not chinese.save("a", "One.", scope="user").message.isascii()
        assert english.save("a", "One.", scope="user").message.isascii()


def index_files(home):
    return set((home / "memidx" / "index").glob("*.db"))


def test_no_limit_gives_every_hit_and_leaves_the_index_alone(memory, home, tmp_path):
    write(tmp_path / "zoo" / ".dsh-memory" / "MEMORY.md", "".join(f"- Zebra {n}.\n" for n in range(30)))
    memory.projects_add(tmp_path / "zoo")
    memory.rebuild()
    before = index_files(home)
    for limit in (None, 2**70):
        assert len(memory.find("zebra", "all", limit)) == 30
        assert len(memory.search("zebra", "all", limit=limit)) == 30
    assert index_files(home) == before


@pytest.mark.parametrize(
    "question",
    [
        ("SELEC 1",),
        ("SELECT 1 LIMIT ?", [None]),
        ("SELECT ?", [object()]),
        ("SELECT ?", []),
        ("SELECT x(1)",),
    ],
)
def test_a_wrong_question_is_no_damage(question, memory, home):
    memory.rebuild()
    before = index_files(home)
    with pytest.raises(DatabaseError):
        memory.context.index.ask(Requirement((), ()), lambda database: database.connection.execute(*question))
    assert memory.search("zebra") == [] and index_files(home) == before


def test_too_old_an_sqlite_is_named(memory, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 37, 2))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.37.2")
    with pytest.raises(DatabaseError, match=r"3\.40 or later.* 3\.37\.2"):
        memory.context.index.ask(Requirement((), ()), lambda database: database.connection.execute("->>"))
