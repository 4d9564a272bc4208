"""Searching facts, pages and past conversations by relevance."""

import os
import sys
from collections.abc import Callable, Iterator
from datetime import date, datetime
from itertools import count, islice
from typing import TYPE_CHECKING, NamedTuple, TypedDict, TypeVar, get_args

from memidx import features, limits
from memidx.arguments import check_choice, check_paging
from memidx.context import Context, Coverage
from memidx.core.journal.records import parse_time
from memidx.errors import InputError
from memidx.features.conversations import finding
from memidx.features.facts.presenting import for_reader
from memidx.features.facts.worktrees import search_with_worktrees
from memidx.index import search as search_index
from memidx.index.database import Database
from memidx.index.loaders import loaders_of
from memidx.index.search.periods import named_period
from memidx.index.search.question import Filters, Question, Selection, Wanted
from memidx.index.search.terms import question_terms
from memidx.texts import t
from memidx.types import Hit, Host, Kind, PathLike, ReadScope

if TYPE_CHECKING:
    import memidx.features.briefing.paths
    import memidx.index.search.query
    import memidx.index.search.small_query  # noqa: F401

T = TypeVar("T")

_PASSAGES_PER_FACT = 2  # a passage is a small part of what answers a question; a fact is all of it
_NO_LIMIT = sys.maxsize // 16
_HAS_ROWS = "SELECT 1 FROM files JOIN items ON file = files.id WHERE loader = ? AND folder = ?"

_searches_so_far = count()


class SearchFilters(TypedDict, total=False):
    """What a search can be narrowed to. A time is a date, a date and time, or an age such as `3d`."""

    since: str | datetime | None
    until: str | datetime | None
    host: Host | None  # only conversations, and only this host's
    file: PathLike | None  # only what is about this file or folder: absolute, or from the project's root


class _Search(NamedTuple):
    """A checked question, and where to look for its answer."""

    context: Context
    scope: ReadScope
    kinds: tuple[Kind, ...]
    question: Question


