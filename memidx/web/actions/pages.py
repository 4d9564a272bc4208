"""The actions on concept pages."""

from memidx.core.masking import secrets_in
from memidx.core.pages.page import Page
from memidx.errors import ChangedError, MemidxError
from memidx.texts import t
from memidx.types import Result
from memidx.web.request_context import Form, Notice, RequestContext, UnsavedInput, notice_of


def edit(request: RequestContext, form: Form) -> Notice | None:
    """Replace a page's text. If that fails, keep the input and return None."""
    seen, content = request.snapshots.recall(form.get("key", ""), Page), form.get("content", "")
    memory, stale = request.memory_of(seen.project), None
    settings = memory.settings
    # A page is written while its change is planned, which is too late for the watch to ask.
    if not settings.audit_enabled and content.strip() != seen.content.strip():
        request.watch.ask_before_losing([seen.content], "unjournaled")
    elif settings.sensitive_scan and secrets_in(seen.content) - secrets_in(content):
        request.watch.ask_before_losing([seen.content], "secret")
    try:
        result = memory.page_edit(seen.title, content, seen=seen)
    except ChangedError:
        result, stale = Result("rejected", None, t("panel.stale_page")), seen
    except MemidxError as error:
        result = Result("rejected", None, str(error))
    if result.action != "rejected":
        return notice_of(result)
    request.unsaved = UnsavedInput(seen.scope, {"content": content}, result.message, stale=stale)
    return None


def delete(request: RequestContext, form: Form) -> Notice:
    """Delete a page, and go on to the list of pages."""
    seen = request.snapshots.recall(form.get("key", ""), Page)
    memory = request.memory_of(seen.project)
    if not memory.settings.audit_enabled:
        request.watch.ask_before_losing([seen.content], "unjournaled")
    result = memory.page_delete(seen.title, seen=seen)
    if result.action != "rejected":
        request.view = "pages"
        request.params.pop("key", None)
    return notice_of(result)
