"""Running counts of the journals' records, so that no statistic has to read them all."""

import json
from sqlite3 import Connection

from memidx.core.text import topic_key
from memidx.index.audit.record_table import LINE, record_number_range

EVERY_JOURNAL = -1
LONG_JOURNAL = 2000  # lines; a shorter journal is counted when asked, which spares a rebuild most of its rows

_DAY = "substr(at, 1, 10)"
# Local days are counted by the quarter of an hour, since every zone's midnight falls on one.
_QUARTER = "iif(at = '', '', printf('%.14s%02d', at, substr(at, 15, 2) / 15 * 15))"
KEY_OF = {"op": "op", "actor": "actor", "day": _QUARTER, "topic": "topic", "session": "session"}

_SPAN = "records NOT INDEXED WHERE number BETWEEN ? AND ?"


def count_query(dimension: str, records: str) -> str:
    """Return a query that counts `records` (the SQL after FROM) by a dimension.

    Its columns are `sort`, `key` and `count`. A missing key is ''.
    """
    counted = f"SELECT {KEY_OF[dimension]} AS key, count(*) AS count FROM {records} GROUP BY 1"
    sort = "(SELECT topic_key FROM topics WHERE topic = key)" if dimension == "topic" else "key"
    return f"SELECT ifnull({sort}, '') AS sort, ifnull(key, '') AS key, count FROM ({counted})"


def build(connection: Connection) -> None:
    """Create the records' indexes and all the counts, once a build has loaded the journals."""
    # Each lists the records for one filter; by time, where there may be very many. One sort each is far
    # quicker than growing them row by row. A journal's first lines are few enough to be sorted when asked.
    indexes = {
        "op": "(op, actor, at)",
        "journal": f"(journal, at) WHERE {LINE} > {LONG_JOURNAL}",
        "topic": "(topic, session)",
        "session": "(session, topic)",
        "undoes": "(undoes) WHERE undoes IS NOT NULL",
    }
    for name, definition in indexes.items():
        connection.execute(f"CREATE INDEX records_by_{name} ON records {definition}")
    _note_topics(connection, "records", ())
    _tally(connection, EVERY_JOURNAL, "records", ())
    _tally_ops(connection, "records NOT INDEXED", ())
    _tally_updates(connection, "records NOT INDEXED WHERE true", ())
    query = "SELECT number FROM journals WHERE records > ?"
    for (journal,) in connection.execute(query, (LONG_JOURNAL,)).fetchall():
        _tally(connection, journal, _SPAN, record_number_range(journal))


def add(connection: Connection, journal: int, from_line: int) -> None:
    """Add a journal's records from this line on to the counts. During a build, `build` does that."""
    if not _is_built(connection):
        return
    span = record_number_range(journal, from_line)
    _note_topics(connection, _SPAN, span)
    _tally(connection, EVERY_JOURNAL, _SPAN, span)
    _tally_ops(connection, _SPAN, span)
    _tally_updates(connection, _SPAN, span)
    if is_tallied(connection, journal):
        _tally(connection, journal, _SPAN, span)
    elif connection.execute(
        f"SELECT 1 FROM {_SPAN}", record_number_range(journal, LONG_JOURNAL + 1)
    ).fetchone():
        _tally(connection, journal, _SPAN, record_number_range(journal))


def subtract(connection: Connection, journal: int, from_line: int) -> None:
    """Take a journal's records from this line on out of the counts. Call it before deleting them."""
    if not _is_built(connection):
        return
    span = record_number_range(journal, from_line)
    _tally_ops(connection, _SPAN, span, "-")
    # A latest day cannot be subtracted, so the lines that stay are counted again.
    connection.execute("DELETE FROM update_tallies WHERE journal = ?", (journal,))
    (start, _), (cut, _) = record_number_range(journal), span
    _tally_updates(connection, _SPAN, (start, cut - 1))
    owners = [EVERY_JOURNAL]
    if is_tallied(connection, journal):
        owners.append(journal)
    for owner in owners:
        _tally(connection, owner, _SPAN, span, "-")
        for dimension in KEY_OF:
            connection.execute(
                f"""DELETE FROM tallies WHERE journal = {owner} AND dimension = '{dimension}' AND count = 0
                AND (sort, key) IN (SELECT sort, key FROM ({count_query(dimension, _SPAN)}))""",
                span,
            )


def _is_built(connection: Connection) -> bool:
    return bool(connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'records_by_op'").fetchone())


def is_tallied(connection: Connection, journal: int) -> bool:
    """Tell whether the journal has stored counts of its own, as long ones do."""
    return bool(connection.execute("SELECT 1 FROM tallies WHERE journal = ?", (journal,)).fetchone())


def _tally(connection: Connection, owner: int, records: str, values: tuple[int, ...], sign: str = "") -> None:
    """Add the records to the stored counts of `owner`, or subtract them if `sign` is "-"."""
    for dimension in KEY_OF:
        connection.execute(
            f"""INSERT INTO tallies SELECT ?, ?, sort, key, {sign}count
            FROM ({count_query(dimension, records)})
            WHERE true ON CONFLICT DO UPDATE SET count = count + excluded.count""",
            (owner, dimension, *values),
        )


def _tally_ops(connection: Connection, records: str, values: tuple[int, ...], sign: str = "") -> None:
    """Add the records to each journal's and day's counts by op and actor; subtract if `sign` is "-"."""
    for table, key in (("op_tallies", "journal"), ("day_tallies", _DAY)):
        connection.execute(
            f"""INSERT INTO {table} SELECT {key}, op, actor, {sign}count(*) FROM {records} GROUP BY 1, 2, 3
            ON CONFLICT DO UPDATE SET count = count + excluded.count""",
            values,
        )


def _tally_updates(connection: Connection, records: str, values: tuple[int, ...]) -> None:
    """Add the updates among the records to their journals' counts by topic. `records` has a WHERE."""
    updates = f"SELECT journal, topic, at FROM {records} AND op = 'update'"
    connection.execute(
        f"""INSERT INTO update_tallies SELECT journal, topic_key, min(topic), count(*), max({_DAY})
        FROM ({updates}) CROSS JOIN topics USING (topic) GROUP BY 1, 2
        ON CONFLICT DO UPDATE SET topic = min(topic, excluded.topic), count = count + excluded.count,
            last_day = max(last_day, excluded.last_day)""",
        values,
    )


def _note_topics(connection: Connection, records: str, values: tuple[int, ...]) -> None:
    """Store the `topic_key` of each topic that first appears in these records."""
    # One value each way: each step of SQLite's lets go of the interpreter and must wait to get it back.
    query = f"""SELECT json_group_array(topic) FROM (SELECT DISTINCT topic FROM {records})
        WHERE topic IS NOT NULL AND topic NOT IN (SELECT topic FROM topics)"""
    keys = {topic: topic_key(topic) for topic in json.loads(connection.execute(query, values).fetchone()[0])}
    connection.execute(
        "INSERT OR IGNORE INTO topics SELECT key, value FROM json_each(?)", (json.dumps(keys),)
    )
