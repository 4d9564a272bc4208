"""The views that answer as the person types: the search box and the project switcher."""

import os
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from memidx.core.keywords import parse_keywords
from memidx.core.text import fold
from memidx.types import Hit, Kind
from memidx.web.request_context import PAGE_SIZE, RequestContext

# The headings that follow the facts'. Facts are paged among them; they are paged on their own tabs.
_OTHER_GROUPS: dict[str, Kind] = {"pages": "page", "conversations": "turn", "notes": "note"}
_PREVIEWED = 5
_FEW = 100  # up to this many relevant facts, those that hold only a part of a word are listed too
_MOST_PROJECTS = 30
_SWITCHED_VIEWS = ("usage", "review", "audit", "conversations", "briefing")


class _Group(NamedTuple):
    hits: Sequence[Hit]
    found: int
    more_found: bool = False  # counting stopped at `found`


def search(request: RequestContext) -> dict[str, Any]:
    """Gather each group's count and best hits, and one page of the chosen group's."""
    memory, scope = request.memory_and_scope
    query, chosen = request.params.get("q", ""), request.params.get("kind")
    chosen = chosen if chosen in ("facts", *_OTHER_GROUPS) else None
    paged_name, needed = chosen or "facts", request.page_number() * PAGE_SIZE + 1
    counts = memory.search_counts(query, scope)
    groups = {"facts": _facts(request, query, counts, needed if paged_name == "facts" else 1)}
    for name, kind in _OTHER_GROUPS.items():
        is_shown = counts[kind] and chosen in (None, name)
        hits = memory.search(query, scope, kind, needed if chosen else _PREVIEWED) if is_shown else []
        groups[name] = _Group(hits, counts[kind])
    paged = request.cut_page(groups[paged_name].hits)
    groups[paged_name] = groups[paged_name]._replace(hits=paged.items)
    sessions = [hit.session for hit in groups["conversations"].hits if hit.session]
    return {
        "query": query,
        "keywords": parse_keywords(query),
        "groups": groups,
        "kind": chosen,
        "paged": paged,
        "paged_name": paged_name,
        "conversations": request.conversations.named(sessions) if sessions else {},
        "project_to_open": partial(_project_to_open, request),
    }


def _facts(request: RequestContext, query: str, counts: dict[Kind, int], needed: int) -> _Group:
    """Return the facts by relevance, archived ones last, and then those that a half-typed word finds."""
    memory, scope = request.memory_and_scope
    relevant = counts["fact"] + counts["archived"]
    limit = needed if relevant > _FEW else _FEW + needed
    hits = memory.search(query, scope, "fact", limit)  # other worktrees' facts are not in the counts
    if counts["archived"]:
        hits += memory.search(query, scope, "archived", limit)
    if relevant > _FEW:
        return _Group(hits, relevant)
    keywords, ranked = parse_keywords(query).folded, {(hit.path, hit.line) for hit in hits}
    # One letter lies inside most facts of all projects, and fetching them would slow each keystroke.
    most = limit if request.everywhere else None
    partly, more_found = memory.find(query, scope, most, obsolete=True), False
    for place, hit in enumerate(partly, 1):
        # Not just any keyword: a question's "is" lies inside half of all facts.
        words = fold(f"{hit.topic or ''} {hit.content}")
        if all(keyword in words for keyword in keywords):
            more_found = place == most
            if (hit.path, hit.line) not in ranked:
                hits.append(hit)
    return _Group(hits, len(hits), more_found)


def _project_to_open(request: RequestContext, passage: Hit) -> str | None:
    """Return the root of a passage's project if it is another one that can be opened, and else None."""
    root = passage.project
    if root is None or root == request.memory.identity or not os.path.isdir(root):
        return None
    return root if any(project.path == root for project in request.project_list().known) else None


def projects(request: RequestContext) -> dict[str, Any]:
    """Gather the projects that match what was typed into the switcher."""
    roots, count = request.project_list().matching(request.params.get("name", ""), _MOST_PROJECTS)
    view = request.params.get("view")
    return {
        "roots": roots,
        "more": count - len(roots),
        "view": view if view in _SWITCHED_VIEWS else "browse",
    }
