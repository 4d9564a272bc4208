"""Facts checked against the code: how many are rightly marked on a real history, and what it costs."""

import ast
import itertools
import os
import random
import re
import shutil
import statistics
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import Bench, median_ms, milliseconds
from memidx import Memory

REPOSITORY = Path(__file__).parent.parent
BEFORE_REGROUPING = "Share logic that was written twice, and drop repeated work"
FACTS = 600
LARGE_FILES = 100_000
OLD_DAY, NEW_DAY = "2025-01-01", "2025-02-01"
# The sentences also hold names that are in neither tree. A plain word looks like a name only when quoted.
SENTENCES = (
    "{name} in {path} must stay pure, unlike lodash's cloneDeep",
    "Change `{name}` only together with {file}",
    "{file} is slow to import on macOS; see upstream/NOTES.txt",
    "Never call {name}() while the lock is held",
    "修改 {path} 之前先运行全部测试",
    "Prefer `{name}` to a new helper, as the README.rst of OpenStack says",
    "The tests for {name} are flaky under heavy load",
)


class Written(NamedTuple):
    """A fact about the old tree, and whether something that it names is absent from the new one."""

    text: str
    lost: bool


def git(root: Path, *arguments: object, day: str = NEW_DAY) -> str:
    """Run git with none of the user's settings, dating any commit on `day`."""
    variables = {"PATH": os.environ["PATH"], "HOME": str(root), "GIT_COMMITTER_DATE": f"{day}T12:00:00"}
    command = ["git", "-c", "user.name=b", "-c", "user.email=b@example.invalid", "-c", "gc.auto=0"]
    command += map(str, arguments)
    return subprocess.run(command, cwd=root, env=variables, check=True, capture_output=True, text=True).stdout


def commit_tree(root: Path, source: Path, day: str) -> None:
    """Make the repository hold what the folder `source` does."""
    git(root, f"--work-tree={source}", "add", "-A", "-f")
    git(root, "commit", "-qm", day, day=day)
    git(root, "reset", "-q", "--hard")
    git(root, "clean", "-qfd", "-e", ".dsh-memory")


def write_facts(old: Path, new: Path, rng: random.Random) -> list[Written]:
    """Write facts about the old tree's definitions, and label them by reading the whole of the new tree."""
    definitions = [
        (node.name, path.relative_to(old).as_posix())
        for path in sorted(old.rglob("*.py"))
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and not node.name.startswith(("test", "__"))
    ]
    files = [path for path in new.rglob("*") if path.is_file()]
    words = {x for path in files for x in re.findall(r"\w+", path.read_text("utf-8", "replace"), re.ASCII)}
    file_names = {path.name for path in files}
    facts = {}
    for name, path in rng.sample(definitions, min(FACTS, len(definitions))):
        sentence, file = rng.choice(SENTENCES), path.rpartition("/")[2]
        absent = {
            "name": name not in words,
            "path": not (new / path).exists(),
            "file": file not in file_names,
        }
        lost = any(is_absent for slot, is_absent in absent.items() if f"{{{slot}}}" in sentence)
        facts[sentence.format(name=name, path=path, file=file)] = lost
    return list(itertools.starmap(Written, facts.items()))


def accuracy(scratch: Path, old: Path, new: Path, seed: int) -> list[tuple[str, str, str]]:
    """Save facts in the old tree, commit the new one, and count the marks in three settings."""
    root, home = scratch / "project", scratch / "home"
    root.mkdir(parents=True)
    git(root, "init", "-q")
    commit_tree(root, old, OLD_DAY)
    git(root, "branch", "left-behind")
    facts = write_facts(old, new, random.Random(seed))

    def row(setting: str, project: Path) -> tuple[str, str, str]:
        with Memory(project, home) as memory:
            marked = {item.entries[0].content for item in memory.outdated()}
        lost, rest = ([x.text in marked for x in facts if x.lost == label] for label in (True, False))
        return setting, *(f"{sum(x) / len(x):.1%} of {len(x)}" for x in (lost, rest))

    with Memory(root, home, config={"projectMaxBytes": 1_000_000}) as memory:
        for number, fact in enumerate(facts):
            memory.save(f"t{number}", fact.text)
    commit_tree(root, new, NEW_DAY)
    git(root, "add", "-f", ".dsh-memory")
    git(root, "commit", "-qm", "memory")
    git(scratch, "clone", "-q", "--depth=1", root.as_uri(), "shallow")
    rows = [row("where they were saved", root), row("in a shallow clone", scratch / "shallow")]
    lines = (f"- {x.text} <!-- id:m{number} at:{OLD_DAY} -->\n" for number, x in enumerate(facts))
    (root / ".dsh-memory" / "MEMORY.md").write_text("".join(lines), "utf-8")
    return [*rows, row("by their dates alone", root)]


def costs(scratch: Path, files: int) -> list[object]:
    """Time saves and checks of 50 facts, in a repository of so many small files."""
    root = scratch / f"files-{files}"

    def path_of(number: int) -> Path:
        return root / f"package{number // 100}" / f"module{number}.py"

    for number in range(files):
        path_of(number).parent.mkdir(parents=True, exist_ok=True)
        path_of(number).write_text("".join(f"def step_{number}_{n}(value): ...\n" for n in range(10)))
    git(root, "init", "-q")
    git(root, "add", "-A")
    git(root, "commit", "-qm", "all")
    numbers = itertools.count()
    with Memory(root, scratch / "home", config={"projectMaxBytes": 1_000_000}) as memory:

        def save(sentence: str) -> float:
            number = next(numbers)
            return milliseconds(lambda: memory.save(f"t{number}", sentence.format(n=number), "append"))

        memory.save("first", "step_0_0 comes first")
        first = milliseconds(memory.outdated)
        sentences = ("Note {n}", "step_{n}_1 is in module{n}.py", "step_{n}_1 uses notHere")
        rounds = [[save(sentence) for sentence in sentences] for _ in range(17)]
        saves = list(map(statistics.median, zip(*rounds, strict=True)))
        time.sleep(0.1)  # the times of a file that was just written are not trusted
        unchanged = median_ms(memory.outdated, 5)
        for number in range(1, 31, 3):
            path_of(number).write_text("")
        git(root, "commit", "-qam", "ten files")
        after_commit = milliseconds(memory.outdated)
        assert len(memory.outdated()) == 10
    return [files, *saves, first, unchanged, after_commit]


def run(bench: Bench) -> None:
    scratch = bench.scratch / "outdated"
    try:
        before = git(REPOSITORY, "log", "-1", "--format=%H", "-F", f"--grep={BEFORE_REGROUPING}").strip()
    except subprocess.CalledProcessError:
        before = ""
    if before:
        for name, commit in (("old", before), ("new", "HEAD")):
            (scratch / name).mkdir(parents=True)
            git(REPOSITORY, "archive", "-o", scratch / "tree.zip", commit)
            shutil.unpack_archive(scratch / "tree.zip", scratch / name)
        bench.table(
            "Facts about memidx before it was regrouped, checked now",
            ["checked", "marked, of those that lost a name", "marked, of the rest"],
            accuracy(scratch / "own", scratch / "old", scratch / "new", bench.seed),
        )
    else:
        bench.note("Marks on outdated facts are not measured: that takes memidx's git history.")
    saves = ["save, no names", "save, names found", "save, a name not found"]
    bench.table(
        "Checking 50 facts against the code, ms",
        ["files", *saves, "first check", "nothing changed", "after a commit of 10 files"],
        [costs(scratch, files) for files in (300, min(LARGE_FILES, max(bench.sizes)))],
    )
