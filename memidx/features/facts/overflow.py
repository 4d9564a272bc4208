"""Keeping a model's save in the archive when MEMORY.md has no room for it."""

from memidx.core.document import Document, is_section
from memidx.core.fact import Fact, id_number
from memidx.store.draft import Draft
from memidx.texts import t

_MOST_SUGGESTED = 3


def move_to_overflow(draft: Draft, saved: Fact, without: Document, budget: int) -> str:
    """Move the entry that was just saved to the archive, and return what to tell the model.

    `without` is MEMORY.md as it is to stay: with neither this entry nor a text that it corrects.
    """
    fact = next(x for x in draft.memory.facts if x.meaning == saved.meaning)
    moved = fact._replace(overflow=True, prefix="- ")
    draft.log("archive", moved, fact, reason="overflow")
    draft.add([moved], fact.section, archived=True)
    draft.memory = without
    told = t("facts.overflow", id=fact.id, limit=budget)
    if spare := _easiest_to_spare(without):
        names = ", ".join(f"{x.handle} ({x.topic or x.content})" for x in spare)
        return f"{told} {t('facts.make_room', names=names)}"
    return told


def _easiest_to_spare(memory: Document) -> list[Fact]:
    """Return the oldest facts that no conflict involves, with pitfalls and hand-typed lines last."""
    free = [x for x in memory.facts if not (x.pending or x.obsolete or x.id in memory.disputed)]
    pitfalls = {title for title in {x.section for x in free} if is_section(title, "pitfalls")}
    free.sort(key=lambda x: (not x.id, x.section in pitfalls, x.at or "", id_number(x.id)))
    return free[:_MOST_SUGGESTED]
