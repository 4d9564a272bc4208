"""`search` among facts and pages: from a question's terms to its hits."""

from array import array
from collections import Counter
from datetime import date

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from memidx.core.journal.display import local_time
from memidx.core.rows import row_from_columns, to_hit
from memidx.index.database import Database
from memidx.index.find.postings import Postings
from memidx.index.find.row_cache import numbers_by_rank
from memidx.index.row_table import COLUMNS, read_columns
from memidx.index.search import bm25
from memidx.index.search.corpus import KINDS, corpus_of
from memidx.index.search.found_rows import FoundRows
from memidx.index.search.question import Filters, Question, Selection, Wanted
from memidx.index.search.ranking import LEAST_SIMILARITY, rank, without_overlap
from memidx.types import Hit, Kind


def search(database: Database, question: Question, selection: Selection, is_wanted: Wanted) -> list[Hit]:
    """Return the rows that best answer the question, with snippets. Raises IndexDamagedError.

    For a question without terms, they are the newest of those that pass its filters.
    """
    return _Answer(database, question, selection, is_wanted).hits()


def count(database: Database, question: Question, selection: Selection, is_wanted: Wanted) -> Counter[Kind]:
    """Return how many rows of each kind `search` could give. Raises IndexDamagedError."""
    answer = _Answer(database, question, selection, is_wanted)
    kinds = answer.corpus.collection.kinds[answer.matching()]
    return Counter({KINDS[kind]: int(total) for kind, total in enumerate(np.bincount(kinds))})


class _Answer:
    """One question's evidence among the selected rows."""

    def __init__(
        self, database: Database, question: Question, selection: Selection, is_wanted: Wanted
    ) -> None:
        self._connection, self._question, self._similarity = database.connection, question, None
        if question.terms and question.model and question.model.can_read(question.text):
            from memidx.index.search.vectors import corpus_with_vectors  # imports threads and hashing

            corpus, vectors = corpus_with_vectors(database, selection, question.model)
            self._similarity = vectors @ question.model.embed(question.text)
        else:
            corpus = corpus_of(database, selection)
        self.corpus = corpus
        found = {term: matches for term in question.terms if len((matches := corpus.matches(term)).positions)}
        found = without_overlap(found)
        self._terms = sorted(found, key=lambda term: -found[term].rarity)[: bm25.MOST_TERMS]
        self._rows = FoundRows(
            self._connection,
            corpus.numbers.item,
            self._terms,
            question.scan,
            database.cached(_plain_facts).__contains__,
        )
        self._evidence = [found[term] for term in self._terms]
        if question.period and len((dated := corpus.collection.dated(question.period)).positions):
            self._evidence.append(dated)
        self._allowed = self._passing(question.filters, is_wanted) if any(question.filters) else None

    def hits(self) -> list[Hit]:
        """Return the best rows."""
        return self._rows.hits(dict(self._best()), [matches.rarity for matches in self._evidence])

    def _best(self) -> list[tuple[int, float]]:
        """Return the best positions, with their scores."""
        collection, limit = self.corpus.collection, self._question.limit
        if not self._question.terms:
            positions = np.flatnonzero(self.matching()).astype(np.int32)
            newest = collection.best(positions, np.zeros(len(positions), np.float32), limit)
            return [(position, 0.0) for position in positions[newest].tolist()]
        hidden_terms = self._rows.hidden_terms if self._question.masked else None
        return rank(collection, self._evidence, limit, self._similarity, hidden_terms, self._allowed)

    def matching(self) -> NDArray[np.bool_]:
        """Return for each position whether it can be in the answer."""
        matching = np.full(self.corpus.collection.size, not self._question.terms)
        for matches in self._evidence:
            matching[matches.positions] = True
        if self._similarity is not None:
            matching |= self._similarity >= LEAST_SIMILARITY
        return matching if self._allowed is None else matching & self._allowed

    def _passing(self, filters: Filters, is_wanted: Wanted) -> NDArray[np.bool_]:
        """Return for each position whether its row passes the filters."""
        days, numbers = self.corpus.collection.days, self.corpus.numbers
        passing = np.ones(len(days), np.bool_)
        if filters.since:
            passing &= days >= _day(filters.since)
        if filters.until:
            passing &= (days > 0) & (days <= _day(filters.until))
        if is_wanted:
            found = read_columns(self._connection, numbers[passing].tolist(), f"number, {COLUMNS}")
            wanted = [number for number, *row in found if is_wanted(to_hit(row_from_columns(row), 0))]
            passing &= np.isin(numbers, wanted)
        return passing


def _plain_facts(database: Database) -> BitMap:
    """Return the numbers of the facts that the build found to need no masking."""
    numbers = np.delete(numbers_by_rank(database), list(Postings(database.connection).needing_masks))
    return BitMap(array("I", np.sort(numbers).tobytes()))


def _day(time: str) -> int:
    """Return the ordinal of the local day on which a journal's time falls."""
    return date.fromisoformat(local_time(time)[:10]).toordinal()
