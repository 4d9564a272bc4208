"""The text index behind `search`: FTS5 tables of each row's terms.

`words` holds the rows that the build saw, and never changes. `late_words` holds some of those added since.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from sqlite3 import Connection

from memidx.index.database import IndexDamagedError
from memidx.index.row_table import read_columns
from memidx.index.search.terms import JOINING_MARKS, terms_of

BUILT, LATE = "words", "late_words"
IN_TOPIC = "_"  # before a second copy of each term of a topic: a column filter would read the whole list


def schema(table: str) -> str:
    """Return the SQL that creates an FTS5 table, and the table that lists where its terms occur."""
    return f"""
        CREATE VIRTUAL TABLE {table} USING fts5(
            terms, content = '', columnsize = 0, tokenize = "ascii tokenchars '{JOINING_MARKS}'"
        );
        INSERT INTO {table} ({table}, rank) VALUES ('hashsize', {32 << 20});
        CREATE VIRTUAL TABLE {table}_places USING fts5vocab({table}, instance);
    """


def extend(connection: Connection, table: str) -> None:
    """Index every row that neither table covers yet. Call it inside a write transaction."""
    query = "SELECT number, topic, content FROM items WHERE number > ?"
    add(connection, table, connection.execute(query, (last_covered_row(connection),)))
    connection.execute(
        "UPDATE words_covered SET number = max(number, ifnull((SELECT max(number) FROM items), 0))"
    )


def last_covered_row(connection: Connection) -> int:
    """Return the number of the last row that either table has indexed. Raises IndexDamagedError."""
    (number,) = connection.execute("SELECT max(number) FROM words_covered").fetchone()
    if not isinstance(number, int):
        raise IndexDamagedError
    return number


def add(connection: Connection, table: str, rows: Iterable[tuple[int, str | None, str]]) -> None:
    """Index the rows one by one, as FTS5 would start a new segment for each statement that adds several."""
    values = ((number, _topic_terms(topic) + terms_of(content)) for number, topic, content in rows)
    connection.executemany(f"INSERT INTO {table} (rowid, terms) VALUES (?, ?)", values)


@lru_cache(maxsize=4096)
def _topic_terms(topic: str | None) -> str:
    """Return the topic's terms, followed by a copy of each that is marked with `IN_TOPIC`."""
    terms = terms_of(topic or "")
    return f"{terms} {''.join([f'{IN_TOPIC}{term} ' for term in dict.fromkeys(terms.split())])}"


def texts(connection: Connection, numbers: Sequence[int]) -> list[tuple[int, str | None, str]]:
    """Return the number, topic and content of each of these rows that still exists."""
    return list(read_columns(connection, numbers, "number, topic, content"))
