"""The journals' records and running counts, the files' sizes, and the views that people query."""

from sqlite_utils import Database, Migrations

from memidx.core.journal.records import OPS
from memidx.index.audit.record_table import LINE, LINE_BITS, field
from memidx.index.row_table import PATH, PROJECT

migrations = Migrations("audit")

_TIMESTAMP = "####-##-##T##:##:##.###Z".replace("#", "[0-9]")
_KNOWN_OP = " OR ".join(f"op = '{op}'" for op in sorted(OPS))  # IN would build a table for each row
_PLAIN_FIELDS = (
    *("hash", "mode", "section", "area", "bytes", "with", "action", "keep", "drop", "reason", "by"),
    *("origOp", "text", "was", "wasHash", "txn", "undoes", "origin", "top"),
)


@migrations()
def create_tables(db: Database) -> None:
    journals = db.create_table(
        "journals",
        {
            "number": int,  # comes from the folder's name, so it is the same after a rebuild
            "file": int,
            "folder": str,
            "records": int,
            "skipped": int,
            "progress": str,  # where the next load may resume
        },
        pk="number",
        not_null=["file", "folder", "records", "skipped"],
        defaults={"records": 0, "skipped": 0},
    )
    journals.create_index(["file"], unique=True)
    journals.create_index(["folder"], unique=True)

    # In SQL, since sqlite-utils offers no checks, untyped columns or tables without a rowid.
    db.executescript(f"""
        -- `number` is the journal's number << 31 | the line's. `tallies.build` adds the indexes.
        CREATE TABLE records (
            number INTEGER PRIMARY KEY,
            at TEXT NOT NULL CHECK (at = '' OR at GLOB '{_TIMESTAMP}'),
            op TEXT NOT NULL CHECK ({_KNOWN_OP}),
            id CHECK (id >= ''),  -- text or NULL: a number sorts before all text
            topic CHECK (topic >= ''),
            session CHECK (session >= ''),
            "by" CHECK ("by" >= ''),
            undoes CHECK (undoes >= ''),
            scope CHECK (scope >= ''),
            mode CHECK (mode >= ''),
            section CHECK (section >= ''),
            hash CHECK (hash >= ''),
            source TEXT,  -- the record's other fields, as JSON
            journal INTEGER AS (number >> {LINE_BITS}),
            actor TEXT AS (iif("by" = 'user', 'user', 'model'))
        );
        CREATE TABLE topics (topic PRIMARY KEY, topic_key TEXT NOT NULL) WITHOUT ROWID;
        -- What each `clear` record, whose number this is, hides in the timeline.
        CREATE TABLE dismissals (number INTEGER PRIMARY KEY, journal INTEGER, at TEXT, op TEXT, id, txn);

        -- Counts for all journals together (-1), and for each long one. Keys with one `sort` count as one.
        CREATE TABLE tallies (
            journal INTEGER,
            dimension TEXT,
            sort,
            key,
            count INTEGER NOT NULL,
            PRIMARY KEY (journal, dimension, sort, key)
        ) WITHOUT ROWID;
        CREATE TABLE op_tallies (
            journal INTEGER, op TEXT, actor TEXT, count INTEGER NOT NULL, PRIMARY KEY (journal, op, actor)
        ) WITHOUT ROWID;
        CREATE TABLE day_tallies (
            day TEXT, op TEXT, actor TEXT, count INTEGER NOT NULL, PRIMARY KEY (day, op, actor)
        ) WITHOUT ROWID;
        CREATE TABLE update_tallies (
            journal INTEGER,
            topic_key TEXT,
            topic,
            count INTEGER NOT NULL,
            last_day TEXT NOT NULL,
            PRIMARY KEY (journal, topic_key)
        ) WITHOUT ROWID;
    """)
    db.table("dismissals").create_index(["journal", "at"], "dismissals_by_time")

    counts = dict.fromkeys(["bytes", "entries", "pending", "archived"], int)
    columns = {"file": int, "folder": str, "path": str, **counts, "sections": str}
    sizes = db.create_table("sizes", columns, pk="file", not_null=list(columns))
    sizes.create_index(["folder", *counts], "sizes_by_folder")
    db.create_table(
        "team_budgets", {"folder": str, "file": int, "bytes": int}, pk="folder", not_null=["file", "bytes"]
    )
    # From the settings, for the view `projects` only.
    db.create_table("default_budgets", {"project": int, "user": int}, not_null=["project", "user"])


@migrations()
def create_views(db: Database) -> None:
    fields = ", ".join(f'{field(name)} AS "{name}"' for name in _PLAIN_FIELDS)
    # Not a join, which a grouping would pay for even if it named no project. Every index holds `number`.
    folder = f"(SELECT folder FROM journals WHERE number = r.number >> {LINE_BITS})"
    db.create_view(
        "dismissed",
        """
        SELECT r.number FROM records r CROSS JOIN dismissals d USING (journal, at, op)
        WHERE d.id IS r.id AND d.txn IS json_extract(r.source, '$.txn')
        """,
    )
    db.create_view(
        "entries",
        f"""
        SELECT id, topic, content, at, section, area, pending,
            iif({PROJECT} IS NULL, 'user', 'project') AS scope, {PROJECT} AS project, {PATH} AS path, line,
            kind = 'archived' AS archived, obsolete
        FROM items WHERE kind IN ('fact', 'archived')
        """,
    )
    db.create_view(
        "runs",
        f"""
        SELECT nullif(at, '') AS at, op, id, topic, iif({folder} = '', 'user', 'project') AS scope, session,
            {fields}, nullif({folder}, '') AS project,
            actor, nullif(substr(at, 1, 10), '') AS day,
            (SELECT topic_key FROM topics WHERE topics.topic = r.topic) AS topic_key,
            r.{LINE} AS line,
            EXISTS (SELECT 1 FROM dismissed WHERE number = r.number) AS dismissed
        FROM records r
        """,
    )
    db.create_view(
        "activity",
        """
        SELECT nullif(folder, '') AS project, op, actor, count AS records
        FROM op_tallies JOIN journals ON number = journal WHERE count > 0
        """,
    )
    db.create_view(
        "rewrites",
        """
        SELECT nullif(folder, '') AS project, topic, topic_key, count AS rewrites,
            nullif(last_day, '') AS last
        FROM update_tallies JOIN journals ON number = journal
        """,
    )
    db.create_view(
        "projects",
        """
        SELECT *, round(100.0 * bytes / "limit", 1) AS percent FROM (
            SELECT iif(folder = '', 'user', 'project') AS scope, nullif(folder, '') AS project, path, s.bytes,
                coalesce(b.bytes, (SELECT iif(folder = '', user, project) FROM default_budgets)) AS "limit",
                entries, pending, archived,
                coalesce(records, 0) AS runs, coalesce(skipped, 0) AS skipped_lines
            FROM sizes s LEFT JOIN team_budgets b USING (folder) LEFT JOIN journals USING (folder)
        )
        """,
    )
