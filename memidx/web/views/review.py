"""The Review view: all that waits for the person."""

from collections import Counter
from typing import Any

from memidx.features.review.items import ReviewItem
from memidx.types import Conflict
from memidx.web.keys import key_of_entry
from memidx.web.request_context import Notice, RequestContext

_MOST_ELSEWHERE = 12


def review(request: RequestContext) -> dict[str, Any]:
    """Gather one page of the items here, of one kind or of all, and the other projects with conflicts."""
    # A `Conflict` can be settled in more ways than its item can, such as by keeping the second of three.
    items: list[Conflict | ReviewItem] = list(request.memory.conflicts())
    items += [item for item in request.memory.review() if item.kind != "conflict"]
    counts = Counter(map(_kind_of, items))
    kind = request.params.get("kind") if request.params.get("kind") in counts else None
    paged = request.cut_page([item for item in items if kind in (None, _kind_of(item))])
    editable = [key_of_entry(x.entries[0]) for x in paged.items if _kind_of(x) == "outdated"]
    if request.unsaved and request.unsaved.entry_key not in (None, *editable):
        request.notice = Notice(request.unsaved.message, failed=True)  # the browser keeps its own form
    conflicted = request.start_memory.usage("all", limit=_MOST_ELSEWHERE, conflicted=True)
    return {
        "paged": paged,
        "counts": counts,
        "kind": kind,
        "kind_of": _kind_of,
        "later": request.params.get("later", "").split(),
        "elsewhere": [usage for usage in conflicted if usage.project not in (None, request.project)],
    }


def _kind_of(item: Conflict | ReviewItem) -> str:
    return "conflict" if isinstance(item, Conflict) else item.kind
