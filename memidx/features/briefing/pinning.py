"""Pinning a fact, so that it comes first in every briefing."""

from memidx.context import Context
from memidx.features.facts.lookup import BOTH_FILES, folder_holding
from memidx.store.pins import Pin, changing_pins
from memidx.texts import t
from memidx.types import Result, Scope


def set_pinned(context: Context, id: str, scope: Scope | None, pinned: bool) -> Result:
    """Pin or unpin a fact, in use or archived. Raises NotFoundError, AmbiguousError."""
    folder, archived = folder_holding(context, id, scope, BOTH_FILES)
    fact = context.home.document(folder, archived).named(id)[0]
    if pinned and (fact.pending or fact.obsolete):
        return Result("rejected", fact.id, t("briefing.cannot_pin", id=fact.handle))
    pin = Pin.of(folder.project and context.identity, fact.handle, fact.topic)
    with changing_pins(context.home) as pins:
        if pinned:
            pins.add(pin)
        else:
            pins.discard(pin)
    action = "pinned" if pinned else "unpinned"
    return Result(action, fact.id, t(f"briefing.{action}", id=fact.handle))
