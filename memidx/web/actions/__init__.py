"""Carries out the panel's forms. Each action calls `Memory` on exactly what the person was shown."""

from collections.abc import Callable

from memidx.errors import InputError, MemidxError
from memidx.texts import t
from memidx.web.actions import adjusting, conversations, facts, pages, records, review
from memidx.web.request_context import Form, Notice, Question, RequestContext
from memidx.web.reversal import ForGoodError

# An action returns what to say, or None if it has handed typed text back in the request's `unsaved`.
ACTIONS: dict[str, Callable[[RequestContext, Form], Notice | None]] = {
    "add": facts.add,
    "edit": facts.edit,
    "delete": facts.delete,
    "archive": facts.archive,
    "archive-selected": facts.archive_selected,
    "restore": facts.restore,
    **dict.fromkeys(("keep-a", "keep-b", "keep-both", "later"), facts.resolve),
    "drop": facts.delete_pending,
    "settle": review.settle,
    **dict.fromkeys(("pin", "unpin"), adjusting.set_pinned),
    "forget": conversations.forget,
    "edit-page": pages.edit,
    "delete-page": pages.delete,
    "undo": records.undo,
    "dismiss": records.dismiss,
    "accept": records.accept_findings,
    "mend": records.mend_files,
    "start-journal": records.start_journal,
    "budget": adjusting.set_budget,
}


def run_action(request: RequestContext, form: Form) -> None:
    """Carry out the form's action, and leave its outcome in the request's `notice`, `unsaved` or `question`.

    Whatever the action changes gets an Undo; if it would lose a text for good, the person is asked first.
    """
    request.note_bare_passwords()  # a message may quote what the action removes
    is_undo = form.get("action") == "undo"
    try:
        if form.get("action") == "confirm":
            answered = request.snapshots.recall(form.get("key", ""), Question)
            form = answered.form
            request.watch.agreed.update(answered.texts)
            is_undo = form["action"] == "undo"
        if form.get("action") not in ACTIONS:
            raise InputError(t("panel.expired"))
        with request.watch.watching():
            request.notice = ACTIONS[form["action"]](request, form)
    except ForGoodError as error:
        request.question = Question(form, error.texts, error.loss)
    except MemidxError as error:
        request.notice = Notice(str(error), failed=True)
    if request.notice and (undoable := request.watch.undoable):
        request.notice = request.notice._replace(undo=request.snapshots.keep(undoable))
    if request.notice and is_undo:
        request.notice = request.notice._replace(is_undo=True)
    if request.unsaved is None:
        request.params.pop("reveal", None)
