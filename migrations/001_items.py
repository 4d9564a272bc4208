"""The files that the index has read, what was in them, and the bitmaps behind `find`."""

from sqlite_utils import Database, Migrations

migrations = Migrations("items")


@migrations()
def create_tables(db: Database) -> None:
    db.executescript("""
        CREATE TABLE files (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            feed TEXT NOT NULL,
            folder TEXT NOT NULL,  -- the project's root; '' for the user's
            path TEXT NOT NULL,
            signature TEXT NOT NULL,
            error TEXT
        );
        CREATE UNIQUE INDEX files_by_folder ON files (feed, folder, path);
        CREATE INDEX files_with_errors ON files (feed) WHERE error IS NOT NULL;

        -- One row for each fact, page and turn. An id is never used twice and, but for its line, a row
        -- never changes, so what is derived from rows only has to learn of new, dead and moved ones.
        CREATE TABLE items (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            file INTEGER NOT NULL,
            id TEXT,
            topic TEXT,
            content TEXT NOT NULL,
            at TEXT,
            section TEXT,
            area TEXT,
            project TEXT,
            path TEXT NOT NULL,
            kind TEXT NOT NULL,
            pending INTEGER NOT NULL,
            disputed INTEGER NOT NULL,
            obsolete INTEGER NOT NULL,
            folded_topic TEXT NOT NULL,
            folded_content TEXT NOT NULL,
            recency INTEGER NOT NULL,
            line INTEGER NOT NULL
        );
        CREATE INDEX items_by_file ON items (file);
        CREATE TABLE dead (sequence INTEGER PRIMARY KEY, number INTEGER NOT NULL);
        CREATE TABLE moved (
            sequence INTEGER PRIMARY KEY,
            number INTEGER NOT NULL UNIQUE,
            line INTEGER NOT NULL
        );

        -- Written once, by the build: the last row of `items` that it saw, and what it derived for `find`.
        CREATE TABLE build (items INTEGER NOT NULL);
        CREATE TABLE packs (
            name TEXT NOT NULL,
            first INTEGER NOT NULL,
            checksum INTEGER NOT NULL,
            data BLOB NOT NULL,
            UNIQUE (name, first)
        );
    """)
