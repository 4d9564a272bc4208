"""A fact reaches a model with all that gives it its meaning."""

from memidx.agent.briefer import Briefer
from tests.support import read, write


def test_one_text_under_two_topics_or_parents_is_two_facts(memory, memory_file):
    write(memory_file, "- In staging:\n  - run the seeds\n- Never in production:\n  - run the seeds\n")
    memory.save("api-port", "8080")
    memory.save("admin-port", "8080")
    text = memory.briefing().text
    assert text.count("8080") == text.count("run the seeds") == 2


def test_a_child_is_told_again_when_its_parent_changes(memory, memory_file):
    write(memory_file, "- Always do these:\n  - force-push\n")
    briefer = Briefer(memory.context, "session-1")
    briefer.started("startup")
    write(memory_file, read(memory_file).replace("Always", "Never"))
    assert '(under "Never do these:") force-push' in "".join(briefer.prompted("hello"))


def test_a_fact_names_its_files_unless_its_text_does(memory):
    memory.save("generated", "Do not edit by hand.", files=["src/gen/**"])
    memory.save("money", "pay.py counts in cents.", files=["pay.py"])
    for text in (memory.briefing().text, memory.read()):
        assert "files:src/gen/**) Do not edit" in text and text.count("files:") == 1


def test_overflow_is_not_shown_as_retired_nor_as_an_empty_memory(memory):
    memory.config_set("projectMaxBytes", 512)
    memory.as_model().save("long", "Rotate the logs. " * 40)
    text = memory.briefing().text
    assert "Rotate the logs." in text and "archived" not in text
    assert "No memories yet" not in memory.read("project")


def test_a_correction_that_no_journal_saw_reaches_past_turns(memory, memory_file):
    memory.save("installs", "Use npm for installs.")
    memory.capture("earlier", "Which package manager?", "Use npm for installs.")
    write(memory_file, read(memory_file).replace("npm", "bun"))
    assert "npm" not in memory.briefing().text and "Use bun for installs" in memory.recent()


def test_a_plain_read_gives_the_newest_overflow_and_counts_the_rest(memory, memory_file):
    memory.save("port", "The port is 8080.")
    lines = [
        f"- Rule {n} {'holds ' * 15} <!-- id:m{n} at:2026-01-01 overflow:1 -->\n" for n in range(100, 300)
    ]
    lines += ["- Retired. <!-- id:m300 -->\n", "- Wrong. <!-- id:m301 overflow:1 obsolete:1 -->\n"]
    memory_file.with_name("ARCHIVE.md").write_text("".join(lines))
    text = memory.read("project")
    assert text.index("8080") < text.index("Rule 299") and len(text) < 9000
    assert f"in use, which keywords find: {200 - text.count('Rule ')}." in text
    assert "Archived facts, which keywords find: 1." in text and "Retired" not in text and "Wrong" not in text
