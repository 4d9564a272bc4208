"""Searching facts, pages and turns by relevance."""

from datetime import date
from typing import get_args

from memidx import limits
from memidx.arguments import check_choice, check_paging
from memidx.context import Context, Coverage
from memidx.index.loaders import LOADERS
from memidx.index.search import query as search_index
from memidx.index.search.corpus import Selection
from memidx.index.search.embedding import load_model
from memidx.index.search.periods import named_period
from memidx.index.search.query import Question
from memidx.index.search.terms import question_terms
from memidx.types import Hit, Kind, ReadScope

_LOADER_OF: dict[Kind, str] = {"fact": "facts", "archived": "facts", "page": "pages", "turn": "turns"}


def search(context: Context, query: str, scope: ReadScope, kind: Kind | None, limit: int) -> list[Hit]:
    """Return the texts that best answer a question, among those that the caller may see."""
    limits.check("query", len(query), limits.QUERY_CHARS)
    if kind is not None:
        check_choice("kind", kind, Kind)
    check_paging(limit)
    coverage, kinds = context.coverage(scope), (kind,) if kind else get_args(Kind)
    if not (terms := question_terms(query)):
        return []
    settings = coverage.settings
    question = Question(
        query,
        terms,
        named_period(query, date.today()),
        Selection(kinds, coverage.projects, _turns_in(context, coverage), not settings.conflict_freeze),
        limit,
        settings.sensitive_scan,
        settings.sensitive_scan and context.actor.is_model,
        load_model(settings.semantic_model, context.home.path) if settings.semantic_model else None,
    )
    if "turn" in kinds and None not in coverage.projects:  # every project's turns are kept with the user's
        coverage = coverage._replace(near=(*coverage.near, context.folder("user")))
    loaders = [name for name in LOADERS if name in map(_LOADER_OF.get, kinds)]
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
