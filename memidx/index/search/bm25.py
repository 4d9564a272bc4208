"""The formulas and weights that all rankings share. Two take numpy's arrays as well as single numbers."""

from collections.abc import Mapping
from math import log
from typing import Any, TypeVar

from memidx.index.search.terms import Term

Number = TypeVar("Number", bound=Any)

MOST_TERMS = 128  # of a very long question, the rarest
RELATED_WORD_WEIGHT = 0.7  # for a synonym, or a word of the same family
PERIOD_WEIGHT = 1.5

_LEAST_SHARE = 1e-3  # a weight of 0 would mean that the text does not match
_SATURATION = 1.2  # k1
_LENGTH_EFFECT = 0.75  # b


def rarity(holders: int, texts: int) -> float:
    """Return the inverse document frequency of a term that this many of the texts hold."""
    return log(1 + (texts - holders + 0.5) / (holders + 0.5))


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


def saturated(frequency: Number) -> Number:
    """Return the worth of this many mentions, each of which adds less than the one before."""
    worth: Number = frequency * (_SATURATION + 1) / (frequency + _SATURATION)
    return worth
