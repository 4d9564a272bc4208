"""The text index behind `search`, and the vectors of its optional model."""

from sqlite_utils import Database, Migrations

from memidx.index.search.fts_tables import BUILT, LATE, schema

migrations = Migrations("search")


@migrations()
def create_tables(db: Database) -> None:
    db.executescript(f"""
        -- The terms of the rows of `items` up to `words_covered`. Those of dead rows stay until a rebuild.
        {schema(BUILT)}
        INSERT INTO {BUILT} ({BUILT}, rank) VALUES ('automerge', 0);  -- a build makes few segments anyway
        CREATE VIRTUAL TABLE {BUILT}_counts USING fts5vocab({BUILT}, row);
        {schema(LATE)}
    """)
    db.create_table("words_covered", {"number": int}, not_null=["number"]).insert({"number": 0})

    # The key is a hash of the model and the text, so moving or copying a text computes nothing.
    # `source` is the content's `checksum`, by which a rebuild keeps only the vectors of live rows.
    db.create_table(
        "vectors", {"key": int, "source": int, "vector": bytes}, pk="key", not_null=["source", "vector"]
    )
