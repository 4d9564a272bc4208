"""Keeping the sense of the entries under a parent such as "Never do these:", when that is removed."""

from memidx.core.fact import Fact
from memidx.core.lead_ins import qualifies_items
from memidx.core.placement import family_of
from memidx.store.draft import Draft


def noted_children(draft: Draft, parent: Fact, archived: bool, words: str) -> dict[Fact, Fact]:
    """Map the parent's own children to themselves with a note of `words`, and journal those changes.

    Nothing changes if the children mean the same without their parent.
    """
    if not qualifies_items(parent.content) and not parent.was_under:
        return {}
    # Entries further up are still there to be read, unlike the line that opens a list.
    leaving = parent._replace(content=words, parents=parent.parents if parent.parent_line < 0 else "")
    changes = {}
    for child in family_of(draft.document(archived), parent):
        if child.parent_line == parent.start:
            note = " › ".join(filter(None, (leaving.words_for_children, child.was_under)))
            changes[child] = child._replace(id=child.id or draft.new_id(), was_under=note)
            draft.log("update", changes[child], child, archived=archived or None)
    return changes
