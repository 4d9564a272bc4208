"""The turns of past conversations, cut into passages, with a text index of their own."""

from sqlite_utils import Database, Migrations

from memidx.index.search.fts_tables import PASSAGES, schema

migrations = Migrations("turns")


@migrations()
def create_tables(db: Database) -> None:
    db.executescript(f"""
        -- A number is never used twice and, but for its line, a turn never changes.
        CREATE TABLE turns (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            file INTEGER NOT NULL,
            checksum INTEGER NOT NULL,  -- of all that its row and its passages are made from
            line INTEGER NOT NULL,
            at TEXT NOT NULL,
            host TEXT,
            lengths BLOB NOT NULL  -- of its passages
        );
        CREATE INDEX turns_by_file ON turns (file);

        -- The high bits of an id are its turn's number. The line is counted from the turn's.
        CREATE TABLE passages (id INTEGER PRIMARY KEY, line INTEGER NOT NULL, text TEXT NOT NULL);

        -- Each passage's terms. Those of removed passages stay until a rebuild.
        {schema(PASSAGES)}
    """)
