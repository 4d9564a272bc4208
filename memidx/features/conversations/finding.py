"""Searching past conversations: which projects' a caller may see, and what is shown of them."""

from collections.abc import Callable
from datetime import date
from typing import TYPE_CHECKING, TypeVar

from memidx import features
from memidx.context import Context, Coverage
from memidx.core.keywords import recency
from memidx.core.rows import Row, to_hit
from memidx.errors import ReadError
from memidx.index.database import Database
from memidx.index.index import Requirement
from memidx.index.loaders import digest_owners, turns
from memidx.index.search import turn_query
from memidx.index.search.periods import period_asked_about
from memidx.index.search.question import Question
from memidx.store.digests import readable_turns
from memidx.types import Hit, ReadScope

if TYPE_CHECKING:
    import memidx.features.conversations.accounts
    import memidx.features.conversations.outdated  # noqa: F401

T = TypeVar("T")

_ACCOUNT_BYTES = 600


def search(context: Context, scope: ReadScope, question: Question) -> list[Hit]:
    """Return the passages that answer the question; if it has no subject, a hit for each conversation."""
    if (listed := _listed(context, scope, question)) is not None:
        return [hit for x in listed[: question.limit] if (hit := _account_hit(context, x))]
    hits = _ask(context, scope, lambda database, projects: turn_query.search(database, question, projects))
    if (
        hits
        and context.actor.is_model
        and (outdated := features.conversations.outdated.outdated_facts(context))
    ):
        return [
            hit._replace(
                content=outdated.corrected(hit.content), snippet=outdated.corrected(hit.snippet or "")
            )
            for hit in hits
        ]
    return hits


def count(context: Context, scope: ReadScope, question: Question) -> int:
    """Return how many hits `search` could give."""
    if (listed := _listed(context, scope, question)) is not None:
        return len(listed)
    return _ask(context, scope, lambda database, projects: turn_query.count(database, question, projects))


def _listed(context: Context, scope: ReadScope, question: Question) -> list[turn_query.Selected] | None:
    """Return the conversations that a question of only a period or filters asks for; None for any other."""
    period = question.period and period_asked_about(question.text, date.today())
    if question.terms and not period:
        return None
    return _ask(
        context,
        scope,
        lambda database, projects: turn_query.selected(database, question, period, projects),
    )


def _account_hit(context: Context, selected: turn_query.Selected) -> Hit | None:
    """Return a hit that tells what the selected turns were for and how they ended; None if they are gone."""
    found = [
        x for x in readable_turns(selected.path) if x.at in selected.times and x.project == selected.project
    ]
    if not found:
        return None
    writer = features.conversations.accounts.AccountWriter(context)
    first, text = found[-1], writer.account(found[::-1], _ACCOUNT_BYTES)
    row = Row(
        text,
        "turn",
        first.project,
        first.path,
        first.line,
        recency(first.at, None),
        at=first.at,
        session=first.session,
    )
    return to_hit(row, 0.0, text)


def _ask(context: Context, scope: ReadScope, answer: Callable[[Database, frozenset[str | None]], T]) -> T:
    """Run `answer` on the index, once it holds the turns of the projects in reach and has read no others."""
    projects = projects_in_reach(context, context.coverage(scope))
    try:
        owners = digest_owners.names_by_project(context.home)
    except ReadError:  # the loader reports it
        owners = {}
    projects = projects.intersection([None, context.identity, *owners])
    need = Requirement([turns.NAME], [context.home.folder(project) for project in projects])
    return context.index.ask(need, lambda database: answer(database, projects), projects)


def projects_in_reach(context: Context, coverage: Coverage) -> frozenset[str | None]:
    """Return the projects whose turns and notes may be found. A model gets only this one's."""
    place = context.location
    own = frozenset({place.root, place.identity} if place and place.root in coverage.projects else ())
    # A turn names its repository's main checkout.
    return own if context.actor.is_model else coverage.projects.union(own, coverage.repositories)
