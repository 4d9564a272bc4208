"""The vectors of a corpus: stored in the index, and computed only for text that has none yet."""

import os
from concurrent.futures import ThreadPoolExecutor
from hashlib import blake2b

import numpy as np

from memidx.core.masking import MASK, mask
from memidx.index.database import Database, IndexDamagedError
from memidx.index.row_table import checksum
from memidx.index.search.corpus import Corpus, Selection, corpus_of
from memidx.index.search.embedding import Model
from memidx.index.search.fts_tables import texts
from memidx.index.search.ranking import Weights

_BATCH = 256  # an interrupted first search keeps all but this many
_THREADS = min(os.cpu_count() or 1, 8)


class _Vectors:
    """The vectors of the rows that this process has met, by row number."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._model: Model | None = None
        self.known: dict[int, bytes] = {}

    def missing(self, numbers: list[int], model: Model) -> list[int]:
        """Return the numbers whose vectors are not known yet. Another model starts afresh."""
        if model is not self._model:
            self._model, self.known = model, {}
        return [number for number in numbers if number not in self.known]

    def learn(self, numbers: list[int], model: Model) -> None:
        """Read these rows' vectors, computing and storing those that the index lacks."""
        connection = self._database.connection
        found = texts(connection, numbers)
        rows = {number: _text_to_embed(topic, content) for number, topic, content in found}
        keys = {text: _key(model, text) for text in rows.values()}
        query = f"SELECT key, vector FROM vectors WHERE key IN ({', '.join('?' * len(keys))})"
        stored = dict(connection.execute(query, list(keys.values())))
        if any(not isinstance(vector, bytes) or len(vector) != 2 * model.width for vector in stored.values()):
            raise IndexDamagedError
        if new := [text for text, key in keys.items() if key not in stored]:
            with ThreadPoolExecutor(_THREADS) as pool:
                vectors = [vector.astype(np.float16).tobytes() for vector in pool.map(model.embed, new)]
            computed = dict(zip(map(keys.__getitem__, new), vectors, strict=True))
            sources = {keys[rows[number]]: checksum(content) for number, _, content in found}
            with self._database.writing():
                values = [(key, sources[key], vector) for key, vector in computed.items()]
                connection.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", values)
            stored |= computed
        self.known |= {number: stored[keys[text]] for number, text in rows.items()}


def corpus_with_vectors(database: Database, selection: Selection, model: Model) -> tuple[Corpus, Weights]:
    """Return the corpus, and a matrix with each position's vector. Raises IndexDamagedError."""
    vectors, corpus = database.cached(_Vectors), corpus_of(database, selection)
    seen, matrix = database.current.get(_Vectors, (None, None))
    if seen != (corpus, model):
        while missing := vectors.missing(corpus.numbers.tolist(), model):
            for start in range(0, len(missing), _BATCH):
                vectors.learn(missing[start : start + _BATCH], model)
            before, corpus = corpus, corpus_of(database, selection)  # a write lets others' changes in
            if corpus is before and vectors.missing(missing, model):
                raise IndexDamagedError
        joined = b"".join(map(vectors.known.__getitem__, corpus.numbers.tolist()))
        matrix = np.frombuffer(joined, np.float16).reshape(-1, model.width).astype(np.float32)
        database.current[_Vectors] = (corpus, model), matrix
    return corpus, matrix


def _text_to_embed(topic: str | None, content: str) -> str:
    """Return the text to embed. It is masked, so that similarity tells nothing about a secret."""
    return mask(f"{topic}: {content}" if topic else content).text.replace(MASK, " ")


def _key(model: Model, text: str) -> int:
    """Return the key under which this model's vector for the text is stored."""
    return int.from_bytes(blake2b(text.encode(), digest_size=8, key=model.identity).digest(), signed=True)
