"""The Audit views: the journal's timeline, a check of it against the files, charts, and SQL."""

from contextlib import suppress
from datetime import date, timedelta
from typing import Any, NamedTuple

from memidx.core.journal.display import before_and_after
from memidx.core.journal.records import OPS
from memidx.errors import MemidxError
from memidx.index.audit.timeline import Count
from memidx.web.request_context import RequestContext

_FILTERS = ("op", "actor", "topic", "since", "until")
_DAYS = 60


class _DayCount(NamedTuple):
    day: date
    records: int


def timeline(request: RequestContext) -> dict[str, Any]:
    """Gather one page of the journal's records that pass the filters, or what is wrong with a filter."""
    memory, scope = request.memory_and_scope
    filters: dict[str, Any] = {
        x: request.params[x].strip() for x in _FILTERS if request.params.get(x, "").strip()
    }
    values = {
        "filters": filters,
        "ops": sorted(OPS),
        "before_and_after": before_and_after,
        "error_message": None,
    }
    try:
        paged = request.fetch_page(
            lambda limit, offset: memory.audit_log(scope, limit=limit, offset=offset, **filters)
        )
    except MemidxError as error:
        return values | {"error_message": str(error)}
    return values | {"paged": paged}


def check(request: RequestContext) -> dict[str, Any]:
    """Gather the report of `verify`. The slow checks, of the index and of all projects, need `deep`."""
    memory, scope = request.memory_and_scope
    deep = bool(request.params.get("deep"))
    if request.everywhere and not deep:
        return {"report": None}
    report = memory.verify(scope, index=deep)
    return {"report": report, "deep": deep, "paged": request.cut_page(report.findings)}


def charts(request: RequestContext) -> dict[str, Any]:
    """Gather the counts of records by day, by operation and by actor."""
    memory, scope = request.memory_and_scope
    return {
        "days": _daily_counts(memory.audit_stats("day", scope, limit=_DAYS)),
        "ops": memory.audit_stats("op", scope),
        "actors": dict(memory.audit_stats("actor", scope)),
    }


def _daily_counts(counts: list[Count]) -> list[_DayCount]:
    """Return a count for each of the `_DAYS` days up to the last active one, quiet days included."""
    active = {}
    for row in counts:
        with suppress(ValueError):  # a journal may have been edited by hand
            active[date.fromisoformat(row.key or "")] = row.count
    if not active:
        return []
    last = max(max(active), date.min + timedelta(_DAYS))
    days = (last - timedelta(back) for back in reversed(range(_DAYS)))
    return [_DayCount(day, active.get(day, 0)) for day in days]


def sql(request: RequestContext) -> dict[str, Any]:
    """Gather the recipes, and one page of the query's rows or its error."""
    memory, scope = request.memory_and_scope
    query = request.params.get("sql", "")
    values = {"query": query, "recipes": memory.audit_recipes(), "table": None, "error_message": None}
    try:
        table = memory.audit_sql(query, scope) if query.strip() else None
    except MemidxError as error:
        return values | {"error_message": str(error)}
    return values | {"table": table, "paged": table and request.cut_page(table.rows)}
