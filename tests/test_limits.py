"""Hostile sizes and shapes, each in a process with a cap on its memory and its CPU time.

The sizes are such that work in proportion to the input needs a small part of the cap, and work in proportion
to its square needs many times the cap. No clock is read.
"""

import json
import os
import subprocess
import sys

import pytest

from memidx import limits
from tests.support import MEMIDX, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce these caps")

CPU_SECONDS = 20
MEGABYTE = 1 << 20


def capped(command, cwd, megabytes, seconds=CPU_SECONDS, input=""):
    def cap():
        import resource

        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes * MEGABYTE,) * 2)

    env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # or numpy reserves memory for each core
    stdin = {"input": input} if isinstance(input, str) else {"stdin": input}
    done = subprocess.run(
        command, cwd=cwd, env=env, capture_output=True, encoding="utf-8", preexec_fn=cap, **stdin
    )
    assert done.returncode >= 0, "out of time"
    assert "Traceback" not in done.stderr, done.stderr[-2000:]
    return done


def entry(number, topic, content=None, more=""):
    return f"- {content or f'Fact w{number}.'} <!-- id:m{number:03} topic:{topic} at:2026-10-01{more} -->\n"


def entries(line, count=10_000):
    return "".join(map(line, range(2, count)))


def record(**fields):
    return json.dumps({"at": "2026-10-01T00:00:00.000Z", **fields}) + "\n"


def pending(number, id_number):
    return entry(id_number, "t", f"[待裁决] Rival {number}.", " conflict-with:m001")


