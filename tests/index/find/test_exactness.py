"""`find` over all projects equals a plain scan of the files, in membership and order."""

import shutil
import tempfile
import unicodedata
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from benchmarks import workload
from memidx import Memory
from memidx.index.database import Database
from tests.support import DATA, eventually, needs_data, read, write


@needs_data
@pytest.mark.parametrize("watch", [False, True])
def test_every_workload_query_has_the_reference_answer(watch, tmp_path):
    facts, queries = workload.build(tmp_path / "w", DATA / "facts.jsonl.xz", 50, 100, seed=3)
    with Memory(None, watch=watch) as memory:
        memory.projects_add(*sorted((tmp_path / "w").glob("p*"))[:40])
        memory.rebuild()
        memory.projects_scan(tmp_path / "w")  # these ten come after the build
        for _, query in queries:
            found = [(hit.score, Path(hit.project).name, hit.id) for hit in memory.find(query, "all")]
            assert found == [(score, f.project, f.id) for score, f in workload.ranked(facts, query, 10)], (
                query
            )


PIECES = [
    "cache",
    "Cach",
    "ab",
    "c",
    "C#",
    "node.js",
    "部署",
    "署名",
    "缓存",
    "결제를",
    "🎉",
    "𠀠",
    "１.5",
    "-v",
    "?.",
    "ΟΣ",
    "é",
    " ",
    " ",
]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join).filter(workload.fold)
FRAGMENTS = st.tuples(TEXTS, st.integers(0, 4), st.integers(1, 6)).map(lambda x: x[0][x[1] : x[1] + x[2]])
KEYWORDS = st.lists(st.tuples(FRAGMENTS.filter(str.strip), st.booleans()), min_size=1, max_size=4)
FOLDERS = st.sampled_from(["a", "b", "c"])


def loose(text):
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())


def scan(entries, keywords, limit):
    """The rule, written again with no thought for speed."""
    tests = set()
    for fragment, quoted in keywords:
        for word in [fragment] if quoted else fragment.split():
            folded = workload.fold(word)
            as_typed = quoted or (folded != loose(word) and len(folded) < 2 and folded.isascii())
            tests.add((loose, loose(word)) if as_typed else (workload.fold, folded))
    scored = [
        (sum(3 if k in f(e.topic or "") else k in f(e.content) for f, k in tests), e)
        for e in entries
        if not e.pending
    ]
    scored.sort(
        key=lambda x: (
            int(x[1].id[1:]) if x[1].id else 10**9,
            x[1].project or "",
            "ARCH" in x[1].path,
            x[1].line,
        )
    )
    scored.sort(key=lambda x: (x[0], x[1].at or ""), reverse=True)
    return [(score, *entry[:11]) for score, entry in scored if score][:limit]


class Machine(RuleBasedStateMachine):
    @initialize()
    def open(self):
        self.root = Path(tempfile.mkdtemp()).resolve()
        for name in "abc":
            (self.root / name).mkdir()
        self.checking = Memory(self.root / "a", self.root / "home")
        self.watching = Memory(self.root / "b", self.root / "home", watch=True)
        self.checking.projects_add(*(self.root / name for name in "abc"))

    def teardown(self):
        if hasattr(self, "root"):
            self.checking.close()
            self.watching.close()
            shutil.rmtree(self.root)

    def file(self, folder, name="MEMORY.md"):
        return self.root / folder / ".dsh-memory" / name

    @rule(
        folder=FOLDERS,
        topic=TEXTS,
        content=TEXTS,
        mode=st.sampled_from(["new", "append", "update"]),
        user=st.booleans(),
    )
    def save(self, folder, topic, content, mode, user):
        self.checking.at(self.root / folder).save(topic, content, mode, scope="user" if user else "project")

    @rule(
        folder=FOLDERS,
        name=st.sampled_from(["MEMORY.md", "MEMORY.md", "ARCHIVE.md"]),
        contents=st.lists(TEXTS, min_size=1, max_size=8),
        comment=st.sampled_from(["", "", " <!-- topic:cache -->", " <!-- at:2025-01-01 topic:部署 -->"]),
    )
    def type_by_hand(self, folder, name, contents, comment):
        file = self.file(folder, name)
        write(
            file,
            "".join(f"- {text.strip()}{comment}\n" for text in contents)
            + (read(file) if file.exists() else ""),
        )

    @rule(folder=FOLDERS, random=st.randoms(use_true_random=False))
    def shuffle_and_trim_by_hand(self, folder, random):
        if self.file(folder).exists():
            lines = read(self.file(folder)).splitlines(keepends=True)
            random.shuffle(lines)
            write(self.file(folder), "".join(lines[1:]))

    @rule(folder=FOLDERS)
    def delete_file(self, folder):
        self.file(folder).unlink(missing_ok=True)

    @rule()
    def delete_index(self):
        shutil.rmtree(self.root / "home" / "memidx" / "index", ignore_errors=True)

    @rule()
    def rebuild(self):
        self.checking.rebuild()

    @rule()
    def hold_rows(self):
        self.watching.find("cache", "all")
        self.watching.context.index.ask_if_open(Database.advance_chores)

    @rule(queries=st.lists(st.tuples(KEYWORDS, st.integers(1, 6)), min_size=1, max_size=6))
    def find(self, queries):
        entries = self.checking.list("all") + self.checking.list("all", archived=True)
        for keywords, limit in queries:
            query = " ".join(f'"{text}"' if quoted else text for text, quoted in keywords)
            for memory in (self.checking, self.watching):  # the first has brought the index up to date
                assert [(hit.score, *hit[:11]) for hit in memory.find(query, "all", limit)] == scan(
                    entries, keywords, limit
                )


Machine.TestCase.settings = settings(
    max_examples=max(40, settings().max_examples // 10), stateful_step_count=30
)
TestFindEqualsTheScan = Machine.TestCase


def test_many_later_facts_keep_their_order(memory, tmp_path):
    other = tmp_path / "other"
    write(other / ".dsh-memory" / "MEMORY.md", "- word <!-- id:m500 at:2025-06-15 -->\n")
    memory.projects_add(other)
    with Memory(None, watch=True) as watching:
        watching.find("word", "all")
        lines = [f"- word <!-- id:m{n:03} at:2025-{n % 12 + 1:02}-{n % 28 + 1:02} -->\n" for n in range(300)]
        write(other / ".dsh-memory" / "MEMORY.md", "".join(lines) + read(other / ".dsh-memory" / "MEMORY.md"))
        expected = scan(memory.list("all"), [("word", False)], 200)
        eventually(lambda: [(hit.score, *hit[:11]) for hit in watching.find("word", "all", 200)] == expected)
