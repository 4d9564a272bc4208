"""A person's own SQL over the index."""

from memidx import limits
from memidx.context import Context
from memidx.errors import WriteError
from memidx.features.audit.recipes import QUICK_QUERIES
from memidx.features.audit.usage import USAGE_LOADERS
from memidx.index.audit.passwords import without_bare_passwords
from memidx.index.audit.sql import Table, run_query
from memidx.index.audit.usage import store_default_budgets
from memidx.index.database import Database
from memidx.texts import t
from memidx.types import ReadScope


def run_sql(context: Context, query: str, scope: ReadScope, hide_passwords: bool) -> Table:
    """Run one read-only query on views that show only the covered projects."""
    limits.check("query", len(query), limits.QUERY_CHARS)
    coverage = context.coverage(scope)

    def question(database: Database) -> Table:
        store_default_budgets(database, coverage.settings)
        table = run_query(database, query, coverage.projects, is_quick=query in QUICK_QUERIES)
        if hide_passwords and coverage.settings.sensitive_scan:
            return without_bare_passwords(database, table)
        return table

    return context.ask_index(USAGE_LOADERS, coverage, question)


def database_path(context: Context) -> str:
    """Bring the index up to date and return its path. Raises WriteError if it is only held in memory."""
    coverage = context.coverage("all")

    def question(database: Database) -> str | None:
        store_default_budgets(database, coverage.settings)
        return database.path

    if path := context.ask_index(
        USAGE_LOADERS, coverage._replace(everywhere=context.index.known_folders()), question
    ):
        return path
    raise WriteError(t("audit.no_database", path=context.index.generations.folder))
