"""Reading facts."""

import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from memidx.errors import ReadError
from memidx.index.feeds.facts import fact_rows
from memidx.memory.base import Base, Reach, check_paging
from memidx.rules.document import still_archived
from memidx.rules.folding import encodable, topic_key
from memidx.rules.keywords import parse_keywords
from memidx.rules.rows import Query, best_hits, ranked, to_hit
from memidx.store.folder import CONFLICTS_NAME, Folder
from memidx.store.shelves import page_paths, pages_directory
from memidx.texts import t
from memidx.types import Entry, Hit, ReadScope

if TYPE_CHECKING:
    from memidx.rules.rendering import Shown

READ_ALL_LIMIT = 20
Words = str | Iterable[str]
# Inside the class, `list` is a method.
Entries = list[Entry]
Hits = list[Hit]


class Reading(Base):
    def find(
        self,
        keywords: Words = "",
        scope: ReadScope = "both",
        limit: int = 10,
        *,
        topic: str | None = None,
        obsolete: bool = False,
    ) -> Hits:
        """The best facts by the keyword rule, archived ones included and pending ones left out.

        A file that cannot be read is warned of under `all`, and otherwise raises ReadError.
        """
        reach = self._reach(scope)
        query = self._query(keywords, topic, reach, limit, obsolete)
        if not (any(query.keywords) or query.topic is not None):
            return []
        return self._find(query, reach, scope)

    def list(self, scope: ReadScope = "both", *, topic: str | None = None, archived: bool = False) -> Entries:
        """Every entry in file order, pending ones too; or those of the archive. Fails as `find` does."""
        wanted = _topic_filter(topic)
        return [
            folder.entry(item, archived)
            for folder, document in self._documents(scope, archived)
            for item in (
                still_archived(self._home.document(folder), document) if archived else document.items
            )
            if (wanted is None or topic_key(item.topic) == wanted) and not self._is_withheld(item)
        ]

    def read(
        self, scope: ReadScope = "both", *, topic: str | None = None, keywords: Words | None = None
    ) -> str:
        """Exactly the text that a model gets. A scope that cannot be read says so, and raises nothing."""
        from memidx.rules import rendering

        model = self if self.actor.is_model else self.as_model()
        reach, settings = model._reach(scope), self.settings
        query = model._query(keywords or "", topic, reach, READ_ALL_LIMIT if scope == "all" else sys.maxsize)
        if scope == "all":
            hits = model._find(query, reach, scope)
            notes = [t("reading.unreadable", cause=fault) for fault in model._faults(reach)]
            notes += [t("reading.left_out", count=reach.left_out)] * bool(reach.left_out)
            return rendering.render_all(hits, notes, settings.project_max_bytes, settings.sensitive_scan)
        filtered = any(query.keywords) or query.topic is not None
        scopes = [self._shown(folder, query, filtered) for folder in reach.near]
        return rendering.render_scopes(scopes, filtered, settings.sensitive_scan)

    def _query(
        self, keywords: Words, topic: str | None, reach: Reach, limit: int, obsolete: bool = False
    ) -> Query:
        check_paging(limit)
        settings, model = reach.settings, self.actor.is_model
        return Query(
            parse_keywords(keywords if isinstance(keywords, str) else " ".join(keywords)),
            reach.projects,
            limit,
            _topic_filter(topic),
            obsolete and not model,
            not settings.conflict_freeze,
            model and settings.sensitive_scan,
        )

    def _find(self, query: Query, reach: Reach, scope: ReadScope) -> Hits:
        if reach.everywhere:
            from memidx.index.find.keywords import find

            resident, narrow = self._index.watch, len(reach.projects) < len(reach.everywhere) * 0.75
            return self._ask(("facts",), reach, lambda database: find(database, query, resident, narrow))
        rows = (row for folder, _ in self._documents(scope) for row in fact_rows(self._home, folder))
        return best_hits(ranked(query, rows), query.limit)

    def _faults(self, reach: Reach) -> "tuple[str, ...]":
        """Why some of the facts in reach could not be read."""
        if not reach.everywhere:
            nothing = Query(parse_keywords(""), frozenset(), 1)
            return tuple(filter(None, (self._shown(folder, nothing, True).fault for folder in reach.near)))
        from memidx.index.sync import faults

        found = self._ask((), reach, lambda database: database.until_changed(faults))
        return tuple(fault for feed, root, fault in found if feed == "facts" and root in reach.projects)[:5]

    def _shown(self, folder: Folder, query: Query, filtered: bool) -> "Shown":
        from memidx.rules.rendering import Shown

        try:
            document, rows = self._home.document(folder), fact_rows(self._home, folder)
            budget = self._home.budget(folder)
        except ReadError as error:
            return Shown(folder.scope, folder.memory, fault=str(error))
        passed = ranked(query, rows)
        if filtered:
            hits = best_hits(passed, query.limit)
        else:
            hits = [hit for hit in (to_hit(found[-1], 0) for found in passed) if hit.kind == "fact"]
        pending, conflicts = sum(item.pending for item in document.items), folder.path(CONFLICTS_NAME)
        return Shown(
            folder.scope,
            folder.memory,
            document.size,
            budget,
            hits,
            pending=pending,
            archived=len(passed) - len(hits),
            conflicts_path=conflicts if pending and os.path.exists(conflicts) else "",
            unmerged=bool(document.unmerged),
            pages=() if filtered else self._page_titles(folder),
        )

    def _page_titles(self, folder: Folder) -> tuple[str, ...]:
        try:
            return tuple(page_paths(folder, pages_directory(self._home, folder)))
        except ReadError:  # the facts are still good; asking for a page names the fault
            return ()


def _topic_filter(topic: str | None) -> str | None:
    return topic_key(encodable(topic)) if topic and topic.strip() else None
