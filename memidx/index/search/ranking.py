"""How well each text answers a question: BM25, with weight for topics, dates and neighbouring lines.

Everything is measured among the texts in reach, so nothing outside them can move an answer.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memidx.index.arrays import changes, distinct, look_up, tally
from memidx.index.search import bm25
from memidx.index.search.periods import Period
from memidx.index.search.terms import Term

Integers = NDArray[np.int32]
Weights = NDArray[np.float32]

_DAYS_LATE = 7  # things get written down a little after they happen
_LATE_WEIGHT = 0.7
_KEYWORD_SHARE = 0.4  # beside a model's similarity, which runs from 0 to 1
LEAST_SIMILARITY = 0.25


class Occurrences(NamedTuple):
    """Where a term stands. `everywhere` lists a text once for each mention, in its topic or its content."""

    everywhere: Integers
    in_topic: Integers
    relatives: Integers


class Matches(NamedTuple):
    """What one term gives to each text that holds it. The positions ascend."""

    positions: Integers
    weights: Weights
    rarity: float
    in_topic: Integers = np.zeros(0, np.int32)  # those of the positions that hold it in their topic

    def at(self, positions: Integers) -> Weights:
        """Return the weight at each position, or 0 where the term is absent. Some text must hold it."""
        nearest, found = look_up(self.positions, positions)
        weights: Weights = self.weights.take(nearest, mode="clip") * found
        return weights

    def times(self, factor: float) -> "Matches":
        """Return these matches with each weight multiplied."""
        return self._replace(weights=self.weights * np.float32(factor))


class Collection:
    """The texts in reach, each known by its position: file after file, in the order of writing."""

    def __init__(self, files: Integers, kinds: Integers, days: Integers, lengths: Integers) -> None:
        """Take a value for each text. `kinds` are indices into `Kind`; `days` are ordinals, or 0 for none."""
        self.size, self.kinds, self.days = len(days), kinds, days
        # A page is long beside a fact by nature, so it is measured against other pages as well.
        totals, counts = np.bincount(kinds, lengths + 1), np.bincount(kinds)
        usual = np.sqrt(totals / counts.clip(1) * totals.sum() / max(self.size, 1))
        self._length_norms = bm25.length_norm(lengths / usual[kinds]).astype(np.float32)
        starts = changes(files) | changes(days) | (days == 0)
        # Zeros follow, for a neighbour that is off either end.
        self._day_groups = np.pad(starts.cumsum(dtype=np.int32), (0, max(map(abs, bm25.NEIGHBOUR_SHARES))))
        self._day_sizes = np.bincount(self._day_groups)
        self._totals = np.zeros(self.size, np.float32)  # kept, as new memory is slow at its first use

    def matches(self, found: Occurrences) -> Matches:
        """Return the weight that a term gives to each text that holds it or a related word."""
        positions, mentions = _count_own(found.everywhere, found.relatives)
        norms = self._length_norms.take(positions)
        rarity = self._rarity(np.count_nonzero(mentions))
        weights = bm25.saturated(mentions / norms) * np.float32(rarity)
        if len(found.relatives):
            others = np.flatnonzero(mentions == 0)
            weights[others] = bm25.related_weight(self._rarity(len(positions)), norms[others])
        named = found.in_topic
        if len(named):
            named, in_topic = tally(named)
            at, in_topic = positions.searchsorted(named), in_topic.astype(np.float32)
            frequency = bm25.frequency(np.maximum(mentions[at] - in_topic, 0), in_topic, norms[at])
            weights[at] = bm25.saturated(frequency) * np.float32(bm25.topic_rarity(rarity, self.size))
        return Matches(positions, weights, rarity, named)

    def dated(self, period: Period) -> Matches:
        """Return the texts of that period, as if its name were a word in them."""
        first_day, last_day = self._dates
        by_day = np.zeros(last_day + 1, np.float32)
        spans = period.spans(first_day, last_day) if last_day else []
        for first, last in spans:
            by_day[max(last + 1, 1) : max(last + 1 + _DAYS_LATE, 1)] = _LATE_WEIGHT
            by_day[max(first, 1) : max(last + 1, 1)] = 1
        positions = np.flatnonzero((by_day > 0).take(self.days)).astype(np.int32)
        rarity = self._rarity(len(positions))
        weights = by_day.take(self.days[positions]) * np.float32(bm25.PERIOD_WEIGHT * rarity)
        return Matches(positions, weights, rarity)

    @cached_property
    def _dates(self) -> tuple[int, int]:
        """The earliest and the latest day; the latest is 0 if no text has one."""
        last = int(self.days.max(initial=0))
        return int(self.days.min(initial=last, where=self.days > 0)), last

    def totals(self, terms: Sequence[Matches]) -> Weights:
        """Return each text's sum of the terms' weights. The next call overwrites it."""
        self._totals.fill(0)
        for term in terms:
            np.add.at(self._totals, term.positions, term.weights)
        return self._totals

    def _rarity(self, holders: int | np.integer) -> float:
        """Return BM25's inverse document frequency for a term that this many texts hold."""
        return bm25.rarity(int(holders), self.size)

    def neighbours(self, positions: Integers, offset: int) -> tuple[Integers, NDArray[np.bool_]]:
        """Return the positions `offset` further on, and whether each is of the same file and day."""
        others = positions + offset
        return others, self._day_groups[others] == self._day_groups[positions]

    def reliance(self, positions: Integers, terms: Sequence[Matches], counts: NDArray[np.bool_]) -> Weights:
        """Return how far each text relies on its neighbours to say what it is about, from 0 to 1.

        Facts of one day are mostly about different things, so a fact does so only if the day has few, or if
        the question names its topic and that is too broad to single it out, as a speaker's name is.
        `counts` says, by term and position, whether the term counts there.
        """
        others_that_day = self._day_sizes[self._day_groups[positions]] - 1
        reliance = 1 / others_that_day.clip(1)
        for term, counts_at in zip(terms, counts, strict=True):
            if len(term.in_topic) > 1:
                breadth = log(len(term.in_topic)) / log(self.size)
                _, is_named = look_up(term.in_topic, positions)
                reliance = np.maximum(reliance, breadth * (is_named & counts_at))
        return np.asarray(reliance, np.float32)

    def best(self, positions: Integers, scores: Weights, count: int) -> NDArray[np.intp]:
        """Return the indices of the highest scores. Ties go to the newer text, then the earlier position."""
        return np.lexsort((positions, -self.days[positions], -scores))[:count]


