"""Moving an entry to or from the archive, or to another section, with all that is nested under it."""

from typing import Any

from memidx.core.fact import Fact
from memidx.core.placement import add_at_old_place, add_by_topic, family_of, with_place_noted
from memidx.store.draft import Draft


def move_to_archive(draft: Draft, fact: Fact, reason: str | None, **marks: Any) -> list[Fact]:
    """Move an entry and its children to the archive with these marks, and return them as they stand there."""
    family = family_of(draft.memory, fact)
    leaving = [with_place_noted(draft.memory, fact), *family[1:]]
    arriving = [x._replace(**marks) for x in _with_free_ids(draft, leaving, archived=True)]
    placed = add_by_topic(draft.started(archived=True), arriving, fact.section)
    for old, new in zip(family, placed.facts, strict=True):
        draft.log("archive", new, old, reason=reason)
    draft.archive = placed.document
    draft.replace(dict.fromkeys(family))
    return placed.facts


def move_to_memory(draft: Draft, fact: Fact) -> list[Fact]:
    """Move an archived entry and its children back to their place, and return them as they stand there."""
    family = family_of(draft.archive, fact)
    leaving = [fact._replace(was_under=fact.under), *family[1:]]
    arriving = [
        x._replace(obsolete=False, overflow=False) for x in _with_free_ids(draft, leaving, archived=False)
    ]
    placed = add_at_old_place(draft.started(archived=False), arriving)
    for old, new in zip(family, placed.facts, strict=True):
        draft.log("restore", new, old)
    draft.memory = placed.document
    draft.replace(dict.fromkeys(family), archived=True)
    return placed.facts


def move_to_section(draft: Draft, old: Fact, new: Fact) -> None:
    """Replace an entry in use by `new`, in the section that `new` names, and take its children along."""
    archived = draft.is_overflow(old)
    document = draft.document(archived)
    family = family_of(document, old)
    moving = [new._replace(was_under=old.under, was_headings=(), was_after=None)]
    moving += [x._replace(id=x.id or draft.new_id()) for x in family[1:]]
    placed = add_by_topic(document.replace(dict.fromkeys(family)), moving, new.section)
    for before, after in zip(family, placed.facts, strict=True):
        draft.log("update", after, before, archived=archived or None)
    draft.set_document(placed.document, archived)


def _with_free_ids(draft: Draft, facts: list[Fact], archived: bool) -> list[Fact]:
    """Return the entries, each with a new id if it has none or the file that it goes to has used its own."""
    taken = {None, *(fact.id for fact in draft.document(archived).facts)}
    return [x._replace(id=draft.new_id(), was_id=x.id) if x.id in taken else x for x in facts]
