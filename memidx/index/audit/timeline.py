"""Questions about the journals' records: a page of them, counts of them, and one by its name."""

import json
import re
from collections.abc import Collection, Iterable, Set
from operator import itemgetter
from typing import Any, NamedTuple
from zlib import crc32

from memidx.core.journal.records import OPS, parse_fields
from memidx.core.text import topic_key
from memidx.index.audit import tallies
from memidx.index.audit.record_table import LINE, LINE_BITS, WHOLE_RECORD, record_number_range
from memidx.index.audit.tallies import EVERY_JOURNAL, count_query, is_tallied
from memidx.index.database import Database
from memidx.index.loaders.journals import known_fields

_SHOWN = ("text", "was", "section", "area", "session", "reason", "mode", "action", "keep", "drop", "by")
_DISMISSED = "EXISTS (SELECT 1 FROM dismissed WHERE number = r.number)"
# The same records as the view `dismissed` has, found from the few dismissals and not from the many records.
_ALL_DISMISSED = """SELECT r.number FROM dismissals d
    CROSS JOIN records r INDEXED BY records_by_op USING (journal, at, op)
    WHERE actor IN ('model', 'user') AND d.id IS r.id AND d.txn IS json_extract(r.source, '$.txn')"""
_SPELLINGS = f"SELECT key FROM tallies WHERE journal = {EVERY_JOURNAL} AND dimension = 'topic'"
_TESTS = {
    "op": "op = :op",
    "actor": "actor = :actor",
    "topic": f"topic IN ({_SPELLINGS} AND sort = :topic)",
    "topic_part": f"topic IN ({_SPELLINGS} AND instr(sort, :topic_part))",
    "session": "session = :session",
    "id": "id = :id",
    "since": "at >= :since",
    "until": "at <= :until AND at > ''",
}
# The column that a filter or a dimension reads, unless it has the same name.
_COLUMN_OF = {"since": "at", "until": "at", "day": "at", "topic_part": "topic", "project": "journal"}


class Run(NamedTuple):
    """One journal record. `name` is what `audit_clear` takes; `fields` is the record as it was written."""

    name: str
    project: str | None
    actor: str
    line: int
    at: str | None
    op: str
    id: str | None
    topic: str | None
    text: str | None
    was: str | None
    section: str | None
    area: str | None
    session: str | None
    reason: str | None
    mode: str | None
    action: str | None
    keep: str | None
    drop: str | None
    by: str | None
    fields: dict[str, Any]


class Count(NamedTuple):
    """How many records have one key.

    The key is None for the user's memory, and for records with no topic, session or time.
    """

    key: str | None
    count: int  # type: ignore[assignment]


class Selection(NamedTuple):
    """Whose records, and which. `filters` has keys of `_TESTS`, with times as the journal writes them."""

    projects: Set[str | None]
    filters: dict[str, str]


class _Journal(NamedTuple):
    number: int
    records: int


def _journals(database: Database) -> dict[str | None, _Journal]:
    rows = database.connection.execute("SELECT folder, number, records FROM journals")
    return {root or None: _Journal(number, records) for root, number, records in rows}


def _included_or_excluded(database: Database, projects: Set[str | None]) -> tuple[bool, list[_Journal]]:
    """Return True and the projects' journals; or, if the others are fewer, False and the others."""
    if len(projects) <= 2:
        query = "SELECT number, records FROM journals WHERE folder = ?"
        rows = (row for root in projects for row in database.connection.execute(query, (root or "",)))
        return True, list(map(_Journal._make, rows))
    journals = database.cached_until_changed(_journals)
    others = journals.keys() - projects
    inside = len(others) * 2 > len(journals)
    return inside, [journals[root] for root in (journals.keys() - others if inside else others)]


def _of_journals(column: str, inside: bool, journals: Iterable[_Journal]) -> str:
    """Return the SQL condition that `column` is one of the journals, or if not `inside`, none of them."""
    numbers = ", ".join(str(journal.number) for journal in journals)
    # An empty list would keep SQLite from using the index that it is told to.
    return f"{column} IN ({numbers or 'NULL'})" if inside else f"{column} NOT IN ({numbers})"


