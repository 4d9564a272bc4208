"""Usage: how full each memory is."""

from typing import Any

from memidx.web.names import key_of
from memidx.web.views.browse import listing
from memidx.web.visit import RequestContext, name_of

_PROJECTS_A_PAGE = 10


def usage(visit: RequestContext) -> dict[str, Any]:
    memory, settings = visit.memory, visit.memory.settings
    cards = memory.usage()
    values: dict[str, Any] = {
        "totals": memory.usage_totals(),
        "cards": cards,
        "budgets": {"project": settings.project_max_bytes, "user": settings.user_max_bytes},
        "scope": None,
    }
    sections = {key_of((x.scope, part.name)): (x.scope, part.name) for x in cards for part in x.sections}
    typed = visit.typed  # is handed back even if its entry has left the section, or the section is gone
    scope, name = sections.get(visit.asked.get("section", ""), (typed.scope if typed else None, None))
    if scope:
        entries = memory.list(scope)
        inside = [x for x in entries if x.section == name or (typed and typed.entry == name_of(x))]
        return values | {"scope": scope, "section": name} | listing(visit, inside, entries)
    fullest = visit.fetch_page(
        lambda limit, offset: visit.own.usage("all", limit=limit, offset=offset), _PROJECTS_A_PAGE
    )
    return values | {"fullest": fullest, "overall": visit.own.usage_totals("all")}
