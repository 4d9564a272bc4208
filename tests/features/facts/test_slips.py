"""A model's slip must not destroy a fact."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memidx import AmbiguousError, NotFoundError
from memidx.core.code_lines import tidy_content
from memidx.core.document import Document
from memidx.core.fact import Fact
from memidx.core.text import fact_hash, fold, topic_key
from tests.support import git, read, write


@pytest.fixture
def model(memory):
    return memory.as_model()


def contents(memory, scope="both"):
    return [entry.content for entry in memory.list(scope)]


def test_areas_are_not_compared(memory, model):
    model.save("test-command", "pytest", area="api")
    assert model.save("test-command", "npm test", area="web").action == "created"
    assert model.save("test-command", "pytest", area="tools").action == "created"
    assert model.save("test-command", "vitest", "update", area="Web").id == "m002"
    assert model.save("test-command", "go test", "update", area="cli").action == "created"
    assert memory.save("test-command", "make", "update").action == "rejected"
    assert model.save("test-command", "make", "update", id="m001", area="web").action == "rejected"
    assert contents(memory) == ["pytest", "vitest", "pytest", "go test"]


def test_a_models_update_for_one_area_leaves_the_general_fact(memory, model):
    model.save("test-command", "make test")
    assert model.save("test-command", "vitest", "update", area="web").action == "rejected"
    assert contents(memory) == ["make test"]


def test_an_update_of_several_facts_asks_for_the_id(memory, model, memory_file):
    for number in range(4):
        model.save("style", f"Rule {number}.", "append")
    model.save("style", "A frozen thought.")
    before = read(memory_file)
    asked = model.save("style", "New rule.", "update")
    assert asked.action == "rejected" and read(memory_file) == before and "frozen" not in asked.message
    assert all(f"m00{number + 1} (style): Rule {number}." in asked.message for number in range(4))
    with pytest.raises(NotFoundError):
        model.save("style", "New rule.", "update", id="m005")
    assert model.save("style", "New rule.", "update", id="m003").action == "updated"
    assert contents(model) == ["Rule 0.", "Rule 1.", "New rule.", "Rule 3."]


def test_an_id_of_another_topics_fact_is_questioned(memory, model):
    model.save("db", "Use PostgreSQL 16.")
    model.save("editor", "Prefers vim.")
    assert model.save("db", "Use PostgreSQL 17.", "update", id="m002").action == "rejected"
    assert contents(memory) == ["Use PostgreSQL 16.", "Prefers vim."]


@pytest.mark.parametrize("id", ["m001", None])
def test_an_update_that_fits_both_scopes_asks_for_the_scope(memory, model, id):
    model.save("indent", "Tabs here.")
    model.save("indent", "Spaces everywhere.", scope="user")
    with pytest.raises(AmbiguousError, match="which scope"):
        model.save("indent", "Two spaces.", "update", id=id)
    model.save("indent", "Two spaces.", "update", id=id, scope="user")
    assert contents(memory) == ["Tabs here.", "Two spaces."]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("C style", "C# style"),
        ("F", "F#"),
        ("A search", "A* search"),
        ("net", ".NET"),
        ("py 3.11", "py 3.1.1"),
    ],
)
def test_a_mark_that_tells_names_apart_tells_topics_apart_but_not_hashes(memory, one, other):
    memory.save(one, "First.")
    assert memory.save(other, "Second.").action == "created"
    assert [hit.content for hit in memory.find(topic=other)] == ["Second."]
    assert fact_hash(one, "x") == fact_hash(other, "x")


def test_spellings_of_one_topic_stay_one():
    assert topic_key("c#-style") == topic_key("Ｃ＃ Style")
    assert topic_key("python-3-11") == topic_key("Python 3.11") and topic_key("node.js") == topic_key(
        "NodeJS"
    )


def test_a_frozen_save_sent_again_with_append_is_in_use(memory, model, memory_file):
    model.save("tests", "Unit tests: pytest.")
    model.save("tests", "E2E: playwright.")
    assert model.save("tests", "E2E: playwright.", "append")[:2] == ("created", "m002")
    assert contents(model) == ["Unit tests: pytest.", "E2E: playwright."]
    assert not (memory.conflicts() or memory.verify().findings or "conflict" in read(memory_file))
    memory.undo()
    assert len(memory.conflicts()) == 1 and not memory.verify().findings


@pytest.mark.parametrize(
    "code",
    [
        "Deploy with:\n```sh\n# build first\nmake  build\n\nmake deploy\n```",
        "jobs:\n  test:\n    steps:\n      - run: make <!-- a --> 100%25 ⏎",
        "all:\n\tcc main.c",
        "npm ci\nnpm test",
    ],
)
def test_code_keeps_its_lines(memory, memory_file, cli, code):
    memory.save("how", code.replace("\n", "\r\n"))
    assert contents(memory) == [code] and not memory.verify().findings
    assert len([line for line in read(memory_file).splitlines() if line.startswith(("- ", " "))]) == 1
    assert code.replace("\n", "\n  ") in memory.read()
    assert code.replace("\n", "\n    ") in cli("find", "how").stdout
    assert memory.save("how", code).action == "deduped"
    assert memory.save("how", code.replace("\n", "\n ")).action == "conflicted"


@given(st.text(st.sampled_from("ab#: \t\n\r\xa0⏎␣⇥%E28F<!->`"), max_size=30).map(tidy_content).filter(fold))
def test_any_layout_reads_back(content):
    (fact,) = Document().add([Fact(content, "m001", "t", "2026-01-01")], "S").facts
    assert fact.content == content


@pytest.mark.parametrize(
    "lines", [["Same text.", "Same text."], [f"Send password={x * 4}Tr0ub4dor3" for x in "xy"]]
)
def test_lines_that_look_alike_have_a_handle_each(memory, memory_file, lines):
    write(memory_file, "".join(f"- {line}\n" for line in lines))
    first, second = (entry.handle for entry in memory.list())
    assert first != second and first in memory.read() and second in memory.read()
    memory.edit(second, content="Changed.")
    assert contents(memory) == [lines[0], "Changed."]
    with pytest.raises(NotFoundError):
        memory.delete(second)


def test_entries_that_share_an_id_can_each_be_named_at_once(memory, memory_file):
    write(memory_file, "- Ours. <!-- id:m001 topic:a -->\n- Theirs. <!-- id:m001 topic:b -->\n")
    ours, theirs = (entry.handle for entry in memory.list())
    with pytest.raises(AmbiguousError, match=f"(?s){ours}.*Ours.*{theirs}.*Theirs"):
        memory.delete("m001")
    memory.as_model().save("b", "Corrected.", "update", id=theirs)
    memory.delete(ours)
    assert contents(memory) == ["Corrected."]


@pytest.mark.parametrize("space", ["\xa0", "\u3000", "\u202f", "\xa0 "])
def test_any_space_may_follow_the_dash(memory, memory_file, space):
    write(memory_file, f"-{space}First.\n-{space}Second.\n\n1.{space}Third.\n")
    memory.edit(memory.list()[1].handle, content="Changed.")
    assert contents(memory) == ["First.", "Changed.", "Third."]


def test_a_repeat_leaves_a_committed_memory_clean(memory, project):
    git(project, "init")
    memory.save("tools", "Use pnpm here.")
    write(project / ".dsh-memory" / ".gitignore", ".lock\n")
    git(project, "add", ".")
    git(project, "commit", "-m", "memory")
    assert memory.save("tools", "Use pnpm here.").action == "deduped"
    assert git(project, "status", "--porcelain").stdout == ""
