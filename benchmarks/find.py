"""`find` over all projects, and the build behind it, beside the scan, plain FTS5 and tantivy."""

import json
import multiprocessing
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import repeat
from operator import contains
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import chart, peers, workload
from benchmarks.harness import Bench, Layout, milliseconds, peak_megabytes, read_once, wait_until_idle
from memidx import Memory
from memidx.core.masking import MASK, mask

MODEL, PERSON = "memidx, as a model", "memidx, as a person"
SLOW_PEER_SECONDS = 10  # a slow peer answers as many whole rounds of the kinds as fit in this
_MASKED_DEPTH = 100  # of the best facts, among which the reference looks for a model's ten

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
        layout = bench.new_layout(size, f"find-{size}", indexed=False)
        facts = workload.in_tie_order(layout.facts)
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
        rounds = [[build() for build in builders.values()] for _ in range(1 if size >= 1_000_000 else 3)]
        built = dict(zip(builders, map(statistics.median_low, zip(*rounds, strict=True)), strict=True))
        ours = next(iter(built.values()))[0]
        builds += [(size, name, *figures, ours / figures[0]) for name, figures in built.items()]

        kinds = list(dict.fromkeys(kind for kind, _ in layout.queries))
        slow = {"scan": peers.scan(facts), "plain FTS5": peers.fts5(facts, folders["fts5"])}
        speeds += _race(size, "built", layout, facts, folders["tantivy"], slow)

        layout = bench.worn(size, layout)
        facts = workload.in_tie_order(layout.facts)
        fresh = layout.root.parent / "tantivy-again"
        fresh.mkdir()
        peers.build_tantivy(facts, fresh, 1)
        speeds += _race(size, "changed", layout, facts, fresh, {})
    means: dict[str, list[tuple[str, float]]] = {}
    for size, state, engine, *_, mean, _, _ in speeds:
        if state == "built":
            means.setdefault(f"{size:,} facts", []).append((engine, mean))
    bench.chart = chart.bars(
        "find over all projects: mean time of a query (logarithmic; shorter is better)", means
    )
    bench.table(
        "find over all projects: median milliseconds by kind of query",
        ["facts", "index", "engine", *kinds, "mean", "mean ÷ the model's", "exact"],
        speeds,
    )
    bench.table(
        "Building the index",
        ["facts", "engine", "seconds", "MB on disk", "peak MB", "memidx's time ÷ its"],
        builds,
    )


class _Answer(NamedTuple):
    milliseconds: float
    hits: list


def _race(
    size: int,
    state: str,
    layout: Layout,
    facts: list[workload.Fact],
    tantivy_folder: Path,
    slow_peers: dict[str, peers.Finder],
) -> list[list[object]]:
    """Return a table row for each engine, which is opened anew, warmed, and asked each query once."""
    queries = [query for _, query in layout.queries]
    read_once([*(layout.home / "memidx" / "index").iterdir(), *tantivy_folder.iterdir()])
    with (
        Memory(layout.project, layout.home, watch=True) as server,
        Memory(layout.project, layout.home, watch=True) as person,
    ):
        engines = {
            MODEL: partial(server.as_model().find, scope="all"),
            "tantivy": peers.tantivy_finder(None, tantivy_folder),
            PERSON: partial(person.find, scope="all"),
            "tantivy, no text": peers.tantivy_finder(facts, tantivy_folder),
        }
        results = _in_turns(engines, queries)
    kinds = len({kind for kind, _ in layout.queries})
    for name, find in slow_peers.items():
        read_once(layout.root.parent.glob("fts5/*"))
        results[name] = _while_there_is_time(find, queries, kinds)
    reference = _Reference(facts)
    as_person, as_model = zip(*map(reference.answers, queries), strict=True)
    rows, ours = [], statistics.mean(answer.milliseconds for answer in results[MODEL])
    for name, answers in results.items():
        times = [answer.milliseconds for answer in answers]
        expected = as_model if name == MODEL else as_person
        exact = sum(_names(x.hits) == _names(right) for x, right in zip(answers, expected, strict=False))
        medians = (statistics.median(times[kind::kinds]) for kind in range(kinds))
        mean = statistics.mean(times)
        rows.append([size, state, name, *medians, mean, mean / ours, f"{exact}/{len(answers)}"])
    return rows


