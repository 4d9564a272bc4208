"""How long each of the panel's views takes to answer over HTTP, with little and with much stored."""

import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

from benchmarks.audit import MOST_FACTS, RECORDS_PER_FACT, with_long_journals
from benchmarks.harness import MEMIDX, Bench, Layout, milliseconds
from memidx import Memory

FEW = 1000
MOST_TIMES_SLOWER = 3
_RUNS = 21
_WORDS_A_RUN = 7  # one query of each of the workload's kinds
# Each view's address, and something that it shows only when it has really answered.
_VIEWS = {
    "Browse": ("browse", "entry fact"),
    "Pages": ("pages", "Release"),
    "Turns": ("turns", "cache was cold"),
    "Usage": ("usage", "p0000"),
    "Conflicts": ("conflicts", "Keep A"),
    "Timeline": ("audit", "timeline"),
    "Timeline, all projects": ("audit?in=all", "timeline"),
    "Timeline, all projects, filtered": ("audit?in=all&op=save&actor=model", "timeline"),
    "Replay": ("check", "verdict"),
    "Charts": ("charts", "by-day"),
    "Charts, all projects": ("charts?in=all", "by-day"),
    "SQL box, all projects": ("sql?in=all&sql=SELECT+*+FROM+runs+LIMIT+25", "<td"),
    "Project switcher": ("projects?name=p0", "p00001"),
    "Search": ("search?", "<h1>Search"),
    "Search, all projects": ("search?in=all&", "<h1>Search"),
}


def _furnish(layout: Layout) -> None:
    """The workload has only facts; every view should have something to show."""
    with Memory(layout.project, layout.home) as memory:
        memory.page_save("Release", "Tag it, then wait for the smoke test.", "execution")
        memory.capture("session", "Why is the build slow?", "The cache was cold.")
        for version in (16, 17):
            memory.save("panel-database", f"PostgreSQL {version}.")


@contextmanager
def _panel(layout: Layout) -> Iterator[Callable[[str, int], float]]:
    """Gives a function that takes a view and the run's number, and returns milliseconds an answer."""
    _furnish(layout)
    command = [*MEMIDX, "ui", "--no-browser"]
    options = {"cwd": layout.project, "env": layout.env, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **options) as process:
        url = urlsplit(process.stdout.readline().strip())

        def fetch(address: str, sign: str) -> None:
            with closing(HTTPConnection(url.netloc)) as connection:
                connection.request("GET", url.path + address)
                reply = connection.getresponse()
                if reply.status != 200 or sign not in reply.read().decode():
                    raise RuntimeError(f"{address} answered {reply.status}, without {sign!r}")

        def time_view(name: str, run: int) -> float:
            address, sign = _VIEWS[name]
            addresses = [address]
            if address.startswith("search"):
                queries = layout.queries[run * _WORDS_A_RUN :][:_WORDS_A_RUN]
                addresses = [address + urlencode({"q": keywords}) for _, keywords in queries]
            return statistics.mean(milliseconds(partial(fetch, one, sign)) for one in addresses)

        try:
            yield time_view
        finally:
            process.terminate()


def run(bench: Bench) -> None:
    facts = max((size for size in bench.sizes if size <= MOST_FACTS), default=MOST_FACTS)
    records = facts * RECORDS_PER_FACT
    layouts = bench.new_layout(FEW, "panel-few"), with_long_journals(bench, facts, records, "panel-many")
    rows = []
    with _panel(layouts[0]) as few, _panel(layouts[1]) as many:
        time.sleep(1)  # a file that has only just changed is read again on every call
        for name in _VIEWS:
            first, *pairs = [(few(name, run), many(name, run)) for run in range(_RUNS + 1)]
            small, large = map(statistics.median, zip(*pairs, strict=True))
            verdict = "yes" if large <= MOST_TIMES_SLOWER * small else "NO"
            rows.append((name, small, large, large / small, verdict, first[1]))
    sizes = f"{FEW:,} facts, {FEW:,} records", f"{facts:,} facts, {records:,} records"
    bench.table(
        "The panel: median milliseconds for a view, 100 facts a project",
        ("view", *sizes, "ratio", f"within {MOST_TIMES_SLOWER}×", "first visit, large"),
        rows,
    )
