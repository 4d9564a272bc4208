"""Running a person's own SQL on the index, read-only and within limits of time and memory."""

import json
import sqlite3
import subprocess
import sys
from collections.abc import Set
from typing import NamedTuple

from memidx import limits
from memidx.errors import DatabaseError, InputError, LimitError
from memidx.index.audit import sql_runner
from memidx.index.audit.counting import from_tallies
from memidx.index.database import Database
from memidx.store.files import sqlite_uri
from memidx.texts import t

Cell = str | int | float | None


class Table(NamedTuple):
    """A query's answer. Columns have distinct names; a blob is given in hex."""

    columns: tuple[str, ...]
    rows: list[tuple[Cell, ...]]


def run_query(database: Database, query: str, projects: Set[str | None], is_quick: bool) -> Table:
    """Run the query in a separate process, with views that show only `projects`.

    One of memidx's own that `is_quick` runs in this process, unless a project has to be hidden from it.
    Raises InputError, LimitError, and SQLite's errors for a damaged index.
    """
    left_out = [root or "" for root in database.cached_until_changed(_indexed_projects) - projects]
    if is_quick and not left_out:
        cursor = database.connection.execute(query)
        return Table(tuple(name for name, *_ in cursor.description), cursor.fetchall())
    rewritten = from_tallies(query, database.cached(_columns_of_runs), hides_projects=bool(left_out))
    request = {
        "query": rewritten.query if rewritten else query,
        "uri": database.path and sqlite_uri(database.path, "mode=ro"),
        "left_out": left_out,
        "seconds": limits.SQL_SECONDS,
        "rows": limits.SQL_ROWS,
        "characters": limits.SQL_CHARS,
        "memory": limits.SQL_MEMORY_BYTES,
    }
    image = b"" if database.path else database.connection.serialize()
    done = subprocess.run(
        [sys.executable, "-I", "-S", sql_runner.__file__],
        input=b"\n".join([json.dumps(request).encode(), image]),
        capture_output=True,
    )
    if done.returncode == sql_runner.OUT_OF_TIME:
        raise LimitError(t("audit.sql_time", seconds=limits.SQL_SECONDS))
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or done.returncode
        raise DatabaseError(t("audit.sql_wrong", cause=cause))
    reply = json.loads(done.stdout)
    if "fault" in reply:
        raise _error(reply["fault"], reply.get("cause"))
    columns = list(map(rewritten.original_name, reply["columns"])) if rewritten else reply["columns"]
    return Table(_distinct(columns), list(map(tuple, reply["rows"])))


def _columns_of_runs(database: Database) -> frozenset[str]:
    query = "SELECT lower(name) FROM pragma_table_info('runs')"
    return frozenset(name for (name,) in database.connection.execute(query))


def _indexed_projects(database: Database) -> frozenset[str | None]:
    """Return the roots that the index holds a file of, with None for the user's memory."""
    return frozenset(root or None for (root,) in database.connection.execute("SELECT folder FROM files"))


def _error(fault: str, cause: str | None) -> Exception:
    """Return the exception for a fault that the runner reported."""
    if fault == "index":
        return sqlite3.DatabaseError(cause)
    if fault == "memory":
        return LimitError(t("audit.sql_memory", megabytes=limits.SQL_MEMORY_BYTES >> 20))
    if fault == "too_much":
        return LimitError(t("audit.sql_too_much", rows=f"{limits.SQL_ROWS:,}", size=f"{limits.SQL_CHARS:,}"))
    return InputError(t(f"audit.sql_{fault}", cause=cause))


def _distinct(columns: list[str]) -> tuple[str, ...]:
    """Rename repeated columns (`id`, `id_2`), since a row shown as an object would lose one."""
    names: dict[str, None] = {}
    for column in columns:
        name, number = column, 1
        while name in names:
            number += 1
            name = f"{column}_{number}"
        names[name] = None
    return tuple(names)
