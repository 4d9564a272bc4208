"""The journals' records and running counts, the files' sizes, and the three views that people query."""

from sqlite_utils import Database, Migrations

from memidx.core.journal.records import OPS

migrations = Migrations("audit")

_TIMESTAMP = "####-##-##T##:##:##.###Z".replace("#", "[0-9]")
_KNOWN_OP = " OR ".join(f"op = '{op}'" for op in sorted(OPS))  # IN would build a table for each row
_FROM_SOURCE = (
    *("hash", "mode", "section", "area", "bytes", "with", "action", "keep", "drop", "reason", "by"),
    *("origOp", "text", "was", "wasHash", "txn", "origin", "top"),
)


@migrations()
def create_tables(db: Database) -> None:
    db.executescript(f"""
        -- `number` comes from the folder's name, so it is the same after a rebuild.
        CREATE TABLE journals (
            number INTEGER PRIMARY KEY,
            file INTEGER NOT NULL UNIQUE,
            folder TEXT NOT NULL UNIQUE,
            records INTEGER NOT NULL DEFAULT 0,
            skipped INTEGER NOT NULL DEFAULT 0,
            progress TEXT  -- where the next load may resume
        );

        -- `number` is the journal's number << 31 | the line's. `tallies.build` adds the indexes.
        CREATE TABLE records (
            number INTEGER PRIMARY KEY,
            journal INTEGER NOT NULL,
            at TEXT NOT NULL CHECK (at = '' OR at GLOB '{_TIMESTAMP}'),
            op TEXT NOT NULL CHECK ({_KNOWN_OP}),
            actor TEXT NOT NULL,
            id CHECK (id >= ''),  -- text or NULL: a number sorts before all text
            topic CHECK (topic >= ''),
            session CHECK (session >= ''),
            source TEXT NOT NULL
        );
        CREATE TABLE topics (topic PRIMARY KEY, topic_key TEXT NOT NULL) WITHOUT ROWID;
        -- What each `clear` record, whose number this is, hides in the timeline.
        CREATE TABLE dismissals (number INTEGER PRIMARY KEY, journal INTEGER, at TEXT, op TEXT, id, txn);
        CREATE INDEX dismissals_by_time ON dismissals (journal, at);

        -- Counts for all journals together (-1), and for each long one. Keys with one `sort` count as one.
        CREATE TABLE tallies (
            journal INTEGER,
            dimension TEXT,
            sort,
            key,
            count INTEGER NOT NULL,
            PRIMARY KEY (journal, dimension, sort, key)
        ) WITHOUT ROWID;

        CREATE TABLE sizes (
            file INTEGER PRIMARY KEY,
            folder TEXT NOT NULL,
            path TEXT NOT NULL,
            bytes INTEGER NOT NULL,
            entries INTEGER NOT NULL,
            pending INTEGER NOT NULL,
            archived INTEGER NOT NULL,
            sections TEXT NOT NULL
        );
        CREATE INDEX sizes_by_folder ON sizes (folder, bytes, entries, pending, archived);
        CREATE TABLE team_budgets (folder TEXT PRIMARY KEY, file INTEGER NOT NULL, bytes INTEGER NOT NULL);
        -- From the settings, for the view `projects` only.
        CREATE TABLE default_budgets (project INTEGER NOT NULL, user INTEGER NOT NULL);
    """)


@migrations()
def create_views(db: Database) -> None:
    fields = ", ".join(f"""json_extract(source, '$.{name}') AS "{name}\"""" for name in _FROM_SOURCE)
    db.executescript(f"""
        CREATE VIEW dismissed AS
        SELECT r.number FROM records r CROSS JOIN dismissals d USING (journal, at, op)
        WHERE d.id IS r.id AND d.txn IS json_extract(r.source, '$.txn');

        CREATE VIEW entries AS
        SELECT id, topic, content, at, section, area, pending,
            iif(project IS NULL, 'user', 'project') AS scope, project, path, line,
            kind = 'archived' AS archived, obsolete
        FROM items WHERE kind IN ('fact', 'archived');

        CREATE VIEW runs AS
        SELECT nullif(at, '') AS at, op, id, topic, iif(folder = '', 'user', 'project') AS scope, session,
            {fields}, nullif(folder, '') AS project, actor, nullif(substr(at, 1, 10), '') AS day,
            (SELECT topic_key FROM topics WHERE topics.topic = r.topic) AS topic_key,
            r.number & 0x7fffffff AS line,
            EXISTS (SELECT 1 FROM dismissed WHERE number = r.number) AS dismissed
        FROM records r LEFT JOIN journals j ON j.number = r.number >> 31;  -- which every index holds

        CREATE VIEW projects AS
        SELECT *, round(100.0 * bytes / "limit", 1) AS percent FROM (
            SELECT iif(folder = '', 'user', 'project') AS scope, nullif(folder, '') AS project, path, s.bytes,
                coalesce(b.bytes, (SELECT iif(folder = '', user, project) FROM default_budgets)) AS "limit",
                entries, pending, archived,
                coalesce(records, 0) AS runs, coalesce(skipped, 0) AS skipped_lines
            FROM sizes s LEFT JOIN team_budgets b USING (folder) LEFT JOIN journals USING (folder)
        );
    """)