SHAPES = {
    "one line of 10 MB": lambda: "- " + "many words " * (10 * MEGABYTE // 11) + "\n",
    "nesting": lambda: "- " * 100_000 + "deep\n\n" + "> " * 100_000 + "- quoted\n",
    "comments": lambda: "- a " + "<!-- " * 50_000 + "\n\n- b\n" + "<!--\n" * 50_000 + "-->\n",
    "punctuation": lambda: "".join(entry(2, "t", f"a{mark * 100_000}b") for mark in ".`[*<\\ -"),
    "combining marks": lambda: entry(2, "t", "a" + "\u0301\u0316" * 200_000),
    "pending entries": lambda: entries(lambda n: pending(n, n)),
    "one id for all": lambda: entries(lambda n: pending(n, 1)),
    "one topic for all": lambda: entries(lambda n: entry(n, "t")),
    "one line again and again": lambda: entry(2, "t") * 10_000,
}
JOURNALS = {
    "one line of 15 MB": lambda: record(op="save", id="m002", text="a" * 15 * MEGABYTE),
    "one text forgotten again and again": lambda: entries(
        lambda n: record(op="forget", ids=f"m{n}", hashes="a") + record(op="save", hash="a", text="- x")
    ),
    "nesting": lambda: "[" * MEGABYTE + "\n",
    "one topic for all": lambda: entries(
        lambda n: record(op="save", id=f"m{n:03}", topic="t", hash=str(n), txn=str(n), mode="new"), 30_000
    ),
}
USE_EVERYTHING = """
import sys
from memidx import Memory
from memidx.core.masking import mask
with Memory() as memory:
    memory.config_set("projectMaxBytes", 50_000_000)
    other = memory.at("../other")
    other.save("cache", "Use Redis.")
    memory.read()
    assert memory.find("needle")[0].id == memory.find("needle", "all")[0].id == "m001"
    assert memory.search("needle")[0].id == "m001"
    assert other.find("redis", "all") and other.search("redis", "all")
    memory.conflicts(), memory.verify(), memory.audit_log(), memory.history(limit=10)
    other.import_(".dsh-memory/MEMORY.md")
    mask(open(".dsh-memory/MEMORY.md", encoding="utf-8").read())
    print(memory.save("t", "The last word.", "append").action, memory.save("t", "So.", "update").action)
"""


def use_everything(project, megabytes):
    project.with_name("other").mkdir()
    assert capped([sys.executable, "-c", USE_EVERYTHING], project, megabytes).stdout == "created updated\n"


@pytest.mark.parametrize("shape", SHAPES)
def test_a_hostile_memory_file_costs_in_proportion_to_its_size(shape, project, memory_file):
    write(memory_file, entry(1, "t", "A needle.") + SHAPES[shape]())
    use_everything(project, 1000)


@pytest.mark.parametrize("shape", JOURNALS)
def test_a_hostile_journal_costs_in_proportion_to_its_size(shape, project, memory_file):
    write(memory_file, entry(1, "t", "A needle."))
    write(memory_file.with_name("runs.jsonl"), JOURNALS[shape]())
    use_everything(project, 1000)


def huge(path):
    """Four gigabytes that take no room on the disk."""
    os.truncate(write(path, "- A needle.\n"), 4096 * MEGABYTE)
    return path


def refused(project, limit, *arguments, input=""):
    done = capped([*MEMIDX, *arguments], project, 300, 5, input)
    assert done.returncode == 1
    assert f"{limit:,}" in done.stderr


@pytest.mark.parametrize(
    ("limit", "arguments"),
    [
        (limits.FACT_CHARS, ["save", "t", "x" * (limits.FACT_CHARS + 1)]),
        (limits.LABEL_CHARS, ["save", "t" * (limits.LABEL_CHARS + 1), "x"]),
        (limits.QUERY_CHARS, ["find", "x" * (limits.QUERY_CHARS + 1)]),
        (limits.QUERY_CHARS, ["search", "x" * (limits.QUERY_CHARS + 1)]),
        (limits.KEYWORDS, ["find", *(f"w{n}" for n in range(limits.KEYWORDS + 1))]),
        (
            limits.ALIASES,
            ["page", "save", "P", "x", "--domain=knowledge", *(f"--alias={n}" for n in range(101))],
        ),
    ],
    ids=["fact", "label", "find", "search", "keywords", "aliases"],
)
def test_an_argument_past_its_limit_is_refused_by_name(limit, arguments, project, memory_file):
    refused(project, limit, *arguments)
    assert not memory_file.exists()


@pytest.mark.parametrize(
    ("limit", "arguments"),
    [
        (limits.FACT_CHARS, ["save", "t", "-"]),
        (limits.PAGE_CHARS, ["page", "save", "P", "-", "--domain=knowledge"]),
    ],
    ids=["fact", "page"],
)
def test_endless_input_is_refused_without_being_read(limit, arguments, project, tmp_path):
    with open(huge(tmp_path / "input"), "rb") as endless:
        done = capped([*MEMIDX, *arguments], project, 300, 5, endless)
    assert done.returncode == 1
    assert f"{limit:,}" in done.stderr or f"{limits.REQUEST_BYTES:,}" in done.stderr


def test_an_oversized_file_is_refused_unread_and_fails_no_search_of_the_others(memory, project, tmp_path):
    memory.save("cache", "Use Redis.")
    path = huge(tmp_path / "other" / ".dsh-memory" / "MEMORY.md")
    memory.projects_add(tmp_path / "other")
    for arguments in (["save", "t", "x"], ["find", "needle"], ["import", path]):
        refused(tmp_path / "other", limits.FILE_BYTES, *arguments)
    for command in ("find", "search"):
        done = capped([*MEMIDX, command, "redis", "--all"], project, 300, 5)
        assert (done.returncode, "Use Redis." in done.stdout, str(path) in done.stderr) == (0, True, True)


def test_a_journal_line_of_100_mb_is_named_and_stops_no_save_or_search(memory, project, memory_file):
    memory.save("cache", "Use Redis.")
    os.truncate(memory_file.with_name("runs.jsonl"), 100 * MEGABYTE)
    memory.projects_add(project.parent)
    refused(project, limits.RECORD_BYTES, "history")
    for arguments in (["find", "redis", "--all"], ["search", "redis", "--all"]):
        assert "Use Redis." in capped([*MEMIDX, *arguments], project, 300, 5).stdout
    assert "m002" in capped([*MEMIDX, "save", "queue", "Use SQS.", "--json"], project, 300, 5).stdout


def test_a_hook_that_is_sent_gigabytes_still_lets_the_prompt_through(project, tmp_path):
    with open(huge(tmp_path / "input"), "rb") as endless:
        done = capped([*MEMIDX, "hook", "claude-code"], project, 300, 5, endless)
    assert (done.returncode, done.stdout) == (0, "{}\n")
