"""What the benchmarks share: laid-out workloads, throw-away homes, timing, and the one report."""

import gc
import os
import random
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks import workload
from memidx import Memory

MEMIDX = [shutil.which("memidx", path=os.path.dirname(sys.executable)) or "memidx"]
BASELINE = [sys.executable, "-c", "import sqlite3, json, click"]
FACTS_PER_PROJECT = 100
CHANGES = 2000
_IDLE_SECONDS = 0.01  # of processor time in a second


@dataclass(frozen=True)
class Layout:
    """The workload on disk, with a home in which all its projects are known, shared and indexed."""

    root: Path
    home: Path
    facts: list[workload.Fact]
    queries: list[tuple[str, str]]  # kind, keywords

    @property
    def project(self) -> Path:
        return self.root / "p00000"

    @property
    def env(self) -> dict[str, str]:
        return clean_env(self.home)


def clean_env(home: Path) -> dict[str, str]:
    """For a child process that must see nothing of the real user."""
    kept = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    user = str(home.parent)
    return kept | {
        "HOME": user,
        "USERPROFILE": user,
        "MEMIDX_HOME": str(home),
        "MEMIDX_LANG": "en",
        "TZ": "UTC",
    }


@dataclass
class Bench:
    """Handed to each module's `run`. A module that needs something absent calls `note` and returns."""

    data: Path  # holds facts.jsonl.xz and retrieval/
    scratch: Path  # removed after the run
    sizes: Sequence[int]  # numbers of facts, smallest first
    seed: int
    report: list[str] = field(default_factory=list)
    chart: str | None = None  # SVG
    _layouts: dict[tuple[str, int], Layout] = field(default_factory=dict)

    def layout(self, facts: int) -> Layout:
        """Shared by all modules, so one that changes more than a few files takes `new_layout`."""
        return self._shared(("built", facts), lambda: self.new_layout(facts, f"shared-{facts}"))

    def worn(self, facts: int, spare: Layout | None = None) -> Layout:
        """Shared too: one that has had `CHANGES` saves and hand edits since its build, with new queries."""
        return self._shared(
            ("changed", facts), lambda: _wear(spare or self.new_layout(facts, f"worn-{facts}"), self.seed)
        )

    def _shared(self, key: tuple[str, int], make: Callable[[], Layout]) -> Layout:
        if key not in self._layouts:
            self._layouts[key] = make()
            gc.freeze()  # or collections would look through all its facts in the middle of a timed call
        read_once((self._layouts[key].home / "memidx" / "index").iterdir())
        return self._layouts[key]

    def new_layout(
        self, facts: int, name: str, per_project: int = FACTS_PER_PROJECT, indexed: bool = True
    ) -> Layout:
        """Return a workload of its own. Without `indexed`, the caller builds the index."""
        root, home = self.scratch / name / "projects", self.scratch / name / "user" / ".dsh"
        source = self.data / "facts.jsonl.xz"
        laid_out = workload.build(root, source, max(1, facts // per_project), per_project, self.seed)
        with Memory(None, home) as memory:
            memory.config_set("projectMaxBytes", 1_000_000)
            memory.config_set("timer.enabled", False)
            memory.projects_scan(root, share=True)
        layout = Layout(root, home, *laid_out)
        if indexed:
            run_memidx(layout, "rebuild")
        return layout

    def table(self, title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Adds a Markdown table to the report, and prints it."""
        lines = [columns, ["---"] * len(columns), *([_cell(value) for value in row] for row in rows)]
        self.note(f"### {title}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines))

    def note(self, text: str) -> None:
        self.report.append(text)
        print(text, end="\n\n", flush=True)


def _wear(layout: Layout, seed: int) -> Layout:
    """Saves and hand edits in turn, each taken into the index."""
    rng, saved = random.Random(seed), [fact for fact in layout.facts if fact.id]
    with Memory(layout.project, layout.home, watch=True) as memory:
        for step in range(CHANGES):
            victim, source = rng.choice(saved), rng.choice(saved)
            here = memory.at(layout.root / victim.project)
            if step % 2:
                here.save(source.topic, source.text, "append")
            else:
                file = layout.root / victim.project / ".dsh-memory" / "MEMORY.md"
                text = file.read_text(encoding="utf-8")
                file.write_text(
                    text.replace(f" <!-- id:{victim.id} ", f" edited <!-- id:{victim.id} "), "utf-8"
                )
            here.find("edited", "all")
        facts = [
            workload.Fact(
                Path(x.project).name,
                x.id,
                x.topic or "",
                x.content,
                x.at or "",
                *map(workload.fold, (x.topic or "", x.content)),
                x.line,
            )
            for x in memory.list("all")
        ]
    return Layout(layout.root, layout.home, facts, list(workload.make_queries(facts, 50, rng)))


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def read_once(files: Iterable[Path]) -> None:
    """A virtual machine may drop idle files from its cache, and the race is not about the disk."""
    for file in filter(Path.is_file, files):
        with file.open("rb") as opened:
            while opened.read(1 << 20):
                pass


def wait_until_idle() -> None:
    """Wait until the watchers have settled and taken what they hold into memory, as in a running server."""
    while True:
        before = time.process_time()
        time.sleep(1)
        if time.process_time() - before < _IDLE_SECONDS:
            return


def milliseconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return (time.perf_counter() - started) * 1000


def median_ms(call: Callable[[], object], runs: int = 21) -> float:
    return statistics.median(milliseconds(call) for _ in range(runs))


def against_baseline(
    command: Callable[[], object], runs: int = 21, before: Callable[[], object] | None = None
) -> tuple[float, float]:
    """Median milliseconds of something that starts a process, and its ratio to `BASELINE`, taken in turns."""
    pairs = []
    for _ in range(runs):
        if before:
            before()
        pairs.append((milliseconds(command), milliseconds(lambda: subprocess.run(BASELINE))))
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    return ours, ours / theirs


def run_memidx(layout: Layout, *args: str, input: bytes = b"") -> bytes:
    """The installed command, in the workload's first project. Raises unless it succeeds."""
    options = {"cwd": layout.project, "env": layout.env, "input": input}
    return subprocess.run([*MEMIDX, *args], capture_output=True, check=True, **options).stdout


def peak_megabytes(pid: int | str = "self") -> float:
    """The most memory that a running process has held. Linux only."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024
