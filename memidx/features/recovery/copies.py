"""The journals' copies from which a project can recover."""

from memidx.context import Context
from memidx.store.journal_copy import JournalCopy, existing_copy


def copies_in_reach(context: Context) -> list[JournalCopy]:
    """Return the project's copy, and then those of the memories above it, which it can change too."""
    folders = (context.home.folder(place.root) for place in context.places())
    return [copy for folder in folders if (copy := existing_copy(context.home, folder))]
