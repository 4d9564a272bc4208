"""Each view gathers the values for the template of its name."""

from collections.abc import Callable
from typing import Any

from memidx.web.views import audit, browse, conflicts, search, usage
from memidx.web.visit import RequestContext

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
