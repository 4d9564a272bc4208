"""Carries out the panel's forms. Each action calls `Memory` on exactly what the person was shown."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from memidx.core.journal.records import timestamp
from memidx.errors import ChangedError, InputError, MemidxError, NotFoundError
from memidx.features.history.verify import Report
from memidx.index.audit.timeline import Run
from memidx.texts import t
from memidx.types import Conflict, Entry, Result, Scope
from memidx.web.keys import key_of_entry
from memidx.web.request_context import Notice, RequestContext, UnsavedInput

Form = Mapping[str, Any]
_FIELDS = ("content", "topic", "section", "area")


class _UndoableChange(NamedTuple):
    project: str | None
    scope: Scope
    txn: str


def run_action(request: RequestContext, form: Form) -> None:
    """Carry out the form's action, and put its outcome or failure in the request's `notice` or `unsaved`."""
    try:
        if form.get("action") not in _ACTIONS:
            raise InputError(t("panel.expired"))
        request.notice = _ACTIONS[form["action"]](request, form)
    except MemidxError as error:
        request.notice = Notice(str(error), failed=True)
    if request.unsaved is None:
        request.params.pop("reveal", None)


def _notice_of(result: Result) -> Notice:
    return Notice(result.message, failed=result.action == "rejected")


def _scope_of(form: Form) -> Scope:
    return "user" if form.get("scope") == "user" else "project"


def _add(request: RequestContext, form: Form) -> Notice | None:
    """Save a new fact. If it is refused, keep the input for the form and return None."""
    fields = {name: form.get(name, "") for name in (*_FIELDS, "mode")}
    try:
        result = request.memory.save(**fields, scope=_scope_of(form))
    except MemidxError as error:
        result = Result("rejected", None, str(error))
    if result.action == "rejected":
        request.unsaved = UnsavedInput(_scope_of(form), fields, result.message)
        return None
    request.params["focus"] = result.id or ""
    return (
        Notice(t("panel.conflicted", id=result.id)) if result.action == "conflicted" else _notice_of(result)
    )


def _edit(request: RequestContext, form: Form) -> Notice | None:
    """Save the fields that the person changed. If that fails, keep the input and return None.

    A masked field is not in the form at all.
    """
    scope, typed = _scope_of(form), {name: form[name] for name in _FIELDS if name in form}
    try:
        seen = request.snapshots.recall(form.get("key", ""), Entry)
    except NotFoundError as error:
        request.unsaved = UnsavedInput(scope, typed, str(error))
        return None
    changed = {name: text for name, text in typed.items() if text != (getattr(seen, name) or "")}
    try:
        result = request.memory_of(seen.project).edit(seen.handle, scope=seen.scope, seen=seen, **changed)
    except ChangedError:
        request.unsaved = UnsavedInput(scope, changed, t("panel.stale"), key_of_entry(seen), seen)
    except NotFoundError:
        request.unsaved = UnsavedInput(scope, typed, t("panel.gone"))
    except MemidxError as error:
        request.unsaved = UnsavedInput(scope, changed, str(error), key_of_entry(seen))
    else:
        if result.action != "rejected":
            request.params["focus"] = result.id or seen.handle
            return Notice(t("panel.saved", id=request.params["focus"]))
        request.unsaved = UnsavedInput(scope, changed, result.message, key_of_entry(seen))
    return None


def _delete_or_archive(request: RequestContext, form: Form) -> Notice:
    """Delete or archive an entry, and offer to undo that very change."""
    seen = request.snapshots.recall(form.get("key", ""), Entry)
    op, started = form["action"], timestamp()
    memory = request.memory_of(seen.project)
    remove = memory.delete if op == "delete" else memory.archive
    result = remove(seen.handle, scope=seen.scope, seen=seen)
    with suppress(MemidxError):  # it is done, with or without a journal
        for change in memory.history(result.id or seen.handle, seen.scope, limit=1):
            is_ours = (change.op, change.by) == (op, "user") and (change.at or "") >= started
            if is_ours and change.txn and change.was == seen.content:  # a masked text cannot come back
                undoable = _UndoableChange(seen.project, seen.scope, change.txn)
                return Notice(result.message, undo=request.snapshots.keep(undoable))
    return _notice_of(result)


def _undo(request: RequestContext, form: Form) -> Notice:
    change = request.snapshots.recall(form.get("key", ""), _UndoableChange)
    undone = request.memory_of(change.project).undo(change.scope, txn=change.txn)
    return _notice_of(Result(undone.action, undone.id, undone.message))


def _restore(request: RequestContext, form: Form) -> Notice:
    seen = request.snapshots.recall(form.get("key", ""), Entry)
    return _notice_of(request.memory_of(seen.project).restore(seen.handle, scope=seen.scope))


def _resolve(request: RequestContext, form: Form) -> Notice:
    seen = request.snapshots.recall(form.get("key", ""), Conflict)
    pending = seen.pending
    memory = request.memory_of(pending.project)
    return _notice_of(memory.resolve(pending.handle, form["action"], scope=pending.scope, seen=seen))


def _delete_pending(request: RequestContext, form: Form) -> Notice:
    """Delete the pending entry of a conflict whose other side is gone."""
    seen = request.snapshots.recall(form.get("key", ""), Conflict)
    return _delete_or_archive(request, {"action": "delete", "key": request.snapshots.keep(seen.pending)})


def _set_budget(request: RequestContext, form: Form) -> Notice:
    request.memory.config_set(f"{_scope_of(form)}MaxBytes", form.get("bytes", "").strip() or None)
    return Notice(t("panel.budget_set"))


def _dismiss_record(request: RequestContext, form: Form) -> Notice:
    return _notice_of(
        request.start_memory.audit_clear(request.snapshots.recall(form.get("key", ""), Run).name)
    )


def _accept_findings(request: RequestContext, form: Form) -> Notice:
    """Accept the differences that `verify` showed. Raises ChangedError if there are new ones."""
    memory, scope = request.memory_and_scope
    seen = request.snapshots.recall(form.get("key", ""), Report)
    if not set(memory.verify(scope, index=False).findings) <= set(seen.findings):
        raise ChangedError(t("panel.more_differences"))
    memory.verify(scope, accept=True, index=False)
    return Notice(t("panel.accepted"))


_ACTIONS: dict[str, Callable[[RequestContext, Form], Notice | None]] = {
    "add": _add,
    "edit": _edit,
    "delete": _delete_or_archive,
    "archive": _delete_or_archive,
    "undo": _undo,
    "restore": _restore,
    **dict.fromkeys(("keep-a", "keep-b", "keep-both", "later"), _resolve),
    "drop": _delete_pending,
    "budget": _set_budget,
    "dismiss": _dismiss_record,
    "accept": _accept_findings,
}
