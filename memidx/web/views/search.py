"""What answers as the person types: the search box and the project switcher."""

from typing import Any

from memidx.core.keywords import parse_keywords
from memidx.web.visit import RequestContext

_MOST_OTHERS = 5  # pages, and turns
_MOST_PROJECTS = 30


def search(visit: RequestContext) -> dict[str, Any]:
    """Facts by the keyword rule, which finds a word that is half typed; pages and turns by relevance."""
    query, (memory, scope) = visit.asked.get("q", ""), visit.reach
    paged = visit.fetch_page(
        lambda limit, offset: memory.find(query, scope, offset + limit, obsolete=True)[offset:]
    )
    groups = {"facts": paged.items}
    if paged.number == 1:
        groups["pages"] = memory.search(query, scope, "page", _MOST_OTHERS)
        groups["turns"] = memory.search(query, scope, "turn", _MOST_OTHERS)
    return {"query": query, "keywords": parse_keywords(query), "paged": paged, "groups": groups}


def projects(visit: RequestContext) -> dict[str, Any]:
    roots, count = visit.directory().matching(visit.asked.get("name", ""), _MOST_PROJECTS)
    view = visit.asked.get("view")
    return {
        "roots": roots,
        "more": count - len(roots),
        "view": view if view in ("usage", "conflicts", "audit") else "browse",
    }
