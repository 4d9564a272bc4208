"""The views that answer as the person types: the search box and the project switcher."""

from typing import Any

from memidx.core.keywords import parse_keywords
from memidx.web.request_context import RequestContext

_MOST_OTHERS = 5  # pages, and turns
_MOST_PROJECTS = 30


def search(request: RequestContext) -> dict[str, Any]:
    """Gather facts by keywords, which finds a half-typed word, and pages and turns by relevance."""
    query, (memory, scope) = request.params.get("q", ""), request.memory_and_scope
    paged = request.fetch_page(
        lambda limit, offset: memory.find(query, scope, offset + limit, obsolete=True)[offset:]
    )
    groups = {"facts": paged.items}
    if paged.number == 1:
        groups["pages"] = memory.search(query, scope, "page", _MOST_OTHERS)
        groups["turns"] = memory.search(query, scope, "turn", _MOST_OTHERS)
    return {"query": query, "keywords": parse_keywords(query), "paged": paged, "groups": groups}


def projects(request: RequestContext) -> dict[str, Any]:
    """Gather the projects that match what was typed into the switcher."""
    roots, count = request.project_list().matching(request.params.get("name", ""), _MOST_PROJECTS)
    view = request.params.get("view")
    return {
        "roots": roots,
        "more": count - len(roots),
        "view": view if view in ("usage", "conflicts", "audit") else "browse",
    }