def _count_own(own: Integers, related: Integers) -> tuple[Integers, Weights]:
    """Return the positions that are in either list, and how often the first list holds each of them."""
    if not len(related):
        positions, counts = tally(own)
        return positions, counts.astype(np.float32)
    # Each related position is listed once more, so that one sort serves for both lists.
    related = distinct(related)
    positions, counts = tally(np.concatenate([own, related]))
    counts[positions.searchsorted(related)] -= 1
    return positions, counts.astype(np.float32)


def without_overlap(found: dict[Term, Matches]) -> dict[Term, Matches]:
    """Return the matches with each term weighted only for what it adds to the terms that it overlaps."""
    rarities = {term.text: matches.rarity for term, matches in found.items()}
    reweighted = dict(found)
    for term, matches in found.items():
        if term.overlaps:
            share = bm25.new_share(term, rarities)
            reweighted[term] = matches.times(share)
    return reweighted


def rank(
    collection: Collection,
    terms: Sequence[Matches],
    limit: int,
    similarity: Weights | None = None,
    hidden_terms: Callable[[int], Sequence[int]] | None = None,
    allowed: NDArray[np.bool_] | None = None,
) -> list[tuple[int, float]]:
    """Return the best positions, with their scores. Each of the terms must have a match.

    `hidden_terms(position)` gives the indices of the terms that must not count there. It is asked only
    about texts that bear on the answer. `allowed` says for each position whether it may be in the answer.
    """
    candidates = _candidates(collection, terms, bm25.candidate_count(limit), similarity, allowed)
    if not len(candidates):
        return []
    lenders = _lenders(collection, candidates)
    weights = np.array([term.at(lenders.positions) for term in terms])
    weights = weights.reshape(len(terms), len(lenders.positions))
    checked: set[int] = set()
    while True:
        lent = weights[:, lenders.indices] * lenders.shares  # by term, offset and candidate
        has_term = lent[:, 0] > 0
        if lenders.shares[1:].any():
            lent[:, 1:] *= collection.reliance(candidates, terms, has_term)
        scores = lent.max(axis=1).sum(axis=0) * has_term.any(axis=0)
        if similarity is not None:
            scores = blend_with_similarity(scores, similarity[candidates])
        best = collection.best(candidates, scores, limit)
        best = best[scores[best] > 0]
        is_final = True
        if hidden_terms:
            contributors = set(lenders.indices[:, best][lent[:, :, best].any(axis=0)].tolist())
            for index in contributors - checked:
                if hidden := list(hidden_terms(int(lenders.positions[index]))):
                    weights[hidden, index] = 0
                    is_final = False
            checked |= contributors
        if is_final:
            return list(zip(candidates[best].tolist(), scores[best].tolist(), strict=True))


