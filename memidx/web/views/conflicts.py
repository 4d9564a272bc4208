"""Conflicts: those here, and where else there are some."""

from typing import Any

from memidx.web.visit import RequestContext

_MOST_ELSEWHERE = 12


def conflicts(visit: RequestContext) -> dict[str, Any]:
    paged = visit.cut_page(visit.memory.conflicts())
    conflicted = visit.own.usage("all", limit=_MOST_ELSEWHERE, conflicted=True)
    return {
        "paged": paged,
        "later": visit.asked.get("later", "").split(),
        "elsewhere": [usage for usage in conflicted if usage.project not in (None, visit.project)],
    }
