"""Which passages of past conversations answer a question.

A passage is too short to hold all of a question's words, so its score is its own BM25 score plus its turn's
and a part of its conversation's. The best turns are found first, and only their passages are scored.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from memidx.index.search import bm25, fts_tables
from memidx.index.search.terms import Term
from memidx.index.search.turn_corpus import Mentions, TurnCorpus

_CONVERSATION_SHARE = 0.3
_TURNS_AT_ONCE = 20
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
    found = {term: mentions for term in terms if (mentions := corpus.mentions(term)).by_turn}
    rarities = {term.text: mentions.rarities.own for term, mentions in found.items()}
    rarest = sorted(found, key=lambda term: -found[term].rarities.own)[: bm25.MOST_TERMS]
    return [Evidence(x, x.weight * bm25.new_share(x, rarities), found[x]) for x in rarest]


def turn_scores(corpus: TurnCorpus, evidence: Sequence[Evidence], dated: Collection[int]) -> dict[int, float]:
    """Return the score of each turn that holds a term, with its share of its conversation's.

    `dated` has the turns of the period that the question names, which counts as one more term.
    """
    turns: defaultdict[int, float] = defaultdict(float)
    conversations: defaultdict[int, float] = defaultdict(float)
    for _, weight, mentions in evidence:
        for number, worth in mentions.by_turn.items():
            turns[number] += weight * worth
        for file, worth in mentions.by_conversation.items():
            conversations[file] += weight * worth
    # Twice, as a word would count in the turn and in its passage.
    for_date = 2 * bm25.PERIOD_WEIGHT * bm25.rarity(len(dated), len(corpus.turns))
    for number in turns.keys() & dated:
        turns[number] += for_date
    file_of = corpus.file_of
    return {x: score + _CONVERSATION_SHARE * conversations[file_of[x]] for x, score in turns.items()}


def ranked_passages(
    corpus: TurnCorpus, evidence: Sequence[Evidence], scores: Mapping[int, float]
) -> Iterator[tuple[int, float]]:
    """Yield the id and the score of each matching passage of the scored turns, best first.

    The order does not depend on how many are taken, so an answer can be read in pages.
    """
    newest_first = sorted(scores, key=corpus.time_of.__getitem__, reverse=True)
    turns = sorted(newest_first, key=scores.__getitem__, reverse=True)
    ceiling = float("inf")
    for start in range(0, len(turns), _TURNS_AT_ONCE):
        passages: dict[int, float] = {}
        for number in turns[start : start + _TURNS_AT_ONCE]:
            passages |= _passage_scores(corpus, evidence, number, scores[number])
        best = sorted(passages, key=passages.__getitem__, reverse=True)
        for id in best if start else _with_leaders_first(corpus, best):
            ceiling = min(ceiling, passages[id])
            yield id, ceiling


def _passage_scores(
    corpus: TurnCorpus, evidence: Sequence[Evidence], turn: int, turn_score: float
) -> dict[int, float]:
    """Return the scores of a turn's matching passages; of its first, if it was found only by its meaning."""
    scores: dict[int, float] = {}
    norms = corpus.passage_norms(turn)
    for _, weight, mentions in evidence:
        if turn in mentions.by_turn:
            for id, worth in mentions.in_turn(turn, norms).items():
                scores[id] = scores.get(id, turn_score) + weight * worth
    return dict(sorted(scores.items())) or {turn << fts_tables.PASSAGE_BITS: turn_score}


def _with_leaders_first(corpus: TurnCorpus, ids: list[int]) -> list[int]:
    """Return the ids with the best passage of each leading conversation moved up into the first places."""
    best_of: dict[int, int] = {}
    for id in ids:
        best_of.setdefault(corpus.file_of[id >> fts_tables.PASSAGE_BITS], id)
    first = set(list(best_of.values())[:_LEADING_CONVERSATIONS])
    first.update([id for id in ids if id not in first][: _LEADING_PLACES - len(first)])
    return sorted(ids, key=lambda id: id not in first)
