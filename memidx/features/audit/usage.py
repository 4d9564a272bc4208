"""How full the memories are."""

from memidx.context import Context, Coverage
from memidx.features.audit.timeline import sql_paging
from memidx.index.audit import usage as usage_queries
from memidx.index.audit.usage import Scopes, Totals, Usage
from memidx.types import ReadScope

USAGE_LOADERS = ("facts", "journals", "budgets")


def usage(
    context: Context, scope: ReadScope, limit: int | None, offset: int, conflicted: bool
) -> list[Usage]:
    """Return a page of the covered memories, each with its size, budget and counts."""
    coverage = context.coverage(scope)
    limit, offset = sql_paging(limit, offset)
    return context.ask_index(
        USAGE_LOADERS,
        coverage,
        lambda db: usage_queries.usage(db, _scopes(coverage, scope), limit, offset, conflicted),
    )


def totals(context: Context, scope: ReadScope) -> Totals:
    """Return the sums over all the covered memories."""
    coverage = context.coverage(scope)
    return context.ask_index(
        USAGE_LOADERS, coverage, lambda database: usage_queries.totals(database, _scopes(coverage, scope))
    )


def _scopes(coverage: Coverage, scope: ReadScope) -> Scopes:
    return Scopes(coverage.settings, coverage.near, coverage.projects, scope == "all")
