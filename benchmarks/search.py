"""How long `search` takes over all projects, beside bm25s and tantivy. No question is asked twice."""

import marshal
import random
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import mean

import bm25s
import Stemmer
import tantivy

from benchmarks.harness import Bench, Layout, milliseconds, wait_until_idle
from benchmarks.retrieval import collections
from benchmarks.workload import Fact
from memidx import Memory

LIMIT = 10
MODEL, PERSON, TANTIVY, BM25S = "memidx, as a model", "memidx, as a person", "tantivy", "bm25s with numba"

Engine = Callable[[str], Sequence[object]]


def tantivy_engine(facts: Sequence[Fact], folder: Path) -> Engine:
    """Return tantivy's BM25 on one segment: English stems, no stop words, and the hits read back."""
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("text", tokenizer_name="english", index_option="freq")
    builder.add_bytes_field("fact", stored=True)
    folder.mkdir()
    index = tantivy.Index(builder.build(), str(folder))
    steps = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple()).filter(tantivy.Filter.lowercase())
    steps = steps.filter(tantivy.Filter.custom_stopword(list(bm25s.stopwords.STOPWORDS_EN_PLUS)))
    analyzer = steps.filter(tantivy.Filter.stemmer("english")).build()
    index.register_tokenizer("english", analyzer)
    writer = index.writer(heap_size=1_000_000_000, num_threads=1)
    for fact in facts:
        writer.add_document(
            tantivy.Document(text=f"{fact.topic} {fact.text}", fact=marshal.dumps(tuple(fact)))
        )
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    searcher, term = index.searcher(), partial(tantivy.Query.term_query, index.schema, "text")

    def search(question: str) -> list[Fact]:
        words = [(tantivy.Occur.Should, term(word, "freq")) for word in set(analyzer.analyze(question))]
        hits = searcher.search(tantivy.Query.boolean_query(words), LIMIT, count=False).hits
        return [Fact._make(marshal.loads(searcher.doc(address).get_first("fact"))) for _, address in hits]

    return search


def bm25s_engine(facts: Sequence[Fact]) -> Engine:
    """Return bm25s at its quickest: compiled by numba, all in memory, and with nothing to read back."""
    options = {"stopwords": "en_plus", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    index = bm25s.BM25(backend="numba")
    index.index(bm25s.tokenize([f"{x.topic} {x.text}" for x in facts], **options), show_progress=False)

    def search(question: str) -> Sequence[int]:
        (words,) = bm25s.tokenize([question], return_ids=False, **options)
        known = [word for word in words if word in index.vocab_dict]
        return index.retrieve([known], k=LIMIT, show_progress=False)[0][0] if known else []

    return search


def mean_ms_in_turns(engines: dict[str, Engine], questions: Sequence[str], seed: int) -> dict[str, float]:
    """Return each engine's mean time. They take turns at each question, in an order that changes."""
    rng, taken = random.Random(seed), {name: [] for name in engines}
    for question in questions:
        for name in rng.sample(list(engines), len(engines)):
            taken[name].append(milliseconds(partial(engines[name], question)))
    return {name: mean(times) for name, times in taken.items()}


def _times(layout: Layout, peers: dict[str, Engine], questions: Sequence[str], seed: int) -> list[float]:
    """Return the first call's time, each engine's mean, and the model's mean over tantivy's."""
    with ExitStack() as stack:
        # Two of them, or one would find what the other had just looked up.
        model, person = (stack.enter_context(Memory(layout.project, layout.home, watch=True)) for _ in "ab")
        ours = {MODEL: model.as_model(), PERSON: person}
        engines = {name: partial(x.search, scope="all", limit=LIMIT) for name, x in ours.items()} | peers
        first = milliseconds(partial(engines[MODEL], "warm"))
        for name, engine in engines.items():
            assert len(engine("file")) == LIMIT, name
        wait_until_idle()
        means = mean_ms_in_turns(engines, questions, seed)
    return [first, *means.values(), means[MODEL] / means[TANTIVY]]


def run(bench: Bench) -> None:
    (nl2bash,) = collections(bench.data / "retrieval" / "nl2bash.jsonl.xz")
    questions = list(dict.fromkeys(query["q"] for query in nl2bash["queries"]))
    rows = []
    for size in bench.sizes:
        built = bench.layout(size)
        peers = {
            TANTIVY: tantivy_engine(built.facts, bench.scratch / f"tantivy-bm25-{size}"),
            BM25S: bm25s_engine(built.facts),
        }
        keywords = list(dict.fromkeys(query for _, query in built.queries))
        rows.append([size, "built", "nl2bash questions", *_times(built, peers, questions, bench.seed)])
        rows.append([size, "built", "the workload's keywords", *_times(built, peers, keywords, bench.seed)])
        # The peers keep their fresh indexes, which is their best.
        worn = bench.worn(size)
        rows.append([size, "changed", "nl2bash questions", *_times(worn, peers, questions, bench.seed)])
        del peers
    columns = ["facts", "index", "queries", "first call", MODEL, PERSON, TANTIVY, BM25S, "model ÷ tantivy"]
    bench.table("search: all projects, through the API with `watch=True` (mean ms)", columns, rows)
