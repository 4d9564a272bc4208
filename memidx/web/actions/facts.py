"""The actions on facts and on their conflicts."""

from typing import Any

from memidx.errors import ChangedError, InputError, MemidxError, NotFoundError
from memidx.texts import t
from memidx.types import Conflict, Entry, Result
from memidx.web.keys import key_of_entry
from memidx.web.request_context import Form, Notice, RequestContext, UnsavedInput, notice_of, scope_of

_FIELDS = ("content", "topic", "section", "area", "files")


def field_text(entry: Entry, name: str) -> str:
    """Return one of an entry's fields as the editor shows it."""
    return "\n".join(entry.files) if name == "files" else getattr(entry, name) or ""


def add(request: RequestContext, form: Form) -> Notice | None:
    """Save a new fact. If it is refused, keep the input for the form and return None."""
    scope, fields = scope_of(form), {name: form.get(name, "") for name in (*_FIELDS, "mode")}
    try:
        memory = request.memory_of(request.project if scope == "project" else None)
        result = memory.save(**_arguments(fields), scope=scope)
    except MemidxError as error:
        result = Result("rejected", None, str(error))
    if result.action == "rejected":
        request.unsaved = UnsavedInput(scope, fields, result.message)
        return None
    request.params["focus"] = result.id or ""
    return notice_of(result)


def edit(request: RequestContext, form: Form) -> Notice | None:
    """Save the fields that the person changed. If that fails, keep the input and return None.

    A masked field is not in the form at all.
    """
    scope, typed = scope_of(form), {name: form[name] for name in _FIELDS if name in form}
    try:
        seen = request.snapshots.recall(form.get("key", ""), Entry)
    except NotFoundError as error:
        request.unsaved = UnsavedInput(scope, typed, str(error))
        return None
    changed = {name: text for name, text in typed.items() if text != field_text(seen, name)}
    try:
        memory = request.memory_of(seen.project)
        result = memory.edit(seen.handle, scope=seen.scope, seen=seen, **_arguments(changed))
    except ChangedError:
        request.unsaved = UnsavedInput(scope, changed, t("panel.stale"), key_of_entry(seen), seen)
    except NotFoundError:
        request.unsaved = UnsavedInput(scope, typed, t("panel.gone"))
    except MemidxError as error:
        request.unsaved = UnsavedInput(scope, changed, str(error), key_of_entry(seen))
    else:
        if result.action != "rejected":
            request.params["focus"] = result.id or seen.handle
            return notice_of(result)
        request.unsaved = UnsavedInput(scope, changed, result.message, key_of_entry(seen))
    return None


def _arguments(fields: Form) -> dict[str, Any]:
    """Return the editor's fields as `save` and `edit` take them."""
    return {name: text.splitlines() if name == "files" else text for name, text in fields.items()}


def delete(request: RequestContext, form: Form) -> Notice:
    """Delete an entry."""
    return _delete(request, request.snapshots.recall(form.get("key", ""), Entry))


def delete_pending(request: RequestContext, form: Form) -> Notice:
    """Delete the pending entry of a conflict whose other side is gone."""
    return _delete(request, request.snapshots.recall(form.get("key", ""), Conflict).pending)


def _delete(request: RequestContext, seen: Entry) -> Notice:
    return notice_of(request.memory_of(seen.project).delete(seen.handle, scope=seen.scope, seen=seen))


def archive(request: RequestContext, form: Form) -> Notice:
    """Archive an entry."""
    return _archive(request, request.snapshots.recall(form.get("key", ""), Entry))


def archive_selected(request: RequestContext, form: Form) -> Notice:
    """Archive the ticked entries, and name each that could not be archived."""
    keys = [key for name, key in form.items() if name.startswith("selected-")]
    if not keys:
        raise InputError(t("panel.none_selected"))
    entries = [request.snapshots.recall(key, Entry) for key in keys]
    failures = []
    # From the end of the file, so that a nested entry goes before the one that would take it along.
    for seen in sorted(entries, key=lambda entry: entry.line, reverse=True):
        try:
            notice = _archive(request, seen)
        except MemidxError as error:
            notice = Notice(str(error), failed=True)
        if notice.failed:
            failures.append(notice.message)
    told = t("panel.archived_selected", count=len(entries) - len(failures), selected=len(entries))
    return Notice(" ".join([told, *dict.fromkeys(failures)]), failed=bool(failures))


def _archive(request: RequestContext, seen: Entry) -> Notice:
    return notice_of(request.memory_of(seen.project).archive(seen.handle, scope=seen.scope, seen=seen))


def restore(request: RequestContext, form: Form) -> Notice:
    """Bring an entry back from the archive."""
    seen = request.snapshots.recall(form.get("key", ""), Entry)
    return notice_of(request.memory_of(seen.project).restore(seen.handle, scope=seen.scope))


def resolve(request: RequestContext, form: Form) -> Notice:
    """Settle a conflict. Among three or more, the form's `keep` names a side between A and B."""
    seen = request.snapshots.recall(form.get("key", ""), Conflict)
    pending, keep = seen.pending, form.get("keep")
    memory = request.memory_of(pending.project)
    return notice_of(
        memory.resolve(pending.handle, form["action"], scope=pending.scope, seen=seen, keep=keep)
    )
