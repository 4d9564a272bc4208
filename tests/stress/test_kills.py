"""SIGKILL in the middle of an operation, again and again on the same files.

The victim is forked with everything imported, so a kill lands in the operation and not in Python's start-up.
Half are sent after a random delay. The others come at a random call of the system or of SQLite, since the
gaps between those are too short for a clock to find. A kill that comes too late is not counted.
"""

import os
import random
import re
import shutil
import signal
import sys
import time
import traceback
from collections import Counter

import pytest

from memidx import Memory
from memidx.core.document import Document, unfinished_moves
from memidx.store import files
from tests.support import read

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

OPERATIONS = ("save", "edit", "archive", "restore", "capture", "rebuild")
FACTS, ARCHIVE, JOURNAL = (
    f"project/.dsh-memory/{name}" for name in ("MEMORY.md", "ARCHIVE.md", "runs.jsonl")
)


def opened(root):
    return Memory(root / "project", root / "home")


def plan(name, memory, word, chance):
    """The operation, and the id of the entry that it changes, if that is known."""
    entry = chance.choice(memory.list("project", archived=name == "restore")).id
    return {
        "save": (lambda x: x.save(word, f"The fact {word}."), None),
        "edit": (lambda x: x.edit(entry, content=f"Edited to {word}."), entry),
        "archive": (lambda x: x.archive(entry), entry),
        "restore": (lambda x: x.restore(entry), entry),
        "capture": (lambda x: x.capture("victim", f"Tell me of {word}.", "Gladly."), None),
        "rebuild": (lambda x: x.rebuild(), None),
    }[name]


def lasting(root, pattern):
    return [path for path in root.rglob(pattern) if "index" not in path.relative_to(root).parts]


def truth(root):
    """Each Markdown file's text, without what differs between two runs of one operation."""
    return {
        path.relative_to(root).as_posix(): re.sub(r"(?m)^## \d.*Z$", "## time", read(path)).replace(
            str(root), ""
        )
        for path in lasting(root, "*.md")
    }


def words_in(texts):
    return set(re.findall(r"w\d+x", "".join(texts.values())))


def rehearsed(root, operation):
    """What the files hold after the operation, from a copy in which it runs to its end."""
    twin = root.with_name("twin")
    shutil.rmtree(twin, ignore_errors=True)
    shutil.copytree(root, twin, ignore=shutil.ignore_patterns("index", "projects.txt"))
    for digest in (twin / "home").rglob("*.md"):
        digest.write_bytes(read(digest).replace(str(root), str(twin)).encode())
    with opened(twin) as memory:
        operation(memory)
    return truth(twin)


def die_at_call(number):
    """Returns a list whose length is the number of calls so far."""
    calls = []

    def watch(_, event, function):
        owner = type(getattr(function, "__self__", None)).__module__ if event == "c_call" else None
        if owner and {owner, function.__module__} & {"posix", "fcntl", "io", "_io", "sqlite3"}:
            calls.extend({function.__name__} - {"fspath", "lstat", "stat", "access"})
            if len(calls) == number:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(watch)
    return calls


def run_victim(root, operation, by_clock, moment):
    """None if it was killed on the way; otherwise the seconds, or the calls, that the operation took."""
    from_victim, to_parent = os.pipe()
    if not (victim := os.fork()):
        try:
            memory = opened(root)
            os.write(to_parent, b" ")
            calls, started = None if by_clock else die_at_call(int(moment) + 1), time.perf_counter()
            operation(memory)
            sys.setprofile(None)
            os.write(to_parent, str(time.perf_counter() - started if by_clock else len(calls)).encode())
        except BaseException:
            os.write(to_parent, traceback.format_exc().encode())
        finally:
            os._exit(0)
    os.close(to_parent)
    with open(from_victim, "rb", buffering=0) as pipe:
        pipe.read(1)
        if by_clock and moment >= 0:
            time.sleep(moment)
            os.kill(victim, signal.SIGKILL)
        said = pipe.readall().decode()
    os.waitpid(victim, 0)
    return float(said) if said else None  # a traceback fails here, and is shown


def check_and_carry_on(root, entry, word, journal_grew):
    """Returns the traces that the kill left."""
    for folder, lock in (("project/.dsh-memory", files.LOCK_NAME), ("home/memidx", ".build.lock")):
        with files.locked(str(root / folder), seconds=0, name=lock):
            pass
    traces = ["unfinished moves"] * bool(half_moved(root))
    with opened(root) as memory:
        if findings := memory.verify().findings:
            (finding,) = findings
            assert not journal_grew
            assert (finding.kind, finding.id) == (("changed", entry) if entry else ("missing", finding.id))
            traces.append("records not yet written")
        assert memory.save(word, f"The next fact {word}.").action == "created"
        assert memory.capture("victim", f"And then {word}.")
        memory.delete(memory.find(word, "all")[0].id)
        assert memory.verify(accept=True, index=False).ok
        stored = [x.content for archived in (False, True) for x in memory.list("project", archived=archived)]
        assert sorted(hit.content for hit in memory.find("w", "all", limit=10**6)) == sorted(stored)
    assert not half_moved(root)
    assert lasting(root, "*.tmp") == []
    return traces


def half_moved(root):
    return unfinished_moves(Document(read(root / FACTS)), Document(read(root / ARCHIVE)))


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "world"
    for name in ("project", "other"):
        (root / name).mkdir(parents=True)
    with opened(root) as memory:
        for key, value in {"projectMaxBytes": 10**6, "maxEntries": 3, "maxCandidates": 10**5}.items():
            memory.config_set(key, value)
        for number in range(60):
            saved = memory.save(f"topic-{number}", f"The fact w{number}x.")
            if number % 2:
                memory.archive(saved.id)
        for number in range(60, 65):
            memory.capture("victim", f"Tell me of w{number}x.", "Gladly.")
        memory.at(root / "other").save("other", "So that all projects need the index.")
    return root


def test_a_kill_at_any_moment_leaves_each_file_old_or_new_and_the_next_command_working(root, full, report):
    chance, lengths, counts, kills = random.Random(7), {}, Counter(), 0
    for number in range(100, 10**6):
        if kills == (1000 if full else 36):
            break
        name, by_clock = OPERATIONS[kills % len(OPERATIONS)], bool(kills // len(OPERATIONS) % 2)
        with opened(root) as memory:
            operation, entry = plan(name, memory, f"w{number}x", chance)
        old, journal = truth(root), read(root / JOURNAL)
        new = old if name == "rebuild" else rehearsed(root, operation)
        moment = chance.uniform(0, lengths[name, by_clock]) if (name, by_clock) in lengths else -2
        length = run_victim(root, operation, by_clock, moment)

        left = truth(root)
        assert left.keys() == old.keys()
        assert [path for path in left if left[path] not in (old[path], new[path])] == []
        assert words_in(old) & words_in(new) <= words_in(left)
        assert read(root / JOURNAL).startswith(journal)
        traces = check_and_carry_on(root, entry, f"next{number}y", read(root / JOURNAL) != journal)
        if length is None:
            kills += 1
            state = "the old files" if left == old else "the new files" if left == new else "one of each"
            counts.update(["kills", f"kills of {name}", f"left {state}", *traces])
        else:
            assert (left, traces) == (new, [])
            lengths[name, by_clock] = length
    report(counts)
