"""Every command, through the API and as a new process, at each size."""

import itertools
import statistics
import time
from collections.abc import Callable
from functools import partial

from benchmarks.harness import Bench, Layout, against_baseline, median_ms, milliseconds, run_memidx
from memidx import Memory

_COUNTER = itertools.count()


def run(bench: Bench) -> None:
    layouts = [bench.layout(size) for size in bench.sizes]
    sizes = [f"{size:,}" for size in bench.sizes]
    api = _through_the_api(layouts)
    bench.table(
        "The API with watch=True: median milliseconds",
        ["call", *sizes, "largest ÷ smallest"],
        ([name, *times, times[-1] / times[0]] for name, times in api.items()),
    )
    processes = [_as_processes(bench, size) for size in bench.sizes]
    bench.table(
        'Commands as new processes: median milliseconds (÷ `python -c "import sqlite3, json, click"`)',
        ["command", *sizes],
        ([name, *("{:.0f} ({:.2f})".format(*x[name]) for x in processes)] for name in processes[0]),
    )


def _through_the_api(layouts: list[Layout]) -> dict[str, list[float]]:
    """The sizes take turns, since the cost of syncing a file drifts over time."""
    memories = [Memory(layout.project, layout.home, watch=True) for layout in layouts]
    times: dict[str, list[list[float]]] = {}
    for memory in memories:
        memory.find("warmup", "all")
    for _ in range(31):
        for place, (memory, layout) in enumerate(zip(memories, layouts, strict=True)):
            for name, ms in _one_round(memory, layout).items():
                times.setdefault(name, [[] for _ in layouts])[place].append(ms)
    results = {name: list(map(statistics.median, each)) for name, each in times.items()}
    time.sleep(1)
    for name, call in _READS.items():
        results[name] = [median_ms(lambda memory=memory, call=call: call(memory), 11) for memory in memories]
    for memory in memories:
        memory.close()
    return results


_READS: dict[str, Callable[[Memory], object]] = {
    "find, one project": lambda memory: memory.find("file list"),
    "search, one project": lambda memory: memory.search("how do I list the files?"),
    "find, one project, as a model": lambda memory: memory.as_model().find("file list"),
    "list": lambda memory: memory.list(),
    "read": lambda memory: memory.read(),
    "read, all, keywords": lambda memory: memory.read("all", keywords="cache timeout"),
    "conflicts": lambda memory: memory.conflicts(),
    "history": lambda memory: memory.history(limit=20),
    "verify, journal and file": lambda memory: memory.verify(index=False),
    "verify, with the index": lambda memory: memory.verify(),
    "usage": lambda memory: memory.usage(),
    "audit_log": lambda memory: memory.audit_log(),
    "audit_stats": lambda memory: memory.audit_stats(),
    "page_show": lambda memory: memory.page_show("Release"),
    "recent": lambda memory: memory.recent(),
    "export": lambda memory: memory.export(),
}


def _one_round(memory: Memory, layout: Layout) -> dict[str, float]:
    """Leaves the file with the entries that it had."""
    topic, times = f"bench-{next(_COUNTER)}", {}

    def timed(name: str, call: Callable[[], object]) -> None:
        times[name] = milliseconds(call)

    timed("save", lambda: memory.save(topic, "The first version."))
    (saved,) = memory.list("project", topic=topic)
    memory.find("version", "all")
    file = layout.project / ".dsh-memory" / "MEMORY.md"
    file.write_bytes(file.read_bytes().replace(b"The first version.", b"Typed by hand: zebra."))
    timed("first find in all after a hand edit", lambda: memory.find("zebra typed", "all"))
    timed("edit", lambda: memory.edit(saved.id, content="The second version."))
    timed("archive", lambda: memory.archive(saved.id))
    timed("restore", lambda: memory.restore(saved.id))
    pending = memory.save(topic, "A contradiction.")
    timed("resolve", lambda: memory.resolve(pending.id, "keep-a"))
    timed("delete", lambda: memory.delete(saved.id))
    timed("undo", memory.undo)
    memory.delete(saved.id)
    timed("page_save", lambda: memory.page_save("Release", f"Tag {topic}, then deploy.", "execution"))
    timed("capture", lambda: memory.capture("bench", f"Why is {topic} slow?", "The cache was cold."))
    return times


def _as_processes(bench: Bench, size: int) -> dict[str, tuple[float, float]]:
    def asking(layout: Layout, *command: str, runs: int = 7) -> tuple[float, float]:
        queries = (query for _, query in layout.queries)
        run_memidx(layout, "audit", "database")  # takes in what earlier benchmarks changed
        return against_baseline(lambda: run_memidx(layout, *command, next(queries)), runs)

    results = {
        "`find --all`, changed": asking(bench.worn(size), "find", "--all", runs=35),
        "`find --all`": asking(layout := bench.layout(size), "find", "--all", runs=35),
    }
    for line in ("find --all --limit 10", "find", "search", "search --all"):
        results[f"`{line}`"] = asking(layout, *line.split())
    results["`save`"] = against_baseline(
        lambda: run_memidx(layout, "save", f"bench-{next(_COUNTER)}", "One more fact."), 5
    )
    plain = ("read", "list", "conflicts", "history", "usage", "usage --all", "audit log", "audit stats",
             "page list", "recent", "export", "projects list", "config", "verify")  # fmt: skip
    for line in plain:
        results[f"`{line}`"] = against_baseline(partial(run_memidx, layout, *line.split()), 5)
    return results
