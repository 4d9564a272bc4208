"""Remembering what was looked up for each term, within a budget."""

from collections.abc import Callable
from typing import Generic, TypeVar

from memidx.index.search.terms import Term

T = TypeVar("T")


class TermCache(Generic[T]):
    """Holds up to `room`, as `cost` measures it. The term that has been idle for longest goes first."""

    def __init__(self, room: int, cost: Callable[[T], int]) -> None:
        self._room, self._cost = room, cost
        self._known: dict[Term, T] = {}

    def get(self, term: Term, look_up: Callable[[Term], T]) -> T:
        """Return `look_up(term)`, or what it gave for the same term with any weight."""
        key = term._replace(weight=1)
        found = self._known.pop(key, None)  # put back at the end
        if found is None:
            found = look_up(term)
            self._room -= self._cost(found)
            while self._room < 0 and self._known:
                self._room += self._cost(self._known.pop(next(iter(self._known))))
        self._known[key] = found
        return found
