"""The audit beside DuckDB and beside reading the files in Python, and what a long journal costs."""

import json
import os
import random
import re
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import audit_peer
from benchmarks.harness import Bench, Layout, median_ms, milliseconds, run_memidx
from benchmarks.workload import fold
from memidx import Memory
from memidx.core.journal.display import local_time

RECORDS_PER_FACT = 10
MOST_FACTS = 100_000
DIMENSIONS = ("op", "day", "topic", "project", "session", "actor")
_OPS = {"update": 40, "dedupe": 25, "save": 15, "delete": 8, "reject": 5, "conflict": 4, "resolve": 3}
_SETTLE_SECONDS = 0.1  # a file that changed within the clock's grain is read again on every call


def with_long_journals(bench: Bench, facts: int, records: int, name: str) -> Layout:
    """A new layout whose journals hold `records` in all: later work on the same topics, in sessions."""
    layout, rng = bench.new_layout(facts, name, indexed=False), random.Random(bench.seed)
    journals = sorted(layout.root.glob("*/.dsh-memory/runs.jsonl"))
    for journal in journals:
        saves = [json.loads(line) for line in journal.read_bytes().splitlines()]
        with journal.open("a", encoding="utf-8") as file:
            file.writelines(_later_lines(saves, records // len(journals) - len(saves), rng))
    run_memidx(layout, "rebuild")
    return layout


def _later_lines(saves: list[dict], count: int, rng: random.Random) -> list[str]:
    lines = []
    for number, op in enumerate(rng.choices(list(_OPS), list(_OPS.values()), k=count)):
        if number % 50 == 0:
            day, session = rng.choice(saves)["at"][:10], f"session-{rng.getrandbits(64):016x}"
        at = f"{day}T{10 + number % 50 // 5}:{rng.randrange(60):02}:{rng.randrange(60):02}.000Z"
        by = {"by": "user"} if op == "resolve" or rng.random() < 0.2 else {}
        record = rng.choice(saves) | {"at": at, "op": op, "session": session} | by
        if op == "resolve":
            record |= {"action": "keep-a", "keep": record["id"]}
        lines.append(json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n")
    return lines


def _records(root: Path):
    for journal in root.glob("*/.dsh-memory/runs.jsonl"):
        project = str(journal.parents[1])
        with journal.open(encoding="utf-8") as lines:
            for line in lines:
                try:
                    yield project, json.loads(line)
                except ValueError:
                    continue


def _topic_keys(counts) -> Counter:
    merged = Counter()
    for topic, count in counts:
        merged[fold(topic or "").replace(" ", "")] += count
    return merged


def stats_from_files(root: Path, by: str) -> Counter:
    if by == "project":
        return Counter(project for project, _ in _records(root))
    if by == "day":
        return Counter(local_time(record["at"], "%Y-%m-%d") for _, record in _records(root))
    if by == "actor":
        return Counter(record.get("by", "model") for _, record in _records(root))
    counts = Counter(record.get(by) for _, record in _records(root))
    return _topic_keys(counts.items()) if by == "topic" else counts


def usage_from_files(root: Path) -> dict[str, tuple]:
    """Bytes, entries, journal records and each section's entries, by project."""
    runs, found = stats_from_files(root, "project"), {}
    for path in root.glob("*/.dsh-memory/MEMORY.md"):
        data, project = path.read_bytes(), str(path.parents[1])
        parts = re.split(r"(?m)^## (.*)", data.decode())[1:]
        sections = {name: text.count("\n- ") for name, text in zip(parts[::2], parts[1::2], strict=True)}
        found[project] = len(data), sum(sections.values()), runs[project], sections
    return found


def _comparable_usage(rows: list[dict]) -> dict[str, tuple]:
    return {
        x["project"]: (x["bytes"], x["entries"], x["runs"], {y["name"]: y["entries"] for y in x["sections"]})
        for x in rows
        if x["project"]
    }


def _comparable_stats(by: str, rows: list[dict]) -> Counter:
    counts = [(row["key"], row["count"]) for row in rows]
    return _topic_keys(counts) if by == "topic" else Counter(dict(counts))


def _compare(
    layout: Layout, args: list[str], from_files: Callable, comparable: Callable, calls: list[Callable]
) -> list[object]:
    started = time.perf_counter()
    expected = from_files()
    slow = (time.perf_counter() - started) * 1000
    if comparable(json.loads(run_memidx(layout, *args, "--json"))) != expected:
        raise AssertionError(f"memidx {' '.join(args)} differs from the files")
    times = [median_ms(call, 7) for call in (*calls, partial(run_memidx, layout, *args))]
    return [f"`{' '.join(args)}`", slow, *(f"{ms:,.1f} ({slow / ms:,.0f}×)" for ms in times)]


def _against_the_files(bench: Bench, layout: Layout, records: int) -> None:
    with (
        Memory(layout.project, layout.home, watch=True) as watching,
        Memory(layout.project, layout.home) as plain,
    ):
        rows = [
            _compare(
                layout,
                ["audit", "stats", "--by", by],
                partial(stats_from_files, layout.root, by),
                partial(_comparable_stats, by),
                [partial(memory.audit_stats, by) for memory in (watching, plain)],
            )
            for by in DIMENSIONS
        ]
        calls = [partial(memory.usage, "all") for memory in (watching, plain)]
        from_files = partial(usage_from_files, layout.root)
        rows.append(_compare(layout, ["usage", "--all"], from_files, _comparable_usage, calls))
    title = f"Audit of {records:,} records in {len(list(layout.root.glob('p*'))):,} projects, in ms"
    bench.table(title, ["", "reading the files", "API, `watch=True`", "API", "command"], rows)
    bench.note("Every answer equals the files'. Each journal ends in a foreign line and a torn one.")


def _as_a_journal_grows(bench: Bench, records: int) -> list[object]:
    layout = with_long_journals(bench, 100, records, f"journal-{records}")
    saves, questions = [], []
    with Memory(layout.project, layout.home) as memory:
        memory.save("first", "The first save reads a journal that memidx did not write.")
        before = sum(count for _, count in memory.audit_stats("op"))
        for number in range(21):
            saves.append(milliseconds(partial(memory.save, f"topic-{number}", f"Fact {number}.")))
            time.sleep(_SETTLE_SECONDS)
            questions.append(milliseconds(partial(memory.audit_stats, "op")))
        if sum(count for _, count in memory.audit_stats("op")) != before + len(saves):
            raise AssertionError("an appended record was not counted")
        return [records, sorted(saves)[10], sorted(questions)[10], median_ms(memory.audit_log)]


def run(bench: Bench) -> None:
    os.environ["TZ"] = "UTC"  # `audit stats` counts local days, and its peers count the journal's
    time.tzset()
    facts = min(bench.sizes[-1], MOST_FACTS)
    records = facts * RECORDS_PER_FACT
    layout = with_long_journals(bench, facts, records, "audit")
    audit_peer.compare(bench, layout, records, DIMENSIONS)
    for journal in layout.root.glob("*/.dsh-memory/runs.jsonl"):
        with journal.open("ab") as file:
            file.write(b'<<<<<<< HEAD\n{"at":"2026-10-01T08:30:00.000Z","op":"sa')
    time.sleep(_SETTLE_SECONDS)
    _against_the_files(bench, layout, records)
    bench.table(
        "One project, as its journal grows, in ms",
        ["records", "save", "`audit_stats`, taking in that record", "`audit_log`"],
        [_as_a_journal_grows(bench, size) for size in sorted({1000, records // 10, records})],
    )
