"""How long each of the panel's views takes to answer over HTTP, with little and with much stored."""

import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from itertools import cycle, islice
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from benchmarks.audit import MOST_FACTS, RECORDS_PER_FACT, with_long_journals
from benchmarks.conversations import History, imported, read_lines
from benchmarks.harness import MEMIDX, Bench, Layout, milliseconds
from memidx import Memory
from memidx.core.fact import Fact, format_fact, format_id
from memidx.store.digests import digest_folder
from memidx.web.embedded import EmbeddedPanel

FEW = 1000
MOST_TIMES_SLOWER = 3
FEW_CONVERSATIONS, COPIES = 10, 10
_RUNS = 21
_WORDS_A_RUN = 7  # one query of each of the workload's kinds
# Each view's address, and something that it shows only when it has really answered.
_VIEWS = {
    "Browse": ("browse", "entry fact"),
    "Pages": ("pages", "Release"),
    "Conversations": ("conversations", "build slow"),
    "Usage": ("usage", "p0000"),
    "Review": ("review", "Keep A"),
    "Briefing": ("briefing", "next briefing"),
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
    _by_facts(bench)
    if (data := bench.data / "conversations").is_dir():
        _by_conversations(bench, data)
    else:
        bench.note("The panel with many conversations: skipped, as the real conversations are absent.")


def _by_facts(bench: Bench) -> None:
    facts = max((size for size in bench.sizes if size <= MOST_FACTS), default=MOST_FACTS)
    records = facts * RECORDS_PER_FACT
    layouts = bench.new_layout(FEW, "panel-few"), with_long_journals(bench, facts, records, "panel-many")
    rows = []
    with _panel(layouts[0]) as few, _panel(layouts[1]) as many:
        time.sleep(1)  # a file that has only just changed is read again on every call
        for name in _VIEWS:
            rows.append(_row(name, [(few(name, run), many(name, run)) for run in range(_RUNS + 1)]))
    sizes = f"{FEW:,} facts, {FEW:,} records", f"{facts:,} facts, {records:,} records"
    bench.table(
        "The panel: median milliseconds for a view, 100 facts a project",
        _columns(sizes),
        rows,
    )


def _few_and_many(data: Path, scratch: Path) -> tuple[History, History]:
    """Return two homes around the real facts: one has ten conversations, and one has each ten times."""
    many = imported(data, scratch)
    few = many._replace(home=scratch / "few" / ".dsh")
    facts = (
        Fact(" ".join(x["text"].split()), format_id(n), x["topic"])
        for n, x in enumerate(read_lines(data / "facts.jsonl"), 1)
    )
    (many.project / ".dsh-memory").mkdir(exist_ok=True)
    text = "".join(f"{format_fact(fact).rstrip()}\n" for fact in facts)
    (many.project / ".dsh-memory" / "MEMORY.md").write_text(text, encoding="utf-8")
    subprocess.run(["git", "init", "-q", many.project], check=True)  # or Review would not check the facts
    shutil.copytree(many.home, few.home, ignore=shutil.ignore_patterns("index", "shortterm"))
    with Memory(many.project, many.home) as large, Memory(few.project, few.home) as small:
        digests = [Path(x.path) for x in large.conversations(limit=None)]
        folder = Path(digest_folder(small.store))
    folder.mkdir(parents=True)
    for digest in digests[:: len(digests) // FEW_CONVERSATIONS][:FEW_CONVERSATIONS]:
        shutil.copy(digest, folder)
    for digest in digests:
        for copy in range(1, COPIES):
            shutil.copy(digest, digest.with_stem(f"copy{copy}-{digest.stem}"))
    return few, many


def _cpu_ms(panel: EmbeddedPanel, address: str) -> float:
    started = time.process_time()
    status, _, _ = panel.respond("GET", f"/panel/{address}", {"Host": "localhost"}, b"")
    if status != 200:
        raise RuntimeError(f"{address} answered {status}")
    return 1000 * (time.process_time() - started)


def _by_conversations(bench: Bench, data: Path) -> None:
    """Compare CPU time, which a busy machine disturbs less than it does the clock."""
    few, many = _few_and_many(data, bench.scratch / "panel-conversations")
    questions = [urlencode({"q": x["q"]}) for x in read_lines(data / "questions.jsonl")]
    with Memory(few.project, few.home, True) as small, Memory(many.project, many.home, True) as large:
        panels = EmbeddedPanel(small, "/panel"), EmbeddedPanel(large, "/panel")
        sessions = [x.session for x in small.conversations()]
        views = {name: [address] for name, (address, _) in _VIEWS.items()} | {
            "A conversation": [f"conversation?id={session}" for session in sessions],
            "What a conversation was given": [f"given?id={session}" for session in sessions],
            "Search": [f"search?{question}" for question in questions],
            "Search, all projects": [f"search?in=all&{question}" for question in questions],
            "Search, conversations only": [f"search?kind=conversations&{x}" for x in questions],
        }

        def row(name: str, addresses: list[str], before: Callable[[], None] = lambda: None) -> tuple:
            times = []
            for address in islice(cycle(addresses), _RUNS + 1):
                before()
                times.append([_cpu_ms(panel, address) for panel in panels])
            return _row(name, times)

        def add_a_turn() -> None:
            for memory in (small, large):
                memory.capture("running", f"What is the time at {time.time()}?", "Late.")
            time.sleep(0.1)

        time.sleep(1)  # a file that has only just changed is read again on every call
        rows = [row(name, addresses) for name, addresses in views.items()]
        rows.append(row("Conversations, just after a new turn", ["conversations"], add_a_turn))
        count = len(large.conversations(limit=None)) - 1
    sizes = f"{FEW_CONVERSATIONS} conversations", f"{count:,} conversations"
    bench.table("The panel: median CPU milliseconds for a view, with the real facts", _columns(sizes), rows)


def _row(name: str, times: Sequence[Sequence[float]]) -> tuple:
    """Return a view's row, from each run's times with little and with much. The first run only warms up."""
    (_, first_large), *later = times
    small, large = map(statistics.median, zip(*later, strict=True))
    return (
        name,
        small,
        large,
        large / small,
        "yes" if large <= MOST_TIMES_SLOWER * small else "NO",
        first_large,
    )


def _columns(sizes: tuple[str, str]) -> tuple[str, ...]:
    return "view", *sizes, "ratio", f"within {MOST_TIMES_SLOWER}×", "first visit, large"
