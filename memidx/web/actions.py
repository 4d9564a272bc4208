"""What the panel's forms do. Each is one call of `Memory`, on exactly what the person was shown."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from memidx.core.journal.records import timestamp
from memidx.errors import ChangedError, InputError, MemidxError, NotFoundError
from memidx.features.history.verify import Report
from memidx.index.audit.timeline import Run
from memidx.texts import t
from memidx.types import Conflict, Entry, Result, Scope
from memidx.web.visit import Notice, RequestContext, Typed, name_of

Form = Mapping[str, Any]
_FIELDS = ("content", "topic", "section", "area")


class _Undoable(NamedTuple):
    project: str | None
    scope: Scope
    txn: str


def act(visit: RequestContext, form: Form) -> None:
    """Leaves the outcome, a failure too, in the visit's `notice` or `typed`."""
    try:
        if form.get("action") not in _ACTIONS:
            raise InputError(t("panel.expired"))
        visit.notice = _ACTIONS[form["action"]](visit, form)
    except MemidxError as error:
        visit.notice = Notice(str(error), failed=True)
    if visit.typed is None:
        visit.asked.pop("reveal", None)


def _told(result: Result) -> Notice:
    return Notice(result.message, failed=result.action == "rejected")


def _scope(form: Form) -> Scope:
    return "user" if form.get("scope") == "user" else "project"


def _add(visit: RequestContext, form: Form) -> Notice | None:
    fields = {name: form.get(name, "") for name in (*_FIELDS, "mode")}
    try:
        result = visit.memory.save(**fields, scope=_scope(form))
    except MemidxError as error:
        result = Result("rejected", None, str(error))
    if result.action == "rejected":
        visit.typed = Typed(_scope(form), fields, result.message)
        return None
    visit.asked["focus"] = result.id or ""
    return Notice(t("panel.conflicted", id=result.id)) if result.action == "conflicted" else _told(result)


def _edit(visit: RequestContext, form: Form) -> Notice | None:
    """Writes only the fields that the person changed. A masked one is not in the form at all."""
    scope, typed = _scope(form), {name: form[name] for name in _FIELDS if name in form}
    try:
        seen = visit.shown.recall(form.get("key", ""), Entry)
    except NotFoundError as error:
        visit.typed = Typed(scope, typed, str(error))
        return None
    changed = {name: text for name, text in typed.items() if text != (getattr(seen, name) or "")}
    try:
        result = visit.memory_of(seen.project).edit(seen.handle, scope=seen.scope, seen=seen, **changed)
    except ChangedError:
        visit.typed = Typed(scope, changed, t("panel.stale"), name_of(seen), seen)
    except NotFoundError:
        visit.typed = Typed(scope, typed, t("panel.gone"))
    except MemidxError as error:
        visit.typed = Typed(scope, changed, str(error), name_of(seen))
    else:
        if result.action != "rejected":
            visit.asked["focus"] = result.id or seen.handle
            return Notice(t("panel.saved", id=visit.asked["focus"]))
        visit.typed = Typed(scope, changed, result.message, name_of(seen))
    return None


def _retire(visit: RequestContext, form: Form) -> Notice:
    """Deletes or archives, and offers to take back that very change."""
    seen, op, started = visit.shown.recall(form.get("key", ""), Entry), form["action"], timestamp()
    memory = visit.memory_of(seen.project)
    result = (memory.delete if op == "delete" else memory.archive)(seen.handle, scope=seen.scope, seen=seen)
    with suppress(MemidxError):  # it is done, with or without a journal
        for change in memory.history(result.id or seen.handle, seen.scope, limit=1):
            is_ours = (change.op, change.by) == (op, "user") and (change.at or "") >= started
            if is_ours and change.txn and change.was == seen.content:  # a masked text cannot come back
                undoable = _Undoable(seen.project, seen.scope, change.txn)
                return Notice(result.message, undo=visit.shown.keep(undoable))
    return _told(result)


def _undo(visit: RequestContext, form: Form) -> Notice:
    project, scope, txn = visit.shown.recall(form.get("key", ""), _Undoable)
    undone = visit.memory_of(project).undo(scope, txn=txn)
    return _told(Result(undone.action, undone.id, undone.message))


def _restore(visit: RequestContext, form: Form) -> Notice:
    seen = visit.shown.recall(form.get("key", ""), Entry)
    return _told(visit.memory_of(seen.project).restore(seen.handle, scope=seen.scope))


def _resolve(visit: RequestContext, form: Form) -> Notice:
    seen = visit.shown.recall(form.get("key", ""), Conflict)
    pending = seen.pending
    memory = visit.memory_of(pending.project)
    return _told(memory.resolve(pending.handle, form["action"], scope=pending.scope, seen=seen))


def _drop(visit: RequestContext, form: Form) -> Notice:
    """A pending entry whose other side is gone."""
    seen = visit.shown.recall(form.get("key", ""), Conflict)
    return _retire(visit, {"action": "delete", "key": visit.shown.keep(seen.pending)})


def _set_budget(visit: RequestContext, form: Form) -> Notice:
    visit.memory.config_set(f"{_scope(form)}MaxBytes", form.get("bytes", "").strip() or None)
    return Notice(t("panel.budget_set"))


def _dismiss(visit: RequestContext, form: Form) -> Notice:
    return _told(visit.own.audit_clear(visit.shown.recall(form.get("key", ""), Run).name))


def _accept(visit: RequestContext, form: Form) -> Notice:
    memory, scope = visit.reach
    seen = visit.shown.recall(form.get("key", ""), Report)
    if not set(memory.verify(scope, index=False).findings) <= set(seen.findings):
        raise ChangedError(t("panel.more_differences"))
    memory.verify(scope, accept=True, index=False)
    return Notice(t("panel.accepted"))


_ACTIONS: dict[str, Callable[[RequestContext, Form], Notice | None]] = {
    "add": _add,
    "edit": _edit,
    "delete": _retire,
    "archive": _retire,
    "undo": _undo,
    "restore": _restore,
    **dict.fromkeys(("keep-a", "keep-b", "keep-both", "later"), _resolve),
    "drop": _drop,
    "budget": _set_budget,
    "dismiss": _dismiss,
    "accept": _accept,
}
