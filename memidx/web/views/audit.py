"""The Audit views: the journal's timeline, a check of it against the files, charts, and SQL."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import Any, NamedTuple

from memidx.core.journal.display import before_and_after
from memidx.core.journal.records import CHANGES, OPS
from memidx.errors import MemidxError
from memidx.index.audit.timeline import Count, Run
from memidx.web.request_context import RequestContext
from memidx.web.reversal import Operation, Undoable, is_undoable

_FILTERS = ("op", "actor", "topic_part", "since", "until")
_DAYS = 60
_MOST_LATER = 2000  # records looked through for undos; past them, pressing Undo says that it was done before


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
    undone = _undone_operations(request, paged.items)
    return values | {"paged": paged, "undone": undone, "undoable": _undoable(request, paged.items, undone)}


def _undone_operations(request: RequestContext, runs: Sequence[Run]) -> set[str]:
    """Return the `txn` of each operation that is taken back now, from the oldest of these records on."""
    memory, scope = request.memory_and_scope
    undone: set[str] = set()
    if times := [run.at for run in runs if run.at and run.fields.get("txn")]:
        with suppress(MemidxError):  # a journal may have been edited by hand
            for later in memory.audit_log(scope, limit=_MOST_LATER, actor="user", since=min(times)):
                if later.fields.get("undoes") and later.fields.get("txn") not in undone:
                    undone.add(later.fields["undoes"])
    return undone


def _undoable(request: RequestContext, runs: Sequence[Run], undone: set[str]) -> dict[str, Undoable]:
    """Return, by a record's name, the operation that its Undo takes back."""
    if not (runs and request.memory.settings.audit_enabled):
        return {}
    barred = undone | {x.fields.get("txn") for x in runs if x.op in CHANGES and not is_undoable(x.fields)}
    return {
        run.name: Undoable((Operation(run.project, run.fields["txn"]),))
        for run in runs
        if is_undoable(run.fields)
        and run.fields["txn"] not in barred
        and run.fields.get("origin") == request.memory.store.origin
    }


def check(request: RequestContext) -> dict[str, Any]:
    """Gather the report of `verify`. The slow checks, of the index and of all projects, need `deep`."""
    memory, scope = request.memory_and_scope
    deep = bool(request.params.get("deep"))
    if request.everywhere and not deep:
        return {"report": None}
    report = memory.verify(scope, index=deep)
    return {
        "report": report,
        "deep": deep,
        "paged": request.cut_page(report.findings),
        "journaled": memory.settings.audit_enabled,
    }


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
        table = memory.audit_sql(query, scope, hide_passwords=True) if query.strip() else None
    except MemidxError as error:
        return values | {"error_message": str(error)}
    return values | {"table": table, "paged": table and request.cut_page(table.rows)}
