"""The journals' copies from which a project can recover."""

from memidx.context import Context
from memidx.store.journal_copy import JournalCopy, existing_copy


def copies_in_reach(context: Context) -> list[JournalCopy]:
    """Return the project's copy, then those of the memories above it, and then the user's."""
    home, roots = context.home, [*(place.root for place in context.places()), None]
    return [copy for root in roots if (copy := existing_copy(home, home.folder(root)))]
