"""Reading facts: by keyword, as a list, and as the text that a model gets."""

import os
import sys
from collections.abc import Iterable

from memidx.arguments import check_paging
from memidx.context import Context, Coverage
from memidx.core import rendering
from memidx.core.document import still_archived
from memidx.core.keywords import parse_keywords
from memidx.core.rendering import ScopeListing
from memidx.core.rows import Query, best_hits, rank_rows, to_hit
from memidx.core.text import encodable, topic_key
from memidx.errors import ReadError
from memidx.features.facts.presenting import for_reader
from memidx.index.find import query as indexed
from memidx.index.loaders.facts import fact_rows
from memidx.index.sync import faults
from memidx.store.folder import CONFLICTS_NAME, Folder
from memidx.store.page_files import remembered_page_paths
from memidx.texts import t
from memidx.types import Entry, Hit, ReadScope

READ_ALL_LIMIT = 20

Words = str | Iterable[str]


def find(
    context: Context, keywords: Words, scope: ReadScope, limit: int | None, topic: str | None, obsolete: bool
) -> list[Hit]:
    """Return the best facts by the keyword rule; none if there is neither a keyword nor a topic."""
    coverage = context.coverage(scope)
    query = _build_query(
        context, keywords, topic, coverage, sys.maxsize if limit is None else limit, obsolete
    )
    if not (any(query.keywords) or query.topic is not None):
        return []
    return _run_query(context, query, coverage, scope)


def list_entries(context: Context, scope: ReadScope, topic: str | None, archived: bool) -> list[Entry]:
    """Return the entries that the caller may see, in file order."""
    wanted = _topic_filter(topic)
    entries = [
        folder.entry(fact, archived)
        for folder, document in context.documents(scope, archived)
        for fact in (still_archived(context.home.document(folder), document) if archived else document.facts)
        if (wanted is None or topic_key(fact.topic) == wanted) and not context.is_withheld(fact)
    ]
    return for_reader(context, entries)


def read(context: Context, scope: ReadScope, topic: str | None, keywords: Words | None) -> str:
    """Return the text that a model gets, whoever is asking."""
    model = context if context.actor.is_model else context.as_model()
    coverage, settings = model.coverage(scope), context.settings
    query = _build_query(
        model, keywords or "", topic, coverage, READ_ALL_LIMIT if scope == "all" else sys.maxsize
    )
    if scope == "all":
        hits = _run_query(model, query, coverage, scope)
        notes = [t("reading.unreadable", cause=fault) for fault in _read_errors(model, coverage)]
        if coverage.left_out:
            notes.append(t("reading.left_out", count=coverage.left_out))
        return rendering.render_all(hits, notes, settings.project_max_bytes, settings.sensitive_scan)
    filtered = any(query.keywords) or query.topic is not None
    scopes = [_scope_listing(model, folder, query, filtered) for folder in coverage.near]
    return rendering.render_scopes(scopes, filtered, settings.sensitive_scan)


def _build_query(
    context: Context,
    keywords: Words,
    topic: str | None,
    coverage: Coverage,
    limit: int,
    obsolete: bool = False,
) -> Query:
    """Turn the arguments into a query under this caller's limits. Raises InputError."""
    check_paging(limit)
    settings, model = coverage.settings, context.actor.is_model
    return Query(
        parse_keywords(keywords if isinstance(keywords, str) else " ".join(keywords)),
        coverage.projects,
        limit,
        _topic_filter(topic),
        obsolete and not model,
        not settings.conflict_freeze,
        model and settings.sensitive_scan,
    )


def _run_query(context: Context, query: Query, coverage: Coverage, scope: ReadScope) -> list[Hit]:
    """Answer the query from the index if it covers other projects, and else from the files themselves."""
    if coverage.everywhere:
        resident, narrow = context.index.watch, len(coverage.projects) < len(coverage.everywhere) * 0.75
        hits = context.ask_index(
            ("facts",), coverage, lambda database: indexed.find(database, query, resident, narrow)
        )
    else:
        rows = (row for folder, _ in context.documents(scope) for row in fact_rows(context.home, folder))
        hits = best_hits(rank_rows(query, rows), query.limit)
    return for_reader(context, hits, matched=any(query.keywords))


def _read_errors(context: Context, coverage: Coverage) -> tuple[str, ...]:
    """Return the reasons why some of the covered facts could not be read."""
    if not coverage.everywhere:
        nothing = Query(parse_keywords(""), frozenset(), 1)
        return tuple(
            filter(None, (_scope_listing(context, folder, nothing, True).fault for folder in coverage.near))
        )
    found = context.ask_index((), coverage, lambda database: database.cached_until_changed(faults))
    messages = [x.message for x in found if x.loader == "facts" and x.project in coverage.projects]
    return tuple(messages[:5])


def _scope_listing(context: Context, folder: Folder, query: Query, filtered: bool) -> ScopeListing:
    """Gather what a read shows of one folder. If the folder cannot be read, the result says why."""
    try:
        document, rows = context.home.document(folder), fact_rows(context.home, folder)
        budget = context.home.budget(folder)
    except ReadError as error:
        return ScopeListing(folder.scope, folder.memory, fault=str(error))
    passed = rank_rows(query, rows)
    overflow: list[Hit] = []
    if filtered:
        hits = best_hits(passed, query.limit)
    else:
        overflow = [to_hit(row, 0) for *_, row in passed if row.overflow and row.kind != "fact"]
        hits = [hit for hit in (to_hit(row, 0) for *_, row in passed) if hit.kind == "fact"]
    pending = sum(row.pending for row in rows if row.kind == "fact" or row.overflow)
    conflicts = folder.path(CONFLICTS_NAME)
    shown = for_reader(context, hits + overflow, matched=any(query.keywords))
    return ScopeListing(
        folder.scope,
        folder.memory,
        document.size,
        budget,
        [hit for hit in shown if filtered or hit.kind == "fact"],
        overflow=[hit for hit in shown if not filtered and hit.kind != "fact"],
        most_bytes=context.home.reply_bytes(folder, len(context.places())),
        pending=pending,
        archived=len(passed) - len(hits) - len(overflow),
        conflicts_path=conflicts if pending and os.path.exists(conflicts) else "",
        unmerged=bool(document.unmerged),
        pages=() if filtered else _page_titles(context, folder),
    )


def _page_titles(context: Context, folder: Folder) -> tuple[str, ...]:
    """Return the titles of the folder's pages; none if they cannot be listed."""
    try:
        return tuple(remembered_page_paths(context.home, folder))
    except ReadError:  # the facts are still good; asking for a page names the fault
        return ()


def _topic_filter(topic: str | None) -> str | None:
    """Return the key that a topic is matched by, or None if no topic was given."""
    return topic_key(encodable(topic)) if topic and topic.strip() else None
