"""How well each text answers a question: BM25, with weight for topics, dates and neighbouring lines.

Everything is measured among the texts in reach, so nothing outside them can move an answer.
"""

from collections.abc import Callable, Sequence
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memidx.index.arrays import changes
from memidx.index.search.periods import Period

Integers = NDArray[np.int32]
Weights = NDArray[np.float32]

_SATURATION = 1.2  # BM25's k1
_LENGTH_EFFECT = 0.75  # BM25's b
_TOPIC_MENTIONS = 2.0  # a word in the topic is worth this many in the content
_TOPIC_BONUS = 1.0  # and says what the text is about, however common it is
_RELATIVE = 0.7  # for a synonym, or a word of the same family
_DATE = 1.5
_DAYS_LATE = 7  # things get written down a little after they happen
_LATE = 0.7
# A line borrows words from those written around it on the same day, as a reply does from its question.
_CONTEXT = {-2: 0.4, -1: 0.6, 1: 0.4}
_CANDIDATES = 100
_KEYWORD_SHARE = 0.4  # beside a model's similarity, which runs from 0 to 1
_LEAST_SIMILARITY = 0.25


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

    def at(self, positions: Integers) -> Weights:
        """For a term that some text holds."""
        nearest = self.positions.searchsorted(positions)
        found = self.positions.take(nearest, mode="clip") == positions
        weights: Weights = self.weights.take(nearest, mode="clip") * found
        return weights


class Collection:
    """The texts in reach, each known by its position: file after file, in the order of writing."""

    def __init__(self, files: Integers, kinds: Integers, days: Integers, lengths: Integers) -> None:
        """`kinds` are small numbers, and `days` ordinals: 0 for no date."""
        self.size, self.days = len(days), days
        # A page is long beside a fact by nature, so it is measured against other pages as well.
        totals, counts = np.bincount(kinds, lengths + 1), np.bincount(kinds)
        usual = np.sqrt(totals / counts.clip(1) * totals.sum() / max(self.size, 1))
        self._dilution = (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * lengths / usual[kinds]).astype(np.float32)
        starts = changes(files) | changes(days) | (days == 0)
        # Zeros follow, for a neighbour that is off either end.
        self._sittings = np.pad(starts.cumsum(dtype=np.int32), (0, max(map(abs, _CONTEXT))))

    def matches(self, found: Occurrences) -> Matches:
        positions, (mentions, in_topic, _) = _tally(found)
        dilution = self._dilution[positions]
        frequency = (mentions - in_topic).clip(0) / dilution + _TOPIC_MENTIONS * in_topic
        rarity = self._rarity(np.count_nonzero(mentions))
        weights = rarity * _saturated(frequency) + _TOPIC_BONUS * in_topic
        related = _RELATIVE * self._rarity(len(positions)) * _saturated(1 / dilution)
        return Matches(positions, np.maximum(weights, related).astype(np.float32, copy=False), rarity)

    def dated(self, period: Period) -> Matches:
        """The texts of that period, as if its name were a word in them."""
        weights = np.zeros(self.size, np.float32)
        dates = self.days[self.days > 0]
        for first, last in period.spans(int(dates.min()), int(dates.max())) if len(dates) else ():
            weights[(self.days > last) & (self.days <= last + _DAYS_LATE)] = _LATE
            weights[(self.days >= first) & (self.days <= last)] = 1
        positions = np.flatnonzero(weights).astype(np.int32)
        rarity = self._rarity(len(positions))
        return Matches(positions, weights[positions] * np.float32(_DATE * rarity), rarity)

    def _rarity(self, holders: int | np.integer) -> float:
        return log(1 + (self.size - holders + 0.5) / (holders + 0.5))

    def neighbours(self, positions: Integers, offset: int) -> tuple[Integers, NDArray[np.bool_]]:
        """The positions that far on, and whether each was written at the same sitting."""
        others = positions + offset
        return others, self._sittings[others] == self._sittings[positions]

    def best(self, positions: Integers, scores: Weights, count: int) -> NDArray[np.intp]:
        """Indices of the highest scores. Among equals the newer comes first, then the earlier position."""
        return np.lexsort((positions, -self.days[positions], -scores))[:count]


def _saturated(frequency: NDArray[np.floating]) -> NDArray[np.floating]:
    return frequency * (_SATURATION + 1) / (frequency + _SATURATION)


