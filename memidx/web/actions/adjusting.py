"""The actions on pins and budgets, and their Undo."""

from memidx.core.journal.records import timestamp
from memidx.errors import ChangedError
from memidx.features.projects.addresses import without_prefix
from memidx.store.pins import read_pins
from memidx.store.settings import Settings
from memidx.texts import t
from memidx.types import Hit, Scope
from memidx.web.adjustments import Adjustment, adjusted_fact, entries_of, note_adjustment, topic_code
from memidx.web.request_context import Form, Notice, RequestContext, notice_of, scope_of


def set_pinned(request: RequestContext, form: Form) -> Notice:
    """Pin or unpin a fact, as the form's action says."""
    seen = request.snapshots.recall(form.get("key", ""), Hit)
    handle, code = without_prefix(seen.handle), topic_code(seen.topic)
    wanted = Adjustment(timestamp(), form["action"], seen.scope, seen.project, handle, code)
    return _apply_pin(request, wanted)


def set_budget(request: RequestContext, form: Form) -> Notice:
    """Set a scope's budget. An empty field restores the default."""
    return _apply_budget(request, scope_of(form), form.get("bytes", "").strip() or None, is_undo=False)


def take_back(request: RequestContext, done: Adjustment) -> Notice:
    """Undo an adjustment. Raises ChangedError if its budget has changed again, or its fact is gone."""
    if done.kind != "budget":
        opposite = done._replace(at=timestamp(), kind="unpin" if done.kind == "pin" else "pin", is_undo=True)
        return _apply_pin(request, opposite)
    if _budget(request.memory.settings, done.scope) != done.now:
        raise ChangedError(t("panel.budget_changed"))
    was_default = done.was == _budget(Settings(), done.scope)
    return _apply_budget(request, done.scope, None if was_default else done.was, is_undo=True)


def _apply_pin(request: RequestContext, wanted: Adjustment) -> Notice:
    memory = request.memory_of(wanted.project)
    if adjusted_fact(wanted, entries_of(memory, wanted.scope)) is None:
        raise ChangedError(t("panel.pin_gone", id=wanted.handle))
    before = read_pins(memory.store)
    change = memory.pin if wanted.kind == "pin" else memory.unpin
    notice = notice_of(change(wanted.handle, scope=wanted.scope))
    return notice if read_pins(memory.store) == before else _with_undo(request, notice, wanted)


def _apply_budget(request: RequestContext, scope: Scope, value: str | int | None, is_undo: bool) -> Notice:
    """Store the budget, and say so if this project goes on using its own."""
    memory = request.memory
    was = _budget(memory.settings, scope)
    memory.config_set(f"{scope}MaxBytes", value)
    now = _budget(memory.settings, scope)
    notice = Notice(t("panel.budget_set", limit=f"{now:,}"))
    if scope == "project":
        for usage in memory.usage("project"):
            if usage.limit != now:
                notice = Notice(t("panel.budget_outranked", limit=f"{usage.limit:,}"))
    if now == was:
        return notice
    done = Adjustment(timestamp(), "budget", scope, was=was, now=now, is_undo=is_undo)
    return _with_undo(request, notice, done)


def _with_undo(request: RequestContext, notice: Notice, done: Adjustment) -> Notice:
    """Put the adjustment on the timeline, and return the notice with an Undo for it."""
    note_adjustment(request.memory.store, done)
    return notice._replace(undo=request.snapshots.keep(done))


def _budget(settings: Settings, scope: Scope) -> int:
    return settings.project_max_bytes if scope == "project" else settings.user_max_bytes
