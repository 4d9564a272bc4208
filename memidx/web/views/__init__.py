"""The panel's views. Each is a function that gathers the values for the template named in `VIEWS`."""

from collections.abc import Callable
from typing import Any

from memidx.web.request_context import RequestContext
from memidx.web.views import audit, browse, conversations, given, review, search, timeline, usage

VIEWS: dict[str, Callable[[RequestContext], dict[str, Any]]] = {
    "browse": browse.facts,
    "pages": browse.pages,
    "page": browse.page,
    "conversations": conversations.conversations,
    "conversation": conversations.conversation,
    "briefing": given.briefing,
    "given": given.given,
    "usage": usage.usage,
    "review": review.review,
    "audit": timeline.timeline,
    "check": audit.check,
    "charts": audit.charts,
    "sql": audit.sql,
    "search": search.search,
    "projects": search.projects,
}