def _records(database: Database, selection: Selection, by: str = "at") -> tuple[str, dict[str, Any]]:
    """Return the SQL after FROM that selects the records which were not dismissed, and its values.

    `by` is what they will be ordered or counted by.
    The stored counts tell which index leaves the fewest rows to read.
    """
    inside, journals = _included_or_excluded(database, selection.projects)
    values: dict[str, Any] = dict(selection.filters)
    for name in values.keys() & {"topic", "topic_part"}:
        values[name] = topic_key(values[name])
    tests = [f"r.number NOT IN ({_ALL_DISMISSED})", *(_TESTS[name] for name in values)]
    sizes = {"journal": sum(journal.records for journal in journals)} if inside else {}
    sizes |= {name: _tallied(database, name, values[name]) for name in values.keys() & {"topic", "session"}}
    by_op = [_tallied(database, name, values[name]) for name in ("op", "actor") if name in values]
    if by_op or not sizes:
        sizes["op"] = min(by_op, default=0)
    index = min(sizes, key=sizes.__getitem__)
    if index == "journal":
        return f"({_records_of(journals, [by, *values])}) r WHERE {' AND '.join(tests)}", values
    if index == "op":  # with both of its leading columns listed, SQLite reads only the newest of each pair
        if "op" not in values:
            tests.append(f"op IN {tuple(sorted(OPS))}")
        if "actor" not in values:
            tests.append("actor IN ('model', 'user')")
    tests.append(_of_journals("journal", inside, journals))
    return f"records r INDEXED BY records_by_{index} WHERE {' AND '.join(tests)}", values


def _records_of(journals: Collection[_Journal], needs: Iterable[str]) -> str:
    """Return a query for the journals' records: their first lines, and the rest from the index by time.

    It has only the columns that these filters and dimensions need, so that the index alone may answer.
    """
    columns = ", ".join(["r.number", *sorted({_COLUMN_OF.get(name, name) for name in needs})])
    start = f"(j.number << {LINE_BITS})"
    return f"""SELECT {columns} FROM journals j CROSS JOIN records r NOT INDEXED
        WHERE {_of_journals("j.number", True, journals)}
            AND r.number BETWEEN {start} AND {start} + {tallies.LONG_JOURNAL}
        UNION ALL SELECT {columns} FROM records r INDEXED BY records_by_journal
        WHERE {_of_journals("journal", True, journals)} AND {LINE} > {tallies.LONG_JOURNAL}"""


def _tallied(database: Database, dimension: str, sort: str) -> int:
    """Return how many records of all journals have this value in a dimension."""
    query = "SELECT total(count) FROM tallies WHERE journal = ? AND dimension = ? AND sort = ?"
    return int(database.connection.execute(query, (EVERY_JOURNAL, dimension, sort)).fetchone()[0])


def page(database: Database, selection: Selection, limit: int, offset: int) -> list[Run]:
    """Return a page of records, newest first, without dismissed ones. A `limit` of -1 means no limit."""
    records, values = _records(database, selection)
    numbers = f"""SELECT number FROM (
        SELECT at, number FROM {records} ORDER BY at DESC, number DESC LIMIT :limit OFFSET :offset)"""
    return _runs(database, f"r.number IN ({numbers})", values | {"limit": limit, "offset": offset})


def named(database: Database, name: str) -> tuple[Run, bool] | None:
    """Return the record with this name and whether it is dismissed; None if it is gone or has moved."""
    if parts := re.fullmatch(r"([0-9a-f]{8})[0-9a-f]{4}-([0-9]{1,9})", name):
        values = {"number": record_number_range(int(parts[1], 16), int(parts[2]))[0]}
        for run in _runs(database, "r.number = :number", values):
            if run.name == name:
                return run, bool(_runs(database, f"r.number = :number AND {_DISMISSED}", values))
    return None


def _runs(database: Database, test: str, values: dict[str, Any]) -> list[Run]:
    """Return the records that meet an SQL condition, newest first."""
    query = f"""SELECT journal, nullif(folder, ''), actor, r.number - (journal << {LINE_BITS}),
            nullif(at, ''), op, id, topic, CAST({WHOLE_RECORD} AS BLOB)
        FROM records r CROSS JOIN journals j ON j.number = journal
        WHERE {test} ORDER BY at DESC, r.number DESC"""
    return [_run(*row) for row in database.connection.execute(query, values)]


def _run(journal: int, project: str | None, actor: str, line: int, *columns: Any) -> Run:
    at, op, entry_id, topic, source = columns
    fields = known_fields(parse_fields(source) or {})
    check = crc32(f"{at} {op} {entry_id} {fields.get('txn')}".encode()) & 0xFFFF
    name = f"{journal:08x}{check:04x}-{line}"
    shown: dict[str, Any] = {key: fields.get(key) for key in _SHOWN}
    return Run(name, project, actor, line, at, op, entry_id, topic, fields=fields, **shown)


