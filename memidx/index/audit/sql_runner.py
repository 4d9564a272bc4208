"""Runs one person's query, as a program of its own that imports only the standard library.

Only a process can be stopped inside one long SQL function, and SQLite's cap on memory is for a whole process.
Standard input is a line of JSON, then the database itself if it has no file; standard output is JSON.
"""

import json
import os
import sqlite3
import sys
import threading
from math import isinf
from typing import Any

OUT_OF_TIME = 3  # the exit status

_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
_VIEWS = ("entries", "runs", "activity", "rewrites", "projects")


def answer(request: dict[str, Any]) -> dict[str, Any]:
    """Run the requested query, and return its columns and rows, or the kind of fault."""
    try:
        cursor = _connect(request).execute(request["query"])
        rows: list[list[object]] = []
        size = 0
        for row in cursor:
            rows.append(list(map(_printable, row)))
            size += sum(len(cell) if isinstance(cell, str) else 8 for cell in rows[-1])
            if len(rows) > request["rows"] or size > request["characters"]:
                return {"fault": "too_much"}
        if cursor.description is None:
            return {"fault": "empty"}
        return {"columns": [column[0] for column in cursor.description], "rows": rows}
    except MemoryError:
        return {"fault": "memory"}
    except (sqlite3.Error, ValueError) as error:
        name = getattr(error, "sqlite_errorname", None) or ""
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_CANTOPEN")):
            return {"fault": "index", "cause": str(error)}
        refused = name == "SQLITE_AUTH" or str(error).endswith(("not authorized", "because it is a view"))
        return {"fault": "writes" if refused else "wrong", "cause": str(error)}


def _connect(request: dict[str, Any]) -> sqlite3.Connection:
    """Open the index read-only, under the request's limits, with the left-out projects hidden."""
    connection = sqlite3.connect(request["uri"] or ":memory:", uri=True, isolation_level=None)
    image = bytearray(sys.stdin.buffer.read())
    if image:
        image[18:20] = b"\1\1"  # a database in memory cannot be in WAL mode
        connection.deserialize(image)
    connection.text_factory = lambda data: data.decode(errors="replace")
    # Sorting in memory puts it under the cap; temporary files would have none.
    connection.executescript(
        f"PRAGMA temp_store = MEMORY; PRAGMA hard_heap_limit = {request['memory'] + 2 * len(image)}"
    )
    # Mapping as much as SQLite allows saves a system call for each row that is reached through an index.
    connection.execute(f"PRAGMA mmap_size = {1 << 40}")
    if request["left_out"]:
        connection.execute("CREATE TEMP TABLE left_out (folder TEXT PRIMARY KEY)")
        connection.executemany("INSERT INTO left_out VALUES (?)", zip(request["left_out"]))
        for view in _VIEWS:
            rows = f"SELECT * FROM main.{view} WHERE ifnull(project, '') NOT IN left_out"
            connection.execute(f"CREATE TEMP VIEW {view} AS {rows}")
    # The first use of a table-valued function looks like a write to the authorizer.
    connection.execute("SELECT 1 FROM json_each('[]'), json_tree('[]'), pragma_table_info('runs')").fetchall()
    connection.execute("PRAGMA query_only = ON")
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, request["characters"])
    connection.set_authorizer(_only_reading)
    return connection


def _only_reading(action: int, name: str | None, *_: str | None) -> int:
    """Authorise only the actions that read."""
    describes = action == sqlite3.SQLITE_PRAGMA and (name or "").lower() == "table_info"
    return sqlite3.SQLITE_OK if action in _READING or describes else sqlite3.SQLITE_DENY


def _printable(cell: object) -> object:
    """Return the cell in a form that JSON can carry: bytes as hex, and infinity as text."""
    if isinstance(cell, bytes):
        return cell.hex()
    return str(cell) if isinstance(cell, float) and isinf(cell) else cell


if __name__ == "__main__":
    asked = json.loads(sys.stdin.buffer.readline())
    # Its own clock, so that it ends even if whoever asked was killed.
    clock = threading.Timer(asked["seconds"], os._exit, [OUT_OF_TIME])
    clock.daemon = True
    clock.start()
    sys.stdout.buffer.write(json.dumps(answer(asked), ensure_ascii=False).encode(errors="replace"))
