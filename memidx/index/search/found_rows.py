"""The rows that a ranking has picked: what masking hides in them, and how they are shown."""

from collections.abc import Callable, Sequence
from functools import cache
from sqlite3 import Connection

from memidx.core.masking import MASK, mask
from memidx.core.rows import Row, to_hit
from memidx.index.database import IndexDamagedError
from memidx.index.row_table import select_rows
from memidx.index.search.snippets import held_terms, snippet
from memidx.index.search.terms import Term
from memidx.types import Hit


class FoundRows:
    """Reads rows by their position in a ranking's collection. Methods raise IndexDamagedError."""

    def __init__(
        self, connection: Connection, number_at: Callable[[int], int], terms: Sequence[Term], scan: bool
    ) -> None:
        self._connection, self._number_at, self._terms = connection, number_at, terms
        self._rows: dict[int, Row] = {}
        self._shown = cache(lambda text: mask(text, scan).text)

    def hit(self, position: int, score: float, worth: Sequence[float]) -> Hit:
        """Return the row as a hit. `worth` has a number for each term, by which the snippet is chosen."""
        row = self._row_at(position)
        return to_hit(row, round(score, 4), snippet(self._shown(row.content), self._terms, worth))

    def hidden_terms(self, position: int) -> list[int]:
        """Return the indices of the terms that masking takes from the row, even if a related word stays."""
        row = self._row_at(position)
        texts = [row.topic or "", row.content]
        if (shown := list(map(self._shown, texts))) == texts:
            return []
        whole, visible = "\n".join(texts), "\n".join(shown).replace(MASK, " ")
        lost: set[int] = set()
        for wanted in (self._terms, [term._replace(family=None, synonyms=()) for term in self._terms]):
            lost |= held_terms(wanted, whole) - held_terms(wanted, visible)
        return sorted(lost)

    def _row_at(self, position: int) -> Row:
        if position not in self._rows:
            row = next(select_rows(self._connection, "number = ?", self._number_at(position)), None)
            if row is None:
                raise IndexDamagedError
            self._rows[position] = row
        return self._rows[position]
