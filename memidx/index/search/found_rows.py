"""The rows that a ranking has picked: what masking hides in them, and how they are shown."""

from collections.abc import Callable, Mapping, Sequence
from sqlite3 import Connection

from memidx.core.masking import MASK, mask
from memidx.core.rows import Row, row_from_columns, to_hit
from memidx.index.database import IndexDamagedError
from memidx.index.row_table import COLUMNS, read_columns
from memidx.index.search.snippets import held_terms, snippet
from memidx.index.search.terms import Term
from memidx.types import Hit


class FoundRows:
    """Reads rows by their position in a ranking's collection. Methods raise IndexDamagedError.

    `is_plain` tells by a row's number that masking is known to leave it as it is.
    """

    def __init__(
        self,
        connection: Connection,
        number_at: Callable[[int], int],
        terms: Sequence[Term],
        scan: bool,
        is_plain: Callable[[int], bool] = lambda _: False,
    ) -> None:
        self._connection, self._number_at, self._terms = connection, number_at, terms
        self._scan, self._is_plain = scan, is_plain
        self._rows: dict[int, Row] = {}  # by number
        self._masked: dict[str, str] = {}

    def hits(self, scores: Mapping[int, float], worth: Sequence[float]) -> list[Hit]:
        """Return the scored positions as hits. `worth` has a number for each term, to choose snippets by."""
        numbers, hits = list(map(self._number_at, scores)), []
        for number, row, score in zip(numbers, self._read(numbers), scores.values(), strict=True):
            shown = row.content if self._is_plain(number) else self._shown(row.content)
            hits.append(to_hit(row, round(score, 4), snippet(shown, self._terms, worth)))
        return hits

    def hidden_terms(self, position: int) -> list[int]:
        """Return the indices of the terms that masking takes from the row, even if a related word stays."""
        if self._is_plain(number := self._number_at(position)):
            return []
        (row,) = self._read([number])
        texts = [row.topic or "", row.content]
        if (shown := list(map(self._shown, texts))) == texts:
            return []
        whole, visible = "\n".join(texts), "\n".join(shown).replace(MASK, " ")
        lost: set[int] = set()
        for wanted in (self._terms, [term._replace(family=None, synonyms=()) for term in self._terms]):
            lost |= held_terms(wanted, whole) - held_terms(wanted, visible)
        return sorted(lost)

    def _shown(self, text: str) -> str:
        if text not in self._masked:
            self._masked[text] = mask(text, self._scan).text
        return self._masked[text]

    def _read(self, numbers: Sequence[int]) -> list[Row]:
        if missing := set(numbers).difference(self._rows):
            for found in read_columns(self._connection, missing, f"number, {COLUMNS}"):
                self._rows[found[0]] = row_from_columns(found[1:])
            if not missing <= self._rows.keys():
                raise IndexDamagedError
        return [self._rows[number] for number in numbers]
