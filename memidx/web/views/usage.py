"""The Usage view, which shows how full each memory is."""

from typing import Any

from memidx.web.keys import key_of, key_of_entry
from memidx.web.request_context import RequestContext
from memidx.web.views.browse import fact_list_values

_PROJECTS_PER_PAGE = 10


def usage(request: RequestContext) -> dict[str, Any]:
    """Gather each memory's usage, with the opened section's facts or else the fullest projects."""
    memory, settings = request.memory, request.memory.settings
    cards = memory.usage()
    values: dict[str, Any] = {
        "totals": memory.usage_totals(),
        "cards": cards,
        "budgets": {"project": settings.project_max_bytes, "user": settings.user_max_bytes},
        "scope": None,
    }
    sections = {key_of((x.scope, part.name)): (x.scope, part.name) for x in cards for part in x.sections}
    # Unsaved input is handed back even if its entry has left the section, or the section is gone.
    unsaved = request.unsaved
    fallback_scope = unsaved.scope if unsaved else None
    scope, name = sections.get(request.params.get("section", ""), (fallback_scope, None))
    if scope:
        entries = memory.list(scope)
        inside = [
            x for x in entries if x.section == name or (unsaved and unsaved.entry_key == key_of_entry(x))
        ]
        return values | {"scope": scope, "section": name} | fact_list_values(request, inside, entries)
    fullest = request.fetch_page(
        lambda limit, offset: request.start_memory.usage("all", limit=limit, offset=offset),
        _PROJECTS_PER_PAGE,
    )
    return values | {"fullest": fullest, "overall": request.start_memory.usage_totals("all")}