def counts(database: Database, selection: Selection, by: str, limit: int) -> list[Count]:
    """Count the records by project or by a dimension, the commonest first.

    Days are local and come in order instead, and `limit` keeps the latest. A `limit` of -1 means no limit.
    """
    if by == "project":
        query, values = _by_project(database, selection)
    else:
        query, values = _by_dimension(database, selection, by)
    counted = f"SELECT key, total FROM ({query}) WHERE total > 0"
    if limit >= 0:
        counted += f" ORDER BY {'key DESC' if by == 'day' else 'total DESC, key'} LIMIT {limit:d}"
    # Handed over whole and sorted here, many rows take half the time that SQLite would need.
    columns = f"SELECT json_group_array(key), json_group_array(total) FROM ({counted})"
    keys, totals = map(json.loads, database.connection.execute(columns, values).fetchone())
    rows = sorted(zip(keys, totals, strict=True))
    if by != "day":
        rows.sort(key=itemgetter(1), reverse=True)
    return [Count(key or None, total) for key, total in rows]


def _by_project(database: Database, selection: Selection) -> tuple[str, dict[str, Any]]:
    """Return a query for each project's `key` and `total`, and its values."""
    if selection.filters:
        records, values = _records(database, selection, "project")
        counted = f"SELECT journal AS number, count(*) AS total FROM {records} GROUP BY 1"
        return f"SELECT folder AS key, total FROM ({counted}) JOIN journals USING (number)", values
    mine = _of_journals("number", *_included_or_excluded(database, selection.projects))
    hidden = f"SELECT journal AS number, count(*) AS hidden FROM {_dismissed(database, selection)} GROUP BY 1"
    joined = f"journals LEFT JOIN ({hidden}) USING (number)"
    return f"SELECT folder AS key, records - ifnull(hidden, 0) AS total FROM {joined} WHERE {mine}", {}


def _dismissed(database: Database, selection: Selection) -> str:
    """Return the SQL after FROM that selects the dismissed records of the selection's projects."""
    mine = _of_journals("journal", *_included_or_excluded(database, selection.projects))
    return f"records NOT INDEXED WHERE number IN ({_ALL_DISMISSED}) AND {mine}"


def _by_dimension(database: Database, selection: Selection, by: str) -> tuple[str, dict[str, Any]]:
    """Return a query for each `key` and `total` of a dimension, and its values.

    A topic's spellings count as one, under the commonest: SQLite takes `key` from the row of `max`.
    """
    if selection.filters:
        records, values = _records(database, selection, by)
        counted = count_query(by, records)
    else:
        counted, values = _from_tallies(database, selection.projects, by), {}
        if database.connection.execute("SELECT 1 FROM dismissals").fetchone():
            hidden = f"SELECT sort, key, -count FROM ({count_query(by, _dismissed(database, selection))})"
            rows = f"{counted} UNION ALL {hidden}"
            counted = f"SELECT sort, key, sum(count) AS count FROM ({rows}) GROUP BY sort, key"
    if by == "day":
        columns = "ifnull(date(sort, 'localtime'), '') AS key, sum(count) AS total"
        return f"SELECT {columns} FROM ({counted}) GROUP BY 1", values
    if by != "topic":
        return f"SELECT sort AS key, count AS total FROM ({counted})", values
    columns = "iif(sort = '', '', key) AS key, sum(count) AS total, max(count)"
    return f"SELECT {columns} FROM ({counted}) GROUP BY sort", values


def _from_tallies(database: Database, projects: Set[str | None], by: str) -> str:
    """Return a query that adds up the projects' counts, or takes the others' from the overall ones."""
    inside, journals = _included_or_excluded(database, projects)
    stored = f"SELECT sort, key, count FROM tallies WHERE dimension = '{by}'"
    of_all = f"{stored} AND journal = {EVERY_JOURNAL}"
    if not (inside or journals):
        return of_all
    long = {journal for journal in journals if is_tallied(database.connection, journal.number)}
    short = f"({_records_of({*journals} - long, [by])})"
    rows = f"{stored} AND {_of_journals('journal', True, long)} UNION ALL {count_query(by, short)}"
    if not inside:
        rows = f"{of_all} UNION ALL SELECT sort, key, -count FROM ({rows})"
    return f"SELECT sort, key, sum(count) AS count FROM ({rows}) GROUP BY sort, key"


def skipped_lines(database: Database, projects: Set[str | None]) -> int:
    """Count the lines of the projects' journals that are not valid records."""
    mine = _of_journals("number", *_included_or_excluded(database, projects))
    return int(database.connection.execute(f"SELECT total(skipped) FROM journals WHERE {mine}").fetchone()[0])
