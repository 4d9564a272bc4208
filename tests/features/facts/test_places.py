"""Where an entry goes, and where it returns to."""

import pytest

from memidx.core.fact import split_comment
from tests.support import read, write

TYPED = """# Notes

- Above all sections.

## Conventions

- Be brief.
- Never do these:
  - force-push
    - even to a fork
  - skip the tests
- Be kind.

Avoid:

* globals
* sleeps

### Frontend

#### Tests

- Use vitest. <!-- id:m001 topic:runner at:2026-01-01 -->

### Backend

#### Tests

1. Start the database.
2. Run pytest.
3. Stop it.
"""


def without_comments(text):
    return [split_comment(line)[0] for line in text.splitlines()]


@pytest.mark.parametrize("position", range(13))
def test_any_entry_returns_to_its_place_and_is_never_without_its_parents(memory, memory_file, position):
    write(memory_file, TYPED)
    before = memory.list()
    archived = memory.archive(before[position].handle)
    everything = [*memory.list(), *memory.list(archived=True)]
    assert {x.content: x.under for x in everything} == {x.content: x.under for x in before}
    memory.undo()
    assert read(memory_file) == TYPED
    memory.undo(redo=True)
    memory.restore(archived.id)
    assert [(x.content, x.under, x.section) for x in memory.list()] == [
        (x.content, x.under, x.section) for x in before
    ]
    if before[position].content != "Start the database.":  # it takes the number of the next
        assert list(filter(None, without_comments(read(memory_file)))) == list(
            filter(None, without_comments(TYPED))
        )
    assert "was-" not in read(memory_file) and not memory.list(archived=True)


def test_a_model_reads_a_child_with_its_parents_words(memory, memory_file):
    write(memory_file, TYPED)
    for _ in ("in use", "archived"):
        assert '(under "Never do these: › force-push") even to a fork' in memory.read(keywords="fork")
        memory.archive(memory.find("never")[0].handle, obsolete=bool(memory.list(archived=True)))
    assert "fork" not in memory.read(keywords="fork")
    assert '(under "Avoid:") globals' in memory.read()


def test_a_child_whose_parent_is_gone_keeps_its_words(memory, memory_file):
    write(memory_file, "## A\n\n- Never do these:\n  - force-push\n")
    child = memory.archive(memory.list()[1].handle).id
    memory.delete(memory.list()[0].handle)
    memory.restore(child)
    assert [(x.under, x.content) for x in memory.list()] == [("Never do these:", "force-push")]


def test_a_frozen_parents_words_are_not_shown(memory, memory_file):
    write(memory_file, "- [待裁决] Tabs rule. <!-- id:m002 conflict-with:m001 -->\n  - a note\n")
    assert "Tabs" not in memory.read()


def test_a_new_entry_goes_beside_its_nearest_topic_among_saved_entries(memory, memory_file):
    write(memory_file, TYPED)
    for topic in "mcxea":
        memory.save(topic, f"{topic.upper()}.", section="Conventions")
    text = read(memory_file)
    assert [x.topic for x in memory.list() if x.topic] == [*"acemx", "runner"]
    assert text.index("* sleeps") < text.index("- A.") < text.index("- X.") < text.index("### Frontend")
    assert not any(x.under for x in memory.list() if x.topic)
    assert [line for line in text.splitlines() if "at:20" not in line or "m001" in line] == TYPED.splitlines()


def test_a_new_entry_does_not_come_between_an_entry_and_what_is_nested_under_it(memory, memory_file):
    block = "- A. <!-- id:m001 topic:a at:2026-01-01 -->\n  - note\n\n  ```\n  code\n  ```\n"
    write(memory_file, f"## S\n\n{block}- C. <!-- id:m002 topic:c at:2026-01-01 -->\n")
    memory.save("b", "B.", section="S")
    assert f"{block}- B." in read(memory_file)
