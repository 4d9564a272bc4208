"""The rows that one search may see, in an order that does not depend on when they were indexed."""

from typing import get_args

import numpy as np

from memidx.index.database import Database
from memidx.index.search import term_postings
from memidx.index.search.layouts import COLUMNS, DAY, LENGTH, NUMBER, PENDING, selected_groups
from memidx.index.search.question import Selection
from memidx.index.search.ranking import Collection, Integers, Matches
from memidx.index.search.term_cache import TermCache
from memidx.index.search.terms import Term
from memidx.types import Kind

KINDS: tuple[Kind, ...] = get_args(Kind)
_KEPT_CORPORA = 3
_KEPT_MATCHES = 8_000_000  # of 8 bytes each
_TERM_COST = 50  # what a remembered term takes up beside its matches, in the same unit


class Corpus:
    """The selected rows, with a cache of each term's matches. It is valid until the data changes."""

    def __init__(self, database: Database, selection: Selection) -> None:
        self.numbers, self.collection = _lay_out(database, selection)
        while term_postings.catch_up(database, self.numbers):  # the write may have let others' changes in
            self.numbers, self.collection = _lay_out(database, selection)
        self._places = term_postings.TermPostings(database, self.numbers)
        self._matches = TermCache[Matches](_KEPT_MATCHES, lambda found: len(found.positions) + _TERM_COST)

    def matches(self, term: Term) -> Matches:
        """Return the rows that hold the term, with what it adds to each one's score."""
        found = self._matches.get(term, self._look_up)
        return found if term.weight == 1 else found.times(term.weight)

    def _look_up(self, term: Term) -> Matches:
        return self.collection.matches(self._places.occurrences(term))


def corpus_of(database: Database, selection: Selection) -> Corpus:
    """Return the selection's corpus. The last few are cached until the data changes."""
    corpus: Corpus | None = database.current.get(Corpus, {}).get(selection)
    if corpus is None:
        corpus = Corpus(database, selection)
        kept = database.current.setdefault(Corpus, {})
        if len(kept) >= _KEPT_CORPORA:
            del kept[next(iter(kept))]
        kept[selection] = corpus
    return corpus


def _lay_out(database: Database, selection: Selection) -> tuple[Integers, Collection]:
    """Return the selected rows' numbers, and what ranking needs to know of them."""
    groups = selected_groups(database, selection)
    table = np.frombuffer(b"".join([group.table for group in groups]), np.int32).reshape(-1, len(COLUMNS))
    files = np.arange(len(groups), dtype=np.int32).repeat([group.size for group in groups] or 0)
    if not selection.pending and (pending := table[:, PENDING] != 0).any():
        table, files = table[~pending], files[~pending]
    kinds = np.array([KINDS.index(group.kind) for group in groups], np.int32)[files]
    return table[:, NUMBER].copy(), Collection(files, kinds, table[:, DAY].copy(), table[:, LENGTH])
