"""The check that tells the person of trouble when a conversation starts."""

from contextlib import suppress

from memidx.api import Memory
from memidx.core.masking import mask
from memidx.errors import MemidxError, WriteError
from memidx.features.recovery.notice import new_losses
from memidx.store import files, git
from memidx.store.conversation_state import changing_state
from memidx.store.git_state import reference_signatures
from memidx.texts import language, t

_NAMED = 3
_GIT_SECONDS = 0.8


def check(memory: Memory) -> str | None:
    """Return a message on open conflicts, a full memory, journal findings and failing upkeep, if any."""
    settings, timer = memory.settings, memory.timer_state()
    notes: list[str] = []
    if settings.verify_on_start:
        try:
            with git.time_limit(_GIT_SECONDS):
                notes += filter(None, [new_losses(memory.context)])
                notes += _remembered_notes(memory)
        except git.GitTooSlowError:
            pass  # the command line, which has time, tells of it
        except MemidxError as error:
            notes.append(str(error))
    if settings.timer_enabled and timer.consecutive_failures >= settings.timer_fail_alert_threshold:
        notes.append(t("upkeep.alert", count=timer.consecutive_failures, cause=timer.last_error or "?"))
    return mask("\n".join(f"memidx: {note}" for note in notes)).text or None


def _remembered_notes(memory: Memory) -> list[str]:
    """Return the notes on the files; they are worked out only after a change."""
    folders = memory.context.folders("both")
    location = memory.context.location
    checkout = location and location.checkout
    seen = [files.signature(path) for x in folders for path in (x.memory, x.archive, x.journal)]
    seen += [
        language(),
        str(memory.settings.audit_enabled),
        *(reference_signatures(checkout) if checkout else ()),
    ]
    name = f"start-up check of {memory.project}"
    with suppress(WriteError), changing_state(memory.store, name) as state:
        if state.checked == seen and files.UNSETTLED not in seen:
            return list(state.notes)
    notes = _notes(memory)
    with suppress(WriteError), changing_state(memory.store, name) as state:
        state.checked, state.notes = seen, notes
    return notes


def _notes(memory: Memory) -> list[str]:
    # A start that finds the notes remembered does without these.
    from memidx.core.document import facts_in_use, still_archived
    from memidx.features.history.checkpoint import unexplained_in

    context, notes = memory.context, []
    folders = context.folders("both")
    documents = list(map(context.home.documents, folders))
    has_pending = any(fact.pending for both in documents for fact in facts_in_use(*both))
    if has_pending and (pending := len(memory.conflicts())):
        notes.append(t("sessions.conflicts", count=pending))
    if overflow := sum(x.overflow and not x.pending for both in documents for x in still_archived(*both)):
        notes.append(t("briefing.overflow_count", count=overflow))
    if findings := [finding for folder in folders for finding in unexplained_in(context, folder)]:
        some = [f"{x.id or x.path} {x.kind}" for x in findings[:_NAMED]]
        if len(findings) > _NAMED:
            some.append("…")
        notes.append(t("sessions.findings", count=len(findings), some=", ".join(some)))
    return notes
