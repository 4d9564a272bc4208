"""The vectors of a corpus: stored in the index, and computed only for text that has none yet."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from hashlib import blake2b
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from memidx.core.masking import MASK, mask
from memidx.index.database import Database, IndexDamagedError
from memidx.index.row_table import checksum
from memidx.index.search.corpus import Corpus, corpus_of
from memidx.index.search.embedding import Model
from memidx.index.search.fts_tables import passage_ids, texts
from memidx.index.search.question import Selection
from memidx.index.search.ranking import Weights, blend_with_similarity
from memidx.index.search.turn_corpus import TurnCorpus

_BATCH = 256  # an interrupted first search keeps all but this many
_THREADS = min(os.cpu_count() or 1, 8)


class _Text(NamedTuple):
    """What is embedded for a row or a turn."""

    text: str
    source: int  # the checksum by which a rebuild tells that the vector is still in use


class _Vectors:
    """The vectors of the rows, or of the turns, that this process has met, by their numbers."""

    def __init__(
        self, database: Database, read: Callable[[Connection, Sequence[int]], dict[int, _Text]]
    ) -> None:
        self._database, self._read = database, read
        self._model: Model | None = None
        self.known: dict[int, bytes] = {}

    def missing(self, numbers: list[int], model: Model) -> list[int]:
        """Return the numbers whose vectors are not known yet. Another model starts afresh."""
        if model is not self._model:
            self._model, self.known = model, {}
        return [number for number in numbers if number not in self.known]

    def matrix(self, numbers: list[int], model: Model) -> Weights:
        """Return these known vectors, one in each row."""
        joined = b"".join(map(self.known.__getitem__, numbers))
        return np.frombuffer(joined, np.float16).reshape(-1, model.width).astype(np.float32)

    def learn(self, numbers: list[int], model: Model) -> None:
        """Read these rows' vectors, computing and storing those that the index lacks."""
        for start in range(0, len(numbers), _BATCH):
            self._learn_batch(self._read(self._database.connection, numbers[start : start + _BATCH]), model)

    def _learn_batch(self, found: dict[int, _Text], model: Model) -> None:
        connection, rows = self._database.connection, {number: x.text for number, x in found.items()}
        keys = {text: _key(model, text) for text in rows.values()}
        query = f"SELECT key, vector FROM vectors WHERE key IN ({', '.join('?' * len(keys))})"
        stored = dict(connection.execute(query, list(keys.values())))
        if any(not isinstance(vector, bytes) or len(vector) != 2 * model.width for vector in stored.values()):
            raise IndexDamagedError
        if new := [text for text, key in keys.items() if key not in stored]:
            with ThreadPoolExecutor(_THREADS) as pool:
                vectors = [vector.astype(np.float16).tobytes() for vector in pool.map(model.embed, new)]
            computed = dict(zip(map(keys.__getitem__, new), vectors, strict=True))
            sources = {keys[text]: source for text, source in found.values()}
            with self._database.writing():
                values = [(key, sources[key], vector) for key, vector in computed.items()]
                connection.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", values)
            stored |= computed
        self.known |= {number: stored[keys[text]] for number, text in rows.items()}


def corpus_with_vectors(database: Database, selection: Selection, model: Model) -> tuple[Corpus, Weights]:
    """Return the corpus, and a matrix with each position's vector. Raises IndexDamagedError."""
    vectors, corpus = database.cached(_row_vectors), corpus_of(database, selection)
    seen, matrix = database.current.get(_Vectors, (None, None))
    if seen != (corpus, model):
        while missing := vectors.missing(corpus.numbers.tolist(), model):
            vectors.learn(missing, model)
            before, corpus = corpus, corpus_of(database, selection)  # a write lets others' changes in
            if corpus is before and vectors.missing(missing, model):
                raise IndexDamagedError
        matrix = vectors.matrix(corpus.numbers.tolist(), model)
        database.current[_Vectors] = (corpus, model), matrix
    return corpus, matrix


def with_meaning(
    database: Database, corpus: TurnCorpus, scores: Weights, model: Model, question: str
) -> Weights:
    """Return the turns' scores blended with their closeness in meaning, on the scale that they had."""
    vectors, numbers = database.cached(_turn_vectors), [turn.number for turn in corpus.turns]
    vectors.learn(vectors.missing(numbers, model), model)
    # Another process may have removed a turn.
    places = [x for x, number in enumerate(numbers) if number in vectors.known]
    similarity = vectors.matrix([numbers[x] for x in places], model) @ model.embed(question)
    blended = np.zeros_like(scores)
    blended[places] = blend_with_similarity(scores[places], similarity) * (scores.max() or 1)
    return blended


def _row_vectors(database: Database) -> _Vectors:
    return _Vectors(database, _row_texts)


def _turn_vectors(database: Database) -> _Vectors:
    return _Vectors(database, _turn_texts)


def _row_texts(connection: Connection, numbers: Sequence[int]) -> dict[int, _Text]:
    found = texts(connection, numbers)
    return {
        number: _Text(_text_to_embed(topic, content), checksum(content)) for number, topic, content in found
    }


def _turn_texts(connection: Connection, numbers: Sequence[int]) -> dict[int, _Text]:
    """Return each turn's first and last passage, which hold what was asked and what came of it."""
    found = {}
    for number in numbers:
        query = (
            "SELECT text, checksum FROM passages, turns WHERE id >= ? AND id < ? AND number = ? ORDER BY id"
        )
        if rows := connection.execute(query, (*passage_ids(number), number)).fetchall():
            (first, source), (last, _) = rows[0], rows[-1]
            found[number] = _Text(_text_to_embed(None, "\n".join(dict.fromkeys((first, last)))), source)
    return found


def _text_to_embed(topic: str | None, content: str) -> str:
    """Return the text to embed. It is masked, so that similarity tells nothing about a secret."""
    return mask(f"{topic}: {content}" if topic else content).text.replace(MASK, " ")


def _key(model: Model, text: str) -> int:
    """Return the key under which this model's vector for the text is stored."""
    return int.from_bytes(blake2b(text.encode(), digest_size=8, key=model.identity).digest(), signed=True)
