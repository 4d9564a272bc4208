"""The actions on the journal and on whole files."""

from memidx.errors import ChangedError
from memidx.features.history.verify import Report
from memidx.index.audit.timeline import Run
from memidx.texts import t
from memidx.types import Scope
from memidx.web.actions.adjusting import take_back
from memidx.web.adjustments import Adjustment
from memidx.web.request_context import Form, Notice, RequestContext, notice_of
from memidx.web.reversal import Undoable


def undo(request: RequestContext, form: Form) -> Notice:
    """Take back an adjustment, or some operations, newest first, and say of each how that went."""
    key = form.get("key", "")
    if request.snapshots.holds(key, Adjustment):
        return take_back(request, request.snapshots.recall(key, Adjustment))
    outcomes = []
    for operation in reversed(request.snapshots.recall(key, Undoable).operations):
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