def _names(hits: Sequence) -> list[tuple[str, str]]:
    """Return each hit's project, with its id or else its text."""
    return [
        (Path(hit.project).name, hit.id or (hit.text if isinstance(hit, workload.Fact) else hit.content))
        for hit in hits
    ]


def _timed(find: Callable[[str], list], query: str) -> _Answer:
    started = time.perf_counter()
    hits = find(query)
    return _Answer((time.perf_counter() - started) * 1000, hits)


def _in_turns(engines: dict[str, Callable[[str], list]], queries: list[str]) -> dict[str, list[_Answer]]:
    """Ask the engines in turns, one query each, so that none keeps the processor's caches to itself.

    Each starts elsewhere in the list, so that none finds a query's data just read by another.
    """
    for find in engines.values():
        find("warmup")
    wait_until_idle()
    answers: dict[str, dict[int, _Answer]] = {name: {} for name in engines}
    for turn in range(len(queries)):
        for place, (name, find) in enumerate(engines.items()):
            number = (turn + place * len(queries) // len(engines)) % len(queries)
            answers[name][number] = _timed(find, queries[number])
    return {name: [found[number] for number in sorted(found)] for name, found in answers.items()}


def _while_there_is_time(find: peers.Finder, queries: list[str], kinds: int) -> list[_Answer]:
    """Ask whole rounds of the kinds of query, until `SLOW_PEER_SECONDS` have passed."""
    find("warmup")
    answers, deadline = [], time.monotonic() + SLOW_PEER_SECONDS
    while len(answers) < len(queries) and time.monotonic() < deadline:
        answers += [_timed(find, query) for query in queries[len(answers) :][:kinds]]
    return answers


class _Reference:
    """The keyword rule as a scan of every fact, like `workload.ranked` but in arrays."""

    def __init__(self, facts_in_tie_order: list[workload.Fact]) -> None:
        self._facts = facts_in_tie_order
        self._texts = [f"{fact.folded_topic} {fact.folded_text}" for fact in self._facts]
        topics: dict[str, int] = {}
        self._topic_of = np.array([topics.setdefault(x.folded_topic, len(topics)) for x in self._facts])
        self._topics = list(topics)

    def answers(self, query: str) -> tuple[list[workload.Fact], list[workload.Fact]]:
        """Return a person's ten best facts, and a model's, for whom masked text scores nothing."""
        scores = np.zeros(len(self._facts), np.int8)
        for word in set(workload.fold(query).split()):
            scores += _holding(self._texts, word) + 2 * _holding(self._topics, word)[self._topic_of]
        best = [n for n in np.argsort(-scores, kind="stable")[:_MASKED_DEPTH].tolist() if scores[n]]
        masked = {n: min(scores[n], _score_when_masked(self._facts[n], query)) for n in best}
        for_a_model = sorted(filter(masked.get, best), key=lambda n: (-masked[n], n))
        return [self._facts[n] for n in best[:10]], [self._facts[n] for n in for_a_model[:10]]


def _holding(texts: list[str], word: str) -> np.ndarray:
    return np.frombuffer(bytes(map(contains, texts, repeat(word))), np.int8)


def _score_when_masked(fact: workload.Fact, query: str) -> int:
    topic, text = (workload.fold(mask(x).text.replace(MASK, " ")) for x in (fact.topic, fact.text))
    found = workload.ranked([fact._replace(folded_topic=topic, folded_text=text)], query, 1)
    return sum(score for score, _ in found)


def _rebuild(layout: Layout) -> tuple[float, float, float]:
    shutil.rmtree(layout.home / "memidx" / "index", ignore_errors=True)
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
