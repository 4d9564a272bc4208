"""The views that answer as the person types: the search box and the project switcher."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from memidx.core.keywords import parse_keywords
from memidx.core.text import fold
from memidx.types import Hit, Kind
from memidx.web.request_context import PAGE_SIZE, RequestContext

# The kinds of hit under each heading. The first is paged among the others; they are paged on their own tabs.
_GROUPS: dict[str, tuple[Kind, ...]] = {"facts": ("fact", "archived"), "pages": ("page",), "turns": ("turn",)}
_PREVIEWED = 5
_COUNTED = 100  # hits past the page that is shown; counting all of them would slow each keystroke
_MOST_PROJECTS = 30


class _Group(NamedTuple):
    shown: Sequence[Hit]
    found: int
    more_found: bool  # counting stopped at `found`


def search(request: RequestContext) -> dict[str, Any]:
    """Gather each group's count and best hits, and one page of the chosen group's."""
    query, kind = request.params.get("q", ""), request.params.get("kind")
    kind = kind if kind in _GROUPS else None
    paged_name, groups = kind or "facts", {}
    for name in _GROUPS:
        most = _COUNTED + (request.page_number() - 1) * PAGE_SIZE if name == paged_name else _COUNTED
        hits = _hits(request, query, name, most + 1)
        if name == paged_name:
            paged = request.cut_page(hits)
            shown = paged.items
        else:
            shown = [] if kind else hits[:_PREVIEWED]
        groups[name] = _Group(shown, min(len(hits), most), len(hits) > most)
    values = {"query": query, "keywords": parse_keywords(query), "groups": groups}
    return values | {"kind": kind, "paged": paged, "paged_name": paged_name}


def _hits(request: RequestContext, query: str, group: str, limit: int) -> list[Hit]:
    """Return a group's hits by relevance. Facts that only keywords find, as by a half-typed word, follow."""
    memory, scope = request.memory_and_scope
    hits = [hit for kind in _GROUPS[group] for hit in memory.search(query, scope, kind, limit)]
    if group != "facts":
        return hits
    hits.sort(key=lambda hit: (hit.kind == "archived", -hit.score))
    keywords, ranked = parse_keywords(query).folded, {(hit.path, hit.line) for hit in hits}
    for hit in memory.find(query, scope, limit, obsolete=True):
        # Not just any keyword: a question's "is" lies inside half of all facts.
        words = fold(f"{hit.topic or ''} {hit.content}")
        if (hit.path, hit.line) not in ranked and all(keyword in words for keyword in keywords):
            hits.append(hit)
    return hits[:limit]


def projects(request: RequestContext) -> dict[str, Any]:
    """Gather the projects that match what was typed into the switcher."""
    roots, count = request.project_list().matching(request.params.get("name", ""), _MOST_PROJECTS)
    view = request.params.get("view")
    return {
        "roots": roots,
        "more": count - len(roots),
        "view": view if view in ("usage", "conflicts", "audit") else "browse",
    }
