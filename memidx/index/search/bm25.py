"""The formulas and weights that all rankings share. A `Number` may also be a numpy array."""

from collections.abc import Mapping
from math import log, sqrt
from typing import Any, TypeVar

from memidx.index.search.terms import Term

Number = TypeVar("Number", bound=Any)

MOST_TERMS = 128  # of a very long question, the rarest
PERIOD_WEIGHT = 1.5
# A line borrows words from those written around it on the same day, as a reply does from its question.
NEIGHBOUR_SHARES = {-2: 0.4, -1: 0.6, 1: 0.4}

_RELATED_WORD_WEIGHT = 0.7  # for a synonym, or a word of the same family
_TOPIC_MENTIONS = 2.0  # a word in the topic is worth this many in the content
_CANDIDATES = 100
_LEAST_SHARE = 1e-3  # a weight of 0 would mean that the text does not match
_SATURATION = 1.2  # k1
_LENGTH_EFFECT = 0.75  # b


def rarity(holders: int, texts: int) -> float:
    """Return the inverse document frequency of a term that this many of the texts hold."""
    return log(1 + (texts - holders + 0.5) / (holders + 0.5))


def topic_rarity(own: float, texts: int) -> float:
    """Return the rarity for a term in a topic, where even a very common word says what the text is about."""
    return max(own, sqrt(rarity(1, texts))) if texts else own


def candidate_count(limit: int) -> int:
    """Return how many texts, the best on their own words, are scored again with their neighbours'."""
    return max(_CANDIDATES, 2 * limit)


def new_share(term: Term, rarities: Mapping[str, float]) -> float:
    """Return the share of its weight that a term keeps beside the question's terms that it overlaps.

    A pair of characters that is hardly rarer than one of the two tells little that is new.
    """
    known = max((rarities.get(text, 0) for text in term.overlaps), default=0)
    return max(1 - known / rarities[term.text], _LEAST_SHARE)


def length_norm(relative_length: Number) -> Number:
    """Return what a word's mentions are divided by in a text of this many times the usual length."""
    norm: Number = relative_length * _LENGTH_EFFECT + (1 - _LENGTH_EFFECT)
    return norm


def frequency(in_content: Number, in_topic: Number, norm: Number) -> Number:
    """Return how many mentions these count for, in a text with this `length_norm`."""
    mentions: Number = in_content / norm + _TOPIC_MENTIONS * in_topic
    return mentions


def related_weight(related_rarity: float, norm: Number) -> Number:
    """Return a term's weight in a text with this `length_norm` that holds only a related word."""
    one_mention: Number = 1 / norm  # type: ignore[assignment]
    weight: Number = saturated(one_mention) * (_RELATED_WORD_WEIGHT * related_rarity)
    return weight


def saturated(mentions: Number) -> Number:
    """Return the worth of this many mentions, each of which adds less than the one before."""
    worth: Number = mentions * (_SATURATION + 1) / (mentions + _SATURATION)
    return worth
