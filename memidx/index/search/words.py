"""The text index behind `search`: an FTS5 table of each row's terms."""

import json
from collections.abc import Sequence
from sqlite3 import Connection

import numpy as np

from memidx.index.database import Damaged, Database, connect
from memidx.rules.search.relevance import Integers, Occurrences
from memidx.rules.search.terms import JOINING_MARKS, Term, terms_of

SCHEMA = f"""
    CREATE VIRTUAL TABLE words USING fts5(
        topic, content, content = '', columnsize = 0, tokenize = "ascii tokenchars '{JOINING_MARKS}'"
    );
    INSERT INTO words (words, rank) VALUES ('hashsize', {32 << 20});
    CREATE VIRTUAL TABLE word_places USING fts5vocab(words, instance);
"""
_BATCH = 5000
_FEW = 500  # up to this many new rows are not worth a write
_SMALL_SHARE = 500  # so small a part of the index is quicker to index again than to pick out of the rest
_LAST_CHARACTER = "\U0010ffff"


def build(connection: Connection) -> None:
    """Takes in every row that is not covered yet. Call it inside a write transaction."""
    last = connection.execute("SELECT coalesce(max(number), 0) FROM items").fetchone()[0]
    for start in range(_covered(connection), last, _BATCH):
        _add(connection, connection, range(start + 1, start + _BATCH + 1))
    connection.execute("UPDATE words_covered SET number = max(number, ?)", (last,))


def _covered(connection: Connection) -> int:
    (number,) = connection.execute("SELECT max(number) FROM words_covered").fetchone()
    if not isinstance(number, int):
        raise Damaged
    return number


def texts(connection: Connection, numbers: Sequence[int]) -> list[tuple[int, str | None, str]]:
    """The number, topic and content of those rows that are alive."""
    # One value for all: each step of SQLite's lets go of the interpreter, and must wait to get it back.
    query = """SELECT json_group_array(json_array(number, topic, content)) FROM items
        WHERE number IN (SELECT value FROM json_each(?))"""
    (found,) = connection.execute(query, (json.dumps(list(numbers)),)).fetchone()
    rows: list[tuple[int, str | None, str]] = json.loads(found)
    return rows


def _add(source: Connection, target: Connection, numbers: Sequence[int]) -> None:
    if rows := texts(source, numbers):
        topics = {topic: terms_of(topic or "") for topic in {row[1] for row in rows}}
        values = [value for number, topic, text in rows for value in (number, topics[topic], terms_of(text))]
        marks = ", ".join(["(?, ?, ?)"] * len(rows))
        target.execute(f"INSERT INTO words (rowid, topic, content) VALUES {marks}", values)


def catch_up(database: Database, numbers: Integers) -> bool:
    """Writes the new rows' terms if `numbers` holds many of them, and says whether it did.

    Where the new rows are mostly other projects', they are left for a question that needs them.
    """
    covered = _covered(database.connection)
    needed = np.count_nonzero(numbers > covered)
    if needed <= _FEW:
        return False
    waiting = database.connection.execute("SELECT count(*) FROM items WHERE number > ?", (covered,))
    if waiting.fetchone()[0] > 2 * needed:
        return False
    with database.writing() as connection:
        build(connection)
    return True


class _Scratch:
    """A second `words` table, in memory, for rows that are not looked up in the stored one."""

    def __init__(self, database: Database) -> None:
        self._source = database.connection
        self._held: set[int] = set()
        self.connection = connect(":memory:")
        self.connection.executescript(SCHEMA)

    def __del__(self) -> None:
        self.connection.close()

    def hold(self, numbers: list[int]) -> None:
        new = sorted(set(numbers) - self._held)
        for start in range(0, len(new), _BATCH):
            _add(self._source, self.connection, new[start : start + _BATCH])
            self._held.update(new[start : start + _BATCH])


class Words:
    """Where terms stand among some rows, each of which is known by its position in `numbers`."""

    def __init__(self, database: Database, numbers: Integers) -> None:
        self._connection = database.connection
        # The last place, like those of all other rows, says "not here".
        self._positions = np.full(numbers.max(initial=0) + 2, -1, np.int32)
        self._positions[numbers] = np.arange(len(numbers))
        covered = _covered(self._connection)
        self._stored = covered if len(numbers) * _SMALL_SHARE > covered else 0
        self._scratch = None
        if unstored := numbers[numbers > self._stored].tolist():
            self._scratch = database.lasting(_Scratch)
            self._scratch.hold(unstored)

    def occurrences(self, term: Term) -> Occurrences:
        nowhere = np.zeros(0, np.int32)
        if term.is_literal:
            query = "SELECT group_concat(number) FROM items WHERE instr(content, ?1) OR instr(topic, ?1)"
            return Occurrences(self._place(_numbers(self._connection, query, term.text)), nowhere, nowhere)
        places = "SELECT group_concat(doc) FROM word_places WHERE"
        holders = "SELECT group_concat(rowid) FROM words(?)"
        everywhere = self._look_up(f"{places} term = ?", term.text)
        in_topic = self._look_up(holders, f'topic : "{term.text}"')
        # The terms of its family on either side of it. "!" sorts before anything that can follow in a term.
        sides = (
            [(term.family, term.text), (term.text + "!", term.family + _LAST_CHARACTER)]
            if term.family
            else []
        )
        relatives = [
            self._look_up(f"{places} term >= ? AND term < ?", *side) for side in sides if side[0] != side[1]
        ]
        relatives += [self._look_up(holders, f'"{synonym}"') for synonym in term.synonyms]
        return Occurrences(everywhere, in_topic, np.concatenate([nowhere, *relatives]))

    def _look_up(self, query: str, *values: str) -> Integers:
        found = _numbers(self._connection, query, *values) if self._stored else np.zeros(0, np.int32)
        if self._scratch:
            more = _numbers(self._scratch.connection, query, *values)
            found = np.concatenate([found, more[more > self._stored]])
        return self._place(found)

    def _place(self, numbers: Integers) -> Integers:
        positions = self._positions.take(numbers, mode="clip")
        return positions[positions >= 0]


def _numbers(connection: Connection, query: str, *values: str) -> Integers:
    return np.fromstring(connection.execute(query, values).fetchone()[0] or "", np.int32, sep=",")
