"""Searching by relevance."""

from typing import get_args

from memidx import limits
from memidx.index.feeds import FEEDS
from memidx.memory.base import Base, Reach, check_paging, choice
from memidx.types import Hit, Kind, ReadScope

_FEED_OF: dict[Kind, str] = {"fact": "facts", "archived": "facts", "page": "pages", "turn": "turns"}


class Searching(Base):
    def search(
        self, query: str, scope: ReadScope = "both", kind: Kind | None = None, limit: int = 10
    ) -> list[Hit]:
        """The facts, archived facts, pages and turns that best answer a question, each with a snippet.

        Not all of its words need be there. A file that cannot be read is warned of. Raises InputError, and
        SettingsError if the setting `semanticModel` names a model that cannot be used.
        """
        from datetime import date

        from memidx.index.search.corpus import Selection
        from memidx.index.search.embedding import load_model
        from memidx.index.search.relevance import Question, search
        from memidx.rules.search.periods import named_period
        from memidx.rules.search.terms import question_terms

        limits.check("query", len(query), limits.QUERY_CHARS)
        if kind is not None:
            choice("kind", kind, Kind)
        check_paging(limit)
        reach, kinds = self._reach(scope), (kind,) if kind else get_args(Kind)
        if not (terms := question_terms(query)):
            return []
        settings = reach.settings
        question = Question(
            query,
            terms,
            named_period(query, date.today()),
            Selection(kinds, reach.projects, self._turns_in(reach), not settings.conflict_freeze),
            limit,
            settings.sensitive_scan,
            settings.sensitive_scan and self.actor.is_model,
            load_model(settings.semantic_model, self.home) if settings.semantic_model else None,
        )
        if "turn" in kinds and None not in reach.projects:  # every project's turns are kept with the user's
            reach = reach._replace(near=(*reach.near, self._folder("user")))
        feeds = [name for name in FEEDS if name in map(_FEED_OF.get, kinds)]
        return self._ask(feeds, reach, lambda database: search(database, question))

    def _turns_in(self, reach: Reach) -> frozenset[str | None]:
        """Whose turns may be found. A model gets this project's and no others, however much is shared."""
        own = frozenset(
            {self.project, self.identity} if self.project and self.project in reach.projects else ()
        )
        if self.actor.is_model:
            return own
        named = own | reach.repositories  # a turn names its repository's main checkout
        return reach.projects if named <= reach.projects else reach.projects | named
