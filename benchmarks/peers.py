"""Other ways to answer the keyword rule, each set up to be as quick as it can be.

They are spared work that memidx does: they get the facts parsed, folded and sorted, and they check no file.
All but one are also spared reading the hits back: they return positions in the caller's list.
"""

import marshal
import sqlite3
from collections.abc import Callable
from pathlib import Path

import tantivy

from benchmarks.workload import Fact, fold, ranked

Finder = Callable[[str], list[Fact]]


def scan(facts: list[Fact]) -> Finder:
    return lambda query: [fact for _, fact in ranked(facts, query, 10)]


def build_fts5(facts: list[Fact], folder: Path) -> None:
    connection = sqlite3.connect(folder / "fts5.db")
    connection.execute("PRAGMA synchronous = OFF")
    connection.execute(
        "CREATE VIRTUAL TABLE facts USING fts5(topic, body, tokenize='trigram case_sensitive 1')"
    )
    with connection:
        rows = ((n, fact.folded_topic, fact.folded_text) for n, fact in enumerate(facts))
        connection.executemany("INSERT INTO facts (rowid, topic, body) VALUES (?, ?, ?)", rows)
    connection.close()


def fts5(facts: list[Fact], folder: Path) -> Finder:
    """Scored in SQL. A trigram index cannot see a keyword under three characters, so those scan."""
    connection = sqlite3.connect(folder / "fts5.db")

    def find(query: str) -> list[Fact]:
        words = sorted(set(fold(query).split()))
        score = " + ".join(
            f"CASE WHEN instr(topic, ?{n}) THEN 3 ELSE instr(body, ?{n}) > 0 END"
            for n in range(1, len(words) + 1)
        )
        where, values = "score", words
        if min(map(len, words)) >= 3:
            where, values = f"facts MATCH ?{len(words) + 1}", [*words, " OR ".join(f'"{x}"' for x in words)]
        sql = f"SELECT rowid, {score} AS score FROM facts WHERE {where} ORDER BY score DESC, rowid LIMIT 10"
        return [facts[number] for number, _ in connection.execute(sql, values)]

    return find


def _open_tantivy(folder: Path) -> tantivy.Index:
    builder = tantivy.SchemaBuilder()
    for field in ("topic", "body"):
        builder.add_text_field(field, tokenizer_name="grams", index_option="basic")
    builder.add_bytes_field("fact", stored=True)
    index = tantivy.Index(builder.build(), str(folder))
    index.register_tokenizer(
        "grams", tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.ngram(1, 3, False)).build()
    )
    return index


def build_tantivy(facts: list[Fact], folder: Path, threads: int, with_text: bool = True) -> None:
    """With one thread it makes one segment in tie order, which is its best for queries."""
    writer = _open_tantivy(folder).writer(heap_size=1_000_000_000, num_threads=threads)
    for fact in facts:
        stored = {"fact": marshal.dumps(tuple(fact))} if with_text else {}
        writer.add_document(tantivy.Document(topic=fact.folded_topic, body=fact.folded_text, **stored))
    writer.commit()
    writer.wait_merging_threads()


def tantivy_finder(facts: list[Fact] | None, folder: Path) -> Finder:
    """1- to 3-grams with constant scores. Not exact: it does not check that the grams are adjacent.

    Without `facts` it reads each hit from its own store, as memidx does.
    """
    index = _open_tantivy(folder)
    searcher, schema, make = index.searcher(), index.schema, tantivy.Query
    assert searcher.num_segments == 1

    def holding(field: str, word: str, score: float) -> tantivy.Query:
        grams = {word[start : start + 3] for start in range(max(1, len(word) - 2))}
        terms = [make.term_query(schema, field, gram, "basic") for gram in grams]
        every = terms[0] if len(terms) == 1 else make.boolean_query([(tantivy.Occur.Must, x) for x in terms])
        return make.const_score_query(every, score)

    def find(query: str) -> list[Fact]:
        words = set(fold(query).split())
        best = [make.disjunction_max_query([holding("topic", x, 3), holding("body", x, 1)]) for x in words]
        any_word = make.boolean_query([(tantivy.Occur.Should, x) for x in best])
        hits = searcher.search(any_word, 10, count=False).hits
        if facts is None:
            return [Fact._make(marshal.loads(searcher.doc(address).get_first("fact"))) for _, address in hits]
        return [facts[address.doc] for _, address in hits]

    return find
