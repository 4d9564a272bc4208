"""The actions on a review's items, other than on conflicts."""

from memidx.errors import InputError
from memidx.features.review.items import ReviewItem
from memidx.texts import t
from memidx.web.request_context import Form, Notice, RequestContext, notice_of


def settle(request: RequestContext, form: Form) -> Notice:
    """Take the item's action that the form's `choice` names, or archive its entry at place `obsolete`."""
    item, choice = request.snapshots.recall(form.get("key", ""), ReviewItem), form.get("choice")
    if chosen := {str(place): entry for place, entry in enumerate(item.entries)}.get(
        form.get("obsolete", "")
    ):
        item, choice = item._replace(entries=(chosen,)), "archive"
    action = next((action for action in item.actions if action == choice), None)
    if action is None:
        raise InputError(t("panel.expired"))
    first = item.entries[0]
    if action == "dismiss":
        request.watch.ask_before_losing([first.content], "dismissed")
    return notice_of(request.memory_of(first.project).settle(item, action))
