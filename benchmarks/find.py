"""`find` over all projects, and the build behind it, beside the scan, plain FTS5 and tantivy."""

import json
import multiprocessing
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import chart, peers, workload
from benchmarks.harness import Bench, Layout, milliseconds, peak_megabytes, read_once
from memidx import Memory

SLOW_PEER_SECONDS = 20  # a slow peer answers as many whole rounds of the kinds as fit in this

_REBUILD = """
import json, resource, time
started = time.perf_counter()
from memidx import Memory
Memory(None).rebuild()
seconds = time.perf_counter() - started
own = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
print(json.dumps([seconds, (own + resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) / 1024]))
"""


def run(bench: Bench) -> None:
    builds, speeds, kinds = [], [], []
    for size in bench.sizes:
        layout = bench.new_layout(size, f"find-{size}")
        facts = peers.in_tie_order(layout.facts)
        folders = {name: layout.root.parent / name for name in ("fts5", "tantivy", "tantivy-2")}
        builders = {
            "memidx, with journals and search": partial(_rebuild, layout),
            "plain FTS5": partial(_build, peers.build_fts5, facts, folders["fts5"]),
            "tantivy, 1 thread": partial(_build, peers.build_tantivy, facts, folders["tantivy"], 1),
            "tantivy, 2 threads": partial(_build, peers.build_tantivy, facts, folders["tantivy-2"], 2),
            "tantivy, 2 threads, no text": partial(
                _build, peers.build_tantivy, facts, folders["tantivy-2"], 2, False
            ),
        }
        rounds = [[build() for build in builders.values()] for _ in range(1 if size >= 1_000_000 else 5)]
        built = dict(zip(builders, map(statistics.median_low, zip(*rounds, strict=True)), strict=True))
        ours = next(iter(built.values()))[0]
        builds += [(size, name, *figures, ours / figures[0]) for name, figures in built.items()]

        kinds = list(dict.fromkeys(kind for kind, _ in layout.queries))
        tantivy = _tantivy(facts, folders["tantivy"])
        slow = {"scan": peers.scan(facts), "plain FTS5": peers.fts5(facts, folders["fts5"])}
        speeds += _race(size, "built", layout, facts, layout.queries, tantivy | slow)

        layout = bench.worn(size, layout)
        facts = peers.in_tie_order(layout.facts)
        fresh = layout.root.parent / "tantivy-again"
        fresh.mkdir()
        peers.build_tantivy(facts, fresh, 1)
        speeds += _race(size, "changed", layout, facts, layout.queries, _tantivy(facts, fresh))
    means: dict[str, list[tuple[str, float]]] = {}
    for size, state, engine, *_, mean, _, _ in speeds:
        if state == "built":
            means.setdefault(f"{size:,} facts", []).append((engine, mean))
    bench.chart = chart.bars(
        "find over all projects: mean time of a query (logarithmic; shorter is better)", means
    )
    bench.table(
        "find over all projects: median milliseconds by kind of query",
        ["facts", "index", "engine", *kinds, "mean", "mean ÷ memidx's", "exact"],
        speeds,
    )
    bench.table(
        "Building the index",
        ["facts", "engine", "seconds", "MB on disk", "peak MB", "memidx's time ÷ its"],
        builds,
    )


def _tantivy(facts: list[workload.Fact], folder: Path) -> dict[str, peers.Finder]:
    return {
        "tantivy": peers.tantivy_finder(None, folder),
        "tantivy, no text": peers.tantivy_finder(facts, folder),
    }


def _race(
    size: int,
    state: str,
    layout: Layout,
    facts: list[workload.Fact],
    queries: list[tuple[str, str]],
    rivals: dict[str, peers.Finder],
) -> list[list[object]]:
    """Each engine is opened anew, warmed by one query, and then asked each query once."""
    right = _reference(facts)
    read_once((layout.home / "memidx" / "index").iterdir())
    with Memory(layout.project, layout.home, watch=True) as memory:
        memory.find("warmup", "all")
        time.sleep(1)  # lets the watcher settle
        results = {"memidx": _ask(lambda query: memory.find(query, "all"), queries)}
    for name, find in rivals.items():
        read_once(layout.root.parent.glob("fts5/*" if "FTS5" in name else "tantivy*/*"))
        find("warmup")
        results[name] = _ask(find, queries)
    expected = [right(query) for _, query in queries]
    rows, ours = [], statistics.mean(ms for ms, _ in results["memidx"])
    for name, answers in results.items():
        by_kind: dict[str, list[float]] = {}
        for (kind, _), (ms, _) in zip(queries, answers, strict=False):
            by_kind.setdefault(kind, []).append(ms)
        found = ([(Path(hit.project).name, hit.id) for hit in hits] for _, hits in answers)
        exact = sum(a == b for a, b in zip(found, expected, strict=False))
        mean = statistics.mean(ms for ms, _ in answers)
        medians = map(statistics.median, by_kind.values())
        rows.append([size, state, name, *medians, mean, mean / ours, f"{exact}/{len(answers)}"])
    return rows


def _ask(find: Callable[[str], list], queries: list[tuple[str, str]]) -> list[tuple[float, list]]:
    answers, deadline = [], time.monotonic() + SLOW_PEER_SECONDS
    for kind, query in queries:
        if kind == queries[0][0] and time.monotonic() > deadline:
            break
        started = time.perf_counter()
        hits = find(query)
        answers.append(((time.perf_counter() - started) * 1000, hits))
    return answers


def _reference(facts: list[workload.Fact]) -> Callable[[str], list[tuple[str, str]]]:
    """`workload.ranked`, on the facts that hold any keyword at all: the same answer, sooner."""
    texts = [f"{fact.folded_topic} {fact.folded_text}" for fact in facts]

    def answer(query: str) -> list[tuple[str, str]]:
        holders = {n for word in workload.fold(query).split() for n, text in enumerate(texts) if word in text}
        return [
            (fact.project, fact.id) for _, fact in workload.ranked([facts[n] for n in holders], query, 10)
        ]

    return answer


def _rebuild(layout: Layout) -> tuple[float, float, float]:
    shutil.rmtree(layout.home / "memidx" / "index")
    done = subprocess.run([sys.executable, "-c", _REBUILD], env=layout.env, capture_output=True, check=True)
    seconds, peak = json.loads(done.stdout)
    return seconds, _megabytes(layout.home / "memidx" / "index"), peak


def _build(
    build: Callable[..., None], facts: list[workload.Fact], folder: Path, *more: int
) -> tuple[float, ...]:
    """In a fork, so that the peak is what the build added to the facts that were already in memory."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    ours, theirs = multiprocessing.Pipe()

    def measure() -> None:
        Path("/proc/self/clear_refs").write_text("5")
        before = peak_megabytes()
        theirs.send((milliseconds(lambda: build(facts, folder, *more)) / 1000, peak_megabytes() - before))

    child = multiprocessing.get_context("fork").Process(target=measure)
    child.start()
    child.join()
    assert child.exitcode == 0
    seconds, peak = ours.recv()
    return seconds, _megabytes(folder), peak


def _megabytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.iterdir()) / 2**20
