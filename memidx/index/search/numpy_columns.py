"""The operations of `Columns` on numpy's arrays."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from memidx.index.arrays import distinct, look_up, tally
from memidx.index.search.columns import Column, Columns

_SORTED_FIRST = 500  # few callers read further


class NumpyColumns(Columns):
    """Works on arrays."""

    def of(self, values: Sequence[float]) -> Column:
        return np.asarray(values) if len(values) else np.zeros(0, np.intp)

    def zeros(self, size: int) -> Column:
        return np.zeros(size)

    def repeated(self, values: Column, times: Column) -> Column:
        return np.repeat(values, times)

    def locator(self, ids: Column) -> Callable[[str], Column]:
        order = ids.argsort(kind="stable").astype(np.int32)
        ascending = ids[order]

        def locate(listed: str) -> Column:
            nearest, found = look_up(ascending, np.fromstring(listed, np.int64, sep=","))
            return order[nearest[found]]

        return locate

    def take(self, table: Column, places: Column) -> Column:
        return table.take(places)

    def apply(self, formula: Callable[..., Any], *columns: Column) -> Column:
        return formula(*columns)

    def tally(self, places: Column) -> tuple[Column, Column]:
        return tally(places)

    def others(self, places: Column, tallied: Column) -> Column:
        places = distinct(places)
        return places[~look_up(tallied, places)[1]] if len(tallied) else places

    def add(self, totals: Column, places: Iterable[int], values: Column, factor: float = 1) -> None:
        totals[places] += values * factor

    def nonzero(self, values: Column) -> Column:
        return np.flatnonzero(values != 0)

    def best_first(self, places: Column, scores: Column) -> Iterator[tuple[int, float]]:
        many = len(scores) > _SORTED_FIRST
        floor = np.partition(scores, -_SORTED_FIRST)[-_SORTED_FIRST] if many else -np.inf
        for is_in_part in (scores >= floor, scores < floor):
            part = np.flatnonzero(is_in_part)
            order = part[np.argsort(-scores[part], kind="stable")]
            yield from zip(places[order].tolist(), scores[order].tolist(), strict=True)