def _distinct(values: Integers) -> Integers:
    """Sorted. Much quicker than `np.unique`."""
    values = np.sort(values)
    return values[changes(values)]


def _tally(lists: Occurrences) -> tuple[Integers, Weights]:
    """The positions that are in any of the lists, and for each list how often it holds each of them."""
    tagged = np.sort(np.concatenate([positions << 2 | tag for tag, positions in enumerate(lists)]))
    is_new = changes(tagged >> 2)
    positions = tagged[is_new] >> 2
    cells = (tagged & 3) * len(positions) + is_new.cumsum(dtype=np.int32) - 1
    counts = np.bincount(cells, minlength=len(lists) * len(positions))
    return positions, counts.astype(np.float32).reshape(len(lists), len(positions))


def rank(
    collection: Collection,
    terms: Sequence[Matches],
    limit: int,
    similarity: Weights | None = None,
    hidden_terms: Callable[[int], Sequence[int]] | None = None,
) -> list[tuple[int, float]]:
    """The best positions, with their scores. Each of the terms must have a match.

    `hidden_terms(position)` gives the indices of the terms that must not count there. It is asked only
    about texts that bear on the answer.
    """
    candidates = _candidates(collection, terms, max(_CANDIDATES, 2 * limit), similarity)
    if not len(candidates):
        return []
    around = [collection.neighbours(candidates, offset) for offset in (0, *_CONTEXT)]
    involved = _distinct(np.concatenate([others[together] for others, together in around]))
    # For each of the offsets and each candidate: which involved text lends its words, and for how much.
    lenders = np.array(
        [involved.searchsorted(np.where(together, others, candidates)) for others, together in around]
    )
    shares = (
        np.array([together for _, together in around])
        * np.array([1, *_CONTEXT.values()], np.float32)[:, None]
    )
    weights = np.array([term.at(involved) for term in terms]).reshape(len(terms), len(involved))
    checked: set[int] = set()
    while True:
        lent = weights[:, lenders] * shares
        scores = lent.max(axis=1).sum(axis=0) * lent[:, 0].any(axis=0)
        if similarity is not None:
            scores = _fused(scores, similarity[candidates])
        best = collection.best(candidates, scores, limit)
        best = best[scores[best] > 0]
        unchecked = set(lenders[:, best][lent[:, :, best].any(axis=0)].tolist()) - checked
        hidden = (
            [(term, at) for at in unchecked for term in hidden_terms(int(involved[at]))]
            if hidden_terms
            else []
        )
        if not hidden:
            return list(zip(candidates[best].tolist(), scores[best].tolist(), strict=True))
        checked |= unchecked
        weights[tuple(zip(*hidden, strict=True))] = 0


def _candidates(
    collection: Collection, terms: Sequence[Matches], count: int, similarity: Weights | None
) -> Integers:
    """The texts that do best on their own words, those that borrow from them, and the closest in meaning."""
    totals = np.zeros(collection.size, np.float32)
    for term in terms:
        np.add.at(totals, term.positions, term.weights)
    # Any `count` totals give a floor for the best `count`; the rarest term's are likely to be high.
    sample = min((term.positions for term in terms if len(term.positions) >= count), key=len, default=None)
    floor = 0 if sample is None else np.partition(totals[sample], -count)[-count]
    leaders = _leaders(collection, totals, floor, count)
    borrowers = [collection.neighbours(leaders, -offset) for offset in _CONTEXT]
    found = [
        leaders,
        *(others[together & (totals.take(others, mode="clip") > 0)] for others, together in borrowers),
    ]
    if similarity is not None:
        found.append(_leaders(collection, similarity, _LEAST_SIMILARITY, count))
    return _distinct(np.concatenate(found))


def _leaders(collection: Collection, scores: Weights, floor: float, count: int) -> Integers:
    positions = np.flatnonzero(scores >= floor if floor else scores > 0).astype(np.int32)
    if len(positions) > count:
        values = scores[positions]
        positions = positions[values >= np.partition(values, -count)[-count]]
    return positions[collection.best(positions, scores[positions], count)]


def _fused(scores: Weights, similarity: Weights) -> Weights:
    fused: Weights = _KEYWORD_SHARE * scores / (scores.max() or 1) + (1 - _KEYWORD_SHARE) * similarity.clip(0)
    return fused * ((scores > 0) | (similarity >= _LEAST_SIMILARITY))
