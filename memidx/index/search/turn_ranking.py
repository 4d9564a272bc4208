"""Which passages of past conversations answer a question.

A passage is too short to hold all of a question's words, so its score is its own BM25 score plus its turn's
and a part of its conversation's.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from operator import add
from typing import NamedTuple

from memidx.index.search import bm25
from memidx.index.search.columns import Column
from memidx.index.search.terms import Term
from memidx.index.search.turn_corpus import Mentions, TurnCorpus, Weights

_CONVERSATION_SHARE = 0.3
# Each of this many conversations has a passage in the first places, however many the best one has.
_LEADING_CONVERSATIONS = 5
_LEADING_PLACES = 16


class Evidence(NamedTuple):
    """One of a question's terms, with where it stands."""

    term: Term
    weight: float
    mentions: Mentions


def evidence_for(corpus: TurnCorpus, terms: Sequence[Term]) -> list[Evidence]:
    """Return those of the terms that some turn holds; of very many, the rarest."""
    found = {term: mentions for term in terms if (mentions := corpus.mentions(term)).size}
    rarities = {term.text: mentions.rarity for term, mentions in found.items()}
    rarest = sorted(found, key=lambda term: -found[term].rarity)[: bm25.MOST_TERMS]
    return [Evidence(x, x.weight * bm25.new_share(x, rarities), found[x]) for x in rarest]


def turn_scores(corpus: TurnCorpus, evidence: Sequence[Evidence], dated: Sequence[int]) -> Column:
    """Return each turn's score with its share of its conversation's, or 0 if it holds no term.

    `dated` has the places of the turns of the period that the question names, which counts as one more term.
    """
    columns = corpus.columns
    turns = _totals(corpus, len(corpus.turns), [(x.mentions.in_turns, x.weight) for x in evidence])
    shares = [(x.mentions.in_conversations, x.weight * _CONVERSATION_SHARE) for x in evidence]
    context = columns.take(_totals(corpus, corpus.conversation_count, shares), corpus.conversation_of_turn)
    # Twice, as a word would count in the turn and in its passage.
    for_date = 2 * bm25.PERIOD_WEIGHT * bm25.rarity(len(dated), len(corpus.turns))
    columns.add(context, columns.of(dated), columns.of([for_date] * len(dated)))
    return columns.apply(lambda own, added: (own + added) * (own > 0), turns, context)


def passage_scores(
    corpus: TurnCorpus, evidence: Sequence[Evidence], of_turns: Column, blended: bool
) -> Weights:
    """Return the matching passages of the turns that have a score, with their own scores.

    `blended` says that a turn may have been found by its meaning alone; its first passage then stands for it.
    """
    columns = corpus.columns
    own = _totals(corpus, len(corpus.ids), [(x.mentions.in_passages, x.weight) for x in evidence])
    places = columns.nonzero(own)
    if blended:
        wordless = set(columns.nonzero(of_turns)).difference(columns.take(corpus.turn_of_passage, places))
        places = columns.of(sorted([*places, *map(corpus.first_passages.__getitem__, wordless)]))
    around = columns.take(of_turns, columns.take(corpus.turn_of_passage, places))
    kept = columns.nonzero(around)
    scores = columns.apply(add, columns.take(own, places), around)
    return Weights(columns.take(places, kept), columns.take(scores, kept))


def ranked_passages(corpus: TurnCorpus, scored: Weights) -> Iterator[tuple[int, float]]:
    """Yield the id and the score of each passage, best first. No score is above the one before it.

    The order does not depend on how many are taken, so an answer can be read in pages.
    """
    ranked, ceiling = corpus.columns.best_first(*scored), float("inf")
    for place, score in chain(_with_leaders_first(corpus, ranked), ranked):
        ceiling = min(ceiling, score)
        yield int(corpus.ids[place]), ceiling


def _totals(corpus: TurnCorpus, size: int, terms: Sequence[tuple[list[Weights], float]]) -> Column:
    """Return for each of so many texts the sum of the terms' weights, each times the term's factor."""
    totals = corpus.columns.zeros(size)
    for parts, factor in terms:
        for places, values in parts:
            corpus.columns.add(totals, places, values, factor)
    return totals


def _with_leaders_first(corpus: TurnCorpus, ranked: Iterator[tuple[int, float]]) -> list[tuple[int, float]]:
    """Take passages until the leading conversations are known, and move each one's best to the front."""
    taken = []
    best_of: dict[int, tuple[int, float]] = {}
    for passage in ranked:
        taken.append(passage)
        place, _ = passage
        best_of.setdefault(corpus.conversation_of_turn[corpus.turn_of_passage[place]], passage)
        if len(best_of) == _LEADING_CONVERSATIONS:
            break
    first = set(best_of.values())
    first.update([passage for passage in taken if passage not in first][: _LEADING_PLACES - len(first)])
    return sorted(taken, key=lambda passage: passage not in first)
