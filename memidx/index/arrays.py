"""Array operations that both `find` and `search` use."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Integer = TypeVar("Integer", bound=np.integer)


def changes(values: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Return a mask of the values that differ from the one before them. The first always does."""
    differs = np.empty(len(values), np.bool_)
    differs[:1] = True
    np.not_equal(values[1:], values[:-1], out=differs[1:])
    return differs


def distinct(values: NDArray[Integer]) -> NDArray[Integer]:
    """Return the distinct values in order, much more quickly than `np.unique`."""
    values = np.sort(values)
    return values[changes(values)]


def tally(values: NDArray[Integer]) -> tuple[NDArray[Integer], NDArray[np.intp]]:
    """Return the distinct values in order, and how often each occurs."""
    values = np.sort(values)
    starts = np.flatnonzero(changes(values))
    counts = np.empty_like(starts)
    counts[:-1], counts[-1:] = starts[1:], len(values)
    return values.take(starts), counts - starts


def look_up(
    ascending: NDArray[Integer], wanted: NDArray[Integer]
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Return where each wanted value belongs among the ascending ones, and whether it is there."""
    nearest = ascending.searchsorted(wanted)
    return nearest, ascending.take(nearest, mode="clip") == wanted
