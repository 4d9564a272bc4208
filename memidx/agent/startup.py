"""What the person should hear of when a conversation starts."""

from memidx.errors import MemidxError
from memidx.memory import Memory
from memidx.rules.masking import mask
from memidx.texts import t

_NAMED = 3


def check(memory: Memory) -> str | None:
    """Open conflicts, differences between journal and file, and upkeep that keeps failing."""
    settings, timer, notes = memory.settings, memory.timer_state(), []
    if settings.verify_on_start:
        try:
            if pending := len(memory.conflicts()):
                notes.append(t("sessions.conflicts", count=pending))
            if findings := memory.verify(index=False).findings:
                some = [f"{x.id or x.path} {x.kind}" for x in findings[:_NAMED]]
                some += ["…"] * (len(findings) > _NAMED)
                notes.append(t("sessions.findings", count=len(findings), some=", ".join(some)))
        except MemidxError as error:
            notes.append(str(error))
    if settings.timer_enabled and timer.consecutive_failures >= settings.timer_fail_alert_threshold:
        notes.append(t("upkeep.alert", count=timer.consecutive_failures, cause=timer.last_error or "?"))
    return mask("\n".join(f"memidx: {note}" for note in notes)).text or None
