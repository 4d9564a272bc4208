"""Carrying out, in this home, a `forget` that was made in another clone."""

import os
from contextlib import suppress

from memidx.context import Context
from memidx.core.journal.records import Forgotten, Record
from memidx.errors import MemidxError
from memidx.store import files
from memidx.store.forget_markers import marker_names, read_markers
from memidx.store.journal_copy import JournalCopy, copy_of
from memidx.texts import t

_LOCK_SECONDS = 0.2


def follow_markers(context: Context) -> None:
    """Wipe what the project's new forget markers name from its journal, its past turns and the index.

    With no new marker this runs no git. It never fails: the next call tries again.
    """
    with suppress(MemidxError):
        for place in context.places():
            names = marker_names(folder := context.home.folder(place.root))
            if not names or context.ignored or not (copy := copy_of(context.home, folder)):
                continue
            followed = set(files.read_plain(copy.followed_path).split())
            if not followed.issuperset(names):
                _wipe(context, copy, {context.identity or place.identity, place.identity})
                with files.locked(os.path.dirname(copy.path), seconds=_LOCK_SECONDS):
                    files.write_text(copy.followed_path, "\n".join(sorted(followed.union(names))))


def _wipe(context: Context, copy: JournalCopy, projects: set[str]) -> None:
    """Wipe the texts of the markers that were not written here, from these projects' turns.

    Raises MemidxError.
    """
    # Every command and every conversation's start gets as far as the check, so these are imported only now.
    from memidx.core.journal.chains import states_in
    from memidx.store.git_history import GitHistory
    from memidx.store.reconcile import wipe_forgotten
    from memidx.store.removals import blank_texts

    own = {record.hashes for record in copy.forgets()}
    forgotten = Forgotten(record for record in read_markers(copy.folder) if record.hashes not in own)
    if not forgotten:
        return
    # A marker holds no text, but the commits that brought the entry and took it away do.
    states = [state for commit in GitHistory(copy.folder).commits for state in commit.added]
    states += states_in(*context.home.documents(copy.folder))
    texts = {state.fact.content for state in states if forgotten.names(state.hash, *state.ids)}
    texts |= _forgotten_passages(context, copy, forgotten)
    for project in projects:  # what a repository brings has no say over other projects' turns
        blank_texts(context.home, texts, t("history.blank"), only=project)
    wipe_forgotten(copy, _LOCK_SECONDS)
    context.index.discard()


def _forgotten_passages(context: Context, copy: JournalCopy, forgotten: Forgotten) -> set[str]:
    """Return the passages of the forgotten pages, but for those that were saved anew. Raises ReadError."""
    from memidx.core.pages.quotations import quotations_of  # as in `_wipe`
    from memidx.features.pages.page_folder import PageFolder
    from memidx.features.pages.past_texts import texts_ever_had, titles_ever_used
    from memidx.store.git_history import PageHistory
    from memidx.store.page_files import remembered_page_paths

    page_folder, passages = PageFolder(context.home, copy.folder), set[str]()
    remembered = remembered_page_paths(context.home, copy.folder)
    for title in {*titles_ever_used(page_folder), *PageHistory(copy.folder).titles()}:
        if forgotten.covers(Record("page", topic=title)):
            anew = page_folder.text(title) if title in remembered else None
            passages |= texts_ever_had(page_folder, title).quotations() - quotations_of(anew or "")
    return passages
