"""Keeping a model's save in the archive when MEMORY.md has no room for it."""

from memidx.core.document import Document, is_section
from memidx.core.fact import Fact, id_number
from memidx.features.facts.moving import move_to_archive
from memidx.store.draft import Draft
from memidx.texts import t

_MOST_SUGGESTED = 3


def move_to_overflow(draft: Draft, saved: Fact, budget: int) -> str:
    """Move the entry that was just saved or corrected to the archive, and return what to tell the model."""
    fact = next(x for x in draft.memory.facts if x.meaning == saved.meaning)
    moved = move_to_archive(draft, fact, "overflow", overflow=True)[0]
    told = t("facts.overflow", id=moved.id, limit=budget)
    if spare := easiest_to_spare(draft.memory):
        names = ", ".join(f"{x.own_handle} ({x.topic or x.content})" for x in spare)
        return f"{told} {t('facts.make_room', names=names)}"
    return told


def easiest_to_spare(memory: Document) -> list[Fact]:
    """Return the oldest facts that no conflict involves, with pitfalls and hand-typed lines last."""
    free = [x for x in memory.facts if not (x.pending or x.obsolete or x.id in memory.disputed)]
    pitfalls = {title for title in {x.section for x in free} if is_section(title, "pitfalls")}
    free.sort(key=lambda x: (not x.id, x.section in pitfalls, x.at or "", id_number(x.id)))
    return free[:_MOST_SUGGESTED]
