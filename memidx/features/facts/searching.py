"""Searching facts, pages and turns by relevance."""

import sys
from datetime import date
from functools import partial
from typing import get_args

from memidx import limits
from memidx.arguments import check_choice, check_paging
from memidx.context import Context, Coverage
from memidx.features.facts.worktrees import search_with_worktrees
from memidx.features.outdated.marks import with_marks
from memidx.features.projects.addresses import with_prefixes
from memidx.index.loaders import get_loader, loaders_of
from memidx.index.search import query as search_index
from memidx.index.search.corpus import Selection
from memidx.index.search.embedding import load_model
from memidx.index.search.periods import named_period
from memidx.index.search.query import Question
from memidx.index.search.terms import question_terms
from memidx.types import Hit, Kind, ReadScope


def search(
    context: Context,
    query: str,
    scope: ReadScope,
    kind: Kind | None,
    limit: int | None,
    worktrees: bool = False,
) -> list[Hit]:
    """Return the texts that best answer a question, among those that the caller may see.

    Given `worktrees`, the facts that were saved in the repository's other checkouts are among them.
    """
    limits.check("query", len(query), limits.QUERY_CHARS)
    if kind is not None:
        check_choice("kind", kind, Kind)
    check_paging(limit)
    coverage, most = context.coverage(scope), sys.maxsize if limit is None else limit
    ranked = partial(_best_hits, context, query, kind)
    if worktrees and kind in (None, "fact"):
        return with_prefixes(
            context, with_marks(context, search_with_worktrees(context, coverage, most, ranked))
        )
    return with_prefixes(context, with_marks(context, ranked(coverage, most)))


def _best_hits(context: Context, query: str, kind: Kind | None, coverage: Coverage, limit: int) -> list[Hit]:
    """Ask the index for the best answers among the covered texts."""
    kinds = (kind,) if kind else get_args(Kind)
    if not (terms := question_terms(query)):
        return []
    settings = coverage.settings
    question = Question(
        text=query,
        terms=terms,
        period=named_period(query, date.today()),
        selection=Selection(
            kinds, coverage.projects, _turns_in(context, coverage), not settings.conflict_freeze
        ),
        limit=limit,
        scan=settings.sensitive_scan,
        masked=settings.sensitive_scan and context.actor.is_model,
        model=load_model(settings.semantic_model, context.home.path) if settings.semantic_model else None,
    )
    loaders = loaders_of(kinds)
    needs_user_folder = any(get_loader(name).TRAITS.holds_conversations for name in loaders)
    if needs_user_folder and None not in coverage.projects:
        coverage = coverage._replace(near=(*coverage.near, context.folder("user")))
    return context.ask_index(loaders, coverage, lambda database: search_index.search(database, question))


def _turns_in(context: Context, coverage: Coverage) -> frozenset[str | None]:
    """Return the projects whose turns may be found. A model gets only this one's, whatever is shared."""
    own = frozenset(
        {context.project, context.identity}
        if context.project and context.project in coverage.projects
        else ()
    )
    if context.actor.is_model:
        return own
    named = own | coverage.repositories  # a turn names its repository's main checkout
    return coverage.projects if named <= coverage.projects else coverage.projects | named
