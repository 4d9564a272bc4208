"""`search`: from a question's terms to its hits."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from memidx.core.masking import MASK, mask
from memidx.core.rows import Row, to_hit
from memidx.index.database import Database, IndexDamagedError
from memidx.index.row_table import select_rows
from memidx.index.search.corpus import Selection, corpus_of
from memidx.index.search.periods import Period
from memidx.index.search.ranking import rank, without_overlap
from memidx.index.search.snippets import held_terms, snippet
from memidx.index.search.terms import Term
from memidx.types import Hit

if TYPE_CHECKING:
    from memidx.index.search.embedding import Model

_MOST_TERMS = 128  # of a very long question, the rarest


class Question(NamedTuple):
    """A parsed question, with the limits under which it is answered."""

    text: str
    terms: Sequence[Term]
    period: Period | None
    selection: Selection
    limit: int
    scan: bool  # snippets are cut from masked text, so that a cut cannot leave half of a secret showing
    masked: bool  # a term counts only where it is still there after masking
    model: "Model | None"


def search(database: Database, question: Question) -> list[Hit]:
    """Return the rows that best answer the question, with snippets. Raises IndexDamagedError."""
    similarity = None
    if question.model and question.model.can_read(question.text):
        from memidx.index.search.vectors import corpus_with_vectors  # imports threads and hashing

        corpus, vectors = corpus_with_vectors(database, question.selection, question.model)
        similarity = vectors @ question.model.embed(question.text)
    else:
        corpus = corpus_of(database, question.selection)
    found = {term: matches for term in question.terms if len((matches := corpus.matches(term)).positions)}
    found = without_overlap(found)
    terms = sorted(found, key=lambda term: -found[term].rarity)[:_MOST_TERMS]
    evidence, worth = [found[term] for term in terms], [found[term].rarity for term in terms]
    if question.period and len((dated := corpus.collection.dated(question.period)).positions):
        evidence.append(dated)

    @cache
    def row_at(position: int) -> Row:
        row = next(select_rows(database.connection, "number = ?", int(corpus.numbers[position])), None)
        if row is None:
            raise IndexDamagedError
        return row

    shown = cache(lambda text: mask(text, question.scan).text)

    def hidden_terms(position: int) -> list[int]:
        row = row_at(position)
        texts = [row.topic or "", row.content]
        if (visible := list(map(shown, texts))) == texts:
            return []
        return _lost_terms(terms, "\n".join(texts), "\n".join(visible).replace(MASK, " "))

    best = rank(
        corpus.collection, evidence, question.limit, similarity, hidden_terms if question.masked else None
    )
    hits = []
    for position, score in best:
        row = row_at(position)
        hits.append(to_hit(row, round(score, 4), snippet(shown(row.content), terms, worth)))
    return hits


def _lost_terms(terms: Sequence[Term], whole: str, visible: str) -> list[int]:
    """Return the indices of the terms that masking took away, even if it left a related word."""
    lost: set[int] = set()
    for wanted in (terms, [term._replace(family=None, synonyms=()) for term in terms]):
        lost |= held_terms(wanted, whole) - held_terms(wanted, visible)
    return sorted(lost)
