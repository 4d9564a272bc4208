"""The timeline as it is shown: the journal's records, with the changes of pins and budgets among them."""

from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from memidx.errors import MemidxError
from memidx.index.audit.timeline import Run
from memidx.types import Entry, Scope
from memidx.web.adjustments import Adjustment, adjusted_fact, entries_of, read_adjustments
from memidx.web.request_context import PAGE_SIZE, ListPage, RequestContext
from memidx.web.views import audit


class ShownAdjustment(NamedTuple):
    """An adjustment, with what the timeline says of it."""

    adjustment: Adjustment
    fact: Entry | None  # the one that was pinned or unpinned, if it is still there
    followed_by: Adjustment | None  # the next adjustment of the same pin or budget


def timeline(request: RequestContext) -> dict[str, Any]:
    """Gather one page of records and, unless they are filtered, the adjustments of the same time."""
    values = audit.timeline(request)
    if values["error_message"]:
        return values
    paged: ListPage = values["paged"]
    waiting = [] if values["filters"] else _adjustments_on(request, paged)
    rows: list[Run | ShownAdjustment] = []
    for run in paged.items:
        while waiting and waiting[-1].adjustment.at >= (run.at or ""):
            rows.append(waiting.pop())
        rows.append(run)
    return values | {"rows": [*rows, *reversed(waiting)]}


def _adjustments_on(request: RequestContext, paged: ListPage) -> list[ShownAdjustment]:
    """Return those from this page's last record up to the last of the page before, oldest first."""
    adjustments = read_adjustments(request.memory.store)
    ignored = request.memory.store.ignored_projects()
    if request.everywhere:
        adjustments = [x for x in adjustments if x.project not in ignored]
    else:  # the Briefing view pins the facts of the memories above a package too
        roots = {None, *(place.root for place in request.memory.at(request.project).context.places())}
        adjustments = [x for x in adjustments if x.project in roots]
    since = paged.items[-1].at or "" if paged.more else ""
    until = None
    if adjustments and paged.number > 1:
        memory, scope = request.memory_and_scope
        above = memory.audit_log(scope, limit=1, offset=(paged.number - 1) * PAGE_SIZE - 1)
        until = "".join(run.at or "" for run in above) if paged.items else ""

    @cache
    def entries(project: str | None, scope: Scope) -> list[Entry]:
        with suppress(MemidxError):
            return entries_of(request.memory_of(project), scope)
        return []

    shown = []
    later: dict[object, Adjustment] = {}
    for x in reversed(adjustments):
        if since <= x.at and (until is None or x.at < until):
            fact = None if x.kind == "budget" else adjusted_fact(x, entries(x.project, x.scope))
            shown.append(ShownAdjustment(x, fact, later.get(x.subject)))
        later[x.subject] = x
    return shown[::-1]
