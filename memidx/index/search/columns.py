"""The few operations on columns of numbers that ranking needs, so that it runs with numpy and without.

Importing numpy takes longer than all the rest of a command, and pays only for much text or many questions.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, compress, count, repeat
from typing import Any

Column = Any  # a list or a numpy array, whichever its `Columns` makes


class Columns:
    """Works on lists. `numpy_columns.NumpyColumns` gives the same results on arrays."""

    def of(self, values: Sequence[float]) -> Column:
        """Return the values as a column."""
        return list(values)

    def zeros(self, size: int) -> Column:
        """Return a column to which scores can be added."""
        return [0.0] * size

    def repeated(self, values: Column, times: Column) -> Column:
        """Return each value as many times as `times` says at its place."""
        return list(chain.from_iterable(map(repeat, values, times)))

    def locator(self, ids: Column) -> Callable[[str], Column]:
        """Return a function from comma-separated ids to their places in `ids`. It leaves out unknown ones."""
        place_of = dict(zip(ids, count())).get
        return lambda listed: [x for x in map(place_of, json.loads(f"[{listed}]")) if x is not None]

    def take(self, table: Column, places: Column) -> Column:
        """Return the values at these places."""
        return list(map(table.__getitem__, places))

    def apply(self, formula: Callable[..., Any], *columns: Column) -> Column:
        """Return the result of an arithmetic formula for each place of the columns."""
        return list(map(formula, *columns))

    def tally(self, places: Column) -> tuple[Column, Column]:
        """Return the distinct places, and how often each is listed."""
        counts: Counter[int] = Counter(places)
        return list(counts), list(counts.values())

    def others(self, places: Column, tallied: Column) -> Column:
        """Return the distinct places that are not among those that `tally` gave."""
        return list(set(places).difference(tallied))

    def add(self, totals: Column, places: Iterable[int], values: Column, factor: float = 1) -> None:
        """Add the values, times the factor, to the totals at these distinct places."""
        for place, value in zip(places, values, strict=True):
            totals[place] += value * factor

    def nonzero(self, values: Column) -> Column:
        """Return the places of the values that are not 0, in order."""
        return list(compress(count(), values))

    def best_first(self, places: Column, scores: Column) -> Iterator[tuple[int, float]]:
        """Yield each place with its score, the highest first. Equal ones keep their order."""
        order = sorted(range(len(scores)), key=scores.__getitem__, reverse=True)
        return ((places[x], scores[x]) for x in order)
