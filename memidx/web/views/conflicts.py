"""The Conflicts view."""

from typing import Any

from memidx.web.request_context import RequestContext

_MOST_ELSEWHERE = 12


def conflicts(request: RequestContext) -> dict[str, Any]:
    """Gather one page of the conflicts here, and the other projects that have some."""
    paged = request.cut_page(request.memory.conflicts())
    conflicted = request.start_memory.usage("all", limit=_MOST_ELSEWHERE, conflicted=True)
    return {
        "paged": paged,
        "later": request.params.get("later", "").split(),
        "elsewhere": [usage for usage in conflicted if usage.project not in (None, request.project)],
    }