def search(
    context: Context,
    query: str,
    scope: ReadScope,
    kind: Kind | None,
    limit: int | None,
    offset: int = 0,
    filters: SearchFilters | None = None,
    worktrees: bool = False,
) -> list[Hit]:
    """Return a page of the texts that best answer a question, among those that the caller may see.

    Given `worktrees`, the facts that were saved in the repository's other checkouts are among them.
    """
    check_paging(limit, offset)
    end = min(offset + (limit or _NO_LIMIT), _NO_LIMIT)
    asked = _prepare(context, query, scope, kind, end, filters or {})
    if not (asked.question.terms or any(asked.question.filters)):
        return []

    def best_saved(coverage: Coverage, most: int) -> list[Hit]:
        wider = asked._replace(question=asked.question._replace(limit=most))
        return _ask_saved(wider, coverage, _best_rows) or []

    coverage = context.coverage(asked.scope)
    if worktrees and "fact" in asked.kinds:
        saved = search_with_worktrees(context, coverage, end, best_saved)
    else:
        saved = best_saved(coverage, end)
    # Only as many passages as get a place, since each must be masked.
    places_taken = min(len(saved), (end + _PASSAGES_PER_FACT) // (_PASSAGES_PER_FACT + 1), end - 1)
    for_passages = asked.question._replace(limit=end - places_taken)
    passages = finding.search(context, asked.scope, for_passages) if "turn" in asked.kinds else []
    hits = list(_interleaved(saved, passages)) if saved and passages else saved or passages
    return for_reader(context, hits[offset:end], matched=True)


def search_counts(context: Context, query: str, scope: ReadScope, filters: SearchFilters) -> dict[Kind, int]:
    """Return how many hits of each kind a search has in all."""
    asked = _prepare(context, query, scope, None, 1, filters)
    counts = dict.fromkeys(get_args(Kind), 0)
    if asked.question.terms or any(asked.question.filters):
        coverage = context.coverage(asked.scope)
        counts |= _ask_saved(asked, coverage, lambda *arguments: search_index.query.count(*arguments)) or {}
        counts["turn"] = finding.count(context, asked.scope, asked.question)
    return counts


def _prepare(
    context: Context, query: str, scope: ReadScope, kind: Kind | None, limit: int, filters: SearchFilters
) -> _Search:
    """Check and parse what was asked. Raises InputError, and SettingsError for an unusable model."""
    limits.check("query", len(query), limits.QUERY_CHARS)
    if kind is not None:
        check_choice("kind", kind, Kind)
    settings, model = context.coverage(scope).settings, None
    if settings.semantic_model:
        from memidx.index.search.embedding import load_model  # imports numpy

        model = load_model(settings.semantic_model, context.home.path)
    question = Question(
        text=query,
        terms=question_terms(query),
        period=named_period(query, date.today()),
        filters=_parse_filters(context, filters),
        limit=limit,
        scan=settings.sensitive_scan,
        masked=settings.sensitive_scan and context.actor.is_model,
        model=model,
        # A process that goes on to a second question is better off importing numpy.
        spare_numpy=next(_searches_so_far) == 0 and "numpy" not in sys.modules and scope != "all",
    )
    # A file is this project's, whatever files of that name others have.
    scope = "project" if question.filters.file and scope != "user" else scope
    return _Search(context, scope, (kind,) if kind else get_args(Kind), question)


def _parse_filters(context: Context, filters: SearchFilters) -> Filters:
    if unknown := filters.keys() - SearchFilters.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    since, until, file = filters.get("since"), filters.get("until"), filters.get("file")
    if host := filters.get("host"):
        check_choice("host", host, Host)
    return Filters(
        since=parse_time(since) if since else None,
        until=parse_time(until, end_of_day=True) if until else None,
        host=host or None,
        file=_project_path(context, file) if file else None,
    )


def _project_path(context: Context, file: PathLike) -> str:
    """Return the path from the project's root, with `/` after a folder's. Raises InputError, ProjectError."""
    path = os.path.join(context.require_project(), file)
    if "\0" in path or not (inside := features.briefing.paths.in_project(context, path)):
        raise InputError(t("recall.not_in_project", path=file))
    return f"{inside}/" if os.path.isdir(path) or path.endswith(("/", os.sep)) else inside


def _ask_saved(
    asked: _Search, coverage: Coverage, answer: Callable[[Database, Question, Selection, Wanted], T]
) -> T | None:
    """Run `answer` on the facts and pages in reach; return None if there are none to ask about."""
    kinds, filters = tuple(kind for kind in asked.kinds if kind != "turn"), asked.question.filters
    if not kinds or filters.host:
        return None
    loaders, unshared_of = loaders_of(kinds), coverage.projects
    if asked.context.actor.is_model:
        unshared_of = finding.projects_in_reach(asked.context, coverage) & coverage.projects
    selection = Selection(kinds, coverage.projects, unshared_of, not coverage.settings.conflict_freeze)

    def has_rows(database: Database) -> bool:
        places = ((loader, project or "") for loader in loaders for project in coverage.projects)
        return any(database.connection.execute(_HAS_ROWS, place).fetchone() for place in places)

    def ask(database: Database) -> T | None:
        if not (coverage.everywhere or has_rows(database)):  # which spares loading numpy
            return None
        return answer(database, asked.question, selection, _is_about(filters.file) if filters.file else None)

    return asked.context.ask_index(loaders, coverage, ask)


def _best_rows(database: Database, question: Question, selection: Selection, is_wanted: Wanted) -> list[Hit]:
    hits = search_index.small_query.search(database, question, selection) if question.spare_numpy else None
    return search_index.query.search(database, question, selection, is_wanted) if hits is None else hits


def _is_about(path: str) -> Callable[[Hit], bool]:
    """Return a test of whether a fact or a page is about this file or folder."""
    paths = features.briefing.paths
    if path.endswith("/"):
        return lambda hit: paths.concerns_folder(hit, path.removesuffix("/"))
    return lambda hit: paths.closeness(hit, path) != paths.UNRELATED


def _interleaved(saved: list[Hit], passages: list[Hit]) -> Iterator[Hit]:
    """Yield both rankings in turns, so that neither crowds the other out. A hit's score is 1 over its place.

    Their own scores were measured among different texts, and do not compare.
    """
    others, merged = iter(passages), []
    for hit in saved:
        merged += [hit, *islice(others, _PASSAGES_PER_FACT)]
    for place, hit in enumerate([*merged, *others], 1):
        yield hit._replace(score=round(1 / place, 4))
