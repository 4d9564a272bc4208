"""Which rows hold a term: read from the FTS5 tables, or from the lists that a server holds in memory."""

from sqlite3 import Connection

import numpy as np

from memidx.index.database import Database
from memidx.index.search import fts_tables
from memidx.index.search.held_lists import HeldLists, as_numbers
from memidx.index.search.ranking import Integers, Occurrences
from memidx.index.search.terms import Term

_FEW = 500  # up to this many new rows are not worth a write
_SMALL_SHARE = 500  # so small a part of the index is quicker to index again than to pick out of the rest
_NOWHERE = np.zeros(0, np.int32)


class _Table:
    """Looks up terms in one FTS5 table. A row's number is given once for each mention."""

    def __init__(self, connection: Connection, name: str) -> None:
        self._connection, self._name = connection, name

    def between(self, low: str, high: str) -> list[Integers]:
        """Return the numbers of the rows with terms from `low` up to, but not including, `high`."""
        listed = fts_tables.listed_rows(self._connection, self._name, low, high)
        return [as_numbers(listed)] if listed else []


class _Built(_Table):
    """The build's FTS5 table, whose lists a watching process takes into memory between questions."""

    def __init__(self, database: Database) -> None:
        super().__init__(database.connection, fts_tables.BUILT)
        self._held = HeldLists()
        database.chores.append(self._held.read_in_steps(database.connection))

    def between(self, low: str, high: str) -> list[Integers]:
        return self._held.between(low, high) if high <= self._held.end else super().between(low, high)


class _Scratch(_Table):
    """A table in memory, for rows that are not looked up in the stored ones."""

    def __init__(self, database: Database) -> None:
        super().__init__(fts_tables.in_memory(), fts_tables.LATE)
        self._source = database.connection
        self._held: set[int] = set()

    def __del__(self) -> None:
        self._connection.close()

    def hold(self, numbers: list[int]) -> None:
        """Index those of the rows that this table does not hold yet."""
        if new := sorted(set(numbers) - self._held):
            fts_tables.add_in_memory(self._connection, fts_tables.texts(self._source, new))
            self._held.update(new)


def catch_up(database: Database, numbers: Integers) -> bool:
    """Index the rows added since the last time if `numbers` has many of them, and tell whether it did.

    Where the new rows are mostly other projects', they are left for a question that needs them.
    """
    covered = fts_tables.last_covered_row(database.connection)
    needed = np.count_nonzero(numbers > covered)
    if needed <= _FEW:
        return False
    waiting = database.connection.execute("SELECT count(*) FROM items WHERE number > ?", (covered,))
    if waiting.fetchone()[0] > 2 * needed:
        return False
    with database.writing() as connection:
        fts_tables.extend(connection, fts_tables.LATE)
    return True


class TermPostings:
    """Looks up terms among some rows, each of which is known by its position in `numbers`."""

    def __init__(self, database: Database, numbers: Integers) -> None:
        self._connection = database.connection
        # The last place, like those of all other rows, says "not here".
        self._positions = np.full(numbers.max(initial=0) + 2, -1, np.int32)
        self._positions[numbers] = np.arange(len(numbers), dtype=np.int32)
        covered = fts_tables.last_covered_row(self._connection)
        self._stored = covered if len(numbers) * _SMALL_SHARE > covered else 0
        self._tables: list[_Table] = [database.cached(_Built)] if self._stored else []
        if self._stored > database.built:
            self._tables.append(_Table(self._connection, fts_tables.LATE))
        self._scratch = None
        if unstored := numbers[numbers > self._stored].tolist():
            self._scratch = database.cached(_Scratch)
            self._scratch.hold(unstored)

    def occurrences(self, term: Term) -> Occurrences:
        """Return where the term occurs: anywhere, in topics, and as a related word."""
        text = term.text
        if term.is_literal:
            query = "SELECT group_concat(number) FROM items WHERE instr(content, ?1) OR instr(topic, ?1)"
            (listed,) = self._connection.execute(query, (text,)).fetchone()
            return Occurrences(self._positions_of(as_numbers(listed)), _NOWHERE, _NOWHERE)
        everywhere = self._look_up(fts_tables.only(text))
        in_topic = self._look_up(fts_tables.only(fts_tables.IN_TOPIC + text)) if len(everywhere) else _NOWHERE
        return Occurrences(everywhere, in_topic, self._look_up(*fts_tables.related_spans(term)))

    def _look_up(self, *spans: tuple[str, str]) -> Integers:
        """Return the positions of the rows with a term in any of these ranges."""
        found = [numbers for span in spans for table in self._tables for numbers in table.between(*span)]
        if self._scratch:
            found += [more[more > self._stored] for span in spans for more in self._scratch.between(*span)]
        return self._positions_of(np.concatenate(found)) if found else _NOWHERE

    def _positions_of(self, numbers: Integers) -> Integers:
        """Turn row numbers into positions, leaving out the rows that are not selected."""
        positions = self._positions.take(numbers, mode="clip")
        return positions[positions >= 0]
