"""`search` among facts and pages: from a question's terms to its hits."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from functools import cache

import numpy as np
from numpy.typing import NDArray

from memidx.core.journal.display import local_time
from memidx.core.masking import MASK, mask
from memidx.core.rows import Row, row_from_columns, to_hit
from memidx.index.database import Database, IndexDamagedError
from memidx.index.row_table import COLUMNS, read_columns, select_rows
from memidx.index.search import bm25
from memidx.index.search.corpus import KINDS, corpus_of
from memidx.index.search.question import Filters, Question, Selection, Wanted
from memidx.index.search.ranking import LEAST_SIMILARITY, rank, without_overlap
from memidx.index.search.snippets import held_terms, snippet
from memidx.index.search.terms import Term
from memidx.types import Hit, Kind


def search(database: Database, question: Question, selection: Selection, is_wanted: Wanted) -> list[Hit]:
    """Return the rows that best answer the question, with snippets. Raises IndexDamagedError.

    For a question without terms, they are the newest of those that pass its filters.
    """
    answer = _Answer(database, question, selection, is_wanted)
    return [answer.hit(position, score) for position, score in answer.best()]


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
        self.corpus, self._rows = corpus, dict[int, Row]()
        self._shown = cache(lambda text: mask(text, question.scan).text)
        found = {term: matches for term in question.terms if len((matches := corpus.matches(term)).positions)}
        found = without_overlap(found)
        self._terms = sorted(found, key=lambda term: -found[term].rarity)[: bm25.MOST_TERMS]
        self._evidence = [found[term] for term in self._terms]
        if question.period and len((dated := corpus.collection.dated(question.period)).positions):
            self._evidence.append(dated)
        self._allowed = self._passing(question.filters, is_wanted) if any(question.filters) else None

    def best(self) -> list[tuple[int, float]]:
        """Return the best positions, with their scores."""
        collection, limit = self.corpus.collection, self._question.limit
        if not self._question.terms:
            positions = np.flatnonzero(self.matching()).astype(np.int32)
            newest = collection.best(positions, np.zeros(len(positions), np.float32), limit)
            return [(position, 0.0) for position in positions[newest].tolist()]
        hidden_terms = self._hidden_terms if self._question.masked else None
        return rank(collection, self._evidence, limit, self._similarity, hidden_terms, self._allowed)

    def matching(self) -> NDArray[np.bool_]:
        """Return for each position whether it can be in the answer."""
        matching = np.full(self.corpus.collection.size, not self._question.terms)
        for matches in self._evidence:
            matching[matches.positions] = True
        if self._similarity is not None:
            matching |= self._similarity >= LEAST_SIMILARITY
        return matching if self._allowed is None else matching & self._allowed

    def hit(self, position: int, score: float) -> Hit:
        """Return the row at this position as a hit."""
        row, worth = self._row_at(position), [matches.rarity for matches in self._evidence]
        return to_hit(row, round(score, 4), snippet(self._shown(row.content), self._terms, worth))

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

    def _row_at(self, position: int) -> Row:
        if position not in self._rows:
            row = next(select_rows(self._connection, "number = ?", int(self.corpus.numbers[position])), None)
            if row is None:
                raise IndexDamagedError
            self._rows[position] = row
        return self._rows[position]

    def _hidden_terms(self, position: int) -> list[int]:
        row = self._row_at(position)
        texts = [row.topic or "", row.content]
        if (visible := list(map(self._shown, texts))) == texts:
            return []
        return _lost_terms(self._terms, "\n".join(texts), "\n".join(visible).replace(MASK, " "))


def _day(time: str) -> int:
    """Return the ordinal of the local day on which a journal's time falls."""
    return date.fromisoformat(local_time(time)[:10]).toordinal()


def _lost_terms(terms: Sequence[Term], whole: str, visible: str) -> list[int]:
    """Return the indices of the terms that masking took away, even if it left a related word."""
    lost: set[int] = set()
    for wanted in (terms, [term._replace(family=None, synonyms=()) for term in terms]):
        lost |= held_terms(wanted, whole) - held_terms(wanted, visible)
    return sorted(lost)
