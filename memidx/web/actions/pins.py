"""The actions that pin a fact, and take the pin off."""

from memidx.features.projects.addresses import without_prefix
from memidx.types import Hit
from memidx.web.request_context import Form, Notice, RequestContext, notice_of
from memidx.web.reversal import Opposite


def set_pinned(request: RequestContext, form: Form) -> Notice:
    """Pin or unpin a fact, as the form's action says."""
    seen = request.snapshots.recall(form.get("key", ""), Hit)
    memory, pins = request.memory_of(seen.project), form["action"] == "pin"
    change = memory.pin if pins else memory.unpin
    notice = notice_of(change(without_prefix(seen.handle), scope=seen.scope))
    if notice.failed:
        return notice
    opposite = Opposite({"action": "unpin" if pins else "pin", "key": form["key"]})
    return notice._replace(undo=request.snapshots.keep(opposite))
