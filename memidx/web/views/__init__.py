"""The panel's views. Each is a function that gathers the values for the template named in `VIEWS`."""

from collections.abc import Callable
from typing import Any

from memidx.web.request_context import RequestContext
from memidx.web.views import audit, browse, conflicts, search, usage

VIEWS: dict[str, Callable[[RequestContext], dict[str, Any]]] = {
    "browse": browse.facts,
    "pages": browse.pages,
    "page": browse.page,
    "turns": browse.turns,
    "usage": usage.usage,
    "conflicts": conflicts.conflicts,
    "audit": audit.timeline,
    "check": audit.check,
    "charts": audit.charts,
    "sql": audit.sql,
    "search": search.search,
    "projects": search.projects,
}
