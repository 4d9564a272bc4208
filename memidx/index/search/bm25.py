"""The two formulas of BM25, for single numbers and for numpy's arrays alike."""

from typing import Any, TypeVar

Number = TypeVar("Number", bound=Any)

_SATURATION = 1.2  # k1
_LENGTH_EFFECT = 0.75  # b


def length_norm(relative_length: Number) -> Number:
    """Return what a word's mentions are divided by in a text of this many times the usual length."""
    norm: Number = relative_length * _LENGTH_EFFECT + (1 - _LENGTH_EFFECT)
    return norm


def saturated(frequency: Number) -> Number:
    """Return the worth of this many mentions, each of which adds less than the one before."""
    worth: Number = frequency * (_SATURATION + 1) / (frequency + _SATURATION)
    return worth
