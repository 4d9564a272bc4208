"""How full each memory is, from the sizes that the loaders noted."""

import json
import sqlite3
from collections.abc import Sequence, Set
from typing import NamedTuple

from memidx.errors import ReadError
from memidx.index.database import Database
from memidx.index.loaders import facts
from memidx.index.sync import faults
from memidx.store.folder import Folder
from memidx.store.settings import Settings
from memidx.types import Scope


class Section(NamedTuple):
    """A `##` heading and all that is under it. Entries above the first heading have the name None."""

    name: str | None
    bytes: int
    entries: int
    pending: int


class Usage(NamedTuple):
    """One MEMORY.md against its budget. `entries` includes the pending ones, and not the archived."""

    scope: Scope
    project: str | None
    path: str
    bytes: int
    limit: int
    entries: int
    pending: int
    runs: int
    sections: tuple[Section, ...]
    archived: int
    skipped_lines: int  # of the journal: torn, foreign, or of an unknown op


class Totals(NamedTuple):
    """Sums over the `scopes` rows that `usage` gives."""

    scopes: int
    projects: int
    bytes: int
    entries: int
    pending: int
    archived: int
    runs: int
    skipped_lines: int


class Scopes(NamedTuple):
    """Whose usage is asked for. The `near` ones are listed even if they have no file yet."""

    settings: Settings
    near: Sequence[Folder]
    projects: Set[str | None]
    everywhere: bool


def usage(database: Database, scopes: Scopes, limit: int, offset: int, conflicted: bool) -> list[Usage]:
    """Return each memory's size against its budget; with `conflicted`, only those with pending entries.

    A `limit` of -1 means no limit. Raises ReadError for a near file, unless the question is about all.
    """
    order = "1.0 * used / budget DESC, folder" if scopes.everywhere else "folder DESC"
    listed, values = _listed(database, scopes)
    query = f"""
        SELECT folder, path, used, budget, page.entries, page.pending, page.archived,
            coalesce(records, 0) AS runs, coalesce(sections, '[]') AS sections,
            coalesce(skipped, 0) AS skipped
        FROM (
            SELECT s.*, coalesce(team_budgets.bytes, iif(folder = '', :user, :project)) AS budget
            FROM ({listed}) s LEFT JOIN team_budgets USING (folder)
            WHERE pending >= :conflicted ORDER BY {order} LIMIT :limit OFFSET :offset
        ) page LEFT JOIN sizes USING (folder) LEFT JOIN journals USING (folder) ORDER BY {order}"""
    budgets = {"project": scopes.settings.project_max_bytes, "user": scopes.settings.user_max_bytes}
    page = {"limit": limit, "offset": offset, "conflicted": conflicted}
    near = {folder.project or "": folder.memory for folder in scopes.near}
    cursor = database.connection.execute(query, values | budgets | page)
    return [
        Usage(
            scope="project" if row["folder"] else "user",
            project=row["folder"] or None,
            path=row["path"] or near[row["folder"]],
            bytes=row["used"],
            limit=row["budget"],
            entries=row["entries"],
            pending=row["pending"],
            runs=row["runs"],
            sections=tuple(map(Section._make, json.loads(row["sections"]))),
            archived=row["archived"],
            skipped_lines=row["skipped"],
        )
        for row in (sqlite3.Row(cursor, columns) for columns in cursor)
    ]


def totals(database: Database, scopes: Scopes) -> Totals:
    """Return the sums over all the memories in scope. Raises ReadError as `usage` does."""
    listed, values = _listed(database, scopes)
    query = f"""
        SELECT count(*), total(folder != ''), total(used), total(entries), total(pending), total(archived),
            total(records), total(skipped)
        FROM ({listed}) LEFT JOIN journals USING (folder)"""
    return Totals(*map(int, database.connection.execute(query, values).fetchone()))


def _listed(database: Database, scopes: Scopes) -> tuple[str, dict[str, object]]:
    """Return a query for the sizes in scope, and its values. An unreadable file never counts as empty."""
    unreadable = {
        fault.project: fault.message
        for fault in database.cached_until_changed(faults)
        if fault.loader == facts.NAME
    }
    near = [folder.project for folder in scopes.near]
    if scopes.everywhere:
        test, roots = "NOT IN", database.cached_until_changed(_measured) - scopes.projects
    elif failed := [unreadable[root] for root in near if root in unreadable]:
        raise ReadError(failed[0])
    else:
        test, roots = "IN", frozenset(near)
    query = f"""
        SELECT folder, bytes AS used, entries, pending, archived FROM sizes
        WHERE folder {test} (SELECT value FROM json_each(:roots))
        UNION ALL
        SELECT value, 0, 0, 0, 0 FROM json_each(:near) WHERE value NOT IN (SELECT folder FROM sizes)"""
    return query, {
        "roots": json.dumps([root or "" for root in roots]),
        "near": json.dumps([root or "" for root in near if root not in unreadable]),
    }


def _measured(database: Database) -> frozenset[str | None]:
    """Return the projects whose size is stored."""
    return frozenset(root or None for (root,) in database.connection.execute("SELECT folder FROM sizes"))


def store_default_budgets(database: Database, settings: Settings) -> None:
    """Store the settings' budgets for the view `projects`, which other programs read too."""
    budgets = settings.project_max_bytes, settings.user_max_bytes
    if database.connection.execute("SELECT * FROM default_budgets").fetchone() != budgets:
        with database.writing() as connection:
            connection.execute(
                "REPLACE INTO default_budgets (rowid, project, user) VALUES (1, ?, ?)", budgets
            )
