"""How long `search` takes over all projects, beside bm25s. No question is asked twice."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from statistics import mean

from benchmarks.harness import Bench, milliseconds
from benchmarks.retrieval import bm25s_searcher, collections
from memidx import Memory

LIMIT = 10


def _mean_ms(searcher: Callable[[str], object], questions: Sequence[str]) -> float:
    return mean(milliseconds(partial(searcher, question)) for question in questions)


def run(bench: Bench) -> None:
    (nl2bash,) = collections(bench.data / "retrieval" / "nl2bash.jsonl.xz")
    questions = list(dict.fromkeys(query["q"] for query in nl2bash["queries"]))
    rows = []
    for size, state in product(bench.sizes, ("built", "changed")):
        layout = bench.layout(size) if state == "built" else bench.worn(size)
        keywords = list(dict.fromkeys(query for _, query in layout.queries))
        peer = bm25s_searcher([f"{fact.topic} {fact.text}" for fact in layout.facts], LIMIT)
        for name, asked in (("nl2bash questions", questions), ("the workload's keywords", keywords)):
            with Memory(layout.project, layout.home, watch=True) as memory:
                search = partial(memory.search, scope="all", limit=LIMIT)
                first = milliseconds(partial(search, "warm"))
                peer("warm")
                ours, theirs = _mean_ms(search, asked), _mean_ms(peer, asked)
            rows.append([size, state, name, first, ours, theirs, theirs / ours])
        del peer
    columns = [
        "facts",
        "index",
        "queries",
        "first call, ms",
        "memidx, mean ms",
        "bm25s, mean ms",
        "times faster",
    ]
    bench.table("search: all projects, through the API with `watch=True`", columns, rows)
