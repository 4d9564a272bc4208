"""`memidx merge`: finishing a merge from the conflict markers that git left in the files."""

import os
import re
from functools import partial

from memidx.context import Context
from memidx.core.document import Document
from memidx.features.changes import apply_change
from memidx.features.merge.markers import is_as_git_left_it, sides
from memidx.features.merge.three_way import merge
from memidx.features.pages.page_folder import PageFolder, changing_pages
from memidx.store import files, git, journal
from memidx.store.draft import Draft
from memidx.store.folder import Folder
from memidx.store.home import Home
from memidx.store.journal_copy import JournalCopy, copy_of
from memidx.store.page_files import INDEX_NAME
from memidx.store.reconcile import settle_merge
from memidx.texts import t
from memidx.types import Result

_MARKER_LINE = rb"(?:<{7}|\|{7}|={7}|>{7})(?:\s|$)"


def repair(context: Context) -> Result:
    """Repair the project's files and the user's, and say what was done."""
    notes = []
    for folder in context.folders("both"):
        if any(map(os.path.exists, (folder.memory, folder.archive, folder.journal))):
            plan = partial(_repair_memory_files, copy_of(context.home, folder))
            notes.append(apply_change(context, folder, plan, budgeted=False, allow_unmerged=True).message)
        notes += _repair_pages(context.home, folder)
    message = "\n".join(filter(None, notes))
    return Result("merged" if message else "unchanged", None, message or t("merge.nothing"))


def _repair_memory_files(copy: JournalCopy | None, draft: Draft) -> Result:
    """Do what the merge driver would have done. The message is empty if all was well. Raises MemidxError."""
    folder, notes, repaired = draft.folder, [], []
    for archived, path in ((False, folder.memory), (True, folder.archive)):
        if (marked := draft.document(archived)).unmerged:
            merged, merge_notes = merge(*_versions(marked, path), draft.new_id, archived)
            if archived:
                draft.archive = merged
            else:
                draft.memory = merged
            notes += merge_notes
            repaired.append(path)
    draft.finish_moves()
    if journal.rewrite(folder, lambda line: b"" if re.match(_MARKER_LINE, line) else line):
        repaired.append(folder.journal)
    if draft.settings.audit_enabled:
        notes.append(settle_merge(draft, copy).message)
    settled = len(draft.records)
    draft.renumber_duplicates()
    renumbered = [x for x in draft.records[settled:] if x.get("wasId")]
    notes += [t("merge.renumbered", was=x["wasId"], id=x["id"]) for x in renumbered]
    if repaired:
        notes.append(t("merge.mended", paths=", ".join(repaired)))
    return Result("merged", None, "\n".join(filter(None, notes)))


def _repair_pages(home: Home, folder: Folder) -> list[str]:
    """Rewrite `_index.md` if git marked it, and return notes that also name each marked page.

    Merging a page is left to a person. Raises MemidxError.
    """

    def is_marked(path: str) -> bool:
        return bool(Document(files.read_text(folder.guard(path)) or "").unmerged)

    page_folder = PageFolder(home, folder)
    notes = [t("merge.page", path=x.path) for x in page_folder.pages() if is_marked(x.path)]
    if is_marked(listing := os.path.join(page_folder.directory, INDEX_NAME)):
        with folder.locked(), changing_pages(home, folder):
            notes.append(t("merge.mended", paths=listing))
    return notes


def _versions(marked: Document, path: str) -> tuple[Document, Document, Document]:
    """Return base, ours and theirs: from git, or from the markers if the file was edited since.

    Git's own are exact. The markers cannot show a deletion, but they hold what was typed since.
    """
    base, ours, theirs = git.merge_stages(path)
    if ours is None or theirs is None:
        return sides(marked)
    if "\r\n" in marked.text:  # git converted them on checkout
        ours = re.sub(r"\r?\n", "\r\n", ours)
    versions = Document(base or ""), Document(ours), Document(theirs)
    return versions if is_as_git_left_it(marked, *versions) else sides(marked)
