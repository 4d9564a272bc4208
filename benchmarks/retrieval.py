"""How often a right answer is among the first five, beside bm25s."""

import json
import logging
import lzma
import re
from collections.abc import Callable, Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from statistics import mean

from benchmarks.harness import Bench
from memidx import Memory
from memidx.core.fact import Fact, format_fact, format_id, id_number

MODEL = "Xenova/all-MiniLM-L6-v2"
TOP = 5
ONE_DAY = "memidx, undated texts saved on one day"

Searcher = Callable[[str], Sequence[int]]  # from a question to the indices of its best documents


def collections(path: Path) -> list[dict]:
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def bm25s_searcher(texts: Sequence[str], limit: int) -> Searcher:
    """Return bm25s with Snowball stems, its longer list of stop words, and jieba for Chinese."""
    import bm25s
    import jieba
    import Stemmer

    jieba.setLogLevel(logging.ERROR)
    stemmer, han = Stemmer.Stemmer("english"), re.compile("[\u4e00-\u9fff]+")

    def tokens(texts: Sequence[str], **options: bool) -> object:
        spaced = [han.sub(lambda run: f" {' '.join(jieba.cut_for_search(run[0]))} ", text) for text in texts]
        return bm25s.tokenize(
            spaced,
            token_pattern=r"[^\W_]+",
            stopwords="en_plus",
            stemmer=stemmer,
            show_progress=False,
            **options,
        )

    index = bm25s.BM25()
    index.index(tokens(texts), show_progress=False)
    return lambda question: index.retrieve(
        tokens([question], return_ids=False), k=limit, show_progress=False
    )[0][0]


def as_memory(docs: Sequence[dict], project: Path) -> Path:
    """Make a project with one fact for each document, and return its folder."""
    items = (
        Fact(" ".join(doc["text"].split()), format_id(number), doc["topic"], doc["date"])
        for number, doc in enumerate(docs, 1)
    )
    (project / ".dsh-memory").mkdir(parents=True)
    (project / ".dsh-memory" / "MEMORY.md").write_text("\n".join(map(format_fact, items)), encoding="utf-8")
    return project


def saved_on_one_day(docs: Sequence[dict]) -> list[dict]:
    """Return the documents with one date for all that have none, which is how an import leaves them."""
    return [doc | {"date": doc["date"] or "2026-01-01"} for doc in docs]


def answered(collection: dict, searcher: Searcher) -> Iterator[bool]:
    for query in collection["queries"]:
        yield any(collection["docs"][index]["id"] in query["relevant"] for index in searcher(query["q"]))


def memidx_answered(collection: dict, project: Path, model: str = "") -> list[bool]:
    with Memory(project, project / "home", config={"semanticModel": model}) as memory:
        return list(
            answered(collection, lambda q: [id_number(hit.id) - 1 for hit in memory.search(q, limit=TOP)])
        )


def bm25s_answered(collection: dict) -> list[bool]:
    texts = [f"{doc['topic']} {doc['text']}" for doc in collection["docs"]]
    return list(answered(collection, bm25s_searcher(texts, TOP)))


def run(bench: Bench) -> None:
    models = {"memidx": ""}
    if find_spec("onnxruntime"):
        models[f"memidx with {MODEL}"] = MODEL
    else:
        bench.note("The extra `semantic` is not installed, so no model is measured.")
    columns = ["bm25s", *models, ONE_DAY]
    rows = []
    for path in sorted((bench.data / "retrieval").glob("*.jsonl.xz")):
        name = path.name.split(".")[0]
        results: dict[str, list[bool]] = {column: [] for column in columns}
        for number, collection in enumerate(collections(path)):
            project = as_memory(collection["docs"], bench.scratch / "retrieval" / f"{name}-{number}")
            results["bm25s"] += bm25s_answered(collection)
            for column, model in models.items():
                results[column] += memidx_answered(collection, project, model)
            dated = as_memory(
                saved_on_one_day(collection["docs"]), project.with_name(f"{project.name}-dated")
            )
            results[ONE_DAY] += memidx_answered(collection, dated)
        rows.append([name, len(results["bm25s"]), *(f"{mean(result):.3f}" for result in results.values())])
    bench.table("search: a right answer in the top 5", ["set", "questions", *columns], rows)
