"""The actions on the journal, on whole files and on settings."""

from memidx.errors import ChangedError
from memidx.features.history.verify import Report
from memidx.index.audit.timeline import Run
from memidx.store.settings import Settings
from memidx.texts import t
from memidx.types import Scope
from memidx.web.request_context import Form, Notice, RequestContext, notice_of, scope_of
from memidx.web.reversal import Opposite, Undoable


def undo(request: RequestContext, form: Form) -> Notice:
    """Take back some operations, newest first, and say of each how that went."""
    outcomes = []
    for operation in reversed(request.snapshots.recall(form.get("key", ""), Undoable).operations):
        scope: Scope = "project" if operation.project else "user"
        outcomes.append(request.memory_of(operation.project).undo(scope, txn=operation.txn))
    refusals = [outcome.message for outcome in outcomes if outcome.action == "rejected"]
    if len(outcomes) == 1:
        return Notice(outcomes[0].message, failed=bool(refusals))
    told = t("panel.undone_several", count=len(outcomes) - len(refusals), changes=len(outcomes))
    return Notice(" ".join([told, *dict.fromkeys(refusals)]), failed=bool(refusals))


def dismiss(request: RequestContext, form: Form) -> Notice:
    """Take a record off the timeline."""
    run = request.snapshots.recall(form.get("key", ""), Run)
    return notice_of(request.start_memory.audit_clear(run.name))


def accept_findings(request: RequestContext, form: Form) -> Notice:
    """Accept the differences that were shown, and say what is left. Raises ChangedError for new ones."""
    memory, scope = request.memory_and_scope
    seen = request.snapshots.recall(form.get("key", ""), Report)
    before = memory.verify(scope, index=False).findings
    if not set(before) <= set(seen.findings):
        raise ChangedError(t("panel.more_differences"))
    if left := memory.verify(scope, accept=True, index=False).findings:
        accepted = len(set(before) - set(left))
        return Notice(t("panel.partly_accepted", count=accepted, left=len(left)), failed=True)
    return Notice(t("panel.accepted"))


def mend_files(request: RequestContext, form: Form) -> Notice:
    """Repair git's conflict markers and shared ids, in this project and the user's memory."""
    return notice_of(request.memory.merge())


def start_journal(request: RequestContext, form: Form) -> Notice:
    """Turn the journal on."""
    request.memory.config_set("auditEnabled", True)
    if not request.memory.settings.audit_enabled:
        return Notice(t("panel.setting_outranked"), failed=True)
    return Notice(t("panel.journal_started"))


def set_budget(request: RequestContext, form: Form) -> Notice:
    """Set a scope's budget, and say so if this project goes on using its own.

    An undo's form has `from`, and raises ChangedError if the budget is no longer that.
    """
    memory, scope = request.memory, scope_of(form)
    before = _budget(memory.settings, scope)
    if form.get("from", str(before)) != str(before):
        raise ChangedError(t("panel.budget_changed"))
    memory.config_set(f"{scope}MaxBytes", form.get("bytes", "").strip() or None)
    now = _budget(memory.settings, scope)
    notice = Notice(t("panel.budget_set", limit=f"{now:,}"))
    if scope == "project":
        for usage in memory.usage("project"):
            if usage.limit != now:
                notice = Notice(t("panel.budget_outranked", limit=f"{usage.limit:,}"))
    if now == before:
        return notice
    typed = "" if before == _budget(Settings(), scope) else str(before)
    opposite = Opposite({"action": "budget", "scope": scope, "bytes": typed, "from": str(now)})
    return notice._replace(undo=request.snapshots.keep(opposite))


def _budget(settings: Settings, scope: Scope) -> int:
    return settings.project_max_bytes if scope == "project" else settings.user_max_bytes
