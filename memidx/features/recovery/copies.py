"""The journals' copies from which a project can recover."""

from memidx.context import Context
from memidx.store.journal_copy import JournalCopy, any_copy_of, existing_copy, existing_user_copy


def copies_in_reach(context: Context) -> list[JournalCopy]:
    """Return the project's copy, then those of the memories above it, and then the user's."""
    folders = (context.home.folder(place.root) for place in context.places())
    copies = [existing_copy(context.home, folder) for folder in folders]
    if existing_user_copy(context.home):
        copies.append(any_copy_of(context.home, context.home.folder(None)))
    return list(filter(None, copies))
