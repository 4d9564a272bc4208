"""The text index behind `search`: FTS5 tables of each row's terms.

`words` holds the rows that the build saw, and never changes. `late_words` holds some of those added since.
`passage_words` holds the passages of past turns.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from sqlite3 import Connection
from zlib import crc32

from memidx.core.passages import without_speakers
from memidx.index.database import IndexDamagedError, connect
from memidx.index.row_table import read_columns
from memidx.index.search.terms import JOINING_MARKS, Term, terms_of

BUILT, LATE, PASSAGES = "words", "late_words", "passage_words"
PASSAGE_BITS = 20  # of a passage's id, for its place in its turn
PASSAGE_LENGTH = "H"  # the `array` type in which a turn stores its passages' lengths
NEXT = "!"  # sorts before anything that can follow in a term
LAST_CHARACTER = "\U0010ffff"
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


def in_memory() -> Connection:
    """Return a database in memory with an empty `LATE`, for rows that are not looked up in the index."""
    connection = connect(":memory:")
    connection.executescript(schema(LATE))
    return connection


def add_in_memory(connection: Connection, rows: Iterable[tuple[int, str | None, str]]) -> None:
    """Index the rows in a database that `in_memory` made."""
    with connection:
        connection.execute("BEGIN")
        add(connection, LATE, rows)


def add_passages(connection: Connection, project: str | None, passages: Iterable[tuple[int, str]]) -> None:
    """Index passages, each given by its id and its text."""
    prefix = project_prefix(project)
    values = (
        (id, f" {prefix}".join(["", *terms_of(without_speakers(text)).split()])) for id, text in passages
    )
    connection.executemany(f"INSERT INTO {PASSAGES} (rowid, terms) VALUES (?, ?)", values)


def project_prefix(project: str | None) -> str:
    """Return what starts each term of a project's passages, so that its lists hold no others'.

    Two projects may share a prefix, which costs only time.
    """
    return f"{crc32(ascii(project).encode()) & 0xFFF:03x}"


def passage_ids(turn: int) -> tuple[int, int]:
    """Return the first id that a passage of this turn can have, and the first that it cannot."""
    return turn << PASSAGE_BITS, turn + 1 << PASSAGE_BITS


def only(term: str) -> tuple[str, str]:
    """Return the range of terms that holds just this one."""
    return term, term + NEXT


def related_spans(term: Term) -> list[tuple[str, str]]:
    """Return the ranges that hold the term's synonyms and the rest of its family."""
    text, family = term.text, term.family
    sides = [(family, text), (text + NEXT, family + LAST_CHARACTER)] if family else []
    return [*sides, *map(only, term.synonyms)]


def listed_rows(connection: Connection, table: str, low: str, high: str) -> str:
    """Return, with commas between, a row's number for each mention of a term from `low` to before `high`."""
    if low >= high:
        return ""
    condition, values = ("term = ?", [low]) if high == low + NEXT else ("term >= ? AND term < ?", [low, high])
    query = f"SELECT group_concat(doc) FROM {table}_places WHERE {condition}"
    return connection.execute(query, values).fetchone()[0] or ""


@lru_cache(maxsize=4096)
def _topic_terms(topic: str | None) -> str:
    """Return the topic's terms, followed by a copy of each that is marked with `IN_TOPIC`."""
    terms = terms_of(topic or "")
    return f"{terms} {''.join([f'{IN_TOPIC}{term} ' for term in dict.fromkeys(terms.split())])}"


def texts(connection: Connection, numbers: Sequence[int]) -> list[tuple[int, str | None, str]]:
    """Return the number, topic and content of each of these rows that still exists."""
    return list(read_columns(connection, numbers, "number, topic, content"))
