"""The files that the index has read, what was in them, and the bitmaps behind `find`."""

from typing import get_args

from sqlite_utils import Database, Migrations

from memidx.core.rows import Row

migrations = Migrations("items")


def _column(name: str, annotation: object) -> str:
    """Return the SQL that defines the column for a field of `Row`. For null paths, see `row_table.PATH`."""
    allowed = get_args(annotation) or (annotation,)
    sql_type = "INTEGER" if int in allowed else "TEXT"
    return f"{name} {sql_type}" if type(None) in allowed or name == "path" else f"{name} {sql_type} NOT NULL"


@migrations()
def create_tables(db: Database) -> None:
    row_columns = ", ".join(_column(name, annotation) for name, annotation in Row.__annotations__.items())
    # In SQL, since sqlite-utils offers neither AUTOINCREMENT nor partial indexes.
    db.executescript(f"""
        CREATE TABLE files (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            loader TEXT NOT NULL,
            folder TEXT NOT NULL,  -- the project's root; '' for the user's
            path TEXT NOT NULL,
            signature TEXT NOT NULL,
            error TEXT
        );
        CREATE INDEX files_with_errors ON files (loader) WHERE error IS NOT NULL;

        -- One row for each fact and page. A number is never used twice and, but for its line, a row
        -- never changes, so what is derived from rows only has to learn of new, dead and moved ones.
        CREATE TABLE items (number INTEGER PRIMARY KEY AUTOINCREMENT, file INTEGER NOT NULL, {row_columns});
    """)
    db.table("files").create_index(["loader", "folder", "path"], "files_by_folder", unique=True)
    db.table("items").create_index(["file"], "items_by_file")

    db.create_table("dead", {"sequence": int, "number": int}, pk="sequence", not_null=["number"])
    moved = db.create_table(
        "moved", {"sequence": int, "number": int, "line": int}, pk="sequence", not_null=["number", "line"]
    )
    moved.create_index(["number"], unique=True)

    # Written once, by the build: the last row of `items` that it saw, and what it derived from the rows.
    db.create_table("build", {"items": int}, not_null=["items"])
    columns = {"name": str, "first": int, "checksum": int, "data": bytes}
    db.create_table("blob_chunks", columns, not_null=list(columns)).create_index(
        ["name", "first"], unique=True
    )