class _Lenders(NamedTuple):
    """The texts whose words count for the candidates.

    The two tables have a column for each candidate, a first row for the candidate itself, and then a row for
    each of its neighbours.
    """

    positions: Integers
    indices: NDArray[np.intp]  # into `positions`
    shares: Weights  # how much of the lender's weight counts; 0 where there is no such neighbour


def _lenders(collection: Collection, candidates: Integers) -> _Lenders:
    table, shares = [], []
    for offset, share in {0: 1.0, **bm25.NEIGHBOUR_SHARES}.items():
        others, together = collection.neighbours(candidates, offset)
        table.append(np.where(together, others, candidates))
        shares.append(together * np.float32(share))
    positions = distinct(np.concatenate(table))
    return _Lenders(positions, positions.searchsorted(table), np.array(shares))


def _candidates(
    collection: Collection,
    terms: Sequence[Matches],
    count: int,
    similarity: Weights | None,
    allowed: NDArray[np.bool_] | None,
) -> Integers:
    """Return the texts that do best on their own words, their neighbours, and the closest in meaning."""
    totals = collection.totals(terms)
    if allowed is not None:
        totals *= allowed
        similarity = None if similarity is None else similarity * allowed
    # Any `count` totals give a floor for the best `count`; the rarest term's are likely to be high.
    # Skipping the common terms where they cannot matter costs more look-ups than it saves additions.
    sample = min((term.positions for term in terms if len(term.positions) >= count), key=len, default=None)
    floor = 0 if sample is None else np.partition(totals.take(sample), -count)[-count]
    leaders = _top_positions(collection, totals, floor, count)
    borrowers = [collection.neighbours(leaders, -offset) for offset in bm25.NEIGHBOUR_SHARES]
    found = [
        leaders,
        *(others[together & (totals.take(others, mode="clip") > 0)] for others, together in borrowers),
    ]
    if similarity is not None:
        found.append(_top_positions(collection, similarity, LEAST_SIMILARITY, count))
    return distinct(np.concatenate(found))


def _top_positions(collection: Collection, scores: Weights, floor: float, count: int) -> Integers:
    """Return the positions of the best `count` scores that are positive and not below the floor."""
    positions = np.flatnonzero(scores >= floor if floor else scores > 0).astype(np.int32)
    if len(positions) > count:
        values = scores[positions]
        positions = positions[values >= np.partition(values, -count)[-count]]
    return positions[collection.best(positions, scores[positions], count)]


def blend_with_similarity(scores: Weights, similarity: Weights) -> Weights:
    """Return a weighted mean of both measures, or 0 for a text that is close by neither."""
    blended: Weights = _KEYWORD_SHARE * scores / (scores.max() or 1) + (1 - _KEYWORD_SHARE) * similarity.clip(
        0
    )
    return blended * ((scores > 0) | (similarity >= LEAST_SIMILARITY))
