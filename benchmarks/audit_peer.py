"""`audit sql` and `audit stats` beside DuckDB, which has the records loaded and uses every core."""

import re
import statistics
from collections.abc import Callable, Sequence
from functools import partial
from math import isclose
from unittest.mock import patch

import duckdb

from benchmarks.harness import Bench, Layout, milliseconds
from memidx import Memory, limits
from memidx.core.text import topic_key

_RUNS = 3
GROUPINGS = {
    "topics by distinct sessions": """SELECT topic, count(DISTINCT session) AS n FROM runs
        GROUP BY topic ORDER BY n DESC, topic LIMIT 20""",
    "sessions by distinct topics": """SELECT session, count(DISTINCT topic) AS n FROM runs
        GROUP BY session ORDER BY n DESC, session LIMIT 20""",
    "records by project and op": """SELECT project, op, count(*) AS n FROM runs
        GROUP BY project, op ORDER BY n DESC, project, op LIMIT 20""",
    "records by day and actor": """SELECT day, actor, count(*) AS n FROM runs
        GROUP BY day, actor ORDER BY n DESC, day, actor LIMIT 20""",
    # No index or running count has these two columns together.
    "records by project and day": """SELECT project, day, count(*) AS n FROM runs
        GROUP BY project, day ORDER BY n DESC, project, day LIMIT 20""",
}
# What differs in DuckDB's dialect.
_TRANSLATIONS = {
    "iif(": "if(",
    "undone, max(moment)": "arg_max(undone, moment) AS undone",
    "(julianday(resolved) - julianday(at)) * 24": "epoch(resolved::TIMESTAMP - at::TIMESTAMP) / 3600",
    """json_each('[' || replace(
    json_quote(ifnull(keep, '') || ',' || ifnull("drop", '')), ',', '","') || ']') AS named""": """
        unnest(string_split(concat(keep, ',', "drop"), ',')) AS named(value)""",
}
_FIELDS = ("at", "op", "id", "topic", "session", "by", "keep", "drop", "txn", "undoes")
_LOAD = """
    CREATE TABLE runs AS SELECT "at", op, id, topic, session, keep, "drop", txn, undoes, topic_key, line,
        parse_dirpath(parse_dirpath(filename)) AS project, ifnull("by", 'model') AS actor, "at"[:10] AS day
    FROM journals LEFT JOIN topics USING (topic);
    CREATE VIEW activity AS SELECT project, op, actor, count(*) AS records FROM runs GROUP BY ALL;
    CREATE VIEW rewrites AS SELECT project, min(topic) AS topic, count(*) AS rewrites, max(day) AS last
    FROM runs WHERE op = 'update' AND topic IS NOT NULL GROUP BY project, topic_key"""


@patch.object(limits, "SQL_SECONDS", 300)  # on a slow machine, a query is timed rather than stopped
def compare(bench: Bench, layout: Layout, records: int, dimensions: Sequence[str]) -> None:
    """Add the table to the report."""
    with Memory(layout.project, layout.home, watch=True) as memory, _loaded(layout, memory) as peer:

        def theirs(query: str) -> list[tuple]:
            return peer.execute(query).fetchall()

        def ours(query: str) -> list[tuple]:
            return memory.audit_sql(query).rows

        queries = GROUPINGS | {f"recipe `{x.name}`": x.sql for x in memory.audit_recipes()}
        rows = [
            _race(name, partial(ours, query), partial(theirs, _translated(query)))
            for name, query in queries.items()
        ]
        for by in dimensions:
            key, label = ("topic_key", "mode(topic)") if by == "topic" else (by, by)
            order = "1" if by == "day" else "2 DESC, 1"
            query = f"SELECT {label}, count(*) FROM runs GROUP BY {key} ORDER BY {order}"
            counts = partial(memory.audit_stats, by)
            rows.append(_race(f"`audit stats --by {by}`", counts, partial(theirs, query), _same_counts))
    title = f"Audit of {records:,} records beside DuckDB {duckdb.__version__} on a loaded table, in ms"
    bench.table(title, ["", "memidx", "DuckDB", "memidx ÷ DuckDB", "same answer"], rows)


def _loaded(layout: Layout, memory: Memory) -> duckdb.DuckDBPyConnection:
    """Return a database in memory with the tables `runs`, read from the journals, and `projects`."""
    peer = duckdb.connect(config={"autoinstall_known_extensions": False})
    columns = dict.fromkeys(_FIELDS, "VARCHAR")
    peer.execute(
        f"""CREATE TABLE journals AS SELECT *, row_number() OVER () AS line
        FROM read_json(?, columns = {columns}, format = 'newline_delimited', filename = true)""",
        [str(layout.root / "*" / ".dsh-memory" / "runs.jsonl")],
    )
    topics = [topic for (topic,) in peer.execute("SELECT DISTINCT topic FROM journals").fetchall()]
    peer.execute(
        """CREATE TABLE topics AS
        SELECT unnest(string_split(?, ' ')) AS topic, unnest(string_split(?, ' ')) AS topic_key""",
        [" ".join(topics), " ".join(map(topic_key, topics))],
    )
    peer.execute(_LOAD)
    names, rows = memory.audit_sql('SELECT project, bytes, "limit", percent, entries FROM projects')
    each_column = ", ".join(f'unnest(?) AS "{name}"' for name in names)
    peer.execute(f"CREATE TABLE projects AS SELECT {each_column}", list(map(list, zip(*rows, strict=True))))
    return peer


def _translated(query: str) -> str:
    for sqlite_form, duckdb_form in _TRANSLATIONS.items():
        query = query.replace(sqlite_form, duckdb_form)
    return re.sub(r"\bat\b", '"at"', query)


def _same_rows(ours: list[tuple], theirs: list[tuple]) -> bool:
    """Tell whether two answers are equal, but for how a last digit was rounded."""
    cells = (pair for rows in zip(ours, theirs, strict=True) for pair in zip(*rows, strict=True))
    return len(ours) == len(theirs) and all(
        isclose(a, b, abs_tol=0.11) if isinstance(a, float) and b is not None else a == b for a, b in cells
    )


def _same_counts(ours: list[tuple], theirs: list[tuple]) -> bool:
    """Compare the counts alone, as either may choose between a topic's equally common spellings."""
    return [count for _, count in ours] == [count for _, count in theirs]


def _race(name: str, ours: Callable, theirs: Callable, same: Callable = _same_rows) -> list[object]:
    """Return a table row with the two engines' median times, taken in turns after one run each."""
    agree = same(ours(), theirs())
    pairs = [(milliseconds(ours), milliseconds(theirs)) for _ in range(_RUNS)]
    our_ms, their_ms = map(statistics.median, zip(*pairs, strict=True))
    return [name, our_ms, their_ms, our_ms / their_ms, "yes" if agree else "NO"]
