"""Audit: the journal's timeline, its replay, charts of it, and SQL."""

from contextlib import suppress
from datetime import date, timedelta
from typing import Any

from memidx.core.journal.display import before_and_after
from memidx.core.journal.records import OPS
from memidx.errors import MemidxError
from memidx.index.audit.timeline import Count
from memidx.web.visit import RequestContext

_FILTERS = ("op", "actor", "topic", "since", "until")
_DAYS = 60


def timeline(visit: RequestContext) -> dict[str, Any]:
    memory, scope = visit.reach
    filters: dict[str, Any] = {x: visit.asked[x].strip() for x in _FILTERS if visit.asked.get(x, "").strip()}
    values = {"filters": filters, "ops": sorted(OPS), "texts_of": before_and_after, "fault": None}
    try:
        paged = visit.fetch_page(
            lambda limit, offset: memory.audit_log(scope, limit=limit, offset=offset, **filters)
        )
    except MemidxError as error:
        return values | {"fault": str(error)}
    return values | {"paged": paged}


def check(visit: RequestContext) -> dict[str, Any]:
    """Reading the whole index, or every project's journal, takes long and is done only when asked."""
    memory, scope = visit.reach
    deep = bool(visit.asked.get("deep"))
    if visit.everywhere and not deep:
        return {"report": None}
    report = memory.verify(scope, index=deep)
    return {"report": report, "deep": deep, "paged": visit.cut_page(report.findings)}


def charts(visit: RequestContext) -> dict[str, Any]:
    memory, scope = visit.reach
    return {
        "days": _every_day(memory.audit_stats("day", scope, limit=_DAYS)),
        "ops": memory.audit_stats("op", scope),
        "actors": dict(memory.audit_stats("actor", scope)),
    }


def _every_day(counts: list[Count]) -> list[tuple[date, int]]:
    """The weeks up to the last day with any activity, the quiet days too."""
    active = {}
    for day, count in counts:
        with suppress(ValueError):  # a journal may have been edited by hand
            active[date.fromisoformat(day or "")] = count
    if not active:
        return []
    last = max(max(active), date.min + timedelta(_DAYS))
    days = (last - timedelta(back) for back in reversed(range(_DAYS)))
    return [(day, active.get(day, 0)) for day in days]


def sql(visit: RequestContext) -> dict[str, Any]:
    memory, scope = visit.reach
    query = visit.asked.get("sql", "")
    values = {"query": query, "recipes": memory.audit_recipes(), "table": None, "fault": None}
    try:
        table = memory.audit_sql(query, scope) if query.strip() else None
    except MemidxError as error:
        return values | {"fault": str(error)}
    return values | {"table": table, "paged": table and visit.cut_page(table.rows)}
